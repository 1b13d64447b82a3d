"""The candidates that are typed, and the encoded text that they stand in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.corpus.ragged import Flags, Ints, numbered, owners
from probner.embeddings.reduction import (
    directions_about,
    neighbours,
    principal_components,
    range_means,
)
from probner.evidence.text import EncodedText

VIEW_AXES = 128


@dataclass(frozen=True, eq=False, repr=False)
class Mentions:
    """M candidates in a text, which may overlap.

    Attributes:
        is_name: [M] whether each is a proper name, by the span model or by its capitals.
    """

    text: EncodedText
    spans: Spans
    is_name: Flags

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, chosen: Ints | Flags) -> "Mentions":
        return Mentions(self.text, self.spans[chosen], self.is_name[chosen])

    @cached_property
    def texts(self) -> list[str]:
        """[M] each candidate's words, joined by spaces."""
        return self.spans.texts(self.text.sentences.words)

    @cached_property
    def spellings(self) -> Ints:
        """[M] a number that names, or phrases, share if they are spelled alike in any case."""
        return numbered(zip(map(str.lower, self.texts), self.is_name.tolist(), strict=True))[1]

    @property
    def documents(self) -> Ints:
        """[M] each candidate's document, by number."""
        sentences = self.text.sentences
        return sentences.documents[owners(sentences.bounds)[self.spans.starts]]

    def means(self, rows: Tensor) -> Tensor:
        """The mean vector [R, layers * H] of the words of each candidate in `rows` [R]."""
        spans = self.spans[rows.numpy()]
        return range_means(self.text.vectors.flatten(1), spans.starts, spans.ends).float()

    @cached_property
    def own(self) -> Tensor:
        """[M, D] the principal components of the directions of the `means`."""
        return self._reduced(self.means)

    @cached_property
    def context(self) -> Tensor:
        """[M, D] the same for the words on either side."""
        return self._reduced(self._sides)

    def _sides(self, rows: Tensor) -> Tensor:
        spans = self.spans[rows.numpy()]
        return neighbours(self.text.vectors[:, -1], spans.starts, spans.ends).float()

    def _reduced(self, view: Callable[[Tensor], Tensor]) -> Tensor:
        """A view is too large to hold whole. Few candidates get fewer axes."""
        size, rows = min(VIEW_AXES, max(2, len(self) // 10)), torch.arange(len(self))
        directions = directions_about(rows, view)
        return principal_components(rows, size, lambda some: directions(view(some)))


def normalised(weights: Tensor) -> Tensor:
    """Rows that sum to 1, or stay 0."""
    return torch.nn.functional.normalize(weights, p=1, eps=1e-30)


def pooled(values: Tensor, groups: Ints, own_share: float, known: Tensor | None = None) -> Tensor:
    """Mix each row of values [M, K] with its group's mean. Rows not `known` take the mean."""
    index = torch.from_numpy(groups.astype(np.int64))
    weights = torch.ones(len(values), 1) if known is None else known[:, None].float()
    sums, counts = (
        each.new_zeros(int(groups.max(initial=0)) + 1, each.shape[1]).index_add_(0, index, each)
        for each in (values * weights, weights)
    )
    return torch.lerp((sums / counts.clamp_min(1))[index], values, own_share * weights)

"""The candidates that are typed, and the encoded text that they stand in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints, numbered, owners
from probner.embeddings.reduction import (
    directions_about,
    principal_components,
    range_means,
    whitened,
)
from probner.stages.views import neighbours

VIEW_AXES = 128
CONTEXT_WEIGHT = 0.6
# Mentions this near in a document share their evidence, each by WEIGHT * cosine ** POWER.
NEIGHBOURS = 11
NEIGHBOUR_WEIGHT, NEIGHBOUR_POWER = 4.0, 5


@dataclass(frozen=True, eq=False, repr=False)
class Mentions:
    """M candidates: names, and perhaps noun phrases, which may overlap the names.

    Attributes:
        vectors: [N, layers, H] for the words of `sentences`.
        is_phrase: [M]
    """

    sentences: Sentences
    vectors: Tensor
    spans: Spans
    is_phrase: np.ndarray

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def strings(self) -> Ints:
        """[M] a number for each candidate, shared by those that are spelled alike."""
        keys = zip(
            map(str.lower, self.spans.texts(self.sentences.words)),
            self.is_phrase.tolist(),
            strict=True,
        )
        return numbered(keys)[1]

    @property
    def documents(self) -> Ints:
        """[M]"""
        return self.sentences.documents[owners(self.sentences.bounds)[self.spans.starts]]

    def means(self, rows: Tensor) -> Tensor:
        """[R] -> [R, layers * H] the mean of each of those candidates' words."""
        spans = self.spans[rows.numpy()]
        return range_means(self.vectors.flatten(1), spans.starts, spans.ends).float()

    def _sides(self, rows: Tensor) -> Tensor:
        spans = self.spans[rows.numpy()]
        return neighbours(self.vectors[:, -1], spans.starts, spans.ends).float()

    @cached_property
    def own(self) -> Tensor:
        """[M, at most VIEW_AXES] the directions of the `means`, reduced."""
        return self._reduced(self.means)

    @cached_property
    def context(self) -> Tensor:
        """As `own`, for the words on either side."""
        return self._reduced(self._sides)

    def points(self, size: int) -> Tensor:
        """[M, at most `size`] both views together, whitened."""
        return whitened(principal_components(self._both(), min(size, self.own.shape[1])))

    def smoothed(self, shares: Tensor) -> Tensor:
        """Mix rows [M, K] with those of like mentions nearby, as in a list or a league table."""
        directions = torch.nn.functional.normalize(self._both())
        groups, sums = torch.from_numpy(2 * self.documents + self.is_phrase), shares.clone()
        for step in range(1, NEIGHBOURS + 1):
            cosines = (directions[step:] * directions[:-step]).sum(1).clamp_min(0)
            weights = (
                NEIGHBOUR_WEIGHT * cosines**NEIGHBOUR_POWER * (groups[step:] == groups[:-step])
            )
            sums[step:] += weights[:, None] * shares[:-step]
            sums[:-step] += weights[:, None] * shares[step:]
        return normalised(sums) * shares.any(1, keepdim=True)

    def _both(self) -> Tensor:
        return torch.cat([self.own, CONTEXT_WEIGHT * self.context], 1)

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
    index = torch.from_numpy(groups)
    weights = torch.ones(len(values), 1) if known is None else known[:, None].float()
    sums, counts = (
        each.new_zeros(int(groups.max()) + 1, each.shape[1]).index_add_(0, index, each)
        for each in (values * weights, weights)
    )
    return torch.lerp((sums / counts.clamp_min(1))[index], values, own_share * weights)

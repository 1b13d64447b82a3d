"""The candidates that are typed, and the encoded text that they stand in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints, owners
from probner.embeddings.reduction import principal_components, range_means, whitened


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
        numbers: dict[tuple[str, bool], int] = {}
        keys = zip(
            map(str.lower, self.spans.texts(self.sentences.words)),
            self.is_phrase.tolist(),
            strict=True,
        )
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    @cached_property
    def strings_by_document(self) -> Ints:
        """[M] as `strings`, but shared only within a document."""
        documents = self.sentences.documents[owners(self.sentences.bounds)[self.spans.starts]]
        return np.unique(documents * len(self) + self.strings, return_inverse=True)[1]

    def components(self, size: int) -> Tensor:
        """[M, at most `size`] the mean of each candidate's words, reduced. Few get fewer axes."""
        means = range_means(self.vectors.flatten(1), self.spans.starts, self.spans.ends)
        directions = torch.nn.functional.normalize(means.sub_(means.mean(0)), out=means)
        return principal_components(directions, min(size, max(2, len(self) // 10)))

    def points(self, size: int) -> Tensor:
        return whitened(self.components(size))


def pooled(values: Tensor, groups: Ints, own_share: float, known: Tensor | None = None) -> Tensor:
    """Mix each row of values [M, K] with its group's mean. Rows not `known` take the mean."""
    index = torch.from_numpy(groups)
    weights = torch.ones(len(values), 1) if known is None else known[:, None].float()
    sums, counts = (
        each.new_zeros(int(groups.max()) + 1, each.shape[1]).index_add_(0, index, each)
        for each in (values * weights, weights)
    )
    return torch.lerp((sums / counts.clamp_min(1))[index], values, own_share * weights)

"""What the models observe: sentences of vectors, and vectors on their own."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints, ranges
from probner.errors import ProbnerError
from probner.models.moments import Observations

# The log-probability of what is ruled out. Finite, so that enumeration never meets inf - inf.
FORBIDDEN = -1e9


@dataclass(frozen=True, eq=False)
class Sequences:
    """N words in S sentences.

    Attributes:
        vectors: [N, D], or a table [V, D] of distinct words with `rows`.
        bounds: [S + 1] sentence boundaries.
        clusters: [N] or [V], each vector's probability of cluster 1, the names. May be 0 or 1.
        rows: [N] each word's row of `vectors`, `clusters` and `evidence`.
        evidence: [N, K] or [V, K], the probability of each state by sources outside the model.
            A state of probability 0 is ruled out.
    """

    vectors: Tensor
    bounds: Ints
    clusters: Tensor | None = None
    rows: Ints | None = None
    evidence: Tensor | None = None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, chosen: Ints) -> "Sequences":
        positions, bounds = ranges(self.bounds[chosen], self.bounds[chosen + 1])
        kept, rows = positions, None
        if self.rows is not None:
            kept, rows = np.unique(self.rows[positions], return_inverse=True)
        clusters, evidence = (
            None if table is None else table[kept] for table in (self.clusters, self.evidence)
        )
        return Sequences(self.vectors[kept], bounds, clusters, rows, evidence)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def observations(self) -> Observations:
        """The vectors, each weighted by the number of its uses."""
        uses = None if self.rows is None else np.bincount(self.rows, minlength=len(self.vectors))
        return Observations(self.vectors, None if uses is None else torch.from_numpy(uses))

    @cached_property
    def evidence_counts(self) -> Tensor | None:
        """[V, K] each vector's uses, shared among the states as its evidence is."""
        if self.evidence is None:
            return None
        counts, uses = shares(self.evidence.to(self.vectors)), self.observations.uses
        return counts if uses is None else counts * uses.to(counts).unsqueeze(1)

    def per_word(self, table: Tensor) -> Tensor:
        """[V, ...] -> [N, ...]"""
        return table if self.rows is None else table[self.rows]

    def per_vector(self, weights: np.ndarray) -> Tensor:
        """Sum word weights [N, K] over the uses of each vector: [V, K]."""
        if self.rows is not None:
            sums = [np.bincount(self.rows, column, len(self.vectors)) for column in weights.T]
            weights = np.stack(sums, 1)
        return torch.from_numpy(weights).to(self.vectors)


@dataclass(frozen=True, eq=False)
class Points:
    """M independent vectors, such as mentions.

    Attributes:
        vectors: [M, D]
        hints: [M, K] the probability of each component by sources outside the model, such as the
            type words. A component of probability 0 is ruled out.
        documents: [M] the number of each point's document.
        spellings: [M] a number that points share if they are spelled alike.
        covariates: [M, C] anything else on which a prior may depend.
    """

    vectors: Tensor
    hints: Tensor | None = None
    documents: Ints | None = None
    spellings: Ints | None = None
    covariates: Tensor | None = None

    def __post_init__(self) -> None:
        for name, column in self._columns().items():
            if len(column) != len(self):
                raise ProbnerError(f"{len(self)} points need as many {name}, not {len(column)}")

    def _columns(self) -> dict[str, Any]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, chosen: Ints) -> "Points":
        return Points(**{name: column[chosen] for name, column in self._columns().items()})

    @property
    def lengths(self) -> Ints:
        return np.ones(len(self), np.int64)

    @cached_property
    def observations(self) -> Observations:
        return Observations(self.vectors)

    @cached_property
    def hint_shares(self) -> Tensor | None:
        """[M, K] the hints, scaled so that each point's add up to 1."""
        return None if self.hints is None else shares(self.hints.to(self.vectors))


def shares(evidence: Tensor) -> Tensor:
    """Scale each row [..., K] to add up to 1. A row of zeros says nothing, and becomes uniform."""
    evidence = evidence + (evidence.sum(-1, keepdim=True) == 0)
    return evidence / evidence.sum(-1, keepdim=True)


def group_sums(rows: Tensor, groups: Ints, count: int) -> Tensor:
    """Add up rows [M, ...] by their groups [M]: [count, ...]."""
    index = torch.from_numpy(groups).to(rows.device)
    return rows.new_zeros(count, *rows.shape[1:]).index_add(0, index, rows)

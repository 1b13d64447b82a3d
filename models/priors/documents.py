"""A hierarchical Dirichlet prior: each document has proportions of its own."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.data import Points, group_sums
from probner.models.sites import Values

# Passes of each fixed-point iteration below. A pass takes well under a millisecond per 1,000 rows.
PASSES = 20


@dataclass(frozen=True)
class DocumentPrior:
    """Shared weights ~ Dirichlet, and each document's ~ Dirichlet(concentration * shared weights).

    Attributes:
        concentration: how many mentions the shared weights are worth within a document.
        shared_concentration: of each shared weight. A very large one keeps them equal.
        known: the numbers of the documents that have proportions, in order. A fit sets it.
    """

    concentration: float = 10.0
    shared_concentration: float = 1.0
    known: tuple[int, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if min(self.concentration, self.shared_concentration) <= 0:
            raise ProbnerError("the document prior's concentrations must be above 0")

    def sized_for(self, points: Points) -> Self:
        return replace(self, known=tuple(np.unique(_documents(points)).tolist()))

    def log_weights(self, components: int) -> Tensor:
        """[documents + 1, K]: each known document's log-weights, and last the shared ones."""
        top = dist.Dirichlet(torch.full([components], self.shared_concentration))
        shared = pyro.sample("weights", top).unsqueeze(-2)
        centres = shared.expand(*shared.shape[:-2], len(self.known), components)
        own = pyro.sample("proportions", dist.Dirichlet(self.concentration * centres).to_event(1))
        return torch.cat([own, shared.reshape(*own.shape[:-2], 1, components)], -2).log()

    def per_point(self, log_weights: Tensor, points: Points) -> Tensor:
        return log_weights[self._rows(points)]

    def maximise_per_point(self, counts: Tensor, points: Points, current: Values) -> Values:
        totals = group_sums(counts.double(), self._rows(points), len(self.known) + 1)[:-1]
        shared = current["weights"].double()
        for _ in range(PASSES):
            shared = self._newton_step(shared, self._proportions(totals, shared))
        values = {"weights": shared, "proportions": self._proportions(totals, shared)}
        return {name: value.to(counts) for name, value in values.items()}

    def fold_in(self, log_weights: Tensor, scores: Tensor, points: Points) -> Tensor:
        """A point of a new document takes its weights from the other points there.

        This is collapsed variational inference of order zero (CVB0).
        """
        new = np.flatnonzero(self._rows(points) == len(self.known))
        if not len(new):
            return log_weights
        numbers, documents = np.unique(_documents(points)[new], return_inverse=True)
        own, scores = log_weights[new], scores[new]
        pseudocounts = self.concentration * own.exp()
        for _ in range(PASSES):
            counts = (own + scores).softmax(1)
            others = group_sums(counts, documents, len(numbers))[documents] - counts
            own = (pseudocounts + others.clamp_min(0)).log().log_softmax(1)
        revised = log_weights.clone()
        revised[new] = own
        return revised

    def _rows(self, points: Points) -> np.ndarray:
        """[M] each point's row of `log_weights`."""
        documents = _documents(points)
        rows = np.searchsorted(self.known, documents)
        return np.where(np.isin(documents, self.known), rows, len(self.known))

    def _proportions(self, totals: Tensor, shared: Tensor) -> Tensor:
        counts = totals + self.concentration * shared
        return counts / counts.sum(1, keepdim=True)

    def _newton_step(self, shared: Tensor, proportions: Tensor) -> Tensor:
        """Move the shared weights [K] along the simplex, toward the best for proportions [D, K]."""
        alpha, pull = self.concentration, self.shared_concentration / shared
        slope = alpha * (proportions.log() - (alpha * shared).digamma()).sum(0) + pull
        curvature = len(proportions) * alpha**2 * (alpha * shared).polygamma(1) + pull / shared
        step = (slope - (slope / curvature).sum() / curvature.reciprocal().sum()) / curvature
        moved = shared + step / (-2 * step / shared).max().clamp_min(1)  # at most halves a weight
        return moved / moved.sum()


def _documents(points: Points) -> np.ndarray:
    if points.documents is None:
        raise ProbnerError(
            "the document prior needs each point's document: give Points `documents`"
        )
    return np.asarray(points.documents)

"""A prior under which a spelling keeps its type within a document."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.data import Points, group_sums
from probner.models.priors.flat import SymmetricDirichlet
from probner.models.priors.protocols import MixturePrior, Sized


@dataclass(frozen=True)
class SpellingPrior:
    """Each spelling draws one component in each document, which its mentions there usually take.

    That component is summed out exactly, so nothing is stored for a spelling and a new one needs no
    fit. Points without `documents` are all of one document.

    Attributes:
        consistency: the probability that a mention takes its spelling's component. Otherwise it
            draws its own.
        base: gives the weights of both draws. The spelling's uses those of its first mention.
    """

    consistency: float = 0.95
    base: MixturePrior = field(default_factory=SymmetricDirichlet)

    def __post_init__(self) -> None:
        if not 0 < self.consistency < 1:
            raise ProbnerError(f"consistency lies between 0 and 1, not at {self.consistency}")

    def sized_for(self, points: Points) -> Self:
        if isinstance(self.base, Sized):
            return replace(self, base=self.base.sized_for(points))
        return self

    def log_weights(self, components: int) -> Tensor:
        return self.base.log_weights(components)

    def groups(self, points: Points) -> Ints:
        if points.spellings is None:
            raise ProbnerError(
                "the spelling prior needs each point's spelling: give Points `spellings`"
            )
        keys = np.unique(points.spellings, return_inverse=True)[1]
        if points.documents is not None:
            keys = keys + len(points) * np.unique(points.documents, return_inverse=True)[1]
        return np.unique(keys, return_inverse=True)[1]

    def couple(self, log_weights: Tensor, scores: Tensor, points: Points) -> Tensor:
        groups = self.groups(points)
        _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
        keep, stray = math.log(self.consistency), math.log1p(-self.consistency)
        weights, scores = log_weights.double(), scores.double()
        alone = (weights + scores).logsumexp(1, keepdim=True)
        # What each mention says of its spelling's component, relative to its likelihood alone.
        messages = torch.logaddexp(keep + scores - alone, scores.new_tensor(stray))
        beliefs = weights[firsts] + group_sums(messages, groups, len(sizes))
        by_others = (beliefs[groups] - messages).log_softmax(1)
        own = torch.logaddexp(keep + by_others, stray + weights)
        gains = beliefs.logsumexp(1) / torch.from_numpy(sizes).to(beliefs)
        shift = alone + gains[groups].unsqueeze(1) - (own + scores).logsumexp(1, keepdim=True)
        return (own + shift).to(log_weights)

"""Priors under which all points share one set of weights."""

from dataclasses import dataclass, field

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.data import Points
from probner.models.sites import Values


@dataclass(frozen=True)
class SymmetricDirichlet:
    """Weights ~ Dirichlet(concentration, ..., concentration)."""

    concentration: float = 1.0

    def log_weights(self, components: int) -> Tensor:
        prior = dist.Dirichlet(torch.full([components], self.concentration))
        return pyro.sample("weights", prior).log()

    def maximise(self, counts: Tensor, current: Values) -> Values:
        counts = counts + self.concentration
        return {"weights": counts / counts.sum()}


@dataclass(frozen=True)
class PitmanYor:
    """Truncated stick breaking: stick k ~ Beta(1 - discount, concentration + k discount)."""

    concentration: float = 1.0
    discount: float = 0.25

    def _shapes(self, components: int) -> tuple[Tensor, Tensor]:
        k = torch.arange(1.0, components)
        return torch.full_like(k, 1 - self.discount), self.concentration + k * self.discount

    def log_weights(self, components: int) -> Tensor:
        sticks = pyro.sample("sticks", dist.Beta(*self._shapes(components)).to_event(1))
        pad = torch.nn.functional.pad
        return pad(sticks.log(), (0, 1)) + pad((-sticks).log1p().cumsum(-1), (1, 0))

    def maximise(self, counts: Tensor, current: Values) -> Values:
        taken, left = (shape.to(counts) for shape in self._shapes(len(counts)))
        remaining = counts.flip(0).cumsum(0).flip(0)[:-1]
        return {"sticks": (counts[:-1] + taken) / (remaining + taken + left)}


@dataclass(frozen=True)
class DirichletProcess(PitmanYor):
    """Truncated stick breaking: each stick ~ Beta(1, concentration)."""

    discount: float = field(default=0.0, init=False)


@dataclass(frozen=True)
class LogisticNormal:
    """Weights are the softmax of logits ~ Normal(0, scale)."""

    scale: float = 1.0

    def log_weights(self, components: int) -> Tensor:
        prior = dist.Normal(torch.zeros(components), self.scale).to_event(1)
        return pyro.sample("logits", prior).log_softmax(-1)

    def maximise(self, counts: Tensor, current: Values) -> Values:
        # The softmax's curvature is at most 1/2, so no step of this size lowers the objective.
        logits, total, shrink = current["logits"].to(counts), counts.sum(), self.scale**-2
        for _ in range(200):
            slope = counts - total * logits.softmax(0) - shrink * logits
            logits = logits + slope / (total / 2 + shrink)
        return {"logits": logits}


@dataclass(frozen=True)
class TypeWordPrior:
    """Equal weights, so that a mention's hints alone are its prior: what the type words say."""

    def log_weights(self, components: int) -> Tensor:
        return torch.zeros(components).log_softmax(0)

    def per_point(self, log_weights: Tensor, points: Points) -> Tensor:
        if points.hints is None:
            raise ProbnerError(
                "the type-word prior needs types: name some, or choose another prior"
            )
        return log_weights.expand(len(points), -1)

    def maximise(self, counts: Tensor, current: Values) -> Values:
        return {}

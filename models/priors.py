"""Priors over a mixture's weights. They serve the Gaussian mixture and the DAGMM alike."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.base import Values
from probner.models.data import Points
from probner.seeding import seeded


class MixturePrior(Protocol):
    """All that a prior needs: a Pyro program for the weights.

    It may also have `maximise` (see `Conjugate`), and `per_point` (see `PerPoint`).
    """

    def log_weights(self, components: int) -> Tensor:
        """Draw what is needed with `pyro.sample`, and return normalised log-weights [K]."""


@runtime_checkable
class Conjugate(Protocol):
    """A prior that EM can fit."""

    def maximise(self, counts: Tensor, current: Values) -> Values:
        """The best value of each site, on its unconstrained scale, for expected counts [K]."""


@runtime_checkable
class PerPoint(Protocol):
    """A prior whose weights differ between points."""

    def per_point(self, log_weights: Tensor, points: Points) -> Tensor:
        """Shared log-weights [K] -> each point's log-weights [M, K]."""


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
        return pad(sticks.log(), (0, 1)) + pad((-sticks).log1p().cumsum(0), (1, 0))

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
        return pyro.sample("logits", prior).log_softmax(0)

    def maximise(self, counts: Tensor, current: Values) -> Values:
        # The softmax's curvature is at most 1/2, so no step of this size lowers the objective.
        logits, total, shrink = current["logits"].to(counts), counts.sum(), self.scale**-2
        for _ in range(200):
            slope = counts - total * logits.softmax(0) - shrink * logits
            logits = logits + slope / (total / 2 + shrink)
        return {"logits": logits}


@dataclass(frozen=True)
class TypeWordPrior:
    """Each mention's weights are its hints: what the language model says of the type words."""

    def log_weights(self, components: int) -> Tensor:
        return torch.zeros(components).log_softmax(0)

    def per_point(self, log_weights: Tensor, points: Points) -> Tensor:
        if points.hints is None:
            raise ProbnerError(
                "the type-word prior needs types: name some, or choose another prior"
            )
        return (log_weights + points.hints.clamp_min(1e-12).log()).log_softmax(1)

    def maximise(self, counts: Tensor, current: Values) -> Values:
        return {}


PRIORS: dict[str, MixturePrior] = {
    "type-words": TypeWordPrior(),
    "dirichlet": SymmetricDirichlet(),
    "dirichlet-process": DirichletProcess(),
    "pitman-yor": PitmanYor(),
    "logistic-normal": LogisticNormal(),
}


def draw_log_weights(prior: MixturePrior, components: int, like: Tensor) -> Tensor:
    """Run the prior's program on the device of `like`, and return log-weights [K] of its type."""
    with like.device:
        return prior.log_weights(components).to(like)


def point_log_weights(prior: MixturePrior | None, log_weights: Tensor, points: Points) -> Tensor:
    """[M, K]"""
    if isinstance(prior, PerPoint):
        return prior.per_point(log_weights, points)
    return log_weights.expand(len(points), -1)


def initial_prior_values(prior: MixturePrior, memberships: Tensor) -> Values:
    """A value for each of the prior's sites: fitted to memberships [M, K] where it can be."""
    with pyro.poutine.block(), seeded(0):
        program = pyro.poutine.trace(draw_log_weights)
        trace = program.get_trace(prior, memberships.shape[1], memberships)
    values = {}
    for name, site in trace.iter_stochastic_nodes():
        to_support = torch.distributions.biject_to(site["fn"].support)  # type: ignore[attr-defined]
        values[name] = to_support(torch.zeros_like(to_support.inv(site["value"]))).to(memberships)
    return prior.maximise(memberships.sum(0), values) if isinstance(prior, Conjugate) else values

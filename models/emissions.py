"""Emissions: the distribution of a vector given its state or component."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, cast

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import Distribution, constraints

from probner.errors import ProbnerError
from probner.models.base import Model, Term, Units, Values, is_current
from probner.models.moments import Observations
from probner.models.sites import Fixed


class Emission(ABC):
    """A family of K distributions over vectors. It serves the GHMM and the mixture alike.

    It may also have `maximise` (see `ClosedFormEmission`). Without it, EM takes numerical M-steps.
    """

    @abstractmethod
    def sites(self, model: Model[Any]) -> Values:
        """State each unknown with `model.parameter`, and return them by name."""

    @abstractmethod
    def distribution(self, values: Values) -> Distribution:
        """The components, with batch shape [K] and event shape [D]."""

    @abstractmethod
    def initial_values(self, data: Observations, weights: Tensor) -> Values:
        """A start for each site, from `data.vectors` [V, D] and their weights [V, K]."""

    def log_densities(self, values: Values, vectors: Tensor) -> Tensor:
        """Vectors [V, D] -> log-densities [V, K]."""
        densities: Tensor = self.distribution(values).log_prob(vectors.unsqueeze(1))
        return densities

    def sample(self, values: Values, components: Tensor) -> Tensor:
        """Components [V] -> a vector from each [V, D]."""
        every: Tensor = self.distribution(values).sample(components.shape)
        return every[torch.arange(len(components), device=components.device), components]

    def units(self, values: Values) -> Units:
        """The natural size of a change in each site, on its unconstrained scale. By default 1."""
        return {}


class ClosedFormEmission(Protocol):
    """An emission with an M-step of its own."""

    def maximise(self, data: Observations, weights: Tensor, current: Values) -> Values:
        """Values that raise the log-prior plus the log-densities summed with `weights` [V, K].

        Each row of weights adds up to the vector's uses times a factor that all rows share.
        """


@dataclass(frozen=True)
class Emitter:
    """An emission as a model uses it.

    Attributes:
        temperature: divides the log-density, so that other evidence keeps its say.
        anchor: how many more times each vector is observed, in the components of its evidence.
    """

    emission: Emission
    temperature: float = 1.0
    anchor: float = 0.0

    def __post_init__(self) -> None:
        if self.temperature <= 0 or self.anchor < 0:
            raise ProbnerError("the temperature must be above 0, and the anchor at least 0")

    def scores(self, values: Values, vectors: Tensor) -> Tensor:
        """Vectors [V, D] -> tempered log-densities [V, K]."""
        densities: Tensor = self._method("log_densities")(self.emission, values, vectors)
        return densities / self.temperature

    def sample(self, values: Values, components: Tensor) -> Tensor:
        """Components [...] -> vectors [..., D]. The temperature leaves samples alone."""
        vectors: Tensor = self._method("sample")(self.emission, values, components.flatten())
        return vectors.reshape(*components.shape, -1)

    def _method(self, name: str) -> Any:
        """The emission's own shortcut, unless a subclass has since stated another distribution."""
        is_own = is_current(self.emission, name, "distribution")
        return getattr(type(self.emission) if is_own else Emission, name)

    def given(
        self, values: Values, component: Tensor, vectors: Tensor, scores: Tensor | None = None
    ) -> "Emitted":
        """The distribution of `vectors` [V, D] given a component, reusing any `scores` of them."""

        def score(value: Tensor) -> Tensor:
            if value is vectors and scores is not None:
                return scores
            return self.scores(values, value.reshape(-1, value.shape[-1]))

        return Emitted(score, lambda each: self.sample(values, each), component, vectors.shape[1:])

    def anchor_scores(self, scores: Tensor, anchors: Tensor) -> Tensor:
        """[V] each vector's term in the anchoring prior, from its `scores` and evidence [V, K]."""
        return self.anchor * (anchors * scores).sum(1)

    def weights(self, counts: Tensor, anchors: Tensor | None) -> Tensor:
        """[V, K] how much each log-density counts in the M-step."""
        return (counts if anchors is None else counts + self.anchor * anchors) / self.temperature

    def site_names(self, model: Model[Any]) -> list[str]:
        with pyro.poutine.block(), Fixed(model.values), pyro.poutine.trace() as recorded:
            self.emission.sites(model)
        return [name for name in recorded.trace.nodes if name in model.values]

    def maximise(self, model: Model[Any], data: Observations, weights: Tensor) -> Values:
        """The M-step of the emission's sites, or nothing if it has no closed form."""
        if not self._has_closed_form():
            return {}
        return cast(ClosedFormEmission, self.emission).maximise(data, weights, model.values)

    def open_terms(self, model: Model[Any], vectors: Tensor, weights: Tensor) -> list[Term]:
        """What is left to maximise numerically if the emission has no closed form."""
        if self._has_closed_form():
            return []

        def score(values: Values) -> Tensor:
            return self.temperature * (weights * self.scores(values, vectors)).double().sum()

        return [Term(self.site_names(model), score)]

    def _has_closed_form(self) -> bool:
        return is_current(self.emission, "maximise", "sites", "distribution", "log_densities")


class Emitted(dist.TorchDistribution):
    """A vector given its component, which may be enumerated.

    Args:
        score: vectors [..., D] -> their scores under every component [V, K], flattened.
        emit: components [...] -> sampled vectors [..., D].
        component: its shape is the batch shape.
        event_shape: [D]
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real_vector

    def __init__(
        self,
        score: Callable[[Tensor], Tensor],
        emit: Callable[[Tensor], Tensor],
        component: Tensor,
        event_shape: torch.Size,
    ) -> None:
        self.score, self.emit, self.component = score, emit, component
        super().__init__(component.shape, event_shape, validate_args=False)

    def expand(self, batch_shape: Any, _instance: Any = None) -> "Emitted":
        return Emitted(self.score, self.emit, self.component.expand(batch_shape), self.event_shape)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.emit(self.component.expand((*sample_shape, *self.batch_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        table = self.score(value)
        rows = torch.arange(len(table), device=table.device).reshape(value.shape[:-1])
        return table[rows, self.component]


class Mixed(Emitted):
    """A vector with its component summed out. `logits` [M, K] are normalised log-weights."""

    def __init__(self, given: Emitted, logits: Tensor) -> None:
        self.given, self.logits = given, logits
        super().__init__(given.score, given.emit, logits[..., 0], given.event_shape)

    def expand(self, batch_shape: Any, _instance: Any = None) -> "Mixed":
        return Mixed(self.given, self.logits.expand(*batch_shape, -1))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.emit(dist.Categorical(logits=self.logits).sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return (self.logits + self.score(value).reshape(*value.shape[:-1], -1)).logsumexp(-1)

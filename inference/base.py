"""The protocol of inference methods, and what they may ask of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from torch import Tensor

from probner.corpus.ragged import Ints
from probner.models.base import Model, Values

M = TypeVar("M", bound=Model[Any])


@dataclass(frozen=True)
class Result(Generic[M]):
    """What a fit gives back.

    Attributes:
        model: a fitted copy, holding point estimates or posterior means.
        history: the objective per observation, step by step; higher is better.
        converged: whether the method's own criterion was met.
        samples: posterior draws [draws, ...] by site, if the method gives uncertainty.
    """

    model: M
    history: list[float]
    converged: bool
    samples: Values = field(default_factory=dict, repr=False)


class Inference(Protocol):
    """Fits a model to data, changing neither. Raises `ProbnerError` where it cannot apply."""

    def fit(self, model: M, data: Any, seed: int = 0) -> Result[M]: ...


@runtime_checkable
class ClosedForm(Protocol):
    """A model that EM can fit."""

    def expect(self, data: Any) -> tuple[float, Any]:
        """The log-likelihood, and the statistics for `maximise`."""

    def maximise(self, data: Any, counts: Any) -> Values: ...


@runtime_checkable
class Enumerable(Protocol):
    """A model that can state its discrete variables as sites, within one plate."""

    def observe_states(self, values: Values, data: Any) -> None: ...

    def read_states(self, sampled: Mapping[str, Tensor], data: Any) -> Ints: ...


def settled(history: list[float], tolerance: float) -> bool:
    """Whether the last step changed the objective by less than `tolerance`."""
    return len(history) > 1 and abs(history[-1] - history[-2]) < tolerance

"""The protocol of inference methods, and what they may ask of a model."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from torch import Tensor

from probner.corpus.ragged import Ints
from probner.inference.result import M as M
from probner.inference.result import Result as Result
from probner.models.base import Batchable, Model, Term, Values, is_current


class Inference(Protocol):
    """Fits a model to data, changing neither. Raises `ProbnerError` where it cannot apply."""

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]: ...


@runtime_checkable
class ClosedForm(Protocol):
    """A model that EM can fit."""

    def expect(self, data: Any) -> tuple[float, Any]:
        """The log-density of the data, and the statistics for `maximise`."""

    def maximise(self, data: Any, counts: Any) -> Values: ...


@runtime_checkable
class PartlyOpen(Protocol):
    """A model whose parts may lack a closed-form M-step."""

    def open_terms(self, data: Any, counts: Any = None) -> list[Term]:
        """What is left to maximise after an M-step on `counts`, or without them after the start."""


@runtime_checkable
class Enumerable(Protocol):
    """A model that can state its discrete variables as sites, within one plate."""

    def observe_states(self, values: Values, data: Any) -> None: ...

    def read_states(self, sampled: Mapping[str, Tensor], data: Any) -> Ints: ...


def has_updates(model: Model[Any]) -> bool:
    """Whether the model has EM updates, written for the density that it now states."""
    return is_current(model, "maximise", *model.density_methods) and isinstance(model, ClosedForm)


def has_state_sites(model: Model[Any]) -> bool:
    """Whether the model has discrete sites, written for the density that it now states."""
    current = is_current(model, "observe_states", "observe", "distribution")
    return current and isinstance(model, Enumerable)

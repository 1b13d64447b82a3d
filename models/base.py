"""What all models share: values of their own, outside Pyro's global parameter store."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pyro
from pyro.poutine.runtime import effectful
from torch import Tensor
from torch.distributions import Distribution, constraints

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.sites import Fixed
from probner.models.sites import Values as Values


class Batchable(Protocol):
    """Independent items, such as sentences or mentions."""

    def __len__(self) -> int: ...

    def __getitem__(self, chosen: Ints) -> Self: ...

    @property
    def lengths(self) -> Ints:
        """Each item's number of observations."""


Data = TypeVar("Data", bound=Batchable)


class Term(NamedTuple):
    """A part of an M-step with no closed form.

    Attributes:
        sites: the quantities to update.
        score: the result of `globals` -> their expected log-likelihood, without their prior.
    """

    sites: list[str]
    score: Callable[[Values], Tensor]


class Model(ABC, Generic[Data]):
    """A Pyro program in two parts: the global quantities, then the data given those.

    `values` holds a point estimate of each global quantity, by site name. Fitting never changes
    a model: it returns a copy with other values.
    """

    values: Values

    def __init__(self) -> None:
        self.values = {}

    def __call__(self, data: Data) -> None:
        self.observe(self.globals(), data)

    @abstractmethod
    def globals(self) -> Values:
        """State each global quantity, with `self.parameter` or `pyro.sample`."""

    @abstractmethod
    def observe(self, values: Values, data: Data) -> None:
        """State the density of the data, with any discrete states summed out."""

    @abstractmethod
    def initial_values(self, data: Data, seed: int) -> Values:
        """A starting point for inference."""

    def initialised(self, data: Data, seed: int = 0) -> Self:
        """This model if it has values, or else a copy at its starting point."""
        return self if self.values else self.with_values(self.initial_values(data, seed))

    def groups(self, data: Data) -> Ints:
        """Each item's group, numbered from 0 without gaps. Different groups are independent."""
        return np.arange(len(data))

    def with_values(self, values: Mapping[str, Tensor]) -> Self:
        """A copy in which `values` replace those of the same names."""
        model = copy.copy(self)
        model.values = self.values | {name: value.detach() for name, value in values.items()}
        return model

    def point_globals(self) -> Values:
        """The result of `globals` with every site at its point estimate."""
        with pyro.poutine.block(), Fixed(self.values):
            return self.globals()

    def parameter(
        self,
        name: str,
        constraint: constraints.Constraint = constraints.real,
        prior: Distribution | None = None,
    ) -> Tensor:
        """A `sample` site if there is a prior, and otherwise a `param` site of this model alone."""
        if not self.values:
            raise ProbnerError("this model has no values yet: fit it, or call initialised(data)")
        if prior is not None:
            return pyro.sample(name, prior)  # type: ignore[arg-type]
        value: Tensor = _local_param(name, self.values[name], constraint=constraint, name=name)
        return value


def is_current(part: object, method: str, *definitions: str) -> bool:
    """Whether `part` has a `method` that was written for its `definitions`.

    A subclass that states another density still inherits the updates of the old one. They must not
    be used.
    """
    for owner in type(part).__mro__:
        if method in vars(owner):
            return True
        if any(name in vars(owner) for name in definitions):
            return False
    return False


@effectful(type="param")
def _local_param(site: str, value: Tensor, constraint: constraints.Constraint) -> Any:
    return value

"""What all models share: values of their own, outside Pyro's global parameter store."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np
import pyro
import pyro.distributions as dist
from pyro.poutine.runtime import effectful
from torch import Tensor
from torch.distributions import Distribution, constraints

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.particles import observe_particles, particle_shape
from probner.models.sites import Fixed, Stored
from probner.models.sites import Values as Values

Units = dict[str, Tensor | float]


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
    a model: it returns a copy with other values. Called on data, a model is an ordinary Pyro
    program, whose `param` sites start at those values and live in Pyro's parameter store.
    """

    # A subclass that overrides one of these states another density, and loses the compiled updates.
    density_methods: ClassVar[tuple[str, ...]] = ("globals", "observe")
    values: Values
    _flat: frozenset[str] = frozenset()

    def __init__(self) -> None:
        self.values = {}

    def __call__(self, data: Data) -> None:
        with Stored(self.values), pyro.poutine.trace() as recorded:
            values = self.globals()
        if shape := particle_shape():
            sites = {
                name: recorded.trace.nodes[name]["value"]
                for name in self.values.keys() & recorded.trace.nodes.keys()
            }
            programs = [
                partial(self.observe, self.globals_at(particle), data)
                for particle in self._particles(cast(Values, sites), shape.numel())
            ]
            if observe_particles(programs, shape):
                return
        self.observe(values, data)

    def _particles(self, sites: Values, count: int) -> list[Values]:
        """Split values that have leading dimensions. The others are shared by all particles."""
        split = {
            name: value.reshape(-1, *self.values[name].shape).expand(
                count, *self.values[name].shape
            )
            for name, value in sites.items()
        }
        return [{name: value[k] for name, value in split.items()} for k in range(count)]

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

    def units(self) -> Units:
        """The natural size of a change in each site that has one, on its unconstrained scale."""
        return {}

    def with_flat_priors(self, data: Data) -> Self:
        """A copy with flat priors on the `param` sites whose posterior is then proper."""
        return self

    def _with_flat(self, names: Iterable[str]) -> Self:
        model = copy.copy(self)
        model._flat = frozenset(names)
        return model

    def init_loc_fn(self, site: Mapping[str, Any]) -> Tensor:
        """Starts one of Pyro's autoguides, or its NUTS, at this model's values."""
        return self.values[site["name"]].clone()

    def with_stored_values(self) -> Self:
        """A copy with the values that Pyro's own optimisers have left in its parameter store."""
        store = pyro.get_param_store()
        return self.with_values(
            {name: store[name].clone() for name in self.values if name in store}
        )

    def with_values(self, values: Mapping[str, Tensor]) -> Self:
        """A copy in which `values` replace those of the same names."""
        model = copy.copy(self)
        model.values = self.values | {name: value.detach() for name, value in values.items()}
        return model

    def point_globals(self) -> Values:
        """The result of `globals` with every site at its point estimate."""
        return self.globals_at(self.values)

    def globals_at(self, values: Values) -> Values:
        """The result of `globals` with the sites at these values, unseen by Pyro's handlers."""
        with pyro.poutine.block(), Fixed(values):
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
        if prior is None and name in self._flat:
            shape = self.values[name].shape
            support = constraints.independent(constraint, len(shape) - constraint.event_dim)
            prior = dist.ImproperUniform(support, (), shape)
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

"""Pyro handlers that connect a program's sites with a model's own values."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pyro
import torch
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import biject_to, constraints

from probner.errors import ProbnerError

if TYPE_CHECKING:
    from pyro.poutine.runtime import Message

Values = dict[str, Tensor]


class Fixed(Messenger):
    """Gives `param` and `sample` sites these values, without touching Pyro's parameter store."""

    def __init__(self, values: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.values = values

    def _pyro_param(self, msg: "Message[..., Any]") -> None:
        if (name := str(msg["name"])) in self.values:
            msg["value"] = self.values[name]

    def _pyro_sample(self, msg: "Message[..., Any]") -> None:
        if (name := str(msg["name"])) in self.values:
            msg["value"], msg["is_observed"] = self.values[name], True


class Centred(Messenger):
    """Chooses and records a first value for each site, drawing nothing at random.

    A `param` site takes its initial value, and a `sample` site the centre of its support.
    """

    def __init__(self) -> None:
        super().__init__()
        self.values: Values = {}

    def _pyro_param(self, msg: "Message[..., Any]") -> None:
        name, given = str(msg["name"]), msg["args"][1:]
        if "$$$" in name:
            raise ProbnerError(
                "a fit cannot train a `pyro.module`: use `pyro.param` for its weights"
            )
        if name not in self.values:
            if not given:
                raise ProbnerError(f"pyro.param({name!r}) needs an initial value")
            self.values[name] = (given[0]() if callable(given[0]) else given[0]).detach().clone()
        msg["value"] = self.values[name]

    def _pyro_sample(self, msg: "Message[..., Any]") -> None:
        if msg["is_observed"] or site_is_subsample(msg):
            return
        name, prior = str(msg["name"]), msg["fn"]
        assert isinstance(prior, torch.distributions.Distribution) and prior.support is not None
        if prior.support.is_discrete:
            raise ProbnerError(f"the site {name!r} is discrete: sum it out, or make it continuous")
        to_support = biject_to(prior.support)
        shape = to_support.inverse_shape(prior.batch_shape + prior.event_shape)
        msg["value"] = self.values[name] = to_support(torch.zeros(shape))


class Stored(Messenger):
    """Keeps `param` sites in Pyro's parameter store, where Pyro's own optimisers look for them.

    Each starts at its entry in `values`, and replaces what another model left under its name.
    """

    def __init__(self, values: Values) -> None:
        super().__init__()
        self.values = values

    def _pyro_param(self, msg: "Message[..., Any]") -> None:
        if msg["name"] in self.values:
            msg["fn"] = partial(_stored, self.values[msg["name"]])


def _stored(
    start: Tensor,
    name: str,
    *_: object,
    constraint: constraints.Constraint = constraints.real,
    event_dim: int | None = None,
) -> Tensor:
    store = pyro.get_param_store()
    leaves = dict(store.named_parameters())
    if name in leaves and getattr(leaves[name], "started_at", start) is not start:
        del store[name]
    value = store.setdefault(name, start.clone, constraint)
    value.unconstrained().started_at = start  # type: ignore[attr-defined]
    return value

"""The objectives of SVI: the log-posterior of a point, or a guide's evidence lower bound."""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from pyro import poutine
from pyro.infer import Trace_ELBO
from pyro.infer.autoguide.initialization import InitMessenger
from pyro.poutine.guide import GuideMessenger
from torch import Tensor

from probner.errors import ProbnerError
from probner.inference.unconstrained import Unconstrained, site_supports
from probner.models.base import Batchable, Model, Values
from probner.models.sites import Fixed

Program = Callable[..., Any]


class Bound(Protocol):
    """An objective that a batch can estimate.

    Attributes:
        free: the model's quantities that get point estimates.
        guide_leaves: the guide's parameters, each with the natural size of a change in it.
    """

    free: Unconstrained
    guide_leaves: dict[Tensor, float]

    def __call__(self, batch: Batchable, scale: float) -> Tensor:
        """An estimate from a batch that stands for `scale` times as much data."""

    def draw(self, count: int) -> Values:
        """Posterior draws [count, ...] by site."""


class PointBound:
    """The log-posterior, on the unconstrained scale."""

    def __init__(self, model: Model[Any]) -> None:
        self.free = Unconstrained(model)
        self.guide_leaves: dict[Tensor, float] = {}

    def __call__(self, batch: Batchable, scale: float) -> Tensor:
        values, log_prior = self.free.globals_and_log_prior()
        trace = poutine.trace(self.free.model.observe).get_trace(values, batch)
        return log_prior + scale * trace.log_prob_sum()

    def draw(self, count: int) -> Values:
        return {}


class GuideBound:
    """The evidence lower bound. It keeps the guide's parameters in Pyro's current store.

    Args:
        model: with its starting values, which replace an autoguide's own.
        make_guide: from the Pyro program to its guide. Neither takes arguments.
        batch: on which the guide may study the program.
    """

    def __init__(
        self, model: Model[Any], make_guide: Callable[[Program], Program], batch: Batchable
    ) -> None:
        params, self.latent = site_supports(model)
        if not self.latent:
            raise ProbnerError(
                'a guide needs a model with priors or an anchor: add one, or use guide="point"'
            )
        self.model, self.free = model, Unconstrained(model, params)
        self.batch, self.scale, self.starting = batch, 1.0, True
        self.guide = make_guide(self._program)
        if isinstance(self.guide, GuideMessenger):  # it draws while the program runs
            self.starting = False
            self.guide.init_loc_fn = model.init_loc_fn  # type: ignore[attr-defined]
        sites: Any = poutine.trace(self.guide, param_only=True).get_trace().nodes
        self.starting = False
        self.guide_leaves = {
            site["value"].unconstrained(): self._unit(name)
            for name, site in sites.items()
            if name not in params
        }

    def _unit(self, parameter: str) -> float:
        """Autoguides name a site's location as in "AutoNormal.locs.means"."""
        site = parameter.partition(".locs.")[2]
        return float(torch.as_tensor(self.free.units.get(site, 1.0)).mean())

    def _program(self) -> None:
        with Fixed(self.free.values()):
            if self.starting:
                with InitMessenger(self.model.init_loc_fn):
                    values = self.model.globals()
            else:
                values = self.model.globals()
        with poutine.scale(scale=self.scale):
            self.model.observe(values, self.batch)

    def __call__(self, batch: Batchable, scale: float) -> Tensor:
        self.batch, self.scale = batch, scale
        loss: Tensor = Trace_ELBO().differentiable_loss(self._program, self.guide)
        return -loss

    @torch.no_grad()
    def draw(self, count: int) -> Values:
        traces: list[Any] = [poutine.trace(self.guide).get_trace().nodes for _ in range(count)]
        return {name: torch.stack([each[name]["value"] for each in traces]) for name in self.latent}

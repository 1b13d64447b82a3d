"""A model's global quantities on the real line, where optimisers work.

Point estimates maximise the posterior density on this scale. Unlike the mode on a simplex, that
maximum exists for every concentration, and it is what the closed-form updates compute.
"""

from collections.abc import Collection
from typing import Any

import torch
from pyro import poutine
from torch import Tensor
from torch.distributions import Transform, biject_to, constraints
from torch.distributions.transforms import SoftmaxTransform

from probner.models.base import Model, Values
from probner.models.sites import Fixed


class _Softmax(SoftmaxTransform):
    """Has the Jacobian of stick breaking, and unlike it keeps small probabilities precise."""

    def _inverse(self, y: Tensor) -> Tensor:
        return y.clamp_min(torch.finfo(y.dtype).tiny).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x.log_softmax(-1).sum(-1)


def site_supports(model: Model[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The support of each `param` site by name, and of each `sample` site."""
    with poutine.block(), Fixed(model.values):
        nodes: Any = poutine.trace(model.globals).get_trace().nodes
    sites = {name: site for name, site in nodes.items() if name in model.values}
    params = {
        name: site["kwargs"].get("constraint", constraints.real)
        for name, site in sites.items()
        if site["type"] == "param"
    }
    return params, {name: site["fn"].support for name, site in sites.items() if name not in params}


class Unconstrained:
    """Free tensors for some of a model's sites, by default all, in the model's own `units`.

    The other sites stay at the model's values.
    """

    def __init__(self, model: Model[Any], names: Collection[str] | None = None) -> None:
        params, samples = site_supports(model)
        self.model, self.units, self.latent = model, model.units(), list(samples)
        self.transforms = {
            name: _transform(support)
            for name, support in (params | samples).items()
            if names is None or name in names
        }
        self.leaves = {
            name: (transform.inv(model.values[name]) / self.units.get(name, 1.0))
            .contiguous()
            .requires_grad_()
            for name, transform in self.transforms.items()
        }

    def _scaled(self) -> Values:
        return {name: leaf * self.units.get(name, 1.0) for name, leaf in self.leaves.items()}

    def values(self) -> Values:
        """The free tensors, mapped back to their sites' supports."""
        return {name: self.transforms[name](free) for name, free in self._scaled().items()}

    def globals_and_log_prior(self) -> tuple[Values, Tensor]:
        """The model's global quantities, and their log-density on the unconstrained scale."""
        scaled = self._scaled()
        values = {name: self.transforms[name](free) for name, free in scaled.items()}
        with poutine.block(), poutine.trace() as recorded, Fixed(self.model.values | values):
            result = self.model.globals()
        total = torch.as_tensor(recorded.trace.log_prob_sum()).double()
        for name in self.latent:
            if name in values:
                jacobian = self.transforms[name].log_abs_det_jacobian(scaled[name], values[name])
                total = total + jacobian.sum()
        return result, total


def _transform(support: Any) -> Transform:
    base = support
    while isinstance(base, constraints.independent):
        base = base.base_constraint
    transform: Transform = _Softmax() if base is constraints.simplex else biject_to(support)
    return transform


def log_prior(model: Model[Any]) -> float:
    """The log-prior of a model's values, on the unconstrained scale."""
    with torch.no_grad():
        return float(Unconstrained(model).globals_and_log_prior()[1])

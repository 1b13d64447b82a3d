"""A model's global quantities on the real line, where optimisers work.

Point estimates maximise the posterior density on this scale. Unlike the mode on a simplex, that
maximum exists for every concentration, and it is what the closed-form updates compute.
"""

from collections.abc import Callable
from typing import Any

import torch
from pyro import poutine
from pyro.poutine.trace_struct import Trace
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import Transform, biject_to

from probner.models.base import Model, Values


class Unconstrained:
    """Free tensors for a model's `param` sites and, unless `params_only`, its `sample` sites."""

    def __init__(self, model: Model[Any], params_only: bool = False) -> None:
        self.model = model
        self.transforms: dict[str, Transform] = {}
        self.latent: list[str] = []
        trace = poutine.trace(poutine.condition(model.globals, data=model.values)).get_trace()
        for name, site in trace.nodes.items():
            if site["type"] == "param":
                self.transforms[name] = biject_to(site["kwargs"]["constraint"])
            elif site["type"] == "sample" and name in model.values and not site_is_subsample(site):
                self.latent.append(name)
                if not params_only:
                    self.transforms[name] = biject_to(site["fn"].support)  # type: ignore[attr-defined]
        self.leaves = {
            name: transform.inv(model.values[name]).detach().contiguous().clone().requires_grad_()
            for name, transform in self.transforms.items()
        }

    def values(self) -> Values:
        """The free tensors, mapped back to their sites' supports."""
        return {name: self.transforms[name](leaf) for name, leaf in self.leaves.items()}

    def bind(self, program: Callable[..., Any]) -> Callable[..., Any]:
        """`program`, with the sites at the free tensors' values."""
        values = self.values()
        latent = {name: values.pop(name) for name in self.latent if name in values}
        bound: Callable[..., Any] = poutine.condition(poutine.substitute(program, values), latent)
        return bound

    def globals_and_log_prior(self) -> tuple[Values, Tensor]:
        """The model's global quantities, and their log-density on the unconstrained scale."""
        trace: Trace = poutine.trace(self.bind(self.model.globals)).get_trace()
        log_prior = torch.as_tensor(trace.log_prob_sum())
        for name in self.latent:
            leaf, transform = self.leaves[name], self.transforms[name]
            log_prior = log_prior + transform.log_abs_det_jacobian(leaf, transform(leaf)).sum()
        return trace.nodes["_RETURN"]["value"], log_prior  # type: ignore[return-value]


def log_prior(model: Model[Any]) -> float:
    """The log-prior of a model's values, on the unconstrained scale."""
    with torch.no_grad():
        return float(Unconstrained(model).globals_and_log_prior()[1])

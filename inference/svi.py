"""Stochastic variational inference, on minibatches."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pyro
import torch
from pyro import poutine
from pyro.infer import Trace_ELBO
from pyro.infer.autoguide import AutoNormal, init_to_value
from torch import Tensor

from probner.errors import ProbnerError
from probner.inference.base import M, Result
from probner.inference.unconstrained import Unconstrained
from probner.models.base import Model, Values
from probner.progress import track
from probner.seeding import seeded

Program = Callable[..., Any]


@dataclass(frozen=True)
class SVI:
    """Adam on the evidence lower bound, with discrete states summed out exactly.

    Attributes:
        guide: "point", "mean-field", or a function from the Pyro program to a guide for it, such
            as an autoguide class. Both take no arguments. Quantities without a prior get point
            estimates under any guide.
        batch_size: sentences or mentions per step.
        learning_rate: at the start; it falls linearly to zero.
        draws: posterior samples to return.
        tolerance: converged means that the last two tenths of the history differ by less than
            this, beyond their noise.
    """

    guide: Literal["point", "mean-field"] | Callable[[Program], Program] = "point"
    steps: int = 200
    batch_size: int = 1024
    learning_rate: float = 0.005
    draws: int = 100
    tolerance: float = 1e-3

    def fit(self, model: M, data: Any, seed: int = 0) -> Result[M]:
        model = model.initialised(data, seed)
        free = Unconstrained(model, params_only=self.guide != "point")
        # Guides keep their parameters in Pyro's store, so they get an empty one of their own.
        with seeded(seed), pyro.get_param_store().scope(), torch.enable_grad():
            guide = self._make_guide(model, free)
            leaves = list(free.leaves.values())
            if guide is not None:
                sites = poutine.trace(guide, param_only=True).get_trace().nodes.values()
                leaves += {site["value"].unconstrained(): None for site in sites}  # type: ignore[union-attr]
            history = self._optimise(partial(_bound, free, guide), leaves, data, seed)
            samples = {} if guide is None else self._draw(guide, free.latent)
        means = {name: draws.mean(0) for name, draws in samples.items()}
        fitted = model.with_values(free.values() | means)
        return Result(fitted, history, self._converged(history), samples)

    def _make_guide(self, model: Model[Any], free: Unconstrained) -> Program | None:
        if self.guide == "point":
            return None
        if not free.latent:
            raise ProbnerError('a guide needs a model with priors: add one, or use guide="point"')
        if self.guide == "mean-field":
            start = init_to_value(values=deepcopy(model.values))  # the guide trains these in place
            guide: Program = AutoNormal(model.globals, init_loc_fn=start, init_scale=0.01)
            return guide
        if not callable(self.guide):
            raise ProbnerError(f"guide is point, mean-field or a function, not {self.guide!r}")
        return self.guide(model.globals)

    def _optimise(
        self, bound: Callable[[Any, float], Tensor], leaves: list[Tensor], data: Any, seed: int
    ) -> list[float]:
        optimiser = torch.optim.Adam(leaves, self.learning_rate)
        rng, observations = np.random.default_rng(seed), int(data.lengths.sum())
        history = []
        for step in track(range(self.steps), "SVI"):
            batch = data
            if len(data) > self.batch_size:
                batch = data[rng.choice(len(data), self.batch_size, replace=False)]
            objective = bound(batch, len(data) / len(batch)) / observations
            if not objective.isfinite():
                raise ProbnerError(f"SVI diverged at step {step}: lower its learning rate")
            optimiser.zero_grad()
            (-objective).backward()
            optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - step / self.steps)
            optimiser.step()
            history.append(objective.item())
        return history

    @torch.no_grad()
    def _draw(self, guide: Program, names: list[str]) -> Values:
        traces: list[Any] = [poutine.trace(guide).get_trace().nodes for _ in range(self.draws)]
        return {name: torch.stack([sites[name]["value"] for sites in traces]) for name in names}

    def _converged(self, history: list[float]) -> bool:
        window = len(history) // 10
        if window < 2:
            return False
        before, last = np.reshape(history[-2 * window :], (2, window))
        noise = 3 * last.std() * np.sqrt(2 / window)
        return bool(abs(last.mean() - before.mean()) < self.tolerance + noise)


def _bound(free: Unconstrained, guide: Program | None, batch: Any, scale: float) -> Tensor:
    """An estimate of the objective from a batch that stands for `scale` times as much data."""
    observe = poutine.scale(free.model.observe, scale)
    if guide is None:
        values, log_prior = free.globals_and_log_prior()
        return log_prior + poutine.trace(observe).get_trace(values, batch).log_prob_sum()
    program = free.bind(lambda: observe(free.model.globals(), batch))
    loss: Tensor = Trace_ELBO().differentiable_loss(program, guide)
    return -loss

"""Stochastic variational inference, on minibatches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pyro
import torch
from pyro.infer.autoguide import AutoNormal
from torch import Tensor

from probner.errors import ProbnerError
from probner.inference.ascent import PATIENCE, ascend, assign
from probner.inference.base import M, Result
from probner.inference.batches import random_batches
from probner.inference.bounds import Bound, GuideBound, PointBound, Program
from probner.inference.completion import started
from probner.inference.convergence import reported
from probner.models.base import Batchable, Model
from probner.progress import track
from probner.seeding import seeded

# The default learning rates: for a site whose unit the model knows, and for a network's weights.
BOLD_RATE, CAUTIOUS_RATE = 0.05, 0.005
# Adam must soon forget large gradients, or a probability that is bound for zero slows to a crawl.
BOLD_BETAS = (0.9, 0.95)
# The draws from a guide on which the test for an optimum climbs, and as many again to judge it.
PROBE_DRAWS = 4


@dataclass(frozen=True)
class SVI:
    """Adam on the evidence lower bound, with discrete states summed out exactly.

    Attributes:
        guide: "point", "mean-field", or a function from the Pyro program to a guide for it, such
            as an autoguide class. Both take no arguments. An autoguide starts at the model's
            values. Quantities with no prior or anchor get point estimates under any guide.
        steps: all are taken.
        batch_size: sentences or mentions per step.
        learning_rate: at the start; it falls linearly to zero. By default 0.05 for a guide and for
            sites that have `units`, and 0.005 for others.
        draws: posterior samples to return.
        tolerance: converged means that L-BFGS on all the data, from where the steps ended, cannot
            gain this much per observation. With 0 that test is skipped.
    """

    guide: Literal["point", "mean-field"] | Callable[[Program], Program] = "point"
    steps: int = 400
    batch_size: int = 1024
    learning_rate: float | None = None
    draws: int = 100
    tolerance: float = 1e-3

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]:
        model, rng = started(model, data, seed), np.random.default_rng(seed)
        batches = _Batches(data, random_batches(model.groups(data), self.batch_size, rng))
        # Guides keep their parameters in Pyro's store, so they get an empty one of their own.
        with seeded(seed), pyro.get_param_store().scope(), torch.enable_grad():
            bound = self._bound(model, batches)
            history = self._optimise(bound, batches, rng)
            samples = bound.draw(self.draws)
            means = {name: draws.mean(0) for name, draws in samples.items()}
            fitted = model.with_values(bound.free.values() | means)
            converged = self.tolerance > 0 and self._is_optimum(bound, batches, bool(samples), seed)
        result = Result(fitted, history, converged, samples)
        return reported(result, self, "give it more steps, or another learning_rate")

    def _bound(self, model: Model[Any], batches: "_Batches") -> Bound:
        if self.guide == "point":
            return PointBound(model)
        make = partial(AutoNormal, init_scale=0.01) if self.guide == "mean-field" else self.guide
        if not callable(make):
            raise ProbnerError(f"guide is point, mean-field or a function, not {self.guide!r}")
        return GuideBound(model.with_flat_priors(batches.data), make, batches[0])

    def _optimise(self, bound: Bound, batches: "_Batches", rng: np.random.Generator) -> list[float]:
        named = bound.free.leaves
        bold = [leaf for name, leaf in named.items() if name in bound.free.units]
        cautious = [leaf for name, leaf in named.items() if name not in bound.free.units]
        groups: list[dict[str, Any]] = [
            {"params": leaves, "lr": unit * (self.learning_rate or BOLD_RATE), "betas": BOLD_BETAS}
            for leaves, unit in [(bold, 1.0), *bound.guide_leaves.items()]
        ]
        optimiser = torch.optim.Adam(
            [*groups, {"params": cautious}], self.learning_rate or CAUTIOUS_RATE
        )
        rates = [group["lr"] for group in optimiser.param_groups]
        memory = _GradientMemory([] if self.guide != "point" else bold, batches.shares)
        history: list[float] = []
        waiting: list[int] = []
        for step in track(range(self.steps), "SVI"):
            waiting = waiting or rng.permutation(len(batches.shares)).tolist()
            objective = batches.estimate(bound, number := waiting.pop())
            if not objective.isfinite():
                raise ProbnerError(f"SVI diverged at step {step}: lower its learning rate")
            optimiser.zero_grad()
            (-objective).backward()
            memory.reduce_variance(number)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * (1 - step / self.steps)
            optimiser.step()
            history.append(objective.item())
        return history

    def _is_optimum(self, bound: Bound, batches: "_Batches", is_random: bool, seed: int) -> bool:
        """Try to climb further on all the data. This moves the bound's leaves."""
        leaves = [*bound.free.leaves.values(), *bound.guide_leaves]
        if not is_random:
            whole = partial(batches.parts, bound, [seed])
            climb = ascend(whole, leaves, PATIENCE + 1, self.tolerance, enough=self.tolerance)
            return climb.converged and climb.history[-1] - climb.history[0] < self.tolerance

        # A few draws can always be overfitted, so only a gain on other draws counts.
        climbed, fresh = (seed + 1 + np.arange(2 * PROBE_DRAWS)).reshape(2, -1).tolist()

        @torch.no_grad()
        def judged(values: list[Tensor]) -> np.ndarray:
            assign(leaves, values)
            return np.array([float(sum(batches.parts(bound, [each]))) for each in fresh])

        start = [leaf.detach().clone() for leaf in leaves]
        ascend(partial(batches.parts, bound, climbed), leaves, PATIENCE // 2, self.tolerance)
        end, before = [leaf.detach().clone() for leaf in leaves], judged(start)
        for share in 1.0, 0.25:
            gains = judged([a.lerp(b, share) for a, b in zip(start, end, strict=True)]) - before
            if gains.mean() > self.tolerance + 2 * gains.std(ddof=1) / np.sqrt(len(gains)):
                return False
        return True


class _Batches:
    """Fixed minibatches, and each one's share of the observations."""

    def __init__(self, data: Batchable, members: list[np.ndarray]) -> None:
        self.data, self.members = data, members
        lengths = data.lengths
        self.observations = int(lengths.sum())
        self.shares = [float(lengths[each].sum() / self.observations) for each in members]

    def __getitem__(self, number: int) -> Batchable:
        return self.data if len(self.members) == 1 else self.data[self.members[number]]

    def estimate(self, bound: Bound, number: int) -> Tensor:
        """The objective per observation, as one batch estimates it."""
        return bound(self[number], 1 / self.shares[number]) / self.observations

    def parts(self, bound: Bound, seeds: list[int]) -> Iterator[Tensor]:
        """Terms that add up to the objective on all the data, averaged over one draw per seed."""
        for seed in seeds:
            for number, share in enumerate(self.shares):
                with seeded(seed):
                    estimate = self.estimate(bound, number)
                yield estimate * share / len(seeds)


class _GradientMemory:
    """SAGA: each batch's last gradient cancels its noise, so that the steps end at the optimum."""

    def __init__(self, leaves: list[Tensor], shares: list[float]) -> None:
        self.leaves, self.shares = leaves if len(shares) > 1 else [], shares
        self.last: dict[int, list[Tensor]] = {}
        self.mean = [torch.zeros_like(leaf) for leaf in self.leaves]

    def reduce_variance(self, number: int) -> None:
        """Record the leaves' gradients from this batch, and correct them if it was seen before."""
        gradients = [leaf.grad for leaf in self.leaves]
        now = [
            torch.zeros_like(m) if g is None else g
            for g, m in zip(gradients, self.mean, strict=True)
        ]
        before = self.last.get(number)
        self.last[number] = now
        for k, (leaf, mean) in enumerate(zip(self.leaves, self.mean, strict=True)):
            change = now[k] if before is None else now[k] - before[k]
            if before is not None:
                leaf.grad = change + mean
            mean += self.shares[number] * change

"""Posterior samples from the No-U-Turn sampler, for small problems."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyro.infer
import torch
from pyro import poutine
from pyro.ops.stats import split_gelman_rubin
from torch import Tensor

from probner.errors import ProbnerError
from probner.inference.base import M, Result, has_updates
from probner.inference.completion import started
from probner.inference.convergence import ConvergenceWarning, reported
from probner.inference.em import EM
from probner.inference.unconstrained import Unconstrained, site_supports
from probner.models.base import Batchable, Model, Values
from probner.models.sites import Fixed
from probner.progress import track
from probner.seeding import seeded

MAX_DIMENSIONS = 2000
MAX_SPLIT_R_HAT = 1.1
# The spread of the chains' starts, in the model's units: enough for R-hat to tell them apart, and
# too little for the states to change places.
JITTER = 0.1
# Pyro needs a bound on the nesting of plates, which costs nothing without enumerated sites.
PLATES = 4


@dataclass(frozen=True)
class NUTS:
    """Samples every quantity that has a prior or an anchor. The others keep their values.

    A model without values is first fitted by EM, if it can be. The history is the log-density of
    each draw. Converged means no divergent transition, and a split R-hat under 1.1 everywhere.

    Attributes:
        draws: kept from each chain.
        warmup: the steps in which each chain adapts, before those.
        max_tree_depth: a step takes at most 2 to this power gradients.
        chains: run one after another, from scattered starts.
    """

    draws: int = 200
    warmup: int = 200
    max_tree_depth: int = 6
    chains: int = 4

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]:
        if self.draws < 4 or self.chains < 1:
            raise ProbnerError("NUTS needs at least one chain of 4 draws")
        start = started(model, data, seed)
        latent = _checked_latent(start.with_flat_priors(data))
        if not model.values and has_updates(model):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                start = EM().fit(start, data, seed).model
        bayesian = start.with_flat_priors(data)

        def program() -> None:
            with Fixed({name: each for name, each in start.values.items() if name not in latent}):
                bayesian.observe(bayesian.globals(), data)

        with seeded(seed), torch.enable_grad():
            numbers = track(range(self.chains), "NUTS chains")
            runs = [self._run(program, _scattered(bayesian, latent)) for _ in numbers]
        by_chain = {name: torch.stack([draws[name] for draws, _ in runs]) for name in latent}
        samples = {name: draws.flatten(0, 1) for name, draws in by_chain.items()}
        diverging = torch.cat([flags for _, flags in runs])
        mixed = all(
            (split_gelman_rubin(each) < MAX_SPLIT_R_HAT).all() for each in by_chain.values()
        )
        history = []
        for draw in range(len(diverging)):
            with Fixed({name: each[draw] for name, each in samples.items()}):
                log_density = poutine.trace(program).get_trace().log_prob_sum()
            history.append(float(log_density) / int(data.lengths.sum()))
        fitted = start.with_values({name: draws.mean(0) for name, draws in samples.items()})
        converged = mixed and not diverging.any()
        result = Result(fitted, history, converged, samples, self.chains, diverging)
        return reported(result, self, "give it more warmup and draws, or a greater max_tree_depth")

    def _run(self, program: Callable[[], None], start: Model[Any]) -> tuple[Values, Tensor]:
        """One chain's draws by site, and whether each diverged."""
        kernel = pyro.infer.NUTS(
            program,
            max_plate_nesting=PLATES,
            max_tree_depth=self.max_tree_depth,
            init_strategy=start.init_loc_fn,
        )
        sampler = pyro.infer.MCMC(kernel, self.draws, self.warmup, disable_progbar=True)
        sampler.run()
        diverging = torch.zeros(self.draws, dtype=torch.bool)
        diverging[sampler.diagnostics()["divergences"]["chain 0"]] = True
        return sampler.get_samples(), diverging


def _checked_latent(model: Model[Any]) -> list[str]:
    """The names of the sites to sample, if NUTS can sample them."""
    latent = [name for name in site_supports(model)[1] if model.values[name].numel()]
    dimensions = sum(model.values[name].numel() for name in latent)
    if dimensions > MAX_DIMENSIONS:
        raise ProbnerError(
            f"NUTS is for up to {MAX_DIMENSIONS} unknowns, and this model has {dimensions}: "
            'reduce the vectors, or use SVI("mean-field")'
        )
    if not dimensions:
        raise ProbnerError("NUTS needs a model with priors or an anchor: add one, or use em or svi")
    return latent


@torch.no_grad()
def _scattered(model: M, latent: list[str]) -> M:
    free = Unconstrained(model, latent)
    for leaf in free.leaves.values():
        leaf += JITTER * torch.randn_like(leaf)
    return model.with_values(free.values())

"""Posterior samples from the No-U-Turn sampler, for small problems."""

from dataclasses import dataclass
from typing import Any

import pyro.infer
import torch
from pyro import poutine
from pyro.infer.autoguide import init_to_value

from probner.errors import ProbnerError
from probner.inference.base import M, Result
from probner.inference.unconstrained import Unconstrained
from probner.seeding import seeded

MAX_DIMENSIONS = 2000
MAX_SPLIT_R_HAT = 1.1


@dataclass(frozen=True)
class NUTS:
    """Samples every quantity that has a prior; the others stay at the model's values.

    The history is the log-density of each draw. Converged means no divergent transition, and a
    split R-hat under 1.1 everywhere.
    """

    draws: int = 200
    warmup: int = 200
    max_tree_depth: int = 6

    def fit(self, model: M, data: Any, seed: int = 0) -> Result[M]:
        model = model.initialised(data, seed)
        dimensions = sum(model.values[name].numel() for name in Unconstrained(model).latent)
        if not dimensions:
            raise ProbnerError("NUTS needs a model with priors: add one, or use em")
        if dimensions > MAX_DIMENSIONS:
            raise ProbnerError(
                f"NUTS is for up to {MAX_DIMENSIONS} unknowns, and this model has {dimensions}: "
                "reduce the vectors, or use svi"
            )
        kernel = pyro.infer.NUTS(
            model,
            max_plate_nesting=1,
            max_tree_depth=self.max_tree_depth,
            init_strategy=init_to_value(values=model.values),
        )
        sampler = pyro.infer.MCMC(kernel, self.draws, self.warmup, disable_progbar=True)
        with seeded(seed), torch.enable_grad():
            sampler.run(data)
        samples, diagnostics = sampler.get_samples(), sampler.diagnostics()
        mixed = all((diagnostics[name]["r_hat"] < MAX_SPLIT_R_HAT).all() for name in samples)
        converged = mixed and not any(diagnostics["divergences"].values())
        history = []
        for draw in range(self.draws):
            at_draw = poutine.condition(model, {name: samples[name][draw] for name in samples})
            log_density = poutine.trace(at_draw).get_trace(data).log_prob_sum()
            history.append(float(log_density) / int(data.lengths.sum()))
        means = {name: draws.mean(0) for name, draws in samples.items()}
        return Result(model.with_values(means), history, converged, samples)

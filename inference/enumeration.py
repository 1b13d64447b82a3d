"""Exact inference over discrete states, by Pyro's enumeration."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from pyro import poutine
from pyro.infer import infer_discrete
from pyro.ops.contract import contract_to_tensor
from pyro.ops.rings import LogRing
from pyro.poutine.util import prune_subsample_sites
from torch import Tensor

from probner.corpus.ragged import Ints, bounds_of, ranges
from probner.errors import ProbnerError
from probner.inference import log_einsum
from probner.inference.ascent import ascend
from probner.inference.base import Enumerable, M, Result, has_state_sites
from probner.inference.batches import padded_batches
from probner.inference.completion import started
from probner.inference.convergence import reported
from probner.inference.unconstrained import Unconstrained
from probner.models.base import Batchable, Model, Values
from probner.progress import track

# The models' one plate takes dimension -1.
FIRST_FREE_DIM = -2
BATCH_OBSERVATIONS = 65536


class _ExactLogRing(LogRing):
    _backend = log_einsum.__name__


@dataclass(frozen=True)
class Enumeration:
    """Maximises the enumerated likelihood of all the data, and any prior, with L-BFGS.

    Attributes:
        steps: the most evaluations to make.
        tolerance: it stops once a dozen of them gain less than this per observation.
    """

    steps: int = 300
    tolerance: float = 1e-4

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]:
        _enumerable(model)
        model = started(model, data, seed)
        free, observations = Unconstrained(model), int(data.lengths.sum())
        batches = [data[chosen] for chosen in _batches(model, data)]
        ticks = iter(track(range(self.steps), "Enumerating"))

        def objective() -> Iterator[Tensor]:
            next(ticks, None)
            for batch in batches:
                values, log_prior = free.globals_and_log_prior()
                part = log_likelihood(model, batch, values) + log_prior / len(batches)
                yield part / observations

        ascent = ascend(objective, list(free.leaves.values()), self.steps, self.tolerance)
        result = Result(model.with_values(free.values()), *ascent)
        return reported(result, self, "give it more steps")

    def decode(self, model: Model[Any], data: Batchable) -> Ints:
        """The most probable states, from `infer_discrete`."""
        enumerable, values = _enumerable(model), model.point_globals()
        best = infer_discrete(
            enumerable.observe_states, first_available_dim=FIRST_FREE_DIM, temperature=0
        )
        bounds = bounds_of(data.lengths)
        states = np.empty(bounds[-1], np.int64)
        for chosen in _batches(model, data):
            batch = data[chosen]
            sites = poutine.trace(best).get_trace(values, batch).nodes
            sampled = {name: site.get("value") for name, site in sites.items()}
            positions, _ = ranges(bounds[chosen], bounds[chosen + 1])
            states[positions] = enumerable.read_states(sampled, batch)
        return states


def log_likelihood(model: Model[Any], data: Batchable, values: Values | None = None) -> Tensor:
    """The exact log-likelihood: differentiable in `values`, which default to the model's."""
    program = poutine.enum(_enumerable(model).observe_states, first_available_dim=FIRST_FREE_DIM)
    trace = poutine.trace(program).get_trace(values or model.point_globals(), data)
    trace = prune_subsample_sites(trace)
    sites: list[Any] = [site for site in trace.nodes.values() if site["type"] == "sample"]
    for site in sites:
        if not site["is_observed"]:
            site["mask"] = None  # a padded state sums to one only with its own probability
    trace.compute_log_prob()
    trace.pack_tensors()
    factors = [site["packed"]["log_prob"] for site in sites]
    plates = frozenset(trace.plate_to_symbol.values())
    states = {dim for factor in factors for dim in factor._pyro_dims} - plates
    total: Tensor = contract_to_tensor(OrderedDict({plates: factors}), states, ring=_ExactLogRing())  # type: ignore[no-untyped-call]
    return total


def _batches(model: Model[Any], data: Batchable) -> list[Ints]:
    return padded_batches(model.groups(data), data.lengths, BATCH_OBSERVATIONS)


def _enumerable(model: Model[Any]) -> Enumerable:
    if not has_state_sites(model):
        raise ProbnerError(f"{type(model).__name__} has no discrete sites to enumerate: use svi")
    return cast(Enumerable, model)

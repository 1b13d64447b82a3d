"""Numerical M-steps, for the priors and emissions that have no closed form."""

from collections.abc import Iterator, Sequence
from functools import partial

from torch import Tensor

from probner.inference.ascent import ascend
from probner.inference.base import M, PartlyOpen
from probner.inference.unconstrained import Unconstrained
from probner.models.base import Batchable, Term

# An M-step need only improve its term, since EM comes back to it.
EVALUATIONS = 60
TOLERANCE = 1e-6
PATIENCE = 6


def started(model: M, data: Batchable, seed: int) -> M:
    """The model as it is if it has values, or else at its start with its prior fitted to that."""
    start = model.initialised(data, seed)
    if model.values or not isinstance(start, PartlyOpen):
        return start
    return completed(start, start.open_terms(data), data)


def completed(model: M, terms: Sequence[Term], data: Batchable) -> M:
    """A copy in which the sites of each term maximise that term plus their log-prior."""
    for term in terms:
        free = Unconstrained(model, term.sites)
        objective = partial(_objective, free, term, int(data.lengths.sum()))
        ascend(objective, list(free.leaves.values()), EVALUATIONS, TOLERANCE, PATIENCE)
        model = model.with_values(free.values())
    return model


def _objective(free: Unconstrained, term: Term, observations: int) -> Iterator[Tensor]:
    values, log_prior = free.globals_and_log_prior()
    yield (term.score(values) + log_prior) / observations

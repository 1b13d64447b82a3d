"""Counted events, and the back-off smoothing of Bikel et al."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from probner.corpus.ragged import Ints
from probner.kernels.chain import Floats

# An event is one integer: its context, then this many bits of outcome.
OUTCOME_BITS = 28


class Level(NamedTuple):
    """For context Y: the outcome's relative frequency, c(Y), and u(Y), the distinct outcomes."""

    estimate: Floats
    total: Ints
    distinct: Ints


class Counts:
    """How often each outcome followed each context. `events` is sorted."""

    def __init__(self, events: Ints, counts: Ints) -> None:
        self.events, self.counts = events, counts
        self.contexts, firsts, self.distinct = np.unique(
            events >> OUTCOME_BITS, return_index=True, return_counts=True
        )
        self.totals = np.add.reduceat(counts, firsts)

    @classmethod
    def of(cls, contexts: Ints, outcomes: Ints) -> Self:
        return cls(*np.unique(contexts << OUTCOME_BITS | outcomes, return_counts=True))

    def level(self, contexts: Ints, outcomes: Ints) -> Level:
        """Look up contexts and outcomes, which broadcast."""
        rows, seen = _find(self.contexts, contexts)
        totals, distinct = self.totals[rows] * seen, self.distinct[rows] * seen
        rows, seen = _find(self.events, contexts << OUTCOME_BITS | outcomes)
        return Level(self.counts[rows] * seen / np.maximum(totals, 1), totals, distinct)


def _find(keys: Ints, wanted: Ints) -> tuple[Ints, np.ndarray]:
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return rows, keys[rows] == wanted


def backed_off(levels: Sequence[Level], last: Floats | float) -> Floats:
    """Mix the levels, the most specific first, each with weight (1 - c_old / c) / (1 + u / c)."""
    total, remaining, above = np.zeros(1), np.ones(1), np.zeros(1, np.int64)
    for estimate, count, distinct in levels:
        weight = (count - above) / np.maximum(count + distinct, 1)
        total, remaining, above = (
            total + remaining * weight * estimate,
            remaining * (1 - weight),
            count,
        )
    return total + remaining * last

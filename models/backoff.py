"""Counted events, and the back-off smoothing of Bikel et al."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from probner.corpus.ragged import Ints
from probner.kernels.chain import Floats
from probner.kernels.recursions import compiled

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
        self.contexts, firsts, distinct = np.unique(
            events >> OUTCOME_BITS, return_index=True, return_counts=True
        )
        # Each ends in a 0, for what was never seen.
        self._padded, self.totals, self.distinct = (
            np.append(each, 0) for each in (counts, np.add.reduceat(counts, firsts), distinct)
        )

    @classmethod
    def of(cls, contexts: Ints, outcomes: Ints) -> Self:
        return cls(*np.unique(contexts << OUTCOME_BITS | outcomes, return_counts=True))

    def level(self, contexts: Ints, outcomes: Ints) -> Level:
        """Look up contexts and outcomes, which broadcast."""
        events = contexts << OUTCOME_BITS | outcomes
        rows, found = _find(self.contexts, contexts), _find(self.events, events)
        totals = self.totals[rows]
        return Level(self._padded[found] / np.maximum(totals, 1), totals, self.distinct[rows])


def _find(keys: Ints, wanted: Ints) -> Ints:
    """Where each number stands in the sorted keys, or -1. Quick if the first axis is sorted."""
    return _gallop(keys, np.ravel(wanted, "F")).reshape(np.shape(wanted), order="F")


@compiled
def _gallop(keys: Ints, wanted: Ints) -> Ints:
    """Each search starts where the last ended, because the numbers wanted are nearly in order."""
    rows, low = np.empty(len(wanted), np.int64), 0
    for at, key in enumerate(wanted):
        high, step = low + 1, 1
        while low > 0 and keys[low] > key:
            low, high, step = max(0, low - step), low, 2 * step
        while high < len(keys) and keys[high] <= key:
            low, high, step = high, min(len(keys), high + step), 2 * step
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if keys[middle] <= key else (low, middle)
        rows[at] = low if keys[low] == key else -1
    return rows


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

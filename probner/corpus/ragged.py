"""Ragged sequences as one flat array and `bounds`: item i is `flat[bounds[i]:bounds[i + 1]]`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
T = TypeVar("T")


def bounds_of(lengths: ArrayLike) -> Ints:
    """Lengths [S] -> bounds [S + 1]."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners(bounds: Ints) -> Ints:
    """Bounds [S + 1] -> the sequence that each flat position belongs to [N]."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Concatenate the ranges `starts[i]..ends[i]`; return the positions and their bounds."""
    lengths = ends - starts
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1]), bounds


def numbered(items: Iterable[T]) -> tuple[list[T], Ints]:
    """The distinct items in order of first use, and each item's row among them."""
    rows: dict[T, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(rows.__getitem__, items), np.int64)
    return list(rows), numbers


def length_batches(lengths: Ints, budget: int) -> list[Ints]:
    """Group sequences of similar length, each group within `budget` positions once padded."""
    order = np.argsort(-lengths, kind="stable")
    batches, first = [], 0
    while first < len(order):
        size = max(1, budget // max(1, int(lengths[order[first]])))
        batches.append(order[first : first + size])
        first += size
    return batches

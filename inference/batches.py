"""Splitting data into batches, none of which parts items that depend on each other."""

import numpy as np

from probner.corpus.ragged import Ints, length_batches


def random_batches(groups: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """The items of each batch: at random, and about `size` at most unless one group is larger."""
    sizes, count = np.bincount(groups), -(-len(groups) // size)
    order = rng.permutation(len(sizes))
    batch_of_group = np.empty_like(order)
    batch_of_group[order] = (np.cumsum(sizes[order]) - 1) * count // len(groups)
    return _members(batch_of_group[groups])


def padded_batches(groups: Ints, lengths: Ints, budget: int) -> list[Ints]:
    """The items of each batch: of like length, and about `budget` positions once padded."""
    batch_of_group = np.empty(groups.max() + 1, np.int64)
    for number, chosen in enumerate(length_batches(lengths, budget)):
        batch_of_group[groups[chosen]] = number
    return _members(batch_of_group[groups])


def _members(batch_of_item: Ints) -> list[Ints]:
    order = np.argsort(batch_of_item, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(batch_of_item[order])) + 1)

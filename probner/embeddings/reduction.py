"""Fewer dimensions, and vectors for spans."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from probner.corpus.ragged import Ints, ranges

SAMPLE_ROWS = 12_000
CHUNK_ROWS = 2048


def cat_lazily(parts: Iterable[Tensor], rows: int) -> Tensor:
    """`torch.cat` for parts of `rows` rows in all, each dropped as soon as it is copied.

    Small results that are kept between large steps fragment the heap, by gigabytes.
    """
    whole, start = torch.empty(0), 0
    for part in parts:
        if not start:
            whole = part.new_empty(rows, *part.shape[1:])
        whole[start : start + len(part)] = part
        start += len(part)
    return whole


def principal_components(
    vectors: Tensor, size: int, widened: Callable[[Tensor], Tensor] = Tensor.float
) -> Tensor:
    """[N, H] -> float32 [N, at most `size`], along axes found on evenly spaced rows.

    Rows are `widened` to float32 a few at a time, so that there is never a copy of them all.
    """
    sample = widened(vectors[:: max(1, len(vectors) // SAMPLE_ROWS)])
    centre = sample.mean(0)
    sample = sample - centre
    axes = torch.linalg.eigh(sample.T @ sample).eigenvectors.flip(1)[:, : min(size, len(sample))]
    del sample
    parts = ((widened(chunk) - centre) @ axes for chunk in vectors.split(CHUNK_ROWS))
    return cat_lazily(parts, len(vectors))


def directions_about(
    vectors: Tensor, widened: Callable[[Tensor], Tensor] = Tensor.float
) -> Callable[[Tensor], Tensor]:
    """A function that gives rows' float32 directions from the mean of `widened(vectors)` [N, H]."""
    chunks = vectors.split(CHUNK_ROWS)
    sums = cat_lazily((widened(chunk).sum(0, keepdim=True) for chunk in chunks), len(chunks))
    centre = sums.sum(0) / len(vectors)
    return lambda rows: normalize(rows.float() - centre)


def range_means(vectors: Tensor, starts: Ints, ends: Ints) -> Tensor:
    """The mean of vectors [N, H] over each range [M, H], in their own precision."""
    positions, bounds = map(torch.from_numpy, ranges(starts, ends))
    return embedding_bag(positions, vectors, bounds[:-1])


def neighbours(vectors: Tensor, starts: Ints, ends: Ints) -> Tensor:
    """The words on either side of each range: [N, D] -> [M, 2 D]."""
    return vectors[np.column_stack([starts - 1, ends % len(vectors)])].flatten(1)


def whitened(components: Tensor) -> Tensor:
    """Principal components at unit variance. EM is indifferent to this, and gradients need it."""
    spread = components.std(0)
    return components / (spread + 1e-3 * spread.mean() + 1e-12)

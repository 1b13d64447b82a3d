"""Fewer dimensions, and vectors for spans."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from probner.corpus.ragged import Ints, ranges

SAMPLE_ROWS = 12_000
CHUNK_ROWS = 8192


def principal_components(vectors: Tensor, size: int) -> Tensor:
    """[N, H] -> float32 [N, at most `size`], along axes found on evenly spaced rows."""
    sample = vectors[:: max(1, len(vectors) // SAMPLE_ROWS)].float()
    centre = sample.mean(0)
    sample = sample - centre
    axes = torch.linalg.eigh(sample.T @ sample).eigenvectors.flip(1)[:, : min(size, len(sample))]
    return torch.cat([(chunk.float() - centre) @ axes for chunk in vectors.split(CHUNK_ROWS)])


def range_means(vectors: Tensor, starts: Ints, ends: Ints) -> Tensor:
    """The mean of vectors [N, H] over each range: float32 [M, H]."""
    positions, bounds = map(torch.from_numpy, ranges(starts, ends))
    return embedding_bag(positions, vectors, bounds[:-1]).float()


def whitened(components: Tensor) -> Tensor:
    """Principal components at unit variance. EM is indifferent to this, and gradients need it."""
    spread = components.std(0)
    return components / (spread + 1e-3 * spread.mean() + 1e-12)

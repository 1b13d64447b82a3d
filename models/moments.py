"""The weighted sums from which Gaussians are estimated."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

# Rows handled at a time, so that intermediate products stay in the processor's cache.
CHUNK = 4096


def projected(vectors: Tensor, axes: Tensor) -> Tensor:
    """`vectors @ axes.T`, for [V, D] and [A, D].

    On a CPU, torch hands products to MKL, which is slow on AMD's, and convolutions to oneDNN.
    """
    if len(vectors) < CHUNK or vectors.dtype != torch.float32 or not vectors.is_cpu:
        return vectors @ axes.T
    image = vectors[None, :, None].permute(0, 3, 1, 2)
    return torch.nn.functional.conv2d(image, axes[:, :, None, None])[0, :, :, 0].T


@dataclass(frozen=True, eq=False)
class Observations:
    """Vectors [V, D], each seen `uses` [V] times (once by default).

    Sums are taken about the overall mean, and in float64 across chunks, to keep their precision.
    """

    vectors: Tensor
    uses: Tensor | None = None

    @property
    def count(self) -> float:
        """The number of uses of all the vectors."""
        return len(self.vectors) if self.uses is None else float(self.uses.double().sum())

    @cached_property
    def centre(self) -> Tensor:
        """[D]"""
        return self.vectors.mean(0)

    @cached_property
    def centred(self) -> Tensor:
        """[V, D]"""
        return self.vectors - self.centre

    @cached_property
    def total_scatter(self) -> Tensor:
        """[D, D]"""
        uses = torch.ones(len(self.vectors)) if self.uses is None else self.uses
        return self.scatter(uses.to(self.vectors))

    def scatter(self, weights: Tensor) -> Tensor:
        """The sum of weighted outer products [D, D]. Rows of negligible weight are skipped."""
        size = self.vectors.shape[1]
        total = self.vectors.new_zeros(size, size, dtype=torch.float64)
        negligible = weights.mean() * torch.finfo(weights.dtype).eps
        for rows in (weights > negligible).nonzero()[:, 0].split(CHUNK):
            scaled = self.centred.index_select(0, rows).mul_(weights[rows, None].sqrt())
            total += scaled.T @ scaled
        return total

    def scatters(self, weights: Tensor) -> Tensor:
        """[V, K] weights that add up to `uses` -> [K, D, D]. The heaviest is what remains."""
        heaviest = int(weights.sum(0).argmax())
        parts = [self.scatter(column) for k, column in enumerate(weights.T) if k != heaviest]
        parts.insert(heaviest, self.total_scatter - sum(parts))
        return torch.stack(parts)

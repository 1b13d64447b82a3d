"""The chain kernel as a differentiable torch function."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from probner.kernels.chain import Chain, Floats, Ints, Posterior, forward_backward


def log_partition(
    emissions: Tensor, transitions: Tensor, initial: Tensor, final: Tensor, bounds: Ints
) -> Tensor:
    """Emissions [N, K], transitions [K, K], initial and final [K] -> log-partition [S].

    The sums run on the CPU in float64, whatever the device and type of the scores.
    """
    result: Tensor = _LogPartition.apply(emissions, transitions, initial, final, bounds)  # type: ignore[no-untyped-call]
    return result


def as_array(scores: Tensor) -> Floats:
    """A tensor's values, in the form that the kernel takes."""
    return scores.detach().cpu().double().numpy()


def score_gradients(posterior: Posterior, bounds: Ints, weights: Floats) -> tuple[Floats, ...]:
    """Expected uses of the emission, transition, initial and final scores, weighted by sentence."""
    states = posterior.marginals * np.repeat(weights, bounds[1:] - bounds[:-1])[:, None]
    moves = np.einsum("s,sij->ij", weights, posterior.moves)
    return states, moves, states[bounds[:-1]].sum(0), states[bounds[1:] - 1].sum(0)


class _LogPartition(torch.autograd.Function):
    """The gradient of the log-partition is the posterior expectation of each score's use."""

    @staticmethod
    def forward(
        ctx: Any, emissions: Tensor, moves: Tensor, initial: Tensor, final: Tensor, bounds: Ints
    ) -> Tensor:
        chain = Chain(
            as_array(emissions), as_array(moves), as_array(initial), as_array(final), bounds
        )
        ctx.posterior, ctx.bounds = forward_backward(chain), bounds
        return torch.from_numpy(ctx.posterior.log_partition).to(emissions, copy=True)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradients = score_gradients(ctx.posterior, ctx.bounds, as_array(upstream))
        return *(torch.from_numpy(gradient).to(upstream) for gradient in gradients), None

"""A linear-chain conditional random field over IOB2 tags (Luo et al., eqs. 13 to 15)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from probner.corpus.ragged import Ints
from probner.kernels.autograd import as_array, score_gradients
from probner.kernels.chain import Chain, Posterior, forward_backward, path_scores
from probner.kernels.recursions import subtract_path
from probner.tagging import allowed_scores, constrained, tag_chain


class CRF(nn.Module):
    """Transition scores, under which an I tag can only continue a span of its own label."""

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.allowed = allowed_scores(label_count)
        self.moves = nn.Parameter(torch.zeros(self.allowed.shape))

    def chain(self, emissions: Tensor, bounds: Ints) -> Chain:
        """The kernel's scores for emissions [N, K]."""
        return tag_chain(as_array(emissions), as_array(self.moves), bounds)

    def forward(self, emissions: Tensor, tags: Ints, bounds: Ints) -> Tensor:
        """-log p(tags | sentence) [S], for emissions [N, K] and tags [N].

        Tags may be of `probner.tagging.partial_labels`: the paths that agree are then summed over.
        """
        loss: Tensor = _Loss.apply(emissions, self.moves, self.chain(emissions, bounds), tags)  # type: ignore[no-untyped-call]
        return loss


class _Loss(torch.autograd.Function):
    """The gradient is each score's expected use less its use on the given path."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, moves: Tensor, chain: Chain, tags: Ints) -> Tensor:
        ctx.excess, ctx.bounds = forward_backward(chain), chain.bounds
        if tags.max() < len(chain.initial):
            loss = ctx.excess.log_partition - path_scores(chain, tags)
            subtract_path(ctx.excess.marginals, ctx.excess.moves, chain.bounds, tags)
        else:
            given = forward_backward(constrained(chain, tags))
            ctx.excess = Posterior(*map(np.subtract, ctx.excess, given))
            loss = ctx.excess.log_partition
        return torch.from_numpy(loss).to(emissions)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        emissions, *moves = score_gradients(ctx.excess, ctx.bounds, as_array(upstream))
        gradients = emissions, np.vstack(moves)
        return *(torch.from_numpy(gradient).to(upstream) for gradient in gradients), None, None

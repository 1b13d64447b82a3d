"""A hidden Markov chain on the compiled kernel, as a differentiable Pyro distribution."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import constraints

from probner.corpus.ragged import Ints
from probner.kernels.autograd import log_partition


class HiddenChain(dist.TorchDistribution):
    """The vectors of ragged sentences, with their states summed out. They are one event.

    Args:
        initial: [K] log-probabilities.
        transitions: [K from, K to] log-probabilities.
        bounds: [S + 1] sentence boundaries.
        score: observations -> each word's emission scores [N, K].
        emit: states [..., N] -> sampled observations.
        event_shape: the shape of the observations.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.independent(constraints.real, 2)

    def __init__(
        self,
        initial: Tensor,
        transitions: Tensor,
        bounds: Ints,
        score: Callable[[Tensor], Tensor],
        emit: Callable[[Tensor], Tensor],
        event_shape: torch.Size,
    ) -> None:
        self.initial, self.transitions, self.bounds = initial, transitions, bounds
        self.score, self.emit = score, emit
        super().__init__(torch.Size(), event_shape, validate_args=False)

    def sentence_log_probs(self, value: Tensor) -> Tensor:
        """[S]"""
        final = torch.zeros_like(self.initial)
        return log_partition(self.score(value), self.transitions, self.initial, final, self.bounds)

    def log_prob(self, value: Tensor) -> Tensor:
        # The cast also shows `pyro.render_model` that the result depends on the moves.
        return self.sentence_log_probs(value).sum().to(self.transitions)

    def sample_states(self) -> Tensor:
        """[N] states drawn from the chain."""
        lengths = np.diff(self.bounds)
        states = torch.empty(int(self.bounds[-1]), dtype=torch.long, device=self.initial.device)
        for t in range(lengths.max()):
            at = self.bounds[:-1][lengths > t] + t
            logits = self.transitions[states[at - 1]] if t else self.initial.expand(len(at), -1)
            states[at] = dist.Categorical(logits=logits).sample()
        return states

    def sample(self, sample_shape: Any = ()) -> Tensor:
        draws = [self.sample_states() for _ in range(torch.Size(sample_shape).numel())]
        return self.emit(torch.stack(draws).reshape(*sample_shape, -1))

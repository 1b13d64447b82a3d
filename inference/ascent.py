"""Maximising a smooth objective with L-BFGS."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import torch
from torch import Tensor

from probner.errors import ProbnerError

# The objective as a sum of parts, each of which is differentiated and freed before the next.
Objective = Callable[[], Iterable[Tensor]]
# An optimum is a point from which this many evaluations gain less than the tolerance.
PATIENCE = 12


class Ascent(NamedTuple):
    """The best objective so far after each evaluation, and whether it has stopped rising."""

    history: list[float]
    converged: bool


class _FinishedError(Exception):
    """Ends torch's L-BFGS, which has no other hook for a rule of our own."""


def ascend(
    objective: Objective,
    leaves: Sequence[Tensor],
    evaluations: int,
    tolerance: float,
    patience: int = PATIENCE,
    enough: float = math.inf,
) -> Ascent:
    """Raise the objective, and leave the tensors at the best point that was tried.

    Args:
        objective: a function of the leaves.
        leaves: the tensors to change.
        evaluations: the most to make.
        tolerance: it stops once `patience` evaluations have gained less than this.
        patience: see `tolerance`.
        enough: it also stops once it has gained this much in all.
    """
    optimiser = torch.optim.LBFGS(
        leaves,
        max_iter=evaluations + 1,
        max_eval=evaluations + 1,
        tolerance_grad=1e-10,
        tolerance_change=1e-14,
        line_search_fn="strong_wolfe",
    )
    history: list[float] = []
    best: list[Tensor] = []

    def stalled() -> bool:
        return len(history) > patience and history[-1] - history[-1 - patience] < tolerance

    def loss() -> float:
        optimiser.zero_grad()
        total = _differentiated(objective, leaves, forgiving=bool(history))
        if not math.isfinite(total):
            if not history:
                raise ProbnerError("the log-density is not finite at the start: check the data")
            optimiser.zero_grad()
            total = history[0] - 1 - abs(history[0])  # the line search then backs off
        if not history or total > history[-1]:
            best[:] = [leaf.detach().clone() for leaf in leaves]
        history.append(max([total, *history[-1:]]))
        if stalled() or len(history) >= evaluations or history[-1] - history[0] >= enough:
            raise _FinishedError
        return history[0] - total

    stationary = False
    with suppress(_FinishedError), torch.enable_grad():
        optimiser.step(loss)
        stationary = True
    assign(leaves, best)
    return Ascent(history, stationary or stalled())


@torch.no_grad()
def assign(leaves: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    """Set each leaf to its value."""
    for leaf, value in zip(leaves, values, strict=True):
        leaf.copy_(value)


def _differentiated(objective: Objective, leaves: Sequence[Tensor], forgiving: bool) -> float:
    """The objective, with the gradient of its negative left in the leaves. NaN if either fails."""
    total = 0.0
    try:
        for part in objective():
            if part.requires_grad:
                (-part).backward()
            total += part.item()
    except (ValueError, torch.linalg.LinAlgError):  # type: ignore[attr-defined]
        if not forgiving:  # only a trial step can leave a distribution's support
            raise
        return math.nan
    finite = all(leaf.grad is None or leaf.grad.isfinite().all() for leaf in leaves)
    return total if finite else math.nan

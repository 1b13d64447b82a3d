"""The compiled loops of `probner.kernels.chain`, which documents the arguments.

Transitions arrive as [1, K, K] when shared and [V, K, K] otherwise.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

# While scaling factors stay within this range, what underflows in float64 is negligible.
SAFE_RANGE = 1e100


def compiled(function: Function, fastmath: bool = False) -> Function:
    """Compile on first use, keep the machine code between runs, and release the GIL."""
    jit = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)
    dispatcher: Any = jit(function)
    with suppress(RuntimeError):  # no folder is writable, so each run compiles afresh
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


@compiled
def subtract_row_peaks(scores: Floats) -> tuple[Floats, Floats]:
    """[V, K] -> each row's maximum [V], and the scores relative to it [V, K]."""
    peaks, relative = np.empty(len(scores)), np.empty_like(scores)
    for row in range(len(scores)):
        peak = scores[row, 0]
        for state in range(1, scores.shape[1]):
            peak = max(peak, scores[row, state])
        peaks[row] = peak
        for state in range(scores.shape[1]):
            relative[row, state] = scores[row, state] - peak
    return peaks, relative


@compiled
def scaled_sums(
    emissions: Floats,
    transitions: Floats,
    initial: Floats,
    final: Floats,
    bounds: Ints,
    rows: Ints,
    peaks: Floats,
    log_partition: Floats,
    marginals: Floats,
    moves: Floats,
) -> Ints:
    """Forward-backward on exponentiated scores. Returns the sentences that left the safe range."""
    states, stride = len(initial), int(len(transitions) > 1)
    alpha, inverse_scales = marginals, np.empty(len(rows))
    beta, ahead = np.empty(states), np.empty(states)
    unsafe = np.zeros(len(bounds) - 1, np.bool_)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        total, product, safe = 0.0, 1.0, True
        for t in range(first, last + 1):
            scale = 0.0
            for j in range(states):
                mass = initial[j] if t == first else 0.0
                if t > first:
                    for i in range(states):
                        mass += alpha[t - 1, i] * transitions[rows[t] * stride, i, j]
                mass *= emissions[rows[t], j] * (final[j] if t == last else 1.0)
                alpha[t, j] = mass
                scale += mass
            safe &= 1 / SAFE_RANGE < scale < SAFE_RANGE
            inverse_scales[t] = 1 / scale
            for j in range(states):
                alpha[t, j] *= inverse_scales[t]
            total += peaks[rows[t]]
            product *= scale
            if not 1 / SAFE_RANGE < product < SAFE_RANGE:
                total, product = total + np.log(product), 1.0
        log_partition[sentence] = total + np.log(product)

        for j in range(states):
            beta[j] = final[j]
        for t in range(last, first, -1):
            for j in range(states):
                ahead[j] = beta[j] * emissions[rows[t], j] * inverse_scales[t]
            for i in range(states):
                mass = 0.0
                for j in range(states):
                    mass += transitions[rows[t] * stride, i, j] * ahead[j]
                if len(moves):
                    before = alpha[t - 1, i]
                    for j in range(states):
                        moves[sentence, i, j] += (
                            before * transitions[rows[t] * stride, i, j] * ahead[j]
                        )
                beta[i] = mass
                safe &= mass < SAFE_RANGE
                marginals[t - 1, i] = alpha[t - 1, i] * mass
        unsafe[sentence] = not safe
    return np.flatnonzero(unsafe)


@compiled
def log_sums(
    emissions: Floats,
    transitions: Floats,
    initial: Floats,
    final: Floats,
    bounds: Ints,
    rows: Ints,
    chosen: Ints,
    log_partition: Floats,
    marginals: Floats,
    moves: Floats,
) -> None:
    """Forward-backward in log space for the `chosen` sentences: slower, and exact at any gap."""
    states, stride = len(initial), int(len(transitions) > 1)
    alpha, beta, ahead = marginals, np.empty(states), np.empty(states)
    for sentence in chosen:
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for t in range(first, last + 1):
            for j in range(states):
                mass = initial[j] if t == first else -np.inf
                if t > first:
                    for i in range(states):
                        mass = np.logaddexp(
                            mass, alpha[t - 1, i] + transitions[rows[t] * stride, i, j]
                        )
                alpha[t, j] = mass + emissions[rows[t], j]
        total = -np.inf
        for j in range(states):
            beta[j] = final[j]
            total = np.logaddexp(total, alpha[last, j] + final[j])
        log_partition[sentence] = total
        if len(moves):
            moves[sentence] = 0.0
        for t in range(last, first - 1, -1):
            for j in range(states):
                ahead[j] = beta[j] + emissions[rows[t], j]
                marginals[t, j] = np.exp(alpha[t, j] + beta[j] - total)
            for i in range(states if t > first else 0):
                beta[i] = -np.inf
                for j in range(states):
                    onward = transitions[rows[t] * stride, i, j] + ahead[j]
                    beta[i] = np.logaddexp(beta[i], onward)
                    if len(moves):
                        moves[sentence, i, j] += np.exp(alpha[t - 1, i] + onward - total)


@compiled
def best_paths(
    emissions: Floats, transitions: Floats, initial: Floats, final: Floats, bounds: Ints, rows: Ints
) -> Ints:
    """Viterbi. The way back recomputes the one predecessor that it needs at each word."""
    states, stride = len(initial), int(len(transitions) > 1)
    path, best = np.zeros(len(rows), np.int64), np.empty((len(rows), states))
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for t in range(first, last + 1):
            for j in range(states):
                score = initial[j] if t == first else -np.inf
                if t > first:
                    for i in range(states):
                        score = max(score, best[t - 1, i] + transitions[rows[t] * stride, i, j])
                best[t, j] = score + emissions[rows[t], j]
        for t in range(last, first - 1, -1):
            top = -np.inf
            for i in range(states):
                onward = (
                    final[i] if t == last else transitions[rows[t + 1] * stride, i, path[t + 1]]
                )
                if best[t, i] + onward > top:
                    top, path[t] = best[t, i] + onward, i
    return path


@compiled
def path_scores(
    emissions: Floats,
    transitions: Floats,
    initial: Floats,
    final: Floats,
    bounds: Ints,
    rows: Ints,
    path: Ints,
) -> Floats:
    totals, stride = np.empty(len(bounds) - 1), int(len(transitions) > 1)
    for sentence in range(len(totals)):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        total = initial[path[first]] + emissions[rows[first], path[first]] + final[path[last]]
        for t in range(first + 1, last + 1):
            total += (
                transitions[rows[t] * stride, path[t - 1], path[t]] + emissions[rows[t], path[t]]
            )
        totals[sentence] = total
    return totals


@compiled
def subtract_path(marginals: Floats, moves: Floats, bounds: Ints, path: Ints) -> None:
    """Take a path's own uses of states and moves away from the expected ones."""
    for sentence in range(len(bounds) - 1):
        for t in range(bounds[sentence], bounds[sentence + 1]):
            marginals[t, path[t]] -= 1
            if t > bounds[sentence]:
                moves[sentence, path[t - 1], path[t]] -= 1

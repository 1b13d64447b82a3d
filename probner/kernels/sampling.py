"""Paths drawn from a chain's posterior, by forward filtering and backward sampling."""

import numpy as np

from probner.kernels.chain import Chain, Floats, Ints, checked
from probner.kernels.recursions import compiled


def sample_paths(chain: Chain, count: int, rng: np.random.Generator) -> Ints:
    """Draw `count` paths, each with probability proportional to the exponential of its score.

    Returns:
        States [count, N].
    """
    scores = checked(chain)
    return _sampled_paths(*scores, rng.random((count, len(scores[-1]))))


@compiled
def _sampled_paths(
    emissions: Floats,
    transitions: Floats,
    initial: Floats,
    final: Floats,
    bounds: Ints,
    rows: Ints,
    uniforms: Floats,
) -> Ints:
    states, stride = len(initial), int(len(transitions) > 1)
    paths, alpha = np.zeros(uniforms.shape, np.int64), np.empty((len(rows), states))
    scores = np.empty(states)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for j in range(states):
            alpha[first, j] = initial[j] + emissions[rows[first], j]
        for t in range(first + 1, last + 1):
            moves = transitions[rows[t] * stride]
            for j in range(states):
                mass = -np.inf
                for i in range(states):
                    mass = np.logaddexp(mass, alpha[t - 1, i] + moves[i, j])
                alpha[t, j] = mass + emissions[rows[t], j]
        for draw in range(len(paths)):
            for t in range(last, first - 1, -1):
                for i in range(states):
                    scores[i] = alpha[t, i] + (
                        final[i]
                        if t == last
                        else transitions[rows[t + 1] * stride, i, paths[draw, t + 1]]
                    )
                paths[draw, t] = _chosen(scores, uniforms[draw, t])
    return paths


@compiled
def _chosen(scores: Floats, uniform: float) -> int:
    """The state at which the cumulative probability passes `uniform`. Overwrites the scores."""
    peak, total = scores.max(), 0.0
    for state in range(len(scores)):
        total += np.exp(scores[state] - peak)
        scores[state] = total
    for state in range(len(scores) - 1):
        if scores[state] > uniform * total:
            return state
    return len(scores) - 1

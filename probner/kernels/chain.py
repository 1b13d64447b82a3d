"""The linear-chain kernel behind the GHMM, the CRF and IdentiFinder.

A path z through a sentence scores
`initial[z_0] + sum_t emissions[t, z_t] + sum_t transitions[z_(t-1), z_t] + final[z_last]`.
Scores are logarithms, need not be normalised, and are -inf where a move is forbidden.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from probner.kernels import recursions

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]


class Chain(NamedTuple):
    """Scores for N words in S sentences, over K states.

    Attributes:
        emissions: [N, K], or [V, K] with `rows`.
        transitions: [K from, K to], or such a matrix for each row of `emissions`, which scores the
            move into that row's words.
        initial: [K]
        final: [K]
        bounds: [S + 1] sentence boundaries; no sentence is empty.
        rows: [N] each word's row of `emissions`, so that repeated words are scored once.
    """

    emissions: Floats
    transitions: Floats
    initial: Floats
    final: Floats
    bounds: Ints
    rows: Ints | None = None


class Posterior(NamedTuple):
    """The log-partition [S], state marginals [N, K] and expected moves per sentence [S, K, K]."""

    log_partition: NDArray[np.float64]
    marginals: NDArray[np.float64]
    moves: NDArray[np.float64]


def forward_backward(chain: Chain, count_moves: bool = True) -> Posterior:
    """Sum over all paths. Without `count_moves`, `moves` is empty."""
    emissions, transitions, initial, final, bounds, rows = scores = checked(chain)
    sentences, states = len(bounds) - 1, len(initial)
    posterior = Posterior(
        np.empty(sentences),
        np.empty((len(rows), states)),
        np.zeros((sentences if count_moves else 0, states, states)),
    )
    peaks, relative = recursions.subtract_row_peaks(emissions)
    with np.errstate(over="ignore"):  # such sentences are redone in log space
        factors = (
            np.exp(relative, out=relative),
            np.exp(transitions),
            np.exp(initial),
            np.exp(final),
        )
    out_of_range = recursions.scaled_sums(*factors, bounds, rows, peaks, *posterior)
    if len(out_of_range):
        recursions.log_sums(*scores, out_of_range, *posterior)
    return posterior


def viterbi(chain: Chain) -> Ints:
    """The best path through each sentence, as states [N]."""
    path: Ints = recursions.best_paths(*checked(chain))
    return path


def path_scores(chain: Chain, path: Ints) -> Floats:
    """Each sentence's score [S] on the path [N]."""
    scores = checked(chain)
    if path.shape != scores[-1].shape or not 0 <= path.min() <= path.max() < len(chain.initial):
        raise ValueError("the path must have one state for each word")
    totals: Floats = recursions.path_scores(*scores, path)
    return totals


def checked(chain: Chain) -> tuple[Floats, Floats, Floats, Floats, Ints, Ints]:
    """One memory layout for the compiled code, which does not check its indices."""
    emissions, transitions, initial, final = (
        np.ascontiguousarray(scores, np.float64) for scores in chain[:4]
    )
    bounds = np.ascontiguousarray(chain.bounds, np.int64)
    rows = np.arange(len(emissions)) if chain.rows is None else chain.rows
    rows = np.ascontiguousarray(rows, np.int64)
    states = emissions.shape[1]
    if transitions.shape not in {(states, states), (len(emissions), states, states)}:
        raise ValueError(f"transitions of shape {transitions.shape} do not fit {states} states")
    if not initial.shape == final.shape == (states,):
        raise ValueError(f"initial and final scores must have shape ({states},)")
    if bounds[0] != 0 or bounds[-1] != len(rows) or (bounds[1:] <= bounds[:-1]).any():
        raise ValueError("bounds must rise strictly from 0 to the number of words")
    if chain.rows is not None and len(rows) and not 0 <= rows.min() <= rows.max() < len(emissions):
        raise ValueError("rows must index the emissions")
    return emissions, transitions.reshape(-1, states, states), initial, final, bounds, rows

"""The compiled loops of the `fast` tagger, in float32. H is the LSTM's width."""

import numba
import numpy as np
from numpy.typing import NDArray

from probner.kernels.recursions import Floats, Ints, compiled

F = np.float32


@numba.njit(inline="always", error_model="numpy")
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction for tanh(x / 2), then the double-angle rule.

    It is right to 1e-6 and, unlike the library's function, runs on many numbers at once.
    """
    half = min(max(x, F(-9)), F(9)) * F(0.5)
    square = half * half
    above = half * (F(135135) + square * (F(17325) + square * (F(378) + square)))
    below = F(135135) + square * (F(62370) + square * (F(3150) + square * F(28)))
    return F(2) * above * below / (above * above + below * below)


@compiled
def lstm_step(gates: Floats, table: Floats, rows: Ints, cells: Floats, states: Floats) -> None:
    """Update cells [B, H] and fill states [B, H], from gates [B, 4 H] plus `table[rows]`.

    The gates are in torch's order. All but the third come halved: 2 sigmoid(x) = 1 + tanh(x / 2).
    """
    size = cells.shape[1]
    for b in range(len(rows)):
        own, added, cell, state = gates[b], table[rows[b]], cells[b], states[b]
        for j in range(4 * size):
            own[j] = tanh(own[j] + added[j])
        opening, keeping = own[:size], own[size : 2 * size]
        content, showing = own[2 * size : 3 * size], own[3 * size :]
        for j in range(size):
            cell[j] = F(0.5) * ((keeping[j] + F(1)) * cell[j] + (opening[j] + F(1)) * content[j])
        for j in range(size):
            state[j] = F(0.5) * (showing[j] + F(1)) * tanh(cell[j])


@compiled
def trigram_peaks(characters: Ints, filters: Floats) -> Floats:
    """[V, L] and each character's part in each place [3, A, F] -> the filters' maxima [V, F]."""
    peaks = np.full((len(characters), filters.shape[2]), -np.inf, F)
    for word in range(len(characters)):
        peak, own = peaks[word], characters[word]
        for at in range(len(own) - 2):
            first, second, third = (
                filters[0, own[at]],
                filters[1, own[at + 1]],
                filters[2, own[at + 2]],
            )
            for j in range(len(peak)):
                peak[j] = max(peak[j], first[j] + second[j] + third[j])
    return peaks


@compiled
def piece_sums(bits: NDArray[np.uint16], widened: Floats, pieces: Ints, bounds: Ints) -> Floats:
    """Each word's sum of vectors [V, D], over the square root of their number.

    The vectors [P, D] are float16, which Numba lacks: `widened[bits]` gives their values.
    """
    sums = np.zeros((len(bounds) - 1, bits.shape[1]), F)
    for word in range(len(sums)):
        total = sums[word]
        for piece in pieces[bounds[word] : bounds[word + 1]]:
            own = bits[piece]
            for j in range(len(total)):
                total[j] += widened[own[j]]
        total /= np.sqrt(F(bounds[word + 1] - bounds[word]))
    return sums

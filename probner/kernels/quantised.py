"""The compiled loops between the products of an 8-bit transformer, for N rows in float32.

A row is held as `codes` [N, D] from 0 to 255 and a `grid` [N, 2]: it is `code * step + lowest`.
The codes' products with a layer's weights [N, E] become its outputs by way of the layer's `terms`
[2, E], which are the sums of its weights and its bias.
"""

import numpy as np
from numpy.typing import NDArray

from probner.kernels.neural import F, tanh
from probner.kernels.recursions import Floats, Function, compiled

Codes = NDArray[np.uint8]
Rows = tuple[Codes, Floats]


def _compiled(function: Function) -> Function:
    """Sums may be reordered, so that they run on many numbers at once."""
    return compiled(function, fastmath=True)


@_compiled
def _extremes(row: Floats) -> tuple[np.float32, np.float32]:
    """The least and the greatest. They are compared as integers, which is done many at once."""
    bits, lowest, highest = row.view(np.int32), np.int32(2**31 - 1), np.int32(-(2**31))
    for j in range(len(row)):
        rank = _ranked(bits[j])
        lowest, highest = min(lowest, rank), max(highest, rank)
    return np.int32(_ranked(lowest)).view(F), np.int32(_ranked(highest)).view(F)


@_compiled
def _ranked(bits: np.int32) -> np.int32:
    """From a float's bits to an integer in the same order, and back."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@_compiled
def _quantise_row(row: Floats, codes: Codes, grid: Floats) -> None:
    lowest, highest = _extremes(row)
    grid[0], grid[1] = max((highest - lowest) / F(255), F(1e-20)), lowest
    scale = F(1) / grid[0]
    for j in range(len(row)):
        codes[j] = np.int32((row[j] - lowest) * scale + F(0.5))


@_compiled
def _restore_row(row: Floats, grid: Floats, terms: Floats) -> None:
    step, lowest, sums, bias = grid[0], grid[1], terms[0], terms[1]
    for j in range(len(row)):
        row[j] = row[j] * step + lowest * sums[j] + bias[j]


@_compiled
def quantise(rows: Floats) -> Rows:
    """[N, D] -> codes and grid."""
    codes, grid = np.empty(rows.shape, np.uint8), np.empty((len(rows), 2), F)
    for n in range(len(rows)):
        _quantise_row(rows[n], codes[n], grid[n])
    return codes, grid


@_compiled
def restore(products: Floats, grid: Floats, terms: Floats) -> None:
    """Turn products into outputs, in place."""
    for n in range(len(products)):
        _restore_row(products[n], grid[n], terms)


@_compiled
def activate(products: Floats, grid: Floats, terms: Floats) -> Rows:
    """The GELU of the outputs, quantised. The products are overwritten."""
    codes, own = np.empty(products.shape, np.uint8), np.empty_like(grid)
    for n in range(len(products)):
        row = products[n]
        _restore_row(row, grid[n], terms)
        for j in range(len(row)):
            x = row[j]
            row[j] = F(0.5) * x * (F(1) + tanh(x * (F(0.7978846) + F(0.0356774) * x * x)))
        _quantise_row(row, codes[n], own[n])
    return codes, own


@_compiled
def add_and_normalise(
    products: Floats, grid: Floats, terms: Floats, residual: Floats, norm: Floats, epsilon: float
) -> None:
    """Turn products into the layer norm of outputs plus `residual`. `norm` is [gains, shifts]."""
    gains, shifts, size = norm[0], norm[1], F(products.shape[1])
    for n in range(len(products)):
        row, added, total, squares = products[n], residual[n], F(0), F(0)
        _restore_row(row, grid[n], terms)
        for j in range(len(row)):
            row[j] += added[j]
            total += row[j]
        mean = total / size
        for j in range(len(row)):
            squares += (row[j] - mean) * (row[j] - mean)
        scale = F(1) / np.sqrt(squares / size + F(epsilon))
        for j in range(len(row)):
            row[j] = (row[j] - mean) * scale * gains[j] + shifts[j]


@_compiled
def softmax(scores: Floats, scale: float) -> None:
    """Turn each row of scores [N, T], times `scale`, into weights that sum to 1."""
    for n in range(len(scores)):
        row, total = scores[n], F(0)
        peak = _extremes(row)[1]
        for j in range(len(row)):
            # exp(x) is exp(x / 32) squared five times, right to 1e-5.
            x = max((row[j] - peak) * F(scale / 32), F(-1))
            power = F(1) + x * (F(1) + x * (F(1 / 2) + x * (F(1 / 6) + x * F(1 / 24))))
            for _ in range(5):
                power *= power
            row[j] = power
            total += power
        for j in range(len(row)):
            row[j] *= F(1) / total

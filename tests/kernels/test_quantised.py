import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from probner.kernels.quantised import activate, add_and_normalise, quantise, restore, softmax

ROWS = arrays(
    np.float32,
    st.tuples(st.integers(1, 3), st.integers(1, 70)),
    elements=st.floats(-99, 99, width=32),
)


def values_of(codes, grid):
    return codes * grid[:, :1] + grid[:, 1:]


@given(ROWS)
def test_each_number_is_rounded_to_the_nearest_of_256_across_its_row(rows):
    steps = np.ptp(rows, 1, keepdims=True) / 255
    assert (abs(values_of(*quantise(rows)) - rows) <= 0.501 * steps + 1e-4).all()


@given(ROWS)
def test_softmax_is_torchs(rows):
    expected = (torch.tensor(rows) / 8).softmax(1)
    softmax(rows, 1 / 8)
    np.testing.assert_allclose(rows, expected, atol=2e-5)


@pytest.fixture
def layer():
    """A linear layer's products, grid and terms, and its true outputs."""
    rng = np.random.default_rng(0)
    codes, grid = quantise(rng.standard_normal((5, 19), np.float32))
    weights, bias = rng.standard_normal((19, 37), np.float32), rng.standard_normal(37, np.float32)
    outputs = torch.tensor(values_of(codes, grid) @ weights + bias)
    return (codes @ weights, grid, np.stack([weights.sum(0), bias])), outputs


def test_products_are_restored(layer):
    parts, outputs = layer
    restore(*parts)
    np.testing.assert_allclose(parts[0], outputs, atol=1e-4)


def test_the_activation_is_gelu(layer):
    parts, outputs = layer
    codes, grid = activate(*parts)
    error = values_of(codes, grid) - torch.nn.functional.gelu(outputs).numpy()
    assert (abs(error) < grid[:, :1] / 2 + 1e-3).all()


def test_the_layer_norm_is_torchs(layer):
    parts, outputs = layer
    residual, norm = torch.linspace(-9, 5, 7 * 37).view(7, 37).split(5)
    expected = torch.nn.functional.layer_norm(outputs + residual, [37], *norm, eps=0.1)
    add_and_normalise(*parts, residual.numpy(), norm.numpy(), 0.1)
    np.testing.assert_allclose(parts[0], expected, atol=1e-3)

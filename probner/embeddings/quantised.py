"""BERT's layers with products in 8 bits, which CPUs with VNNI do two to nine times as fast.

Each row has its own scale, so that a word's vector does not depend on what shares its batch.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from probner.corpus.ragged import Ints
from probner.embeddings.tables import Vectors
from probner.kernels.quantised import Rows, activate, add_and_normalise, quantise, restore, softmax


class QuantisedLinear:
    """Several linear layers with one input, side by side."""

    def __init__(self, *layers: nn.Linear) -> None:
        weights = torch.cat([layer.weight for layer in layers]).float()
        bias = torch.cat([layer.bias for layer in layers]).float()
        lowest, highest = weights.aminmax(dim=1)
        self.scales = highest.maximum(-lowest).clamp_min(1e-20) / 127
        codes = weights.div_(self.scales[:, None]).round_()
        self.terms = torch.stack([codes.sum(1) * self.scales, bias]).numpy()
        self.packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), None)
        self.zeros = torch.zeros(len(bias), dtype=torch.long)

    def __call__(self, rows: Rows) -> tuple[Vectors, Vectors, Vectors]:
        """The products, grid and terms of `probner.kernels.quantised`."""
        codes, grid = rows
        inputs = torch.from_numpy(codes), 1.0, 0
        weights = self.packed, self.scales, self.zeros
        products = torch.ops.onednn.qlinear_pointwise(
            *inputs, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products.numpy(), grid, self.terms


class QuantisedLayer:
    """Computes what a `BertLayer` does. Attention is in float32."""

    def __init__(self, layer: Any) -> None:
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.into_heads = QuantisedLinear(attention.query, attention.key, attention.value)
        self.from_heads = QuantisedLinear(layer.attention.output.dense)
        self.widen = QuantisedLinear(layer.intermediate.dense)
        self.narrow = QuantisedLinear(layer.output.dense)
        self.norms = [
            (torch.stack([norm.weight, norm.bias]).float().numpy(), norm.eps)
            for norm in (layer.attention.output.LayerNorm, layer.output.LayerNorm)
        ]

    def __call__(self, states: Vectors, bounds: Ints) -> Vectors:
        """[P, H] -> [P, H], for unpadded windows between `bounds`."""
        attended, grid, terms = self.from_heads(quantise(self._attention(states, bounds)))
        add_and_normalise(attended, grid, terms, states, *self.norms[0])
        outputs, grid, terms = self.narrow(activate(*self.widen(quantise(attended))))
        add_and_normalise(outputs, grid, terms, attended, *self.norms[1])
        return outputs

    def _attention(self, states: Vectors, bounds: Ints) -> Vectors:
        projected, grid, terms = self.into_heads(quantise(states))
        restore(projected, grid, terms)
        mixed = np.empty_like(states)
        # [heads, P, H / heads] each
        queries, keys, values, outputs = (
            each.reshape(len(each), self.heads, -1).swapaxes(0, 1)
            for each in (*np.split(projected, 3, 1), mixed)
        )
        for start, end in pairwise(bounds.tolist()):
            weights = queries[:, start:end] @ keys[:, start:end].mT
            softmax(weights.reshape(-1, end - start), keys.shape[2] ** -0.5)
            np.matmul(weights, values[:, start:end], out=outputs[:, start:end])
        return mixed

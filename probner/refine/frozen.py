"""A trained `fast` network in NumPy, which tags without the seconds that importing torch takes."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from probner.corpus.ragged import Ints, bounds_of, owners
from probner.embeddings.tables import Vectors
from probner.kernels.chain import Chain
from probner.kernels.neural import lstm_step, trigram_peaks
from probner.refine.features import ALPHABET, Features, Sizes
from probner.tagging import tag_chain
from probner.threads import side_by_side

DIRECTIONS = "ahead", "behind"
# Handled at a time, so that what is computed from them stays in the processor's cache.
WORDS = SENTENCES = 512


class _Lstm(NamedTuple):
    """One direction's weights: [word, 4 H], [H, 4 H], [4 H], and toward the tags [H, K]."""

    inputs: Vectors
    state: Vectors
    bias: Vectors
    outputs: Vectors

    def read(self, table: Vectors, rows: Ints, steps: Ints) -> Vectors:
        """Tag scores [N, K] for rows [N] of the input gates [V, 4 H], packed by step."""
        states = np.empty((len(rows), len(self.state)), np.float32)
        state, cells = np.zeros((2, steps[1], len(self.state)), np.float32)
        for start, end in pairwise(steps.tolist()):
            gates, state = state[: end - start] @ self.state, states[start:end]
            lstm_step(gates, table, rows[start:end], cells, state)
        return states @ self.outputs


@dataclass(frozen=True, eq=False, repr=False)
class FrozenNetwork:
    """Computes what `Network` does, from its `state_dict` as `arrays`."""

    sizes: Sizes
    arrays: dict[str, Vectors]

    def __post_init__(self) -> None:
        """The compiled loops trust these shapes, and the arrays may come from a file."""
        size = self.sizes.hidden
        states = {self.arrays[f"{name}.weight_hh_l0"].shape for name in DIRECTIONS}
        inputs = {len(self.arrays[f"{name}.weight_ih_l0"]) for name in DIRECTIONS}
        if (states, inputs, len(self._filters[0])) != ({(4 * size, size)}, {4 * size}, ALPHABET):
            raise ValueError("the weights do not fit the sizes")

    def weights(self) -> dict[str, Vectors]:
        return self.arrays

    def chain(self, features: Features) -> Chain:
        gates = np.empty((2, len(features.shapes), 4 * self.sizes.hidden), np.float32)
        scores = np.empty((2, len(features.rows), 2 * self.sizes.labels + 1), np.float32)
        order = np.argsort(-np.diff(features.bounds), kind="stable")
        with side_by_side() as each:
            list(each(partial(self._fill_gates, features, gates), range(0, gates.shape[1], WORDS)))
            chunks = np.split(order, range(SENTENCES, len(order), SENTENCES))
            list(each(partial(self._fill_scores, features, gates, scores), chunks))
        emissions = scores[0] + scores[1] + self.arrays["output.bias"]
        return tag_chain(emissions, self.arrays["crf.moves"], features.bounds)

    def _fill_gates(self, features: Features, gates: Vectors, start: int) -> None:
        """What some distinct words add to each direction's gates [2, V, 4 H]."""
        assert features.static is not None and features.characters is not None
        rows = slice(start, start + WORDS)
        peaks = trigram_peaks(features.characters[rows], self._filters)
        peaks += self.arrays["convolution.bias"]
        peaks -= peaks.mean(1, keepdims=True)
        peaks /= np.sqrt(np.square(peaks).mean(1, keepdims=True) + 1e-5)
        hidden = self._linear("from_static.0", np.hstack([features.static[rows], peaks]))
        words = self._linear("from_static.2", np.maximum(hidden, 0, out=hidden))
        words += self.arrays["shapes.weight"][features.shapes[rows]]
        for lstm, table in zip(self._lstms, gates, strict=True):
            np.add(words @ lstm.inputs, lstm.bias, out=table[rows])

    def _fill_scores(
        self, features: Features, gates: Vectors, scores: Vectors, chosen: Ints
    ) -> None:
        """Each direction's tag scores [2, N, K] for some sentences, given longest first."""
        firsts, afters = features.bounds[chosen], features.bounds[chosen + 1]
        # Step t reads word t of each sentence that is long enough.
        steps = bounds_of(np.bincount(afters - firsts - 1)[::-1].cumsum()[::-1])
        step = owners(steps)
        sentence = np.arange(len(step)) - steps[step]
        for side, positions in enumerate([firsts[sentence] + step, afters[sentence] - 1 - step]):
            rows = features.rows[positions]
            scores[side, positions] = self._lstms[side].read(gates[side], rows, steps)

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        outputs: Vectors = inputs @ self.arrays[f"{name}.weight"].T
        outputs += self.arrays[f"{name}.bias"]
        return outputs

    @cached_property
    def _filters(self) -> Vectors:
        """[3, ALPHABET, filters] what each character adds, in each place of a trigram."""
        places = np.stack(np.split(self.arrays["convolution.weight"], 3, 1))
        filters: Vectors = np.einsum("ac,pfc->paf", self.arrays["characters.weight"], places)
        return np.ascontiguousarray(filters)

    @cached_property
    def _lstms(self) -> list[_Lstm]:
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), self.sizes.hidden)
        lstms = []
        for direction, outputs in zip(
            DIRECTIONS, np.split(self.arrays["output.weight"].T, 2), strict=True
        ):
            inputs, state, *biases = (
                self.arrays[f"{direction}.{name}_l0"].T * halves
                for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            lstms.append(_Lstm(inputs, np.ascontiguousarray(state), np.add(*biases), outputs))
        return lstms

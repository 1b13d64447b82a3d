"""A trained `fast` network in NumPy, which tags without the seconds that importing torch takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from probner.corpus.ragged import Ints, bounds_of, owners
from probner.embeddings.tables import Vectors
from probner.kernels.chain import Chain
from probner.refine.features import Features, Sizes
from probner.tagging import tag_chain

DIRECTIONS = "ahead", "behind"
# Words or sentences handled at a time, so that intermediate results stay in the processor's cache.
CHUNK = 192


@dataclass(frozen=True, eq=False, repr=False)
class FrozenNetwork:
    """Computes what `Network` does, from its `state_dict` as `arrays`. H is the LSTM's width."""

    sizes: Sizes
    arrays: dict[str, Vectors]

    def weights(self) -> dict[str, Vectors]:
        return self.arrays

    def chain(self, features: Features) -> Chain:
        gates, lengths = self._input_gates(features), np.diff(features.bounds)
        emissions = np.tile(self.arrays["output.bias"], (len(features.rows), 1))
        outputs = self.arrays["output.weight"].T.reshape(2, self.sizes.hidden, -1)
        order = np.argsort(-lengths, kind="stable")
        for chosen in np.split(order, range(CHUNK, len(order), CHUNK)):
            # Step t reads word t, from either end, of each sentence that is long enough.
            steps = bounds_of(np.bincount(lengths[chosen] - 1)[::-1].cumsum()[::-1])
            step = owners(steps)
            sentence = chosen[np.arange(len(step)) - steps[step]]
            positions = features.bounds[sentence] + step, features.bounds[sentence + 1] - 1 - step
            states = self._read(gates, features.rows[np.stack(positions)], steps)
            for places, scores in zip(positions, states @ outputs, strict=True):
                emissions[places] += scores
        return tag_chain(emissions, self.arrays["crf.moves"], features.bounds)

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        outputs: Vectors = inputs @ self.arrays[f"{name}.weight"].T
        outputs += self.arrays[f"{name}.bias"]
        return outputs

    def _gate_weights(self, name: str) -> Vectors:
        """[2, 4, inputs, H], with three gates halved: sigmoid(x) = (1 + tanh(x / 2)) / 2."""
        both = np.stack([self.arrays[f"{direction}.{name}_l0"] for direction in DIRECTIONS])
        halves = np.array([0.5, 0.5, 1, 0.5], np.float32)[:, None, None]
        return np.ascontiguousarray(both.reshape(2, 4, self.sizes.hidden, -1).mT * halves)

    @cached_property
    def _lstm(self) -> tuple[Vectors, Vectors, Vectors]:
        """The weights of the inputs and of the state, and the bias."""
        inputs, state, *biases = map(
            self._gate_weights, ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        return inputs, state, biases[0] + biases[1]

    def _input_gates(self, features: Features) -> Vectors:
        """What each distinct word adds to each direction's gates: [2, 4, V, H]."""
        assert features.static is not None and features.characters is not None
        (inputs, _, bias), count = self._lstm, len(features.shapes)
        gates = np.empty((2, 4, count, self.sizes.hidden), np.float32)
        for start in range(0, count, CHUNK):
            rows = slice(start, start + CHUNK)
            joined = np.hstack([features.static[rows], self._spelling(features.characters[rows])])
            words = self._linear("from_static.2", self._linear("from_static.0", joined).clip(0))
            words += self.arrays["shapes.weight"][features.shapes[rows]]
            np.add(words @ inputs, bias, out=gates[:, :, rows])
        return gates

    def _spelling(self, characters: Ints) -> Vectors:
        """[V, L] -> the character filters' normalised peaks [V, filters]."""
        trigrams = np.lib.stride_tricks.sliding_window_view(characters.T, 3, 0)
        letters = self.arrays["characters.weight"].take(trigrams, 0)
        filtered = self._linear("convolution", letters.reshape(-1, 3 * letters.shape[-1]))
        peaks: Vectors = filtered.reshape(len(trigrams), len(characters), -1).max(0)
        peaks -= peaks.mean(1, keepdims=True)
        peaks /= np.sqrt(np.square(peaks).mean(1, keepdims=True) + 1e-5)
        return peaks

    def _read(self, table: Vectors, rows: Ints, steps: Ints) -> Vectors:
        """The states [2, N, H] for rows [2, N] of the table, which are packed by step."""
        size, recurrent = self.sizes.hidden, self._lstm[1]
        rows = rows[:, None] + table.shape[2] * np.arange(8).reshape(2, 4, 1)
        table = table.reshape(-1, size)
        states = np.empty((2, rows.shape[2], size), np.float32)
        state, cell = np.zeros((2, 2, steps[1], size), np.float32)
        for start, end in zip(steps[:-1].tolist(), steps[1:].tolist(), strict=True):
            gates = state[:, None, : end - start] @ recurrent
            gates += table.take(rows[:, :, start:end], 0)
            opening, keeping, content, showing = np.tanh(gates, out=gates).swapaxes(0, 1)
            cell = cell[:, : end - start]
            cell = (keeping * cell + cell + opening * content + content) / 2
            state = np.multiply(np.tanh(cell), (showing + 1) / 2, out=states[:, start:end])
        return states

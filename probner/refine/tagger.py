"""The BiLSTM-CRF tagger, over static vectors and characters, an encoder's vectors, or both."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from probner.corpus import Sentences
from probner.corpus.casing import Casing
from probner.embeddings.tables import Table, Vectors, table_from_state
from probner.hardware import is_cpu
from probner.kernels.chain import Chain
from probner.refine.features import Features, Sizes, character_numbers, shape_numbers
from probner.refine.frozen import FrozenNetwork
from probner.refine.pooling import pooled_types
from probner.state import State

if TYPE_CHECKING:
    from torch import Tensor

    from probner.embeddings.encoder import Encoder
    from probner.refine.network import Network


@dataclass(frozen=True)
class Inputs:
    """Where a tagger's features come from. Case is restored before any of them is read.

    With `written_shapes`, a tagger without a table sees each word's shape as it was written, and so
    knows where a capital is only a guess.
    """

    table: Table | None = None
    encoder: "Encoder | None" = None
    casing: Casing | None = None
    written_shapes: bool = False

    def restored(self, sentences: Sentences) -> Sentences:
        return sentences if self.casing is None else self.casing.restore(sentences)

    def features(self, sentences: Sentences, vectors: "Sequence[Tensor]" = ()) -> Features:
        """`vectors` [N, layers, H], in any number of parts, spares the encoder."""
        restored = self.restored(sentences)
        words, rows = (sentences if self.written_shapes else restored).vocabulary
        if self.encoder is not None and not vectors:
            vectors = [self.encoder.encode(restored)]
        return Features(
            sentences.bounds,
            rows,
            shape_numbers(words),
            None if self.table is None else character_numbers(words),
            None if self.table is None else self.table.lookup(words),
            [] if self.encoder is None else [part.flatten(1) for part in vectors],
        )


@dataclass(frozen=True)
class NeuralTagger:
    """`contextual` if it reads an encoder, and `fast` if it needs none.

    One that `pools` lets a word's uses in a document share their evidence of its type.
    """

    labels: Sequence[str]
    inputs: Inputs
    network: "Network | FrozenNetwork"
    pools: bool = False

    @classmethod
    def untrained(
        cls, labels: Sequence[str], inputs: Inputs, seed: int = 0, device: str | None = None
    ) -> Self:
        from probner.refine.network import Network

        static = 0 if inputs.table is None else inputs.table.size
        context = 0 if inputs.encoder is None else inputs.encoder.size * len(inputs.encoder.layers)
        sizes = Sizes(len(labels), static, context)
        return cls(list(labels), inputs, Network.untrained(sizes, seed, device))

    def adapted(
        self,
        labels: Sequence[str],
        origins: Sequence[str | None],
        inputs: Inputs,
        device: str | None,
    ) -> Self:
        """A copy to train further, for other labels.

        Each label starts as the old label in `origins`, or with None as the mean of them all.
        """
        from scipy.linalg import block_diag

        from probner.refine.network import Network

        count = len(self.labels)
        shares = [
            np.eye(count)[self.labels.index(old)] if old in self.labels else np.ones(count) / count
            for old in origins
        ]
        mixing = block_diag(1, np.kron(shares, np.eye(2))).astype(np.float32)  # new tags by old
        weights = self.network.weights()
        weights |= {name: mixing @ weights[name] for name in ("output.weight", "output.bias")}
        moves = weights["crf.moves"] @ mixing.T
        weights["crf.moves"] = np.vstack([mixing @ moves[:-2], moves[-2:]])
        sizes = replace(self.network.sizes, labels=len(labels))
        return type(self)(list(labels), inputs, Network.with_weights(sizes, weights, device))

    def finished(self, device: str | None) -> Self:
        """The trained tagger, as it is when loaded."""
        sizes, weights = self.network.sizes, self.network.weights()
        return (
            replace(self, network=FrozenNetwork(sizes, weights))
            if _freezes(sizes, device)
            else self
        )

    @property
    def kind(self) -> str:
        return "fast" if self.inputs.encoder is None else "contextual"

    def chain(self, sentences: Sentences) -> Chain:
        chain = self.network.chain(self.inputs.features(sentences))
        if self.pools:
            return chain._replace(emissions=pooled_types(chain.emissions, sentences))
        return chain

    def state(self) -> State:
        config: dict[str, Any] = {"labels": list(self.labels), "sizes": asdict(self.network.sizes)}
        config |= {"pools": self.pools, "written_shapes": self.inputs.written_shapes}
        own = State(config, self.network.weights())
        parts = ((name, getattr(self.inputs, name)) for name in ("table", "encoder", "casing"))
        return own.with_parts({name: part.state() for name, part in parts if part is not None})

    @classmethod
    def from_state(cls, state: State, device: str | None = None) -> Self:
        table = encoder = casing = None
        if "table" in state.config:
            table = table_from_state(state.part("table"))
        if "casing" in state.config:
            casing = Casing.from_state(state.part("casing"))
        if "encoder" in state.config:
            from probner.embeddings.encoder import Encoder

            encoder = Encoder.from_state(state.part("encoder"), device)
        weights = {name: array for name, array in state.arrays.items() if "/" not in name}
        network = _network(Sizes(**state.config["sizes"]), weights, device)
        inputs = Inputs(table, encoder, casing, state.config["written_shapes"])
        return cls(state.config["labels"], inputs, network, state.config["pools"])


def _freezes(sizes: Sizes, device: str | None) -> bool:
    return not sizes.context and is_cpu(device)


def _network(
    sizes: Sizes, weights: dict[str, Vectors], device: str | None
) -> "Network | FrozenNetwork":
    if _freezes(sizes, device):
        return FrozenNetwork(sizes, weights)
    from probner.refine.network import Network

    return Network.with_weights(sizes, weights, device)

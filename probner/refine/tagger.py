"""The BiLSTM-CRF tagger, over static vectors and characters, an encoder's vectors, or both."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Self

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
    """Where a tagger's features come from. Case is restored before any of them is read."""

    table: Table | None = None
    encoder: "Encoder | None" = None
    casing: Casing | None = None

    def features(self, sentences: Sentences, vectors: "Sequence[Tensor]" = ()) -> Features:
        """`vectors` [N, layers, H], in any number of parts, spares the encoder."""
        if self.casing is not None:
            sentences = self.casing.restore(sentences)
        words, rows = sentences.vocabulary
        if self.encoder is not None and not vectors:
            vectors = [self.encoder.encode(sentences)]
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
        config = {"labels": list(self.labels), "sizes": asdict(self.network.sizes)}
        own = State(config | {"pools": self.pools}, self.network.weights())
        parts = vars(self.inputs).items()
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
        return cls(
            state.config["labels"], Inputs(table, encoder, casing), network, state.config["pools"]
        )


def _freezes(sizes: Sizes, device: str | None) -> bool:
    return not sizes.context and is_cpu(device)


def _network(
    sizes: Sizes, weights: dict[str, Vectors], device: str | None
) -> "Network | FrozenNetwork":
    if _freezes(sizes, device):
        return FrozenNetwork(sizes, weights)
    from probner.refine.network import Network

    return Network.with_weights(sizes, weights, device)

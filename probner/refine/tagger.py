"""The BiLSTM-CRF tagger, over static vectors and characters, an encoder's vectors, or both."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.casing import Casing
from probner.corpus.ragged import length_batches
from probner.embeddings.tables import Table, table_from_state
from probner.hardware import resolve_device
from probner.kernels.chain import Chain
from probner.refine.features import Features, character_numbers, shape_numbers
from probner.refine.network import Network, Sizes
from probner.seeding import seeded
from probner.state import State

if TYPE_CHECKING:
    from probner.embeddings.encoder import Encoder

BATCH_WORDS = 4096


@dataclass(frozen=True)
class Inputs:
    """Where a tagger's features come from. Case is restored before any of them is read."""

    table: Table | None = None
    encoder: "Encoder | None" = None
    casing: Casing | None = None

    def features(self, sentences: Sentences, vectors: Tensor | None = None) -> Features:
        """`vectors` [N, layers, H] spares the encoder where its output is at hand."""
        if self.casing is not None:
            sentences = self.casing.restore(sentences)
        words, rows = sentences.vocabulary
        if self.encoder is not None and vectors is None:
            vectors = self.encoder.encode(sentences)
        return Features(
            sentences.bounds,
            rows,
            shape_numbers(words),
            None if self.table is None else character_numbers(words),
            None if self.table is None else torch.from_numpy(self.table.lookup(words)),
            None if self.encoder is None or vectors is None else vectors.flatten(1),
        )


@dataclass(frozen=True)
class NeuralTagger:
    """`contextual` if it reads an encoder, and `fast` if it needs none."""

    labels: Sequence[str]
    inputs: Inputs
    network: Network

    @classmethod
    def untrained(
        cls, labels: Sequence[str], inputs: Inputs, seed: int = 0, device: str | None = None
    ) -> Self:
        static = 0 if inputs.table is None else inputs.table.size
        context = 0 if inputs.encoder is None else inputs.encoder.size * len(inputs.encoder.layers)
        with seeded(seed):
            network = Network(Sizes(len(labels), static, context))
        return cls(list(labels), inputs, network.to(resolve_device(device)).eval())

    @property
    def kind(self) -> str:
        return "fast" if self.inputs.encoder is None else "contextual"

    def chain(self, sentences: Sentences) -> Chain:
        return self.chain_of(self.inputs.features(sentences))

    def chain_of(self, features: Features) -> Chain:
        return self.network.crf.chain(run_network(self.network, features)[0], features.bounds)

    def state(self) -> State:
        weights = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        own = State({"labels": list(self.labels), "sizes": asdict(self.network.sizes)}, weights)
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
        with seeded(0):
            network = Network(Sizes(**state.config["sizes"]))
        network.load_state_dict(
            {name: torch.tensor(state.arrays[name]) for name in network.state_dict()}
        )
        network = network.to(resolve_device(device)).eval()
        return cls(state.config["labels"], Inputs(table, encoder, casing), network)


@torch.no_grad()
def run_network(
    network: Network, features: Features, with_states: bool = False
) -> tuple[Tensor, Tensor]:
    """Emission scores [N, K] and, if asked, each sentence's mean BiLSTM state [S, 2 hidden]."""
    lengths, table = np.diff(features.bounds), network.word_table(features)
    emissions = torch.empty(len(features.rows), network.output.out_features)
    means = torch.empty(len(lengths) if with_states else 0, network.output.in_features)
    for chosen in length_batches(lengths, BATCH_WORDS):
        batch, positions = features.select(chosen)
        states, scores = network(batch, table)
        emissions[positions] = scores.cpu()
        if with_states:
            offsets = torch.from_numpy(batch.bounds)
            means[chosen] = torch.segment_reduce(states.cpu(), "mean", offsets=offsets)
    return emissions, means

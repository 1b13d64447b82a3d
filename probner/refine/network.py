"""The network under the CRF: word features, a BiLSTM, and tag scores."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from probner.corpus.ragged import Ints, length_batches, owners
from probner.embeddings.tables import Vectors
from probner.hardware import fast_dtype, resolve_device
from probner.kernels.chain import Chain
from probner.refine.crf import CRF
from probner.refine.features import ALPHABET, SHAPES, Features, Sizes
from probner.seeding import seeded

CHARACTER_SIZE = 24
CHARACTER_FILTERS = 64
BATCH_WORDS = 4096


class Network(nn.Module):
    """Static vectors come with a character CNN, and both are computed once per distinct word."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.shapes = nn.Embedding(SHAPES, sizes.word)
        nn.init.normal_(self.shapes.weight, std=0.1)
        if sizes.static:
            self.characters = nn.Embedding(ALPHABET, CHARACTER_SIZE, padding_idx=0)
            self.convolution = nn.Linear(3 * CHARACTER_SIZE, CHARACTER_FILTERS)
            self.from_static = nn.Sequential(
                nn.Linear(sizes.static + CHARACTER_FILTERS, 2 * sizes.word),
                nn.ReLU(),
                nn.Linear(2 * sizes.word, sizes.word),
            )
        if sizes.context:
            self.from_context = nn.Linear(sizes.context, sizes.word)
        self.ahead = nn.LSTM(sizes.word, sizes.hidden)
        self.behind = nn.LSTM(sizes.word, sizes.hidden)
        self.output = nn.Linear(2 * sizes.hidden, 2 * sizes.labels + 1)
        self.crf = CRF(sizes.labels)

    @classmethod
    def untrained(cls, sizes: Sizes, seed: int = 0, device: str | None = None) -> Self:
        with seeded(seed):
            return cls(sizes).to(resolve_device(device)).eval()

    @classmethod
    def with_weights(cls, sizes: Sizes, weights: dict[str, Vectors], device: str | None) -> Self:
        network = cls.untrained(sizes, device=device)
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return network

    def weights(self) -> dict[str, Vectors]:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def word_table(self, features: Features, dropout: float = 0.0) -> Tensor:
        """What does not depend on context, for each distinct word: [V, word]."""
        table: Tensor = self.shapes(torch.from_numpy(features.shapes).to(self.device))
        if features.static is not None and features.characters is not None:
            with self._quick_products():
                letters = self.characters(torch.from_numpy(features.characters).to(self.device))
                trigrams = torch.cat([letters[:, :-2], letters[:, 1:-1], letters[:, 2:]], 2)
                peaks = self.convolution(trigrams).max(1).values.float()
                # Peaks are all positive; left so, they saturate the LSTM early in training.
                spelling = nn.functional.layer_norm(peaks, [CHARACTER_FILTERS])
                joined = torch.cat([torch.from_numpy(features.static).to(spelling), spelling], 1)
                table = table + self.from_static(_dropped(joined, dropout))
        return table

    def forward(
        self, features: Features, table: Tensor, dropout: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The BiLSTM's states [N, 2 hidden] and the emission scores [N, K]."""
        words = table.index_select(0, torch.from_numpy(features.rows).to(self.device))
        if features.context:
            with self._quick_products():
                context = torch.cat([*features.context]).to(self.device, fast_dtype(self.device))
                context = _dropped(context if self.training else context.float(), dropout)
                words = words + self.from_context(context)
        with self._quick_products():
            states = _dropped(self._read_both_ways(words, features.bounds), dropout).float()
        return states, self.output(states)

    @torch.no_grad()
    def run(self, features: Features, with_states: bool = False) -> tuple[Tensor, Tensor]:
        """Emission scores [N, K] and, if asked, each sentence's mean state [S, 2 hidden]."""
        lengths, table = np.diff(features.bounds), self.word_table(features)
        emissions = torch.empty(len(features.rows), self.output.out_features)
        means = torch.empty(len(lengths) if with_states else 0, self.output.in_features)
        for chosen in length_batches(lengths, BATCH_WORDS):
            batch, positions = features.select(chosen)
            states, scores = self(batch, table)
            emissions[positions] = scores.cpu()
            if with_states:
                offsets = torch.from_numpy(batch.bounds)
                means[chosen] = torch.segment_reduce(states.cpu(), "mean", offsets=offsets)
        return emissions, means

    def chain(self, features: Features) -> Chain:
        return self.crf.chain(self.run(features)[0], features.bounds)

    def _quick_products(self) -> torch.autocast:
        """Training may use bfloat16. Tagging does not, so that it is the same on any hardware."""
        native = fast_dtype(self.device) == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.training and native)

    def _read_both_ways(self, words: Tensor, bounds: Ints) -> Tensor:
        """Padding follows the words in each direction, which is faster than packed sequences."""
        sentence, position = owners(bounds), np.arange(len(words))
        count, longest = len(bounds) - 1, int(np.diff(bounds).max())
        halves = []
        for lstm, step in (
            (self.ahead, position - bounds[sentence]),
            (self.behind, bounds[sentence + 1] - 1 - position),
        ):
            slots = torch.from_numpy(step * count + sentence).to(self.device)
            padded = words.new_zeros(longest * count, words.shape[1]).index_copy_(0, slots, words)
            halves.append(
                lstm(padded.view(longest, count, -1))[0].flatten(0, 1).index_select(0, slots)
            )
        return torch.cat(halves, 1)


def _dropped(vectors: Tensor, rate: float) -> Tensor:
    """Dropout whose few masks are shared among rows: drawing one for each row is slow."""
    if not rate:
        return vectors
    masks = nn.functional.dropout(vectors.new_ones(32, vectors.shape[1]), rate)
    return vectors * masks[torch.randint(len(masks), [len(vectors)], device=vectors.device)]

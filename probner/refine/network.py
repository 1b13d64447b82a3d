"""The network under the CRF: word features, a BiLSTM, and tag scores."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from probner.corpus.ragged import Ints, owners
from probner.hardware import fast_dtype
from probner.refine.crf import CRF
from probner.refine.features import ALPHABET, SHAPES, Features

CHARACTER_SIZE = 24
CHARACTER_FILTERS = 64


@dataclass(frozen=True)
class Sizes:
    """`static` and `context` are the widths of the two kinds of word vector, 0 if absent."""

    labels: int
    static: int
    context: int
    word: int = 192
    hidden: int = 96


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

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def word_table(self, features: Features, dropout: float = 0.0) -> Tensor:
        """What does not depend on context, for each distinct word: [V, word]."""
        table: Tensor = self.shapes(features.shapes.to(self.device))
        if features.static is not None and features.characters is not None:
            with self._quick_products():
                letters = self.characters(features.characters.to(self.device))
                trigrams = torch.cat([letters[:, :-2], letters[:, 1:-1], letters[:, 2:]], 2)
                peaks = self.convolution(trigrams).max(1).values.float()
                # Peaks are all positive; left so, they saturate the LSTM early in training.
                spelling = nn.functional.layer_norm(peaks, [CHARACTER_FILTERS])
                joined = torch.cat([features.static.to(spelling), spelling], 1)
                table = table + self.from_static(_dropped(joined, dropout))
        return table

    def forward(
        self, features: Features, table: Tensor, dropout: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The BiLSTM's states [N, 2 hidden] and the emission scores [N, K]."""
        words = table.index_select(0, torch.from_numpy(features.rows).to(self.device))
        if features.context is not None:
            with self._quick_products():
                context = features.context.to(self.device, fast_dtype(self.device))
                context = _dropped(context if self.training else context.float(), dropout)
                words = words + self.from_context(context)
        with self._quick_products():
            states = _dropped(self._read_both_ways(words, features.bounds), dropout).float()
        return states, self.output(states)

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

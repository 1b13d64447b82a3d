"""Running a language model over windows of pieces, in the quickest precision that is safe."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints, bounds_of, length_batches, ranges
from probner.embeddings.pretrained import fingerprint
from probner.embeddings.quantised import QuantisedLayer
from probner.hardware import multiplies_bytes
from probner.progress import track
from probner.threads import torch_side_by_side

BATCH_PIECES = {"cpu": 1536, "cuda": 32768}
QUANTISED_BATCH_PIECES = 512
# 8 bits are used if they move a probe's states by less than this share of their spread.
LARGEST_ERROR = 0.2
PROBE_PIECES = 30

# Takes some windows' numbers [B], the row of each one's first piece [B], and every layer's states
# [P, H], of which the first are the embeddings. It may be called from several threads at once.
Reader = Callable[[Ints, Ints, Sequence[Tensor]], None]


class Transformer:
    """Takes over a Hugging Face model. If its layers are quantised, it is left without them.

    With `lower`, which runs the same model's first layers, their weights are held only once.
    """

    def __init__(self, model: Any, tokenizer: Any, lower: "Transformer | None" = None) -> None:
        self.model, self.tokenizer = model, tokenizer
        self._running = Lock()
        self._layers: list[QuantisedLayer] = []
        if lower is not None:
            weights = dict(lower.model.base_model.named_parameters())
            for name, weight in model.base_model.named_parameters():
                weight.data = weights.get(name, weight).data
        self.fingerprint = fingerprint(model, tokenizer)
        config = model.config
        is_bert = config.model_type == "bert" and config.hidden_act == "gelu"
        if is_bert and multiplies_bytes(model.device):
            self._quantise([] if lower is None else lower._layers)

    @property
    def precision(self) -> torch.dtype:
        return torch.int8 if self._layers else self.model.dtype

    def read(self, pieces: Ints, bounds: Ints, reader: Reader, description: str) -> None:
        """Run on the windows `pieces[bounds[i]:bounds[i + 1]]`, in batches of like length."""
        lengths = np.diff(bounds) + 2
        budget = QUANTISED_BATCH_PIECES if self._layers else BATCH_PIECES[self.model.device.type]
        batches = length_batches(lengths, budget)

        def run(batch: Ints) -> None:
            states = self._states(*self._padded(pieces, bounds[batch], bounds[batch + 1]))
            reader(batch, bounds_of(lengths[batch])[:-1] + 1, states)

        sharing = torch_side_by_side(len(batches)) if self._layers else nullcontext(map)
        with self._running, sharing as each:
            for _ in track(each(run, batches), description, len(batches)):
                pass

    def _padded(self, pieces: Ints, starts: Ints, ends: Ints) -> tuple[Tensor, Tensor]:
        """The windows' ids [B, T] between special tokens, and the attention mask [B, T]."""
        lengths, device = (ends - starts + 2)[:, None], self.model.device
        columns = np.arange(lengths.max())
        ids = np.full((len(starts), len(columns)), self.tokenizer.pad_token_id)
        ids[:, 0] = self.tokenizer.cls_token_id
        ids[(columns > 0) & (columns < lengths - 1)] = pieces[ranges(starts, ends)[0]]
        ids[columns == lengths - 1] = self.tokenizer.sep_token_id
        return torch.from_numpy(ids).to(device), torch.from_numpy(columns < lengths).to(device)

    def _states(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        """[B, T] -> each layer's states [P, H], without the padding."""
        base = self.model.base_model
        if not self._layers:
            outputs = base(ids, attention_mask=mask, output_hidden_states=True)
            return [states[mask] for states in outputs.hidden_states]
        bounds = bounds_of(mask.sum(1).numpy())
        states = [base.embeddings(ids)[mask].float().numpy()]
        for layer in self._layers:
            states.append(layer(states[-1], bounds))
        return list(map(torch.from_numpy, states))

    def _quantise(self, known: list[QuantisedLayer]) -> None:
        """Some models have a few huge activations, beside which 8 bits lose all the others."""
        stack = self.model.base_model.encoder
        pieces = np.linspace(0, min(len(self.tokenizer), 20_000), PROBE_PIECES + 2, dtype=int)[1:-1]
        probe = self._padded(pieces, np.array([0]), np.array([PROBE_PIECES]))
        exact = self._states(*probe)[-1][1:-1].float()
        self._layers = [*known, *map(QuantisedLayer, stack.layer[len(known) :])]
        error = (self._states(*probe)[-1][1:-1] - exact).norm() / (exact - exact.mean(0)).norm()
        if error < LARGEST_ERROR:
            del stack.layer[:]
        else:
            self._layers = []

"""Contextual word vectors from a masked language model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from probner.corpus import Sentences
from probner.corpus.ragged import bounds_of, length_batches
from probner.embeddings.pretrained import load_pretrained
from probner.hardware import fast_dtype, resolve_device


class Encoder:
    """Runs a model up to its deepest needed layer. A word's vector is the mean of its pieces."""

    def __init__(self, name: str, layers: Sequence[int], device: str | None = None) -> None:
        self.name, self.layers, self.device = name, tuple(layers), resolve_device(device)
        self.tokenizer = load_pretrained(AutoTokenizer, name)
        self.model = load_pretrained(
            AutoModel, name, num_hidden_layers=max(layers), dtype=fast_dtype(self.device)
        ).to(self.device)

    @torch.no_grad()
    def encode(self, sentences: Sentences) -> Tensor:
        """Returns [N, layers, hidden] in bfloat16, on the CPU."""
        distinct, rows = sentences.vocabulary
        split = self.tokenizer([" " + word for word in distinct], add_special_tokens=False)
        pieces = [ids[:8] or [self.tokenizer.unk_token_id] for ids in split.input_ids]
        counts = np.array([len(ids) for ids in pieces])[rows]
        starts = bounds_of(counts)
        flat = torch.tensor([piece for row in rows.tolist() for piece in pieces[row]])
        cuts = [w for a, b in pairwise(sentences.bounds.tolist()) for w in range(a, b, 60)]
        windows = np.array([*cuts, len(rows)])
        lengths = np.diff(starts[windows]) + 2
        size = self.model.config.hidden_size
        vectors = torch.empty(len(rows), len(self.layers), size, dtype=torch.bfloat16)
        for batch in length_batches(lengths, 2048):
            ids = torch.zeros(len(batch), int(lengths[batch].max()), dtype=torch.long)
            for row, w in enumerate(batch):
                ids[row, 0] = self.tokenizer.cls_token_id
                ids[row, 1 : lengths[w] - 1] = flat[starts[windows[w]] : starts[windows[w + 1]]]
                ids[row, lengths[w] - 1] = self.tokenizer.sep_token_id
            mask = torch.arange(ids.shape[1]) < torch.from_numpy(lengths[batch])[:, None]
            states = self.model(
                ids.to(self.device), mask.to(self.device), output_hidden_states=True
            ).hidden_states
            hidden = torch.stack([states[layer] for layer in self.layers], 2).float().cpu()
            for row, w in enumerate(batch):
                words = slice(windows[w], windows[w + 1])
                vectors[words] = torch.segment_reduce(
                    hidden[row, 1 : lengths[w] - 1], "mean", lengths=torch.from_numpy(counts[words])
                )
        return vectors

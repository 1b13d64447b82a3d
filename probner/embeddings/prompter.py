"""Asking a masked language model to fill a blank."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.ragged import Ints
from probner.embeddings.batching import padded_batches
from probner.embeddings.cache import cached
from probner.embeddings.encoder import Encoder
from probner.embeddings.pieces import flat_pieces, split_words
from probner.embeddings.pretrained import fingerprint, load_model

Prompt = Sequence[str | None]  # words, with None for the blank


class Prompter:
    """The whole of an encoder's model, with the head that predicts words."""

    def __init__(self, encoder: Encoder) -> None:
        self.tokenizer, self.device = encoder.tokenizer, encoder.device
        self.model = load_model(transformers.AutoModelForMaskedLM, encoder.name, self.device)
        self.decoder = self.model.get_output_embeddings()
        self.fingerprint = fingerprint(self.model, self.tokenizer)

    def states(self, prompts: Sequence[Prompt]) -> Tensor:
        """The state [M, H] from which each blank's word is predicted. It is cached on disk."""
        filled = Sentences.from_lists([[word or "." for word in prompt] for prompt in prompts])
        pieces, word_bounds = flat_pieces(self.tokenizer, filled)
        blanks = word_bounds[
            filled.bounds[:-1] + np.array([prompt.index(None) for prompt in prompts])
        ]
        pieces[blanks] = self.tokenizer.mask_token_id
        bounds = word_bounds[filled.bounds]
        key = f"blanks {self.fingerprint} {self.model.dtype}", pieces, bounds
        return cached(key, lambda: self._run(pieces, bounds, blanks - bounds[:-1] + 1))

    @torch.no_grad()
    def _run(self, pieces: Ints, bounds: Ints, columns: Ints) -> Tensor:
        states = torch.empty(len(columns), self.decoder.in_features, dtype=torch.bfloat16)

        # The head runs on the blanks alone, and stops short of the vocabulary.
        def keep_blanks(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output[0][np.arange(len(batch)), columns[batch], None]

        def record(module: Any, inputs: tuple[Tensor]) -> Tensor:
            states[batch] = inputs[0][:, 0].to(states)
            return inputs[0][:0]

        with (
            self.model.base_model.register_forward_hook(keep_blanks),
            self.decoder.register_forward_pre_hook(record),
        ):
            for batch, ids, mask in padded_batches(  # noqa: B007 (the hooks read it)
                self.tokenizer, pieces, bounds, self.device, "Prompting"
            ):
                self.model(ids, attention_mask=mask)
        return states

    @torch.no_grad()
    def distributions(self, states: Tensor) -> Iterator[Tensor]:
        """Probabilities over the vocabulary, [B, V] at a time."""
        for chunk in states.split(256):
            yield self.decoder(chunk.to(self.decoder.weight)).float().softmax(1).cpu()

    def probabilities(self, states: Tensor, pieces: Sequence[int]) -> Tensor:
        """[M, len(pieces)]"""
        return torch.cat([chunk[:, list(pieces)] for chunk in self.distributions(states)])

    def piece_of(self, word: str) -> int | None:
        """The word's id, if the vocabulary has it whole."""
        (pieces,) = split_words(self.tokenizer.backend_tokenizer, [word])
        return pieces[0] if len(pieces) == 1 and pieces[0] != self.tokenizer.unk_token_id else None

    def word_of(self, piece: int) -> str | None:
        """The word that a piece spells, unless it is punctuation or only part of one."""
        word: str = self.tokenizer.decode([piece]).strip()
        return word if word.isalpha() and self.piece_of(word) == piece else None

    @cached_property
    def word_vectors(self) -> Tensor:
        """The head's vector for each piece [V, H], centred and of unit length."""
        weights = self.decoder.weight.detach().float().cpu()
        return torch.nn.functional.normalize(weights - weights.mean(0))

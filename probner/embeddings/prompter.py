"""Asking a masked language model to fill a blank."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.ragged import Ints
from probner.embeddings.cache import cached
from probner.embeddings.encoder import Encoder
from probner.embeddings.pieces import flat_pieces, split_words
from probner.embeddings.pretrained import load_model
from probner.embeddings.reduction import cat_lazily, directions_about
from probner.embeddings.transformer import Transformer

Prompt = Sequence[str | None]  # words, with None for the blank

CHUNK_PROMPTS = 64


class Prompter:
    """The whole of an encoder's model, with the head that predicts words."""

    def __init__(self, encoder: Encoder) -> None:
        self.tokenizer, self.device = encoder.tokenizer, encoder.device
        model = load_model(
            transformers.AutoModelForMaskedLM, encoder.name, self.device, encoder.revision
        )
        self.transformer = Transformer(model, self.tokenizer, encoder.transformer)
        self.decoder = model.get_output_embeddings()

    def states(self, prompts: Sequence[Prompt]) -> Tensor:
        """The state [M, H] from which each blank's word is predicted. It is cached on disk."""
        filled = Sentences.from_lists([[word or "." for word in prompt] for prompt in prompts])
        pieces, word_bounds = flat_pieces(self.tokenizer, filled)
        blanks = word_bounds[
            filled.bounds[:-1] + np.array([prompt.index(None) for prompt in prompts])
        ]
        pieces[blanks] = self.tokenizer.mask_token_id
        bounds = word_bounds[filled.bounds]
        key = f"blanks {self.transformer.fingerprint} {self.transformer.precision}", pieces, bounds
        return cached(key, lambda: self._run(pieces, bounds, blanks - bounds[:-1]))

    def _run(self, pieces: Ints, bounds: Ints, places: Ints) -> Tensor:
        model = self.transformer.model
        states = torch.empty(len(places), model.config.hidden_size, dtype=model.dtype)

        def keep_blanks(batch: Ints, firsts: Ints, layers: Sequence[Tensor]) -> None:
            states[batch] = layers[-1][firsts + places[batch]].to(states)

        self.transformer.read(pieces, bounds, keep_blanks, "Prompting")
        return self._through_head(states.to(self.device)).to("cpu", torch.bfloat16)

    def _through_head(self, states: Tensor) -> Tensor:
        """Run the head on states [M, H], short of the vocabulary. Its name differs by model."""
        model, recorded = self.transformer.model, []

        def substitute(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = states[:, None]

        def record(module: Any, inputs: tuple[Tensor]) -> Tensor:
            recorded.append(inputs[0][:, 0])
            return inputs[0][:0]

        with (
            model.base_model.register_forward_hook(substitute),
            self.decoder.register_forward_pre_hook(record),
        ):
            model(torch.tensor([[self.tokenizer.cls_token_id]], device=self.device))
        return recorded[0]

    def distributions(self, states: Tensor) -> Iterator[Tensor]:
        """Probabilities over the vocabulary, [CHUNK_PROMPTS, V] at a time."""
        for chunk in states.split(CHUNK_PROMPTS):
            yield self.decoder(chunk.to(self.decoder.weight)).float().softmax(1).cpu()

    def probabilities(self, states: Tensor, pieces: Sequence[int]) -> Tensor:
        """[M, len(pieces)]"""
        return cat_lazily(
            (chunk[:, list(pieces)] for chunk in self.distributions(states)), len(states)
        )

    def piece_of(self, word: str) -> int | None:
        """The word's id, if the vocabulary has it whole."""
        (pieces,) = split_words(self.tokenizer.backend_tokenizer, [word])
        return pieces[0] if len(pieces) == 1 and pieces[0] != self.tokenizer.unk_token_id else None

    def word_of(self, piece: int) -> str | None:
        """The word that a piece spells, unless it is punctuation or only part of one."""
        word: str = self.tokenizer.decode([piece]).strip()
        return word if word.isalpha() and self.piece_of(word) == piece else None

    def word_vectors(self, pieces: Tensor | list[int]) -> Tensor:
        """The head's vectors for some pieces [P, H], centred and of unit length."""
        return self._directions(self.decoder.weight[pieces]).cpu()

    @cached_property
    def _directions(self) -> Callable[[Tensor], Tensor]:
        return directions_about(self.decoder.weight)

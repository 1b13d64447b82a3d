"""Words as a language model's pieces, and windows of them as padded batches."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.ragged import Ints, bounds_of, length_batches, ranges
from probner.progress import track

# Only its first pieces represent a longer word.
MAX_WORD_PIECES = 12
MAX_WORD_CHARACTERS = 64
BATCH_PIECES = {"cpu": 1536, "cuda": 32768}


def split_words(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """Each word's piece ids, as they would be after a space. No word is left without one."""
    if not words:
        return []
    spaced = [" " + word[:MAX_WORD_CHARACTERS] for word in words]
    split = tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
    filler = tokenizer.encode(" -", add_special_tokens=False).ids
    return [pieces.ids[:MAX_WORD_PIECES] or filler for pieces in split]


def flat_pieces(tokenizer: Any, sentences: Sentences) -> tuple[Ints, Ints]:
    """All piece ids [P], and each word's bounds among them [N + 1]."""
    distinct, rows = sentences.vocabulary
    pieces = split_words(tokenizer.backend_tokenizer, distinct)
    table = bounds_of([len(ids) for ids in pieces])
    positions, bounds = ranges(table[rows], table[rows + 1])
    return np.fromiter(chain.from_iterable(pieces), np.int64)[positions], bounds


def padded_batches(
    tokenizer: Any, pieces: Ints, bounds: Ints, device: torch.device, description: str
) -> Iterator[tuple[Ints, Tensor, Tensor]]:
    """Batch the windows `pieces[bounds[i]:bounds[i + 1]]` by length, between special tokens.

    Yields the windows' numbers [B], their ids [B, T] and the attention mask [B, T].
    """
    lengths = np.diff(bounds) + 2
    for batch in track(length_batches(lengths, BATCH_PIECES[device.type]), description):
        columns, ends = np.arange(lengths[batch].max()), lengths[batch, None]
        ids = np.full((len(batch), len(columns)), tokenizer.pad_token_id)
        ids[:, 0] = tokenizer.cls_token_id
        ids[(columns > 0) & (columns < ends - 1)] = pieces[
            ranges(bounds[batch], bounds[batch + 1])[0]
        ]
        ids[columns == ends - 1] = tokenizer.sep_token_id
        yield batch, torch.from_numpy(ids).to(device), torch.from_numpy(columns < ends).to(device)


def whole_words(tokenizer: Any) -> list[str]:
    """A tokenizer's whole words in order of id, which is roughly from common to rare."""
    backend = tokenizer.backend_tokenizer
    spelled = [word.strip() for word in backend.decode_batch([[i] for i in range(len(tokenizer))])]
    words = [word for word in spelled if word.isalpha() and word.lower() != word.upper()]
    return [
        word for word, ids in zip(words, split_words(backend, words), strict=True) if len(ids) == 1
    ]

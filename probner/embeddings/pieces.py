"""Words as a language model's pieces."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from probner.corpus import Sentences
from probner.corpus.ragged import Ints, bounds_of, ranges

# Only its first pieces represent a longer word.
MAX_WORD_PIECES = 12
MAX_WORD_CHARACTERS = 64


def split_words(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """Each word's piece ids, as they would be after a space. No word is left without one."""
    if not words:
        return []
    spaced = [" " + word[:MAX_WORD_CHARACTERS] for word in words]
    split = tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
    filler = tokenizer.encode(" -", add_special_tokens=False).ids
    return [pieces.ids[:MAX_WORD_PIECES] or filler for pieces in split]


def piece_table(tokenizer: Tokenizer, words: Sequence[str]) -> tuple[Ints, Ints]:
    """The words' piece ids [P], and each word's bounds among them."""
    pieces = split_words(tokenizer, words)
    return np.fromiter(chain.from_iterable(pieces), np.int64), bounds_of(list(map(len, pieces)))


def flat_pieces(tokenizer: Any, sentences: Sentences) -> tuple[Ints, Ints]:
    """All piece ids [P], and each word's bounds among them [N + 1]."""
    distinct, rows = sentences.vocabulary
    pieces, table = piece_table(tokenizer.backend_tokenizer, distinct)
    positions, bounds = ranges(table[rows], table[rows + 1])
    return pieces[positions], bounds


def whole_words(tokenizer: Any) -> list[str]:
    """A tokenizer's whole words in order of id, which is roughly from common to rare."""
    backend = tokenizer.backend_tokenizer
    spelled = [word.strip() for word in backend.decode_batch([[i] for i in range(len(tokenizer))])]
    words = [word for word in spelled if word.isalpha() and word.lower() != word.upper()]
    return [
        word for word, ids in zip(words, split_words(backend, words), strict=True) if len(ids) == 1
    ]

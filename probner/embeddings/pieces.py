"""Words as a language model's pieces."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from probner.corpus import Sentences
from probner.corpus.ragged import Ints, bounds_of, ranges

# Only its first pieces represent a longer word.
MAX_WORD_PIECES = 12
MAX_WORD_CHARACTERS = 64
LINE_WORDS = 256  # a tokenizer is twice as quick on lines as on single words


def piece_table(tokenizer: Tokenizer, words: Sequence[str]) -> tuple[Ints, Ints]:
    """The words' piece ids [P] as they would be after a space, and each word's bounds among them.

    No word is left without a piece.
    """
    spaced = [" " + word[:MAX_WORD_CHARACTERS] for word in words]
    edges = bounds_of(np.fromiter(map(len, spaced), np.int64, len(words)))
    firsts = range(0, len(words), LINE_WORDS)
    lines = ["".join(spaced[first : first + LINE_WORDS]) for first in firsts]
    ids, ends = [], [np.arange(0)]
    encoded = tokenizer.encode_batch(lines, add_special_tokens=False)
    for first, line in zip(firsts, encoded, strict=True):
        ids += line.ids
        ends.append(np.fromiter(map(itemgetter(1), line.offsets), np.int64) + edges[first])
    bounds = np.searchsorted(np.concatenate(ends), edges, "right")
    filler, counts = tokenizer.encode(" -", add_special_tokens=False).ids, np.diff(bounds)
    starts = np.where(counts > 0, bounds[:-1], len(ids))
    sizes = np.where(counts > 0, counts.clip(max=MAX_WORD_PIECES), len(filler))
    positions, bounds = ranges(starts, starts + sizes)
    return np.array(ids + filler)[positions], bounds


def split_words(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """As `piece_table`, with a list for each word."""
    pieces, bounds = (each.tolist() for each in piece_table(tokenizer, words))
    return [pieces[start:end] for start, end in pairwise(bounds)]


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

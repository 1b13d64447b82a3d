"""Static vectors: one for each word, whatever its context."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from probner.embeddings.pieces import piece_table
from probner.kernels.neural import piece_sums
from probner.state import State

Vectors = NDArray[np.float32]

_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


class Table(Protocol):
    @property
    def size(self) -> int:
        """D"""

    def lookup(self, words: list[str]) -> Vectors:
        """[V, D]"""

    def state(self) -> State: ...


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """Vectors [V, D] for a list of words. Any other word gets their mean."""

    words: list[str]
    vectors: NDArray[np.floating[Any]]

    @property
    def size(self) -> int:
        return int(self.vectors.shape[1])

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in reversed(list(enumerate(self.words)))}

    @cached_property
    def _mean(self) -> Vectors:
        mean: Vectors = self.vectors.mean(0, dtype=np.float32)
        return mean

    def find(self, word: str) -> int:
        """A word's row: as written, in lower case, or with SENNA's 0 for numbers. Otherwise -1."""
        for form in word, word.lower():
            if form in self._rows:
                return self._rows[form]
        return self._rows.get(re.sub(r"\d+([.,]\d+)*", "0", word.lower()), -1)

    def lookup(self, words: list[str]) -> Vectors:
        rows = np.fromiter(map(self.find, words), np.int64, len(words))
        return np.where(rows[:, None] >= 0, self.vectors[rows], self._mean).astype(np.float32)

    def standardised(self) -> "WordVectors":
        """The same table with mean 0 and unit overall variance, in the precision that is saved."""
        centred = self.vectors - self._mean
        return WordVectors(self.words, (centred / (centred.std() or 1)).astype(np.float16))

    def state(self) -> State:
        return State({"words": self.words}, {"vectors": self.vectors})


@dataclass(frozen=True, eq=False, repr=False)
class PieceVectors:
    """Vectors [P, D] for a tokenizer's pieces, which cover words that no corpus has shown.

    A word's vector is the sum of its pieces', over the square root of their number.
    """

    tokenizer: Tokenizer
    vectors: NDArray[np.float16]

    @property
    def size(self) -> int:
        return int(self.vectors.shape[1])

    def lookup(self, words: list[str]) -> Vectors:
        pieces, bounds = piece_table(self.tokenizer, words)
        if self.vectors.dtype != np.float16 or pieces.max(initial=0) >= len(self.vectors):
            raise ValueError("the vectors do not fit the tokenizer")  # the loop checks nothing
        return piece_sums(self.vectors.view(np.uint16), _HALVES, pieces, bounds)

    def state(self) -> State:
        spelled = np.frombuffer(self.tokenizer.to_str().encode(), np.uint8)
        return State({}, {"vectors": self.vectors, "tokenizer": spelled})


def table_from_state(state: State) -> Table:
    if "words" in state.config:
        return WordVectors(state.config["words"], state.arrays["vectors"])
    tokenizer = Tokenizer.from_buffer(state.arrays["tokenizer"].tobytes())
    return PieceVectors(tokenizer, state.arrays["vectors"])

"""What the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from probner.corpus.ragged import Ints, ranges
from probner.corpus.shapes import WordFeature, word_feature
from probner.embeddings.tables import Vectors

if TYPE_CHECKING:
    from torch import Tensor

SHAPES = len(WordFeature)
ALPHABET = 1024  # code points beyond this share rows
WORD_CHARACTERS = 14  # a longer word keeps its two ends


@dataclass(frozen=True)
class Sizes:
    """`static` and `context` are the widths of the two kinds of word vector, 0 if absent."""

    labels: int
    static: int
    context: int
    word: int = 192
    hidden: int = 96


@dataclass(frozen=True, eq=False)
class Features:
    """N words, V of them distinct, in S sentences.

    Attributes:
        bounds: [S + 1]
        rows: [N] each word's row in the tables.
        shapes: [V] word shapes.
        characters: [V, WORD_CHARACTERS + 2] character numbers.
        static: [V, D] static word vectors.
        context: [N, H] an encoder's vectors, in parts that are too large to be joined; or no parts.
    """

    bounds: Ints
    rows: Ints
    shapes: Ints
    characters: Ints | None
    static: Vectors | None
    context: "Sequence[Tensor]"

    def select(self, chosen: Ints, compact: bool = False) -> tuple["Features", Ints]:
        """Some sentences, and where their words stand. `compact` drops the tables' unused rows."""
        positions, bounds = ranges(self.bounds[chosen], self.bounds[chosen + 1])
        rows, shapes, characters, static = (
            self.rows[positions],
            self.shapes,
            self.characters,
            self.static,
        )
        if compact:
            used, rows = np.unique(rows, return_inverse=True)
            shapes, characters, static = shapes[used], _take(characters, used), _take(static, used)
        context = [_gathered(self.context, positions)] if self.context else []
        return Features(bounds, rows, shapes, characters, static, context), positions


def _take(table: Any, rows: Ints) -> Any:
    return None if table is None else table[rows]


def _gathered(parts: "Sequence[Tensor]", rows: Ints) -> "Tensor":
    """`torch.cat(parts)[rows]`"""
    taken = parts[0].new_empty(len(rows), parts[0].shape[1])
    for part in parts:
        inside = np.flatnonzero((rows >= 0) & (rows < len(part)))
        taken[inside] = part[rows[inside]]
        rows = rows - len(part)
    return taken


def shape_numbers(words: list[str]) -> Ints:
    """[V]"""
    return np.fromiter(map(word_feature, words), np.int64, len(words))


def character_numbers(words: list[str]) -> Ints:
    """[V, WORD_CHARACTERS + 2], between marks for the word's ends and padded with 0."""
    half = WORD_CHARACTERS // 2
    marked = [f"\2{w if len(w) <= 2 * half else w[:half] + w[-half:]}\3" for w in words]
    points = np.array(marked, f"U{WORD_CHARACTERS + 2}").view(np.uint32)
    return (points % ALPHABET).astype(np.int64).reshape(len(words), -1)

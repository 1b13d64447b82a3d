"""Labelled word ranges, and their IOB2 tags as numbers.

Tag 0 is O. Label c has tag 2c + 1 for B and 2c + 2 for I, so untyped spans use O, B, I = 0, 1, 2.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from probner.corpus.ragged import Ints, ranges
from probner.corpus.sentences import Sentences


@dataclass(frozen=True, eq=False)
class Spans:
    """M word ranges `starts[i]..ends[i]` in `Sentences.words`, each within a sentence.

    Attributes:
        starts: [M]
        ends: [M] exclusive.
        labels: [M] label numbers.
        scores: [M] in [0, 1].
    """

    starts: Ints
    ends: Ints
    labels: Ints
    scores: NDArray[np.float64]

    @classmethod
    def untyped(cls, starts: Ints, ends: Ints) -> Self:
        """Certain spans, all of label 0."""
        return cls(starts, ends, np.zeros(len(starts), np.int64), np.ones(len(starts)))

    @classmethod
    def from_tags(cls, tags: Ints, bounds: Ints) -> Self:
        """Read tags [N]. An I that continues nothing begins a span."""
        labels = (tags - 1) // 2
        continues = np.zeros(len(tags) + 1, bool)
        continues[1:-1] = (tags[1:] > 0) & (tags[1:] % 2 == 0) & (labels[1:] == labels[:-1])
        continues[bounds] = False
        starts = np.flatnonzero((tags > 0) & ~continues[:-1])
        ends = np.flatnonzero((tags > 0) & ~continues[1:]) + 1
        return cls(starts, ends, labels[starts], np.ones(len(starts)))

    def to_tags(self, word_count: int) -> Ints:
        """Write tags [N]."""
        tags = np.zeros(word_count, np.int64)
        positions, _ = ranges(self.starts, self.ends)
        tags[positions] = np.repeat(2 * self.labels + 2, self.ends - self.starts)
        tags[self.starts] -= 1
        return tags

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Ints | NDArray[np.bool_]) -> "Spans":
        return Spans(
            self.starts[chosen], self.ends[chosen], self.labels[chosen], self.scores[chosen]
        )

    def joined(self, rows: Ints) -> "Spans":
        """Untyped spans, in which each of `rows` runs on to the end of the next."""
        return Spans.untyped(np.delete(self.starts, rows + 1), np.delete(self.ends, rows))

    def shifted(self, offset: int) -> "Spans":
        return Spans(self.starts + offset, self.ends + offset, self.labels, self.scores)

    def texts(self, words: list[str]) -> list[str]:
        """Each span's words, joined by spaces."""
        pairs = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [" ".join(words[start:end]) for start, end in pairs]


def allowed_moves(label_count: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which tags may open a sentence [K], and which may follow which [K from, K to]."""
    tags = np.arange(2 * label_count + 1)
    labels = (tags - 1) // 2
    opens = (tags == 0) | (tags % 2 == 1)
    return opens, opens | (labels[:, None] == labels)


def joined_text(parts: Iterable[tuple[Sentences, Spans]]) -> tuple[Sentences, Spans]:
    """Several labelled texts as one."""
    (sentences, spans), *others = parts
    for more, theirs in others:
        spans = concatenated(spans, theirs.shifted(len(sentences.words)))
        sentences += more
    return sentences, spans


def concatenated(*parts: Spans) -> Spans:
    """The spans of all parts, in the order given."""
    columns = zip(
        *((each.starts, each.ends, each.labels, each.scores) for each in parts), strict=True
    )
    return Spans(*map(np.concatenate, columns))

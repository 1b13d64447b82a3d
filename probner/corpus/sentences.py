"""Tokenised text as the stages see it. It holds no labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from probner.corpus.ragged import Ints, bounds_of, numbered, ranges


@dataclass(frozen=True, eq=False, repr=False)
class Sentences:
    """N words in S sentences, none of them empty.

    Attributes:
        words: [N] all words, in reading order.
        bounds: [S + 1] sentence i is `words[bounds[i]:bounds[i + 1]]`.
        documents: [S] each sentence's document number; a document's sentences are adjacent.
    """

    words: list[str]
    bounds: Ints
    documents: Ints

    @classmethod
    def from_lists(cls, sentences: Iterable[Sequence[str]]) -> Self:
        """Make each list of words a sentence, and a document, of its own."""
        kept = [sentence for sentence in sentences if sentence]
        words = [word for sentence in kept for word in sentence]
        return cls(words, bounds_of([len(sentence) for sentence in kept]), np.arange(len(kept)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return (self.words[start:end] for start, end in pairwise(self.bounds.tolist()))

    def __repr__(self) -> str:
        return f"Sentences({len(self)} sentences, {len(self.words)} words)"

    @property
    def lengths(self) -> Ints:
        """[S] words per sentence."""
        return np.diff(self.bounds)

    @cached_property
    def vocabulary(self) -> tuple[list[str], Ints]:
        """The V distinct words in order of first use, and each word's row among them [N]."""
        return numbered(self.words)

    @cached_property
    def folded_vocabulary(self) -> tuple[list[str], Ints]:
        """As `vocabulary`, with every word in lower case."""
        words, rows = self.vocabulary
        spellings, folded = numbered(map(str.lower, words))
        return spellings, folded[rows]

    def select(self, chosen: Ints) -> tuple["Sentences", Ints]:
        """The sentences numbered `chosen`, and where their words stand in `self.words`."""
        positions, bounds = ranges(self.bounds[chosen], self.bounds[chosen + 1])
        words = [self.words[position] for position in positions.tolist()]
        return Sentences(words, bounds, self.documents[chosen]), positions

    def __add__(self, other: "Sentences") -> "Sentences":
        bounds = np.append(self.bounds, other.bounds[1:] + len(self.words))
        documents = np.append(self.documents, other.documents + self.documents.max(initial=-1) + 1)
        return Sentences(self.words + other.words, bounds, documents)

    def runs(self, words: int) -> Iterator[tuple["Sentences", int]]:
        """Consecutive parts of about `words` words, each with the position of its first word.

        Only a document longer than a quarter of that is ever parted.
        """
        cuts = np.searchsorted(self.bounds, np.arange(0, len(self.words), words), "right") - 1
        openings = np.searchsorted(self.documents, self.documents[cuts])
        cuts = np.where(self.bounds[cuts] - self.bounds[openings] <= words // 4, openings, cuts)
        for first, after in pairwise(np.unique([*cuts, len(self)]).tolist()):
            start, end = self.bounds[first], self.bounds[after]
            bounds = self.bounds[first : after + 1] - start
            yield Sentences(self.words[start:end], bounds, self.documents[first:after]), int(start)

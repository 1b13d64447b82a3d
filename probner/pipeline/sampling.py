"""An even sample of a corpus of any size, read once and in bounded memory."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from typing import NamedTuple

import numpy as np

from probner.corpus import Document, Sentences, Spans, Tokens
from probner.corpus.alignment import to_entities
from probner.corpus.segmentation import check_length, split, to_sentences
from probner.errors import ProbnerError

PIECE_CHARACTERS = 20_000
CHARACTERS_PER_WORD = 8  # more than the usual, so that the words are there to be taken
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s", r"\s", "")]


class Piece(NamedTuple):
    """A stretch of the corpus's document number `document`, from its character `offset`."""

    text: str
    tokens: Tokens | None
    document: int
    offset: int


@dataclass(frozen=True)
class Excerpt:
    """Some pieces of a corpus, split into words, and their `share` of its characters."""

    pieces: list[Piece]
    tokens: list[Tokens]
    share: float

    @cached_property
    def sentences(self) -> Sentences:
        return to_sentences([piece.text for piece in self.pieces], self.tokens)

    def __len__(self) -> int:
        return len(self.sentences.words)

    def documents(self, spans: Spans, labels: Sequence[str]) -> list[Document]:
        """The pieces, with those of the spans that lie in them as entities."""
        texts = [piece.text for piece in self.pieces]
        own = spans[(spans.ends <= len(self)) & (spans.labels >= 0)]
        return list(map(Document, texts, to_entities(own, labels, texts, self.tokens)))

    def cut_alike(self, documents: Sequence[Document]) -> list[Document]:
        """The same pieces of a labelled copy of the corpus, with their entities."""
        cut = []
        for text, _, number, offset in self.pieces:
            if number >= len(documents) or not documents[number].text.startswith(text, offset):
                raise ProbnerError("the labelled documents are not the texts that were fitted")
            entities = [
                entity._replace(start=entity.start - offset, end=entity.end - offset)
                for entity in documents[number].entities
                if offset <= entity.start and entity.end <= offset + len(text)
            ]
            cut.append(Document(text, entities))
        return cut


@dataclass(frozen=True)
class Sample:
    """Stretches of documents in reading order, each with a random rank."""

    pieces: list[Piece]
    ranks: list[float]
    share: float  # of the corpus's characters

    @classmethod
    def draw(cls, documents: Iterable[Document], words: int, seed: int) -> "Sample":
        """Keep at least `words` words. Entities that the documents come with are left behind."""
        rng, held, total = random.Random(seed), 0, 0
        heap: list[tuple[float, int, Piece]] = []
        pieces = chain.from_iterable(starmap(_pieces, enumerate(documents)))
        for number, piece in enumerate(pieces):
            heapq.heappush(heap, (-rng.random(), number, piece))
            held, total = held + len(piece.text), total + len(piece.text)
            while held - len(heap[0][2].text) > words * CHARACTERS_PER_WORD:
                held -= len(heapq.heappop(heap)[2].text)
        heap.sort(key=lambda entry: entry[1])
        return cls(
            [piece for *_, piece in heap], [-rank for rank, *_ in heap], held / max(total, 1)
        )

    def excerpt(self, language: str, words: int, at_hyphens: bool) -> Excerpt:
        """The best-ranked pieces, up to about `words` words."""
        tokens, count = {}, 0
        for number in np.argsort(self.ranks).tolist():
            if count < words:
                piece = self.pieces[number]
                tokens[number] = piece.tokens or split(piece.text, language, at_hyphens)
                count += len(tokens[number].starts)
        pieces = [self.pieces[number] for number in sorted(tokens)]
        kept, drawn = (sum(len(piece.text) for piece in some) for some in (pieces, self.pieces))
        share = self.share * kept / max(1, drawn)
        return Excerpt(pieces, [tokens[number] for number in sorted(tokens)], share)


def _pieces(number: int, document: Document) -> Iterator[Piece]:
    text, start = document.text, 0
    check_length(text)
    if document.tokens is not None and text:
        yield Piece(text, document.tokens, number, 0)
        return
    while start < len(text):
        least = start + PIECE_CHARACTERS
        found = (pattern.search(text, least, least + PIECE_CHARACTERS) for pattern in _BREAKS)
        end = next(filter(None, found)).end() if least < len(text) else len(text)
        if not text[start:end].isspace():
            yield Piece(text[start:end], None, number, start)
        start = end

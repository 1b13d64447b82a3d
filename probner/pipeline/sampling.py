"""An even sample of a corpus of any size, read once and in bounded memory."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from probner.corpus import Document, Sentences
from probner.corpus.segmentation import check_length, to_sentences, tokens_of
from probner.errors import ProbnerError

PIECE_CHARACTERS = 20_000
CHARACTERS_PER_WORD = 8  # more than the usual, so that the words are there to be taken
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s", r"\s", "")]


@dataclass(frozen=True)
class Sample:
    """Stretches of documents in reading order, each with a random rank."""

    pieces: list[Document]
    ranks: list[float]
    share: float  # of the corpus's characters

    @classmethod
    def draw(cls, documents: Iterable[Document], words: int, seed: int) -> "Sample":
        """Keep at least `words` words. Entities that the documents come with are left behind."""
        rng, held, total = random.Random(seed), 0, 0
        heap: list[tuple[float, int, Document]] = []
        pieces = (piece for document in documents for piece in _pieces(document))
        for number, piece in enumerate(pieces):
            heapq.heappush(heap, (-rng.random(), number, piece))
            held, total = held + len(piece.text), total + len(piece.text)
            while held - len(heap[0][2].text) > words * CHARACTERS_PER_WORD:
                held -= len(heapq.heappop(heap)[2].text)
        heap.sort(key=lambda entry: entry[1])
        return cls(
            [piece for *_, piece in heap], [-rank for rank, *_ in heap], held / max(total, 1)
        )

    def require(self, words: int) -> None:
        count = sum(len(piece.text.split(None, words)) for piece in self.pieces)
        if count < words:
            raise ProbnerError(
                f"the corpus is too small: it has {count} words, and fitting needs at least "
                f"{words}. Add text; a few hundred sentences are enough"
            )

    def sentences(self, language: str, words: int) -> tuple[Sentences, float]:
        """The best-ranked pieces up to about `words` words, and their share of the corpus."""
        tokens, count = {}, 0
        for number in np.argsort(self.ranks).tolist():
            if count < words:
                tokens[number] = tokens_of(self.pieces[number], language)
                count += len(tokens[number].starts)
        texts = [self.pieces[number].text for number in sorted(tokens)]
        share = sum(map(len, texts)) / max(1, sum(len(piece.text) for piece in self.pieces))
        return to_sentences(
            texts, [tokens[number] for number in sorted(tokens)]
        ), share * self.share


def _pieces(document: Document) -> Iterator[Document]:
    text, start = document.text, 0
    check_length(text)
    if document.tokens is not None and text:
        yield Document(text, tokens=document.tokens)
        return
    while start < len(text):
        least = start + PIECE_CHARACTERS
        found = (pattern.search(text, least, least + PIECE_CHARACTERS) for pattern in _BREAKS)
        end = next(filter(None, found)).end() if least < len(text) else len(text)
        if not text[start:end].isspace():
            yield Document(text[start:end])
        start = end

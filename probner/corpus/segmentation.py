"""Splitting text into sentences and words, with offsets."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex
import sentencex

from probner.corpus.abbreviations import abbreviation_pattern
from probner.corpus.documents import Document, Tokens
from probner.corpus.lines import block_starts
from probner.corpus.ragged import bounds_of
from probner.corpus.sentences import Sentences
from probner.corpus.words import word_edges
from probner.errors import ProbnerError

MAX_DOCUMENT_CHARACTERS = 100_000_000
MAX_SENTENCE_WORDS = 500  # a longer one is tagged in parts
# sentencex takes quadratic time, so it reads a long block through a window of this many characters.
WINDOW = 5000
WINDOW_MARGIN = 1000  # at a window's end, where a quotation may be cut off

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}]")
# sentencex refuses lone surrogates, and panics at a wide space between a capital and a full stop.
_UNSAFE = regex.compile(r"[[\s\p{Cs}]--[\x00-\x7f]]", regex.V1)


def check_length(text: str) -> None:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise ProbnerError(
            f"a document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters: "
            "split it into files or JSON Lines records"
        )


def split(text: str, language: str, at_hyphens: bool = False) -> Tokens:
    """The words and sentences of a text. A line break in wrapped prose is only a space.

    With `at_hyphens`, "London-Paris" is three words and "X-ray" is one. Without it, a compound is
    one word just if its parts are capitalised.
    """
    check_length(text)
    abbreviation = abbreviation_pattern(language)
    blocks = block_starts(text, abbreviation)
    safe = text if text.isascii() else _UNSAFE.sub(" ", text)
    breaks = set(blocks)
    for start, end in pairwise(blocks):
        breaks.update(_sentence_starts(safe, start, end, language))
    kept_stops = []
    for stop in abbreviation.finditer(text):
        start, end = stop.span()
        if stop.lastgroup == "goes_on" and end < blocks[bisect_right(blocks, start)]:
            kept_stops.append(start)
            breaks.difference_update(range(start, end + 1))
        elif stop.lastgroup == "ends":
            breaks.add(end)
    starts, ends = word_edges(text, language, at_hyphens, kept_stops)
    cuts = {0, len(starts)}
    for offset in breaks:
        word = bisect_left(starts, offset)
        if word and ends[word - 1] <= offset:  # a break inside a word, such as a URL, is none
            cuts.add(word)
    return Tokens(starts, ends, [b - a for a, b in pairwise(sorted(cuts))])


def _sentence_starts(text: str, start: int, end: int, language: str) -> list[int]:
    """Where sentencex starts each sentence of `text[start:end]` but the first."""
    starts: list[int] = []
    while end - start > WINDOW:
        trusted = start + WINDOW - WINDOW_MARGIN
        found = _sentence_starts(text, start, start + WINDOW, language)
        starts += [offset for offset in found if offset <= trusted]
        # The next window opens with a sentence if it can, so that quotation marks still pair up.
        start = starts[-1] if starts and starts[-1] > start else trusted
    sentences = sentencex.get_sentence_boundaries(language, text[start:end])
    return starts + [start + sentence["start_index"] for sentence in sentences[1:]]


def tokens_of(document: Document, language: str, at_hyphens: bool = False) -> Tokens:
    """The tokens that a document came with, or else those of `split`."""
    return document.tokens or split(document.text, language, at_hyphens)


def to_sentences(texts: Sequence[str], tokens: Sequence[Tokens]) -> Sentences:
    """The words of several documents, in composed form and without invisible characters."""
    words: list[str] = []
    for text, (starts, ends, *_) in zip(texts, tokens, strict=True):
        plain = text.replace("’", "'")
        found = [plain[start:end] for start, end in zip(starts, ends, strict=True)]
        words += found if _normalised(plain) == plain else map(_normalised, found)
    bounds = bounds_of([length for each in tokens for length in each.sentence_lengths])
    for sentence in np.flatnonzero(np.diff(bounds) > MAX_SENTENCE_WORDS)[::-1]:
        bounds = np.insert(
            bounds, sentence + 1, _cuts(words, bounds[sentence], bounds[sentence + 1])
        )
    firsts = bounds_of([len(each.starts) for each in tokens])
    return Sentences(words, bounds, np.searchsorted(firsts, bounds[:-1], "right") - 1)


def _cuts(words: list[str], start: int, end: int) -> list[int]:
    """Where to part a very long sentence: between two lower-case words, if there are any."""
    cuts = []
    while end - start > MAX_SENTENCE_WORDS:
        last = start + MAX_SENTENCE_WORDS
        places = range(last, last - MAX_SENTENCE_WORDS // 2, -1)
        start = next((at for at in places if words[at - 1].islower() and words[at].islower()), last)
        cuts.append(start)
    return cuts


def _normalised(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", word)) or "?"

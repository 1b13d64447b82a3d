"""Splitting text into sentences (by sentencex) and words (by Unicode's rules), with offsets."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import regex
import sentencex

from probner.corpus.documents import Document, Tokens
from probner.corpus.ragged import bounds_of
from probner.corpus.sentences import Sentences
from probner.errors import ProbnerError

MAX_DOCUMENT_CHARACTERS = 100_000_000
MAX_SENTENCE_WORDS = 500  # a longer one is tagged in parts

# The last alternative is a word of Unicode Standard Annex 29. The others keep what belongs to a
# name together, and part a name from a clitic, or from the narrow space of French.
_WORD = regex.compile(
    r"""
      (?:[A-Za-z0-9]++[ ]|[,.][ ])++                      # a run of plain words, for speed
    | (?:\p{Lu}\.){2,}+ | \p{Lu}\.(?=\s\p{Lu})            # U.S.  J. Smith
    | (?:\p{Lu}[\p{L}\p{M}]*+[-&](?=[\p{Lu}\d]))++[\p{L}\p{M}\d]++    # Jean-Paul  AT&T  F-16
    | ['’][sS]\b | (?:[ldLD]|qu|[dn][ae]ll|[as]u?ll)['’](?=\p{Ll}|(?<=\p{Ll}.)\p{Lu})  # 's  l'
    | [^\s\p{Cf}\p{Cc}].*?(?=\b|['’][sS]\b|[.:]\p{Lu}\p{Ll}|\u202f(?!\d))
    """,
    regex.VERBOSE | regex.WORD | regex.DOTALL,
)
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}]")
# sentencex refuses lone surrogates, and panics at a wide space between a capital and a full stop.
_UNSAFE = regex.compile(r"[[\s\p{Cs}]--[\x00-\x7f]]", regex.V1)
_LINE = regex.compile(r"[^\r\n]+")
_PARAGRAPH_BREAK = regex.compile(r"\n[^\S\n]*\n|\r\r|\u2029")
# A paragraph of at least this many lines, of which few start in lower case, is a list and not
# wrapped prose.
LIST_LINES = 5


def check_length(text: str) -> None:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise ProbnerError(
            f"a document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters: "
            "split it into files or JSON Lines records"
        )


def split(text: str, language: str, at_hyphens: bool = False) -> Tokens:
    """The words and sentences of a text. A line break in wrapped prose is only a space."""
    check_length(text)
    starts, ends = _word_edges(text)
    cuts = {bisect_left(starts, offset) for offset in _sentence_starts(text, language)}
    return Tokens(starts, ends, [b - a for a, b in pairwise(sorted(cuts | {0, len(starts)}))])


def _word_edges(text: str) -> tuple[list[int], list[int]]:
    """The words' starts and ends: those of the pattern's matches, cut at any spaces in them."""
    edges = np.fromiter(chain.from_iterable(map(regex.Match.span, _WORD.finditer(text))), np.int64)
    spaces = (np.frombuffer(text.encode("latin-1", "replace"), np.uint8) == ord(" ")).nonzero()[0]
    inside = spaces[edges.searchsorted(spaces, "right") % 2 == 1]
    edges = np.sort(np.concatenate([edges, inside, inside + 1]), kind="stable")
    starts, ends = edges[::2], edges[1::2]
    filled = starts < ends
    return starts[filled].tolist(), ends[filled].tolist()


def _sentence_starts(text: str, language: str) -> list[int]:
    starts = []
    breaks = [match.end() for match in _PARAGRAPH_BREAK.finditer(text)]
    for start, end in pairwise([0, *breaks, len(text)]):
        paragraph = text[start:end] if text.isascii() else _UNSAFE.sub(" ", text[start:end])
        found = sentencex.get_sentence_boundaries(language, paragraph)
        starts += [start + sentence["start_index"] for sentence in found]
        if paragraph.count("\n") >= LIST_LINES - 1 and not paragraph.isupper():
            lines = list(_LINE.finditer(paragraph))
            wrapped = sum(line[0].lstrip()[:1].islower() for line in lines)
            if len(lines) >= LIST_LINES and wrapped < len(lines) / 10:
                starts += [start + line.start() for line in lines]
    return starts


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

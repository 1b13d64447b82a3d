"""Parts of regular expressions.

Every repeat in this package has an upper bound, so that a search takes linear time.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

# A space, or the line break of wrapped prose. A blank line or a tab parts blocks and cells.
GAP = r"(?:[ \xa0\u2009\u202f]{0,2}\r?\n[ \t]{0,8}+|[ \xa0\u2009\u202f]{1,2}+)"
START = r"(?<!\w)"
END = r"(?!\w)"
CUE_CHARACTERS = 30
_SPELLINGS = {" ": GAP, "'": "['’]"}


def any_of(phrases: Iterable[str]) -> str:
    """An expression for the phrases, the longest first. It is a trie, so their number costs little.

    A space stands for any `GAP`, and an apostrophe for either kind.
    """
    plain = {" ".join(phrase.replace("’", "'").split()) for phrase in phrases} - {""}
    return f"(?:{_trie(plain)})" if plain else "(?!)"


def any_word(phrases: Iterable[str]) -> str:
    """As `any_of`, for an expression that ignores case."""
    return any_of(map(str.lower, phrases))


def _trie(phrases: set[str]) -> str:
    rests: defaultdict[str, set[str]] = defaultdict(set)
    for phrase in sorted(phrases - {""}):
        rests[phrase[0]].add(phrase[1:])
    branches = [_SPELLINGS.get(first, re.escape(first)) + _trie(rests[first]) for first in rests]
    if "" in phrases and branches:
        return f"(?:{'|'.join(branches)})?"
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)


def compiled(expression: str) -> re.Pattern[str]:
    """The expression, ignoring case wherever it does not say otherwise."""
    return re.compile(expression, re.IGNORECASE)


def cue(phrases: Iterable[str]) -> re.Pattern[str]:
    """A pattern for `before` that finds one of the phrases."""
    return compiled(rf"{START}{any_word(phrases)}{GAP}?\Z")


def before(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str] | None:
    r"""Search the few characters before a position, where `\Z` then matches."""
    return pattern.search(text, max(0, position - CUE_CHARACTERS), position)

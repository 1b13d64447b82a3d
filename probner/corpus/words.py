"""Where words start and end: Unicode's rules, amended so that a name's edges are word edges."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np
import regex

_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
_KEYCAP = r"[0-9#*]\ufe0f?\u20e3"
_CLITIC = r"(?:['’](?i:s|m|d|ll|ve|re)|[nN]['’][tT])(?![\p{L}\p{M}\p{N}])"
# Punctuation belongs to a URL only if more of the URL follows it.
_URL = r"""
    (?: (?i:https?://|ftp://|www\.) | (?:[a-z0-9\-]{1,40}+\.){1,4}[a-z]{2,7}+/ )
    (?: [.,;:!?'*_]*+ (?: [\p{L}\p{N}/~#@$&+=%\-]++ | \([^\s()]{0,100}+\) ) )*+
"""
_EMAIL = r"[\p{Latin}0-9][\p{Latin}0-9._+%'\-]{0,63}+@[\p{Latin}0-9\-]++(?:\.[\p{Latin}0-9\-]++)++"
_HANDLE = r"(?<![\p{L}\p{N}])@_*+[\p{L}\p{N}][\p{L}\p{N}_]*+(?:[.@][a-z][a-z0-9_]++)*+"


@cache
def _word_pattern(joiners: str, elides: bool) -> regex.Pattern[str]:
    """The pattern of a word, in which any of the `joiners` holds capitalised parts together.

    The last alternative is a word of Unicode Standard Annex 29. Those before it keep together
    what belongs together, and its lookahead parts a word from what only clings to it. In a
    language that `elides`, "L'Italia" begins with an article; in others "L'Oréal" is one word.
    """
    article = "| L['’]" * elides
    return regex.compile(
        rf"""
          (?:[A-Za-z0-9]++[ \n]++|[,.][ \n]++)++          # a run of plain words, for speed
        | [A-Za-z]++(?=[,.;][ \n])                        # and the word that ends the run
        | (?=[^\s.:@]{{0,64}}+[.:@]\S) (?:{_URL} | {_EMAIL} | {_HANDLE}) {article}
        | \p{{Regional_Indicator}}{{1,2}} | {_KEYCAP}
        | {_EMOJI}(?:[\ufe0e\ufe0f\p{{Emoji_Modifier}}\U000e0020-\U000e007f]|\u200d{_EMOJI})*+
        | \p{{Lu}}\.(?:-?\p{{Lu}}\.)++                    # U.S.  J.-P.
        | (?:\p{{Lu}}[\p{{L}}\p{{M}}]*+[{joiners}](?=[\p{{Lu}}\d]))++
          (?:(?!{_CLITIC})[\p{{L}}\p{{M}}\d])++           # AT&T  Jean-Paul  F-16
        | {_CLITIC} | _++ | [.:](?=\p{{L}})
        | (?:[ldLD]|qu|[dn][ae]ll|[as]u?ll)['’](?=\p{{Ll}}|(?<=\p{{Ll}}.)\p{{Lu}})    # l'  dell'
        | [^\s\p{{Cf}}\p{{Cc}}\ufe0f].*?
          (?= \b | [\s\ufe0f](?<!\u202f) | \u202f(?!\d) | [.:]\p{{Lu}}\p{{Ll}} | {_CLITIC}
            | (?<!_)_++(?![\p{{L}}\p{{N}}]) | \u200d?{_EMOJI} | {_KEYCAP} )
        """,
        regex.VERBOSE | regex.WORD | regex.DOTALL,
    )


ELIDING_LANGUAGES = {"fr", "it"}
# A hyphen beside a part with fewer than two letters: X-ray, F-16, 7-Eleven.
_SHORT_PART = r"(?:\d{1,20}(?:\p{L}\d{0,20})?|\p{L}\d{0,20})"
_BINDING_HYPHEN = regex.compile(
    rf"""
    -(?<=[\p{{L}}\p{{M}}\d]-)(?=[\p{{L}}\d])
    (?: (?<=(?<![\p{{L}}\p{{M}}\d&]|\p{{L}}['’]){_SHORT_PART}-)
      | (?={_SHORT_PART}(?![\p{{L}}\p{{M}}\d&]|\.\p{{L}}|['’]\p{{Lu}})) )
    """,
    regex.VERBOSE,
)


def word_edges(
    text: str, language: str, at_hyphens: bool, kept_stops: Sequence[int]
) -> tuple[list[int], list[int]]:
    """The starts and the ends of a text's words.

    Args:
        text: Any text.
        language: Its code.
        at_hyphens: Whether "London-Paris" is three words and "X-ray" one. Otherwise a compound is
            one word just if its parts are capitalised.
        kept_stops: The offsets of full stops that belong to the word before them.
    """
    pattern = _word_pattern("&" if at_hyphens else r"&\-", language in ELIDING_LANGUAGES)
    starts, ends = _matched_edges(text, pattern)
    joints = list(kept_stops)
    if at_hyphens:
        joints += chain.from_iterable(map(regex.Match.span, _BINDING_HYPHEN.finditer(text)))
    if joints:
        starts, ends = _join_words(starts, ends, np.array(joints))
    return starts.tolist(), ends.tolist()


def _matched_edges(text: str, word: regex.Pattern[str]) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the pattern's matches, which are cut at any spaces in them."""
    edges = np.fromiter(chain.from_iterable(map(regex.Match.span, word.finditer(text))), np.int64)
    spaces = (np.frombuffer(text.encode("latin-1", "replace"), np.uint8) <= ord(" ")).nonzero()[0]
    inside = spaces[edges.searchsorted(spaces, "right") % 2 == 1]
    edges = np.sort(np.concatenate([edges, inside, inside + 1]), kind="stable")
    starts, ends = edges[::2], edges[1::2]
    filled = starts < ends
    return starts[filled], ends[filled]


def _join_words(
    starts: np.ndarray, ends: np.ndarray, joints: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Make one word of any two that meet at one of the offsets in `joints`."""
    second = np.minimum(starts.searchsorted(joints), len(starts) - 1)
    second = second[(starts[second] == joints) & (ends[second - 1] == joints)]
    opens = np.ones(len(starts) + 1, bool)
    opens[second] = False
    return starts[opens[:-1]], ends[opens[1:]]

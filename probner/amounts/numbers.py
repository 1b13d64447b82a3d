"""Numbers in digits or words, with their scale: "1,200", "7-1/2", "300 mln", "twenty-eight"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probner.amounts.cldr import Cldr
from probner.amounts.expressions import END, GAP, START, any_word, compiled
from probner.amounts.lexicon import listed
from probner.language import load_language

YEAR = r"(?:1\d|20)\d\d"
_YEAR = re.compile(YEAR)
_SEPARATOR = re.compile(r"\d[.,\s]\d")


class Number(NamedTuple):
    """Where a number is, and how it is written.

    Attributes:
        is_elaborate: whether it has a scale, decimals or groups of digits, unlike a small count.
    """

    start: int
    end: int
    in_digits: bool
    is_elaborate: bool
    is_like_year: bool


class Numbers:
    """Finds the numbers of one language."""

    def __init__(self, language: str, cldr: Cldr) -> None:
        joiners = listed(language, "numbers.joiners")
        scales = {*cldr.scales(), *listed(language, "numbers.scales")}
        spelled = cldr.spelled([*range(101), *range(200, 1001, 100)])
        parts = {part for number in spelled for part in re.split("[ -]", number)} - {*joiners}
        scale, of = any_word(scales) + END, any_word(listed(language, "numbers.of"))
        # German, Dutch and Italian run their number words together.
        word = rf"(?>{any_word([*parts, *listed(language, 'numbers.words')])}){{1,8}}+{END}"
        joint = rf"(?:-|{GAP})(?:{any_word(joiners)}(?:-|{GAP}))?"
        rough = any_word(listed(language, "numbers.rough"))
        # The "un" of "un nueve por ciento" is an article.
        articles = any_word(load_language(language, any_code=True).articles.split())
        first = rf"(?!{articles}{GAP}(?!{scale}){word}){word}"
        words = rf"(?:{first}|(?:{rough}{GAP})?{scale})(?:{joint}(?:{word}|{scale})){{0,12}}"

        spaced = r"\d{1,3}(?: \d{3}(?!\d)){1,5}(?:,\d{1,9})?|" * (language != "en")
        plain = rf"(?:{spaced}\d{{1,18}}(?:[.,'’\xa0\u202f]\d{{1,9}}){{0,6}}|\.\d{{1,9}})"
        digits = rf"(?>{plain}(?:(?:[ -]\d\d?)?/\d\d?(?!\d)|[¼½¾])?)"
        sign = r"(?:(?<![^\s(])[-+−])?"
        self._scale = compiled(START + scale)
        self._pattern = compiled(
            rf"(?:(?=[-+−.\d])(?<![\d/])(?<!\d[.,:])(?P<digits>{sign}{digits}(?:[-–]{digits})?)"
            rf"|{START}(?=\w){words})(?P<scales>(?:(?:-|{GAP}(?:{of}{GAP})?)?{scale}){{1,3}})?"
        )

    def find(self, text: str) -> Iterator[Number]:
        for found in self._pattern.finditer(text):
            written, in_digits = found[0], found["digits"] is not None
            marks = _SEPARATOR if in_digits else self._scale
            is_elaborate = bool(found["scales"] or marks.search(written))
            is_like_year = bool(_YEAR.fullmatch(written))
            yield Number(found.start(), found.end(), in_digits, is_elaborate, is_like_year)

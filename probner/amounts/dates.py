"""Dates: "Sept. 1, 1987", "2020-05-01", "Friday", "the 1990s", "yesterday"."""

from collections.abc import Iterator

import regex

from probner.amounts.cldr import Cldr
from probner.amounts.expressions import END, GAP, START, any_of, any_word, before, compiled, cue
from probner.amounts.lexicon import listed
from probner.amounts.numbers import YEAR
from probner.amounts.overlay import Match

DAY = r"(?:3[01]|[12]\d|0?[1-9])"
MONTH = r"(?:1[0-2]|0?[1-9])"
# A number that is neither part of a longer one, nor of a word, a code or a path.
NUMBER_START = r"(?<![#/+=])(?<!\d[.,:])"
NUMBER_END = r"(?![\w%]|[.,:/]\d)"
NUMERIC_DATE = (
    rf"(?<!\d-)(?:{YEAR}(?P<iso>[-/.]){MONTH}(?P=iso){DAY}(?:(?=T\d)|{NUMBER_END})"
    rf"|(?:{DAY}(?P<first>[-/.]){MONTH}(?P=first)|{MONTH}(?P<second>[-/]){DAY}(?P=second))"
    rf"(?:{YEAR}|(?<!\D\d\.)\d\d){NUMBER_END})(?!-\d)"
)
COMMA = rf"(?: ?,{GAP}?|{GAP})"
# An earlier number, or a round one, is more often a count, and needs a cue.
FIRST_LIKELY_YEAR = 1700

_NAME_AFTER = regex.compile(r" \p{Lu}\p{Ll}")
_NAME_BEFORE = regex.compile(r"(?<=\b\p{Lu}\p{Ll}{1,20} |\b\p{Lu}\p{Ll}{1,2}\. )")


class Dates:
    """Finds the dates of one language."""

    def __init__(self, language: str, cldr: Cldr) -> None:
        self._pattern = compiled(_date_expression(language, cldr))
        self._relative_days = cldr.relative_days()
        self._doubtful = set(listed(language, "date.doubtful"))
        self._cue = cue(listed(language, "date.cues"))
        self._weak_cue = cue(listed(language, "date.weak_cues"))
        self._link = compiled(rf"{GAP}{any_word(listed(language, 'date.links'))}{GAP}")
        self._not_after = cue(listed(language, "date.not_after"))
        self._of = compiled(rf"{GAP}{any_word(listed(language, 'date.of'))}{END}")

    def find(self, text: str) -> Iterator[Match]:
        names, unless_names = set(), []
        end = 0
        for found in self._pattern.finditer(text):
            is_linked = end > 0 and self._link.fullmatch(text, end, found.start())
            start, end = found.span()
            word = found[0].capitalize() if found[0].isupper() else found[0]
            if found["year"]:
                is_likely = int(word) >= FIRST_LIKELY_YEAR and int(word) % 100
                if is_likely or self._has_cue(text, start) or before(self._weak_cue, text, start):
                    yield Match(start, end, "date")
            elif word.lower() in self._relative_days:
                is_in_name = word[0].isupper() and _NAME_BEFORE.match(text, start)
                if not is_in_name and not before(self._not_after, text, start):
                    yield Match(start, end, "date", is_firm=word.islower())
            elif word not in self._doubtful:
                yield Match(start, end, "date")
            elif self._has_cue(text, start):
                if word[0].isupper() or not self._of.match(text, end):  # "in the fall of Rome"
                    yield Match(start, end, "date", is_firm=not _NAME_AFTER.match(text, end))
            elif word[0].isupper():
                if _NAME_AFTER.match(text, end):
                    names.add(word)
                elif is_linked or before(self._weak_cue, text, start):
                    unless_names.append((word, Match(start, end, "date", is_firm=False)))
                elif _NAME_BEFORE.match(text, start):
                    names.add(word)
        yield from (match for word, match in unless_names if word not in names)

    def _has_cue(self, text: str, start: int) -> bool:
        return before(self._cue, text, start) is not None


def _date_expression(language: str, cldr: Cldr) -> str:
    def words(key: str) -> str:
        return any_word(listed(language, key))

    def short(names: set[str], key: str) -> str:
        return any_word(name.rstrip(".") for name in {*names, *listed(language, key)}) + END

    long_month = any_word(cldr.months("wide")) + END
    month = rf"(?:{long_month}|{short(cldr.months('abbreviated'), 'date.months')}\.?)"
    is_plain = rf"(?!(?-i:{any_of(listed(language, 'date.never_alone'))}){END})"
    long_weekday = any_word([*cldr.weekdays("wide"), *listed(language, "date.days")]) + END
    weekday = rf"(?:{long_weekday}|{short(cldr.weekdays('abbreviated'), 'date.days')})\.?"
    of = rf"(?:{words('date.of')}{GAP})?"
    ordinal = words("date.ordinals")
    days = rf"{DAY}{ordinal}?(?:[-–]{DAY}{ordinal}?)?"
    # English and German count the days of a month, and the other languages mostly number them.
    spelled = cldr.spelled(range(1, 32), ordinal=True)
    if language != "en":
        spelled |= cldr.spelled(range(2, 32))
    year = rf"{YEAR}(?:[-–/]\d\d(?!\d))?{NUMBER_END}"
    in_year = rf"{COMMA}{of}{year}"
    day_first = rf"(?:{days}|{any_word(spelled)}){GAP}{of}"
    day_last = rf"{GAP}{days}{NUMBER_END}"
    dated = (
        rf"{day_first}(?:{month}{in_year}|{is_plain}{month})"
        rf"|{DAY}-{month}-(?:{YEAR}|\d\d){NUMBER_END}"
        rf"|{month}(?:{day_last})?{in_year}|{is_plain}{month}{day_last}"
    )
    season = words("date.seasons") + END
    part = any_word([*cldr.quarters(), *listed(language, "date.parts")])
    era = rf"(?-i:{any_of(cldr.eras())}){END}"
    alone = rf"{long_month}|{long_weekday}|{season}|{any_word(cldr.relative_days())}{END}"
    forms = [
        NUMERIC_DATE,
        rf"(?:{weekday}{COMMA})?(?:{dated})",
        rf"(?:{season}|{part}){GAP}{of}{year}",
        *(period + END for period in listed(language, "date.periods")),
        rf"\d{{1,4}}{GAP}{era}",
        rf"{YEAR}[-–/]\d\d{NUMBER_END}(?!-\d)",
        rf"(?<!(?<!\d)\d{{3}}-)(?P<year>{YEAR}){NUMBER_END}",
        rf"{is_plain}(?:{alone})",
    ]
    return rf"{START}(?=[\w'’]){NUMBER_START}(?:{'|'.join(forms)})"

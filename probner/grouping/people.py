"""Which of a document's personal names are short forms of which."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from probner.corpus.schemes import canonical
from probner.grouping.spellings import Words, words_of
from probner.grouping.titles import KIN_TITLES, LADY, MISS, SIR, TITLES, WIVES

PERSON_LABELS = set(
    "per pers person people persona personne persoon personen pessoa name fullname character "
    "author writer politician scientist researcher artist musician singer actor player athlete "
    "employee patient doctor".split()
)
PARTICLES = set(
    "van von de del della di da du dos la le st al el bin ten ter der den do das y zu ibn".split()
)
SAINTS = {"st", "saint"}  # George is not St George
GENERATIONS = {"jr", "sr", "ii", "iii", "iv"}
MAX_RIVALS = 200  # a word that more of a document's names share identifies nobody


class PersonalName(NamedTuple):
    """A name's words without titles, and its title.

    Attributes:
        is_phrase: whether it says more than a name, as "Smith and Jones" and "young Smith" do.
    """

    words: Words
    title: str = ""
    is_phrase: bool = False


def is_person_label(label: str) -> bool:
    """Whether a label's last word, such as that of "musical artists", is a word for people."""
    last = regex.sub(r"^.*(?:[\s_-]|(?<=\p{Ll})(?=\p{Lu}))(?=\p{L})", "", label)
    forms = canonical(label), canonical(last).removesuffix("s"), canonical(last)
    is_thing_name = canonical(last) in {"name", "names"} and last != label
    return is_person_label(label[: -len(last)]) if is_thing_name else bool(PERSON_LABELS & {*forms})


@lru_cache(maxsize=1 << 16)
def personal_name(spelling: str) -> PersonalName:
    words, title = words_of(spelling), ""
    while len(words) > 1 and words[0] in TITLES:
        words, title = words[1:], title if title in WIVES else TITLES[words[0]] or title
    lower = {word for word in spelling.split() if word.isalpha() and word.islower()}
    has_common_word = not spelling.islower() and bool(lower & {*words} - PARTICLES)
    return PersonalName(words, title, has_common_word or "and" in words)


class _Cast:
    """The personal names of one document, in order of first mention."""

    def __init__(self, names: Iterable[PersonalName]) -> None:
        self.places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        self._titles: defaultdict[str, set[str]] = defaultdict(set)
        for name in self.places:
            if name.title:
                self._titles[name.words[-1]].add(name.title)

    def may_be(self, short: PersonalName, full: PersonalName) -> bool:
        """Whether nothing rules out that two names are one person's."""
        if not _is_short_for(short.words, full.words):
            return False
        if short.title and full.title:
            return short.title == full.title
        if short.title:
            return short.title not in WIVES
        # Mrs Charles Musgrove is neither Charles nor Charles Musgrove.
        return full.title not in WIVES or short.words[0] != full.words[0]

    def shows_same(self, short: PersonalName, full: PersonalName) -> bool:
        """Whether the document gives reason enough to join a name to the only one it may be."""
        if short.is_phrase or full.is_phrase:
            return False
        if len(short.words) > 1 or short.words == full.words:
            return True
        is_introduced = self.places[full] < self.places[short]
        if short.words[0] != _surname(full.words):  # a first name
            return is_introduced and short.title in {"", SIR, LADY, MISS}
        if not short.title:
            return True
        if full.title:
            return short.title not in {*WIVES, MISS} or not self._is_of_family(full)
        return is_introduced and short.title not in KIN_TITLES and not self._is_of_family(full)

    def _is_of_family(self, full: PersonalName) -> bool:
        """Whether "Mr Wilcox" may well be a relative of Charles Wilcox.

        He may if another Wilcox has a title, or the text speaks of the Wilcoxes, or of Charles.
        """
        surname = _surname(full.words)
        signs = surname + "s", surname + "es", full.words[0]
        is_familiar = any(PersonalName((word,)) in self.places for word in signs)
        return is_familiar or len(self._titles[surname]) > 1


def full_names(names: Iterable[PersonalName]) -> dict[PersonalName, PersonalName]:
    """For each of a document's names, in order, the fuller one that it stands for, or itself."""
    cast = _Cast(names)
    holding: defaultdict[str, list[PersonalName]] = defaultdict(list)
    found = {}
    for name in sorted(cast.places, key=_fullest_first):
        rivals = min((holding[word] for word in name.words if len(word) > 1), key=len, default=[])
        fuller = [full for full in rivals[: MAX_RIVALS + 1] if cast.may_be(name, full)]
        is_clear = len(fuller) == 1 and len(rivals) <= MAX_RIVALS
        found[name] = fuller[0] if is_clear and cast.shows_same(name, fuller[0]) else name
        if found[name] == name:
            for word in set(name.words):
                holding[word].append(name)
    return found


def _fullest_first(name: PersonalName) -> tuple[int, int, bool]:
    return -len(name.words), -len("".join(name.words)), not name.title


def _surname(words: Words) -> str:
    return words[-2] if len(words) > 1 and words[-1] in GENERATIONS else words[-1]


def _is_short_for(short: Words, full: Words) -> bool:
    """Whether `short` is the first or last name of `full`, or a shorter spelling of it."""
    if len(short) == 1:
        return short[0] in (full[0], _surname(full)) and full[0] not in SAINTS
    if short[0] in PARTICLES:
        return short == full[-len(short) :]
    rest = iter(full)
    fits = all(any(word in (other, other[0]) for other in rest) for word in short)
    return fits and short[0] in (full[0], full[0][0]) and short[-1] == full[-1]

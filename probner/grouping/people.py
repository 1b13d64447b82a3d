"""Which of a document's personal names are short forms of which."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from probner.corpus.schemes import canonical
from probner.grouping.spellings import Words, words_of

PERSON_LABELS = set(
    "per pers person people persona personne persoon personen pessoa name fullname character "
    "author writer politician scientist researcher artist musician singer actor player athlete "
    "employee patient doctor".split()
)
# Titles that tell apart the members of a family.
MAN, WIFE, WOMAN = "Mr", "Mrs", "Ms"
FAMILY_TITLES = {
    **dict.fromkeys("mr mister sir lord monsieur herr señor sr senhor signor dhr".split(), MAN),
    **dict.fromkeys("mrs lady madame mme frau señora sra senhora signora mevrouw".split(), WIFE),
    **dict.fromkeys("ms miss mademoiselle mlle fräulein señorita srta signorina".split(), WOMAN),
}
OTHER_TITLES = set(
    "dr doctor prof professor president senator sen rep gov governor judge captain capt colonel "
    "col general gen admiral lieutenant lt sgt rev chancellor minister secretary chairman".split()
)
PARTICLES = set("van von de del della di da du dos la le st al el bin ten ter".split())
GENERATIONS = {"jr", "sr", "ii", "iii", "iv"}
TITLE_CHARACTERS = 16
MAX_RIVALS = 200  # a word that more of a document's names share identifies nobody
_LAST_WORD = regex.compile(r"(?r)\b(\p{L}+)( ?\.)?\s*$")


class PersonalName(NamedTuple):
    """A name's words without titles, and the kind of family title that it had, if any."""

    words: Words
    title: str = ""


def is_person_label(label: str) -> bool:
    """Whether a label's last word, such as that of "musical artists", is a word for people."""
    last = regex.sub(r"^.*(?:[\s_-]|(?<=\p{Ll})(?=\p{Lu}))(?=\p{L})", "", label)
    forms = canonical(label), canonical(last).removesuffix("s"), canonical(last)
    is_thing_name = canonical(last) in {"name", "names"} and last != label
    return is_person_label(label[: -len(last)]) if is_thing_name else bool(PERSON_LABELS & {*forms})


def title_before(text: str, start: int) -> str:
    """The family title, as it is written, that stands just before a mention; or else nothing."""
    found = _LAST_WORD.search(text, max(0, start - TITLE_CHARACTERS), start)
    if found is None or found[1].lower() not in FAMILY_TITLES or not found[1][0].isupper():
        return ""
    is_stop = found[2] and len(found[1]) > 3 and found[1].lower() not in {"mlle", "srta"}
    return "" if is_stop else found[1] + "." * bool(found[2])


@lru_cache(maxsize=1 << 16)
def personal_name(spelling: str) -> PersonalName:
    words, title = words_of(spelling), ""
    while len(words) > 1 and (words[0] in FAMILY_TITLES or words[0] in OTHER_TITLES):
        words, title = words[1:], FAMILY_TITLES.get(words[0], title)
    return PersonalName(words, title)


def full_names(names: Iterable[PersonalName]) -> dict[PersonalName, PersonalName]:
    """For each of a document's names, in order, the only fuller one that it fits, or itself."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    titles: defaultdict[str, set[str]] = defaultdict(set)
    for name in places:
        titles[name.words[-1]] |= {name.title} - {""}

    def titles_agree(short: PersonalName, full: PersonalName) -> bool:
        """Mr Smith is John Smith if that name introduced him, and no other Smith has a title.

        Mrs Smith may always be his wife.
        """
        if not short.title or full.title:
            return short.title in ("", full.title)
        is_alone = len(titles[short.words[-1]]) == 1 and short.title != WIFE
        return is_alone and (places[full] < places[short] or short.words == full.words)

    holding: defaultdict[str, list[PersonalName]] = defaultdict(list)
    found = {}
    for name in sorted(places, key=lambda n: (-len(n.words), -len("".join(n.words)), not n.title)):
        rivals = min((holding[word] for word in name.words if len(word) > 1), key=len, default=[])
        fuller = [
            full
            for full in (rivals if len(rivals) <= MAX_RIVALS else [])
            if _is_short_for(name.words, full.words) and titles_agree(name, full)
        ]
        if len(name.words) == 1:  # a wife goes by her title, and not by the bare surname
            fuller = [f for f in fuller if (f.words, f.title) != (name.words, WIFE)] or fuller
        found[name] = fuller[0] if len(fuller) == 1 else name
        if not fuller:
            for word in set(name.words):
                holding[word].append(name)
    return found


def _is_short_for(short: Words, full: Words) -> bool:
    """Whether `short` is the first or last name of `full`, or a shorter spelling of it."""
    if full[-1] in GENERATIONS and len(full) > 1 and len(short) == 1:
        full = full[:-1]
    if len(short) == 1:
        return short[0] in (full[0], full[-1])
    if short[0] in PARTICLES:
        return short == full[-len(short) :]
    rest = iter(full)
    fits = all(any(word in (other, other[0]) for other in rest) for word in short)
    return fits and short[0] in (full[0], full[0][0]) and short[-1] == full[-1]

"""Which names are abbreviations of which."""

import regex

from probner.corpus import Entity
from probner.grouping.spellings import words_of

_ABBREVIATION = regex.compile(r"(?:\p{Lu}\p{Ll}?[.&]? ?){2,8}s?")
_PART = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}'’]*")
_OPENING = regex.compile(r"""\s*[(\[<]\s*["“']?""")
MINOR_WORDS = set("of the and for on in de la del des du y e et für und der van voor do da".split())


def letters_of(spelling: str) -> str | None:
    """An abbreviation's letters in lower case, or None if the spelling is not like one."""
    if not _ABBREVIATION.fullmatch(spelling) or regex.search(r"\p{L}\p{L} |\p{Ll} ", spelling):
        return None
    return "".join(filter(str.isalpha, spelling)).casefold()


def initials_of(spelling: str) -> set[str]:
    """The abbreviations that a name's initials make, with its minor words or without them."""
    parts = [part.casefold() for part in _PART.findall(spelling.removeprefix("the "))]
    major = [part for part in parts if part not in MINOR_WORDS]
    return {"".join(part[0] for part in each) for each in (parts, major) if len(major) > 1}


def is_defined_by(text: str, long: Entity, short: Entity) -> bool:
    """Whether `short` follows `long` in brackets, and has its letters in order from the first.

    This is the test of Schwartz and Hearst (2003).
    """
    if not _OPENING.fullmatch(text, long.end, short.start) or len(short.text) > len(long.text) / 2:
        return False
    letters, name = ("".join(words_of(each.text)) for each in (short, long))
    rest = iter(name)
    is_abbreviation = sum(map(str.isupper, short.text)) > 1 and len(short.text.split()) == 1
    return is_abbreviation and letters[0] == name[0] and all(letter in rest for letter in letters)

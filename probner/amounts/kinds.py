"""Which of the types that a user names are found by patterns."""

import unicodedata

from probner.amounts.lexicon import listed
from probner.corpus.schemes import canonical
from probner.language import EntityType

KINDS = ("date", "time", "money", "percent", "quantity", "email", "url")


def kinds_of(entity_type: EntityType, language: str) -> list[str]:
    """The kinds that a type's words name, or without words its label.

    The names are those of English and of the language. A type with any other word has no kinds.
    """
    named = {
        _plain(name): kind
        for code in ("en", language)
        for kind in KINDS
        for name in listed(code, f"names.{kind}")
    }
    words = list(map(_plain, entity_type.words or [entity_type.label]))
    return sorted({named[word] for word in words}) if named.keys() >= set(words) else []


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFD", canonical(name))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

"""The entity types that a user asks for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from probner.corpus.schemes import canonical
from probner.errors import ProbnerError, located
from probner.language.languages import Language, load_language, read_toml

MAX_TYPES = 64


@dataclass(frozen=True)
class EntityType:
    """A label, the nouns for things of its kind, and some of its entities.

    Without `words`, the label itself is the noun. A type with a `family` is one of the language's
    own, such as "LOC" for "place": it is always a proper name, and gives up any word that another
    type has. Each of its `words` is a group of plurals, which gets a component of its own.
    """

    label: str
    words: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    family: str | None = None


def parse_types(choice: Any) -> list[EntityType]:
    """Types from comma-separated names, a list, a mapping like the TOML file's, or that file."""
    if isinstance(choice, PurePath) or (
        isinstance(choice, str) and choice.lower().endswith(".toml")
    ):
        with located(choice):
            return parse_types(read_toml(Path(choice)))
    if isinstance(choice, Mapping):
        types = [_from_table(label, table) for label, table in choice.items()]
    else:
        items = _listed(choice) if isinstance(choice, str) else choice
        types = [
            item if isinstance(item, EntityType) else EntityType(item.strip()) for item in items
        ]
    keys = [canonical(each.label) for each in types]
    if not types or not all(keys):
        raise ProbnerError('name at least one type, as in --types "band,album"')
    if len(types) > MAX_TYPES:
        raise ProbnerError(
            f"{len(types)} types are over the limit of {MAX_TYPES}: fit several models"
        )
    if repeated := [
        each.label for each, key in zip(types, keys, strict=True) if keys.count(key) > 1
    ]:
        raise ProbnerError(f"the type {repeated[-1]!r} is named twice: keep one")
    return sorted(types, key=lambda each: canonical(each.label))


def resolve_types(choice: Any, language: Language) -> list[EntityType]:
    """The chosen types, by default the language's own, each with its words, in order of label."""
    types = parse_types(list(language.types) if choice is None else choice)
    return [each if each.words else _with_words(each, language) for each in types]


def _with_words(entity_type: EntityType, language: Language) -> EntityType:
    for label, table in language.types.items():
        for spoken in language, load_language("en"):
            names = spoken.types.get(label, {}).get("names", "").split()
            forms = [label, *names, *(form for name in names for form in spoken.plurals_of(name))]
            if canonical(entity_type.label) in map(canonical, forms):
                return replace(entity_type, words=tuple(table["words"].split(";")), family=label)
    return replace(entity_type, words=(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", entity_type.label),))


def _listed(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,;\n]", text) if item.strip()]


def _from_table(label: str, table: Any) -> EntityType:
    table = table if isinstance(table, Mapping) else {"words": table}
    lists = {
        str(key).lower(): _listed(items) if isinstance(items, str) else items
        for key, items in table.items()
    }
    for key, items in lists.items():
        is_text = isinstance(items, Iterable) and all(
            isinstance(i, str) and i.strip() for i in items
        )
        if key not in {"words", "examples"} or not is_text:
            raise ProbnerError(
                f"{label}.{key}: a type takes `words` and `examples`, as lists of text"
            )
    return EntityType(label, tuple(lists.get("words", ())), tuple(lists.get("examples", ())))

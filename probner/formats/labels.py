"""Entities as labelled records spell them: probner's, doccano's, Prodigy's and Label Studio's."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from probner.corpus import Entity
from probner.errors import ProbnerError

ENTITY_KEYS = ("entities", "spans", "label", "labels")


def pop_entities(text: str, fields: dict[str, Any]) -> list[Entity]:
    """Take a record's list of entities out of its fields."""
    keys = [key for key in ENTITY_KEYS if isinstance(fields.get(key), list)]
    if not keys:
        raise ProbnerError('labelled records need a list of "entities"')
    # Beside an empty list of entities, a list of strings holds the whole document's classes.
    filled = [key for key in keys if not all(isinstance(item, str) for item in fields[key])]
    return checked_entities(text, fields.pop((filled or keys)[0]))


def checked_entities(text: str, items: Iterable[Any]) -> list[Entity]:
    """Entities from items with a start, an end and a label: in order, and without outer spaces."""
    entities = []
    for item in items:
        details = item if isinstance(item, dict) else {}
        for start, end, label in _spans(item):
            found = text[start:end]
            stated = str(details.get("text") or found).replace("\\n", "\n")
            if (
                not 0 <= start < end <= len(text)
                or stated.split() != found.replace("\\n", "\n").split()
            ):
                raise ProbnerError(
                    f"the offsets of {item!r:.80} point at {found[:40]!r}: correct them"
                )
            start, found = end - len(found.lstrip()), found.strip()
            score = details["score"] if isinstance(details.get("score"), int | float) else 1.0
            if found:
                entities.append(Entity(start, start + len(found), found, label, score))
    entities.sort()
    for before, after in pairwise(entities):
        if after.start < before.end:
            raise ProbnerError(f"the entities {before.text!r} and {after.text!r} overlap: keep one")
    return entities


def _spans(item: Any) -> Iterator[tuple[int, int, str]]:
    match item:
        case (
            {"start": int(start), "end": int(end), "label": label}
            | {"start_offset": int(start), "end_offset": int(end), "label": label}
            | [int(start), int(end), label]
        ):
            labels = [label]
        case {"start": int(start), "end": int(end), "labels": [*labels]}:
            pass
        case _:
            labels = [None]
    for label in labels:
        if not isinstance(label, str) or not label.strip():
            raise ProbnerError(f"an entity needs a start, an end and a label: {item!r:.80}")
        yield start, end, label

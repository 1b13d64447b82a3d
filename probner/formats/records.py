"""Records with named fields, whatever file they come from."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from probner.corpus import Document, Entity
from probner.errors import ProbnerError

SAMPLE_RECORDS = 200
PROSE_WORDS = 4


def same_name(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def choose_text_field(sample: Sequence[Mapping[str, Any]], wanted: str | None) -> str:
    """The `wanted` field, or else the one called "text", or else the only one that holds prose."""
    names = list(dict.fromkeys(name for record in sample for name in record))
    if (wanted or "text") in names:
        return wanted or "text"
    for name in names:
        if same_name(name, wanted or "text"):
            return name
    if wanted:
        raise ProbnerError(
            f"no field is called {wanted!r}: set --text-column to one of {_list(names)}"
        )
    mean_words = {}
    for name in names:
        texts = [text for record in sample if isinstance(text := record.get(name), str) and text]
        if any(character.isalpha() for text in texts for character in text[:100]):
            mean_words[name] = sum(len(text.split(None, 50)) for text in texts) / len(texts)
    candidates = [name for name, mean in mean_words.items() if mean >= PROSE_WORDS]
    candidates = candidates or list(mean_words) or names
    if len(candidates) != 1:
        raise ProbnerError(
            f"which field holds the text? Set --text-column to one of {_list(candidates)}"
        )
    return candidates[0]


def _list(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def to_document(record: Mapping[str, Any], text_field: str) -> Document:
    """A null text is an empty document. A text field with another name stays among the fields."""
    if text_field not in record:
        raise ProbnerError(f"the field {text_field!r} is missing")
    text = record[text_field]
    if not isinstance(text, str | None):
        raise ProbnerError(f"the field {text_field!r} holds {type(text).__name__}, not text")
    fields = dict(record)
    if text_field == "text":
        del fields["text"]
    return Document(text or "", fields=fields)


def beside(fields: Mapping[str, Any], reserved: Sequence[str]) -> dict[str, Any]:
    """The fields, with "input_" before each name that the output uses for itself."""
    kept = {}
    for name, value in fields.items():
        if name in reserved:
            while name in reserved or name in fields:
                name = f"input_{name}"
        kept[name] = value
    return kept


def checked_entities(text: str, items: Iterable[Mapping[str, Any]]) -> list[Entity]:
    """Entities from items with a start, an end and a label: in order, and without outer spaces."""
    entities = []
    for item in items:
        match item:
            case {"start": int(start), "end": int(end), "label": str(label)} if label.strip():
                found = text[start:end]
            case _:
                raise ProbnerError(f"an entity needs a start, an end and a label: {item!r:.80}")
        stated = str(item.get("text", found)).replace("\\n", "\n")
        if (
            not 0 <= start < end <= len(text)
            or stated.split() != found.replace("\\n", "\n").split()
        ):
            raise ProbnerError(f"the offsets of {item!r:.80} point at {found[:40]!r}: correct them")
        start, found = end - len(found.lstrip()), found.strip()
        if found:
            entities.append(Entity(start, start + len(found), found, label, item.get("score", 1.0)))
    entities.sort()
    for before, after in pairwise(entities):
        if after.start < before.end:
            raise ProbnerError(f"the entities {before.text!r} and {after.text!r} overlap: keep one")
    return entities

"""Between documents and records with named fields, whatever file they come from."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from probner.corpus import Document
from probner.corpus.segmentation import check_length
from probner.errors import ProbnerError
from probner.formats.fields import SAMPLE_RECORDS, FieldPath, choose_text_field
from probner.formats.labels import pop_entities
from probner.formats.options import Reading

Placed = tuple[str, Any]  # a value, after its place for messages, such as "line 3"

_SURROGATE = re.compile("[\ud800-\udfff]")


def read_records(values: Iterable[Placed], reading: Reading) -> Iterator[Document]:
    """Documents from objects or bare strings. A list on the way to the text gives one an item."""
    records = (
        (place, {"text": value} if isinstance(value, str) else value) for place, value in values
    )
    sample = list(islice(records, SAMPLE_RECORDS))
    objects = [record for _, record in sample if isinstance(record, dict)]
    path = choose_text_field(objects, reading.options.text_column) if objects else ("text",)
    for outer in chain(sample, records):
        for place, record, rest in _items(*outer, path):
            with reading.record(place):
                text, fields = _take_text(record, rest)
                check_length(text)
                yield Document(text, pop_entities(text, fields) if reading.labelled else [], fields)


def _items(place: str, record: Any, path: FieldPath) -> Iterator[tuple[str, Any, FieldPath]]:
    """The record, or else each item of a list along the path with the record's plain fields."""
    value = record
    for depth, key in enumerate(path, 1):
        value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, list) and not _is_words(value):
            shared = {name: v for name, v in record.items() if not isinstance(v, dict | list)}
            for number, item in enumerate(value, 1):
                inner = {"text": item} if depth == len(path) else item
                merged = shared | inner if isinstance(inner, dict) else inner
                yield from _items(f"{place}, item {number}", merged, path[depth:] or ("text",))
            return
    yield place, record, path


def _is_words(items: list[Any]) -> bool:
    """Whether a list holds one text's tokens, and not several texts."""
    return len(items) > 1 and all(isinstance(item, str) and " " not in item for item in items)


def _take_text(record: Any, path: FieldPath) -> tuple[str, dict[str, Any]]:
    """The text, empty for a null, and the other fields. A column not called "text" stays."""
    if not isinstance(record, dict):
        raise ProbnerError('this is not an object such as {"text": "..."}')
    holder = fields = dict(record)
    for key in path[:-1]:
        if not isinstance(holder.get(key), dict):
            raise ProbnerError(f"the field {'.'.join(path)!r} is missing")
        holder[key] = dict(holder[key])
        holder = holder[key]
    if path[-1] not in holder:
        raise ProbnerError(f"the field {'.'.join(path)!r} is missing")
    text = holder.pop(path[-1]) if len(path) > 1 or path == ("text",) else holder[path[-1]]
    if not isinstance(text, str | None):
        raise ProbnerError(f"the field {'.'.join(path)!r} holds {type(text).__name__}, not text")
    return text or "", fields


def beside(fields: Mapping[str, Any], reserved: Sequence[str]) -> dict[str, Any]:
    """The fields, with "input_" before each name that the output uses for itself."""
    kept = {}
    for name, value in fields.items():
        if name in reserved:
            while name in reserved or name in fields:
                name = f"input_{name}"
        kept[name] = value
    return kept


def portable(value: Any) -> Any:
    """A value that JSON and binary formats can all hold.

    A lone surrogate becomes U+FFFD, which keeps offsets. A date or a huge integer becomes text.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {portable(str(key)): portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(portable, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    return str(value)

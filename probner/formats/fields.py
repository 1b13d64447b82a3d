"""Finding the field of a record that holds its text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from probner.errors import ProbnerError

FieldPath = tuple[str, ...]  # the keys from a record down to a value; lists take none

SAMPLE_RECORDS = 200
PROSE_WORDS = 4
MAX_DEPTH = 10
SHOWN_NAMES = 12
METADATA_KEYS = {"id", "_id", "uuid", "status", "lang", "language", "type", "url"}
# What lies under these describes a text, and is not one.
ANNOTATION_KEYS = {"entities", "spans", "label", "labels", "tokens", "annotations", "predictions"}


def same_name(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def mean_words(texts: Iterable[Any]) -> float:
    """The mean length of those values that are text with letters, counting up to 50 words."""
    lengths = [
        len(text.split(None, 50))
        for text in texts
        if isinstance(text, str) and any(map(str.isalpha, text[:100]))
    ]
    return sum(lengths) / max(1, len(lengths))


def choose_text_field(sample: Sequence[Mapping[str, Any]], wanted: str | None) -> FieldPath:
    """The `wanted` field, or else the one called "text", or else the only one that holds prose."""
    values: defaultdict[FieldPath, list[Any]] = defaultdict(list)
    for record in sample:
        for path, value in _leaves(record, ()):
            values[path].append(value)
    name = wanted or "text"
    named = [path for path in values if same_name(".".join(path), name)]
    if named:
        return next((path for path in named if ".".join(path) == name), named[0])
    if wanted:
        raise ProbnerError(
            f"no field is called {wanted!r}: set --text-column to one of {_list(values)}"
        )
    candidates = _likely_texts(values)
    if len(candidates) != 1:
        raise ProbnerError(
            f"which field holds the text? Set --text-column to one of {_list(candidates or values)}"
        )
    return candidates[0]


def _leaves(value: Any, path: FieldPath, depth: int = 0) -> Iterator[tuple[FieldPath, Any]]:
    if not isinstance(value, dict | list) or (path and not value) or depth == MAX_DEPTH:
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key), depth + 1)
    else:
        for item in value[:SAMPLE_RECORDS]:
            yield from _leaves(item, path, depth + 1)


def _likely_texts(values: Mapping[FieldPath, list[Any]]) -> list[FieldPath]:
    """The fields of prose. Failing those, in a flat record, the fields of words that are no ids."""
    words = {
        path: mean_words(found)
        for path, found in values.items()
        if ANNOTATION_KEYS.isdisjoint(path[:-1])
    }
    prose = [path for path in words if words[path] >= PROSE_WORDS or same_name(path[-1], "text")]
    is_flat = all(len(path) == 1 and [] not in values[path] for path in words)
    if prose or not is_flat or len(words) == 1:
        return prose or (list(words) if is_flat else [])
    return [
        path
        for path in words
        if words[path] > 1 or (words[path] and not any(map(str.isdigit, str(values[path]))))
        if path[0].casefold() not in METADATA_KEYS
    ]


def _list(paths: Iterable[FieldPath]) -> str:
    names = [repr(".".join(path)) for path in paths]
    return ", ".join(names[:SHOWN_NAMES] + ["…"] * (len(names) > SHOWN_NAMES)) or "its fields"

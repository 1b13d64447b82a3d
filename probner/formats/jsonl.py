"""JSON Lines: a record on each line."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from probner.corpus import Document
from probner.errors import ProbnerError, located
from probner.formats.records import (
    SAMPLE_RECORDS,
    beside,
    checked_entities,
    choose_text_field,
    to_document,
)


def read(stream: Iterable[str], labelled: bool, text_field: str | None) -> Iterator[Document]:
    lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    records = ((f"line {number}", parse(line, number)) for number, line in lines)
    return read_records(records, labelled, text_field)


def parse(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno, text.rstrip().count("\n") + 1) - 1
        raise ProbnerError(f"line {line} is not valid JSON: {error.msg}") from error


def read_records(
    values: Iterable[tuple[str, Any]], labelled: bool, text_field: str | None
) -> Iterator[Document]:
    """Documents from JSON objects or bare strings, each given with its place for messages."""
    records = ((place, _as_record(value, place)) for place, value in values)
    sample = list(islice(records, SAMPLE_RECORDS))
    if not sample:
        return
    text_field = choose_text_field([record for _, record in sample], text_field)
    for place, record in chain(sample, records):
        with located(place):
            document = to_document(record, text_field)
            if labelled:
                items = document.fields.pop("entities", None)
                if not isinstance(items, list):
                    raise ProbnerError('labelled records need a list of "entities"')
                document.entities = checked_entities(document.text, items)
        yield document


def _as_record(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise ProbnerError(f'{place} is not an object such as {{"text": "..."}}')
    return value


def write(documents: Iterable[Document], stream: IO[str]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for document in documents:
        record = beside(document.fields, ("text", "entities"))
        record |= {"text": document.text, "entities": [e._asdict() for e in document.entities]}
        stream.write(encode(record) + "\n")

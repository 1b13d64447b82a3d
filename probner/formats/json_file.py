"""A .json file: a list of records or of Label Studio tasks, one record, or JSON Lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.formats import jsonl, label_studio
from probner.formats.options import Reading
from probner.formats.records import read_records

MAX_CHARACTERS = 500_000_000  # the file is parsed whole


def read(path: Path, reading: Reading) -> Iterator[Document]:
    with reading.open_records(path) as stream:
        yield from (
            jsonl.read_lines(stream, reading) if _is_lines(stream) else _read(stream, reading)
        )


def _is_lines(stream: IO[str]) -> bool:
    lines = filter(None, map(str.strip, iter(lambda: stream.readline(MAX_CHARACTERS), "")))
    first = next(lines, "")
    is_lines = first.startswith("{") and first.endswith("}") and next(lines, "").startswith("{")
    stream.seek(0)
    return is_lines


def _read(stream: IO[str], reading: Reading) -> Iterator[Document]:
    text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise ProbnerError(
            f"it is over the limit of {MAX_CHARACTERS:,} characters: save it as JSON Lines"
        )
    reading.check_decoded(text)
    value = jsonl.parse(text)
    values = value if isinstance(value, list) else [value]
    if label_studio.are_tasks(values):
        return label_studio.read(values, reading)
    return read_records(((f"record {n}", each) for n, each in enumerate(values, 1)), reading)

"""JSON Lines: a record on each line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.formats.options import Reading
from probner.formats.records import Placed, beside, read_records


def read(path: Path, reading: Reading) -> Iterator[Document]:
    with reading.open_records(path) as stream:
        yield from read_lines(stream, reading)


def read_lines(stream: IO[str], reading: Reading) -> Iterator[Document]:
    return read_records(_values(stream, reading), reading)


def _values(stream: IO[str], reading: Reading) -> Iterator[Placed]:
    for number, line in enumerate(stream, 1):
        if line := line.lstrip("\ufeff").strip():  # files that were joined keep their marks
            with reading.record(f"line {number}"):
                reading.check_decoded(line)
                yield f"line {number}", parse(line)


def parse(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * ("\n" in text)
        raise ProbnerError(f"not valid JSON at {line}column {error.colno}: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise ProbnerError("the JSON nests too deeply, or has too long a number") from error


def write(documents: Iterable[Document], stream: IO[str]) -> None:
    write_records(map(_to_record, documents), stream)


def _to_record(document: Document) -> dict[str, Any]:
    entities = [entity._asdict() for entity in document.entities]
    own = {"text": document.text, "entities": entities}
    return beside(document.fields, list(own)) | own


def write_records(records: Iterable[dict[str, Any]], stream: IO[str]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for record in records:
        stream.write(encode(record) + "\n")

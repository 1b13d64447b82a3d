"""From documents or a table to a file. Its extension chooses the writer."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from io import TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import IO, Any, cast

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.files import is_gzip, replacing
from probner.formats import jsonl
from probner.formats.reading import extension
from probner.formats.tables import Table, mention_table

# Each format's module in this package, which is imported when it is first needed.
WRITERS = {
    "jsonl": "jsonl",
    "conll": "conll",
    "csv": "delimited",
    "tsv": "delimited",
    "xlsx": "xlsx",
    "parquet": "parquet",
    "html": "html",
    "json": "label_studio",
    "spacy": "docbin",
}
TABLES = ("csv", "tsv", "xlsx", "parquet")
BINARY = ("xlsx", "parquet", "spacy")


def choose_format(
    path: Path | None, chosen: str | None, allowed: Sequence[str] = tuple(WRITERS)
) -> str:
    """The `chosen` format, or else the path's, or else the first allowed. It can be written."""
    kind = (chosen or (extension(path) if path else "") or allowed[0]).lower()
    if kind not in allowed:
        raise ProbnerError(f"cannot write {kind!r}: choose one of {', '.join(allowed)}")
    if kind in BINARY and (path is None or is_gzip(path)):
        raise ProbnerError(f"{kind} is a binary format: give -o a file that ends in .{kind}")
    _writer(kind)  # a missing extra is named before any work is done
    return kind


def write_documents(
    documents: Iterable[Document],
    path: str | PathLike[str] | None = None,
    format: str | None = None,
) -> None:
    """Write to standard output, or to a file that appears only once it is whole."""
    target = None if path is None else Path(path)
    kind = choose_format(target, format)
    with _opened(target, kind) as stream:
        if kind in TABLES:
            with mention_table(documents) as table:
                _write_rows(table, stream, kind)
        else:
            _writer(kind).write(documents, stream)


def write_table(table: Table, path: Path | None, kind: str) -> None:
    """As `write_documents`, in one of `TABLES` or as JSON Lines."""
    with _opened(path, kind) as stream:
        _write_rows(table, stream, kind)


def _write_rows(table: Table, stream: IO[Any], kind: str) -> None:
    if kind == "jsonl":
        jsonl.write_records((dict(zip(table.columns, r, strict=True)) for r in table.rows), stream)
    elif kind == "tsv":
        _writer(kind).write(table, stream, separator="\t")
    else:
        _writer(kind).write(table, stream)


def _writer(kind: str) -> Any:
    return import_module(f"probner.formats.{WRITERS[kind]}")


@contextmanager
def _opened(path: Path | None, kind: str) -> Iterator[IO[Any]]:
    """A stream of bytes or of text, as the format needs."""
    with ExitStack() as stack:
        if path is None:
            raw = sys.stdout.buffer
        else:
            raw = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            if is_gzip(path):
                raw = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, raw, 0)))
        if kind in BINARY:
            yield raw
            return
        # Excel needs the byte order mark to read UTF-8.
        encoding = "utf-8-sig" if path and kind in TABLES else "utf-8"
        # A lone surrogate, which JSON input may hold, is written as its JSON escape.
        stream = TextIOWrapper(raw, encoding, errors="backslashreplace", newline="")
        try:
            yield stream
        finally:
            stream.detach().flush()

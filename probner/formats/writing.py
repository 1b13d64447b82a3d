"""From documents to a file. Its extension chooses the writer."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from io import TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import IO

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.files import replacing
from probner.formats import conll, html, jsonl, label_studio, tables
from probner.formats.reading import extension

WRITERS: dict[str, Callable[[Iterable[Document], IO[str]], None]] = {
    "jsonl": jsonl.write,
    "conll": conll.write,
    "csv": tables.write,
    "tsv": partial(tables.write, separator="\t"),
    "html": html.write,
    "json": label_studio.write,
}


def choose_format(path: Path | None, chosen: str | None) -> str:
    """The `chosen` format, or else the path's; JSON Lines where there is no extension."""
    kind = (chosen or (extension(path) if path else "") or "jsonl").lower()
    if kind not in {*WRITERS, "spacy"}:
        raise ProbnerError(f"cannot write {kind!r}: choose {', '.join(WRITERS)} or spacy")
    if kind == "spacy" and path is None:
        raise ProbnerError("a spaCy DocBin is binary: give a file with -o")
    return kind


def write_documents(
    documents: Iterable[Document],
    path: str | PathLike[str] | None = None,
    format: str | None = None,
) -> None:
    """Write to standard output, or to a file that appears only once it is whole."""
    target = None if path is None else Path(path)
    kind = choose_format(target, format)
    if target is None:
        _write_text(documents, sys.stdout.buffer, kind, "utf-8")
        return
    with replacing(target) as draft:
        if kind == "spacy":
            from probner.formats import docbin

            docbin.write(documents, draft)
        else:
            with draft.open("wb") as raw:  # Excel needs the byte order mark to read UTF-8
                _write_text(
                    documents, raw, kind, "utf-8-sig" if kind in {"csv", "tsv"} else "utf-8"
                )


def _write_text(documents: Iterable[Document], raw: IO[bytes], kind: str, encoding: str) -> None:
    # A lone surrogate, which JSON input may hold, is written as its JSON escape.
    stream = TextIOWrapper(raw, encoding, errors="backslashreplace", newline="")
    try:
        WRITERS[kind](documents, stream)
    finally:
        stream.detach().flush()

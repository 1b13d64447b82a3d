"""From paths to documents. A file's extension chooses its reader."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from probner.corpus import Document
from probner.corpus.segmentation import MAX_DOCUMENT_CHARACTERS, check_length
from probner.errors import ProbnerError, located
from probner.files import STANDARD_INPUT, open_text
from probner.formats import conll, jsonl, label_studio, tables
from probner.progress import log

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

FORMATS = {
    **dict.fromkeys(["txt", "text", "md", "rst", ""], "txt"),
    **dict.fromkeys(["conll", "iob", "iob2", "bio"], "conll"),
    **dict.fromkeys(["jsonl", "ndjson"], "jsonl"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    "json": "json",
    "spacy": "spacy",
}


def read_documents(
    paths: Paths, text_column: str | None = None, format: str | None = None
) -> Iterator[Document]:
    """Stream the documents of files and folders, without any labels. "-" is standard input."""
    for path in list_files(paths):
        with located(path):
            yield from _read(path, _format_of(path, format), False, text_column)


def read_labelled(
    paths: Paths, text_column: str | None = None, format: str | None = None
) -> Iterator[Document]:
    """Stream documents with their entities. Plain text and tables are read as CoNLL."""
    for path in list_files(paths):
        kind = _format_of(path, format)
        with located(path):
            yield from _read(path, "conll" if kind in {"txt", "csv"} else kind, True, text_column)


def list_files(paths: Paths) -> list[Path]:
    """The files named, and the readable ones under each folder in order of name."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if path.is_dir():
            files += _folder_files(path)
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise ProbnerError(f"{path}: no such file or folder")
    return files


def _folder_files(folder: Path) -> list[Path]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    readable = [path for path in visible if extension(path) in FORMATS]
    if not readable:
        raise ProbnerError(f"{folder} holds no .txt, .jsonl, .csv, .tsv or .conll file")
    if skipped := sorted(set(visible) - set(readable)):
        log.warning("Skipped %d files of other kinds, such as %s", len(skipped), skipped[0])
    return readable


def extension(path: Path) -> str:
    return path.suffix.lower().lstrip(".")


def _format_of(path: Path, chosen: str | None) -> str:
    if chosen is not None and chosen.lower() not in FORMATS:
        raise ProbnerError(
            f"unknown format {chosen!r}: choose txt, jsonl, json, csv, conll or spacy"
        )
    return FORMATS.get((chosen or extension(path)).lower(), "txt")


def _read(path: Path, kind: str, labelled: bool, text_column: str | None) -> Iterator[Document]:
    if kind == "spacy":
        from probner.formats import docbin

        yield from docbin.read(path, labelled)
        return
    with open_text(path) as stream:
        if kind == "conll":
            yield from conll.read(stream, labelled)
        elif kind == "csv":
            yield from tables.read(stream, text_column)
        elif kind == "jsonl":
            yield from jsonl.read(stream, labelled, text_column)
        elif kind == "json":
            yield from _read_json(stream.read(), labelled, text_column)
        else:
            text = stream.read(MAX_DOCUMENT_CHARACTERS + 1)
            check_length(text)
            yield Document(text, fields={} if path == STANDARD_INPUT else {"source": str(path)})


def _read_json(text: str, labelled: bool, text_column: str | None) -> Iterator[Document]:
    """An array of records or of Label Studio tasks, one record, or JSON Lines under this name."""
    first_line, _, rest = text.strip().partition("\n")
    if rest and first_line.startswith("{") and first_line.rstrip().endswith("}"):
        return jsonl.read(text.split("\n"), labelled, text_column)
    value = jsonl.parse(text)
    values = value if isinstance(value, list) else [value]
    if label_studio.are_tasks(values):
        return label_studio.read(values, labelled, text_column)
    records = ((f"record {number}", record) for number, record in enumerate(values, 1))
    return jsonl.read_records(records, labelled, text_column)

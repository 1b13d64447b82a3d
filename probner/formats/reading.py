"""From paths to documents. A file's extension chooses its reader."""

from collections import Counter
from collections.abc import Iterable, Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from probner.corpus import Document
from probner.corpus.segmentation import check_length
from probner.errors import ProbnerError, located
from probner.files import STANDARD_INPUT, is_gzip
from probner.formats.options import Reading, ReadOptions
from probner.progress import log

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

# Each extension's module in this package, which is imported when it is first needed.
READERS = {
    **dict.fromkeys(["txt", "text", "rst", ""], "plain_text"),
    **dict.fromkeys(["md", "markdown"], "markdown"),
    **dict.fromkeys(["html", "htm", "xhtml"], "web_page"),
    **dict.fromkeys(["conll", "conllu", "iob", "iob2", "bio"], "conll"),
    **dict.fromkeys(["jsonl", "ndjson"], "jsonl"),
    **dict.fromkeys(["csv", "tsv"], "delimited"),
    "json": "json_file",
    "eml": "mail",
    "docx": "word",
    "pdf": "pdf",
    "xlsx": "xlsx",
    "parquet": "parquet",
    "spacy": "docbin",
}
# These hold one document, which gets its file's path as `source`.
ONE_DOCUMENT = {"plain_text", "markdown", "web_page", "mail", "word", "pdf"}
# With labels, plain text and tables are read as CoNLL.
LABELLED_READERS = {"plain_text": "conll", "delimited": "conll"} | {
    name: name for name in ("conll", "jsonl", "json_file", "parquet", "docbin")
}
# Formats that are not read, and must not pass for plain text.
UNREAD = {
    **dict.fromkeys(["doc", "odt", "rtf", "pages"], "save it as .docx"),
    **dict.fromkeys(["xls", "ods", "numbers"], "save it as .xlsx"),
    **dict.fromkeys(["ppt", "pptx", "odp", "epub"], "save it as .pdf"),
    **dict.fromkeys(["zip", "tar", "tgz", "bz2", "xz", "zst", "7z"], "unpack it"),
    **dict.fromkeys(["msg", "mbox"], "save each message as .eml"),
}
HIDDEN_PREFIXES = (".", "~$", "_SUCCESS")  # Office's lock files and Spark's marker are not input
SHOWN_SKIPPED = 20


def read_documents(
    paths: Paths, text_column: str | None = None, format: str | None = None, **options: Any
) -> Iterator[Document]:
    """Stream the documents of files and folders, without any labels. "-" is standard input.

    The options are those of `probner.formats.options.ReadOptions`.
    """
    return _read_all(paths, ReadOptions(text_column, format, **options), labelled=False)


def read_labelled(
    paths: Paths, text_column: str | None = None, format: str | None = None, **options: Any
) -> Iterator[Document]:
    """As `read_documents`, with their entities. Plain text and tables are read as CoNLL."""
    return _read_all(paths, ReadOptions(text_column, format, **options), labelled=True)


def _read_all(paths: Paths, options: ReadOptions, labelled: bool) -> Iterator[Document]:
    if options.format is not None and options.format.lower() not in READERS:
        known = ", ".join(filter(None, READERS))
        raise ProbnerError(f"unknown format {options.format!r}: choose one of {known}")
    read = skipped = 0
    for path in list_files(paths, labelled):
        reading = Reading(str(path), options, labelled)
        with located(path):
            try:
                for document in _read(path, reading):
                    read += 1
                    yield document
            except (ProbnerError, OSError) as error:
                if not options.skip_bad_records:
                    raise
                reading.reject(str(error))
        skipped += reading.skipped
    if skipped and not read:
        raise ProbnerError("every record was skipped: mend the causes above")
    if skipped:
        log.warning("Bad records or files skipped: %d. Documents read: %d", skipped, read)


def _read(path: Path, reading: Reading) -> Iterator[Document]:
    kind = (reading.options.format or extension(path)).lower()
    if kind in UNREAD:
        raise ProbnerError(f".{kind} files are not read: {UNREAD[kind]}")
    name = READERS.get(kind, "plain_text")
    if reading.labelled and name not in LABELLED_READERS:
        raise ProbnerError(f"labels are not read from .{kind} files: use CoNLL or JSON Lines")
    name = LABELLED_READERS[name] if reading.labelled else name
    for document in import_module(f"probner.formats.{name}").read(path, reading):
        if name in ONE_DOCUMENT:
            check_length(document.text)
            if path != STANDARD_INPUT:
                document.fields = {"source": str(path)} | document.fields
        yield document


def list_files(paths: Paths, labelled: bool = False) -> list[Path]:
    """The files named, and the readable ones under each folder in order of name."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if path.is_dir():
            files += _folder_files(path, labelled)
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise ProbnerError(f"{path}: no such file or folder")
    return files


def _folder_files(folder: Path, labelled: bool) -> list[Path]:
    kinds = [kind for kind, name in READERS.items() if name in LABELLED_READERS or not labelled]
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith(HIDDEN_PREFIXES) for part in path.relative_to(folder).parts)
    ]
    readable = [path for path in visible if extension(path) in kinds]
    if not readable:
        known = ", ".join(f".{kind}" for kind in kinds if kind)
        raise ProbnerError(f"{folder} holds no file of a kind that is read: {known}")
    if skipped := [path for path in visible if extension(path) not in kinds]:
        names = [str(path.relative_to(folder)) for path in skipped[:SHOWN_SKIPPED]]
        rest = Counter(map(extension, skipped[SHOWN_SKIPPED:]))
        names += [f"{count:,} more .{kind}" for kind, count in rest.most_common()]
        log.warning("%s: skipped files of other kinds: %s", folder, ", ".join(names))
    return readable


def extension(path: Path) -> str:
    """In lower case, without its dot or a final .gz."""
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower().lstrip(".")

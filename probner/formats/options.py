"""What a user can say about how files are read."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from probner.errors import ProbnerError
from probner.files import ENCODING_REMEDY, open_text
from probner.progress import log

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "none": "\x1f"}  # text does not contain the last
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader, which refuses a file that leaves it in doubt.

    Attributes:
        text_column: the field that holds the text; in JSON, a path such as "doc.text".
        format: an extension, to read every file as that kind.
        encoding: of every text file. By default UTF-8 or UTF-16, or what a page or e-mail declares.
        separator: between a table's cells; a character, "tab", or "none" for one column.
        header_row: the row that names a table's columns, counted from 1; 0 if there is none.
        quotes: whether quotes in a table enclose a cell, or are only text.
        sheet: the one to read from a workbook. By default, all that are visible.
        tag_column: the column of a CoNLL file that holds the entities' tags, counted from 1.
        skip_bad_records: log a record or file that cannot be read, and go on.
    """

    text_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    quotes: bool | None = None
    sheet: str | None = None
    tag_column: int | None = None
    skip_bad_records: bool = False

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise ProbnerError(
                f"unknown encoding {self.encoding!r}: choose one such as cp1252, latin2 or cp1251"
            ) from error
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ProbnerError("--separator takes one character, tab or none")
        if (self.header_row or 0) < 0 or (self.tag_column is not None and self.tag_column < 1):
            raise ProbnerError("rows and columns are counted from 1")

    @property
    def delimiter(self) -> str | None:
        """The character that `separator` stands for."""
        return SEPARATOR_NAMES.get(self.separator or "", self.separator)


@dataclass
class Reading:
    """One file's reading: what is wanted from it, and how many records were skipped."""

    name: str
    options: ReadOptions
    labelled: bool
    skipped: int = 0

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """The block reads one record. If that is bad, the run ends or the record is skipped."""
        try:
            yield
        except ProbnerError as error:
            self.reject(f"{place}: {error}")

    def reject(self, problem: str) -> None:
        if not self.options.skip_bad_records:
            raise ProbnerError(f"{problem}; or pass --skip-bad-records")
        self.skipped += 1
        log.warning("Skipped %s: %s", self.name, problem)

    def open_records(self, path: Path) -> AbstractContextManager[IO[str]]:
        """A text file of records, each of which must then pass `check_decoded`."""
        errors = "surrogateescape" if self.options.skip_bad_records else "strict"
        return open_text(path, self.options.encoding, errors)

    def check_decoded(self, text: str) -> None:
        """When bad records are skipped, a byte that is not text arrives as a lone surrogate."""
        if self.options.skip_bad_records and not text.isascii() and _UNDECODED.search(text):
            raise ProbnerError(f"a byte is not text in the file's encoding: {ENCODING_REMEDY}")

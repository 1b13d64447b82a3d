"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from probner.corpus import Document
from probner.corpus.segmentation import MAX_DOCUMENT_CHARACTERS
from probner.errors import ProbnerError
from probner.formats import header
from probner.formats.fields import SAMPLE_RECORDS
from probner.formats.header import Cells, Row, count_filled
from probner.formats.options import SEPARATOR_NAMES, Reading
from probner.formats.tables import Table

SEPARATORS = "\t;,|"
PUNCTUATION = ",;"
ONE_COLUMN = SEPARATOR_NAMES["none"]
SAMPLE_CHARACTERS = 1 << 20
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read(path: Path, reading: Reading) -> Iterator[Document]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    with reading.open_records(path) as stream:
        head = stream.readlines(SAMPLE_CHARACTERS)
        declared = re.fullmatch(r"sep=([^\r\n\"])\r?\n", head[0]) if head else None  # for Excel
        separator = reading.options.delimiter
        if declared:
            head[0], separator = "\n", separator or declared[1]
        separator = separator or _find_separator(head, reading)
        if separator == ONE_COLUMN and not reading.options.separator and ".tsv" in path.suffixes:
            separator = "\t"  # whose quotes are less to be trusted
        rows = _rows(chain(head, stream), separator, reading.options.quotes, reading.reject)
        yield from header.read_table(_decoded(rows, reading), reading, "line")


def _decoded(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    for row in rows:
        with reading.record(f"line {row.number}"):
            reading.check_decoded("".join(row.cells))
            yield row


def _rows(
    lines: Iterable[str], separator: str, quotes: bool | None, reject: Callable[[str], None]
) -> Iterator[Row]:
    """Each row. After a bad one, reading goes on from its second line."""
    source, number = iter(lines), 1
    taken: list[str] = []
    returned: deque[str] = deque()

    def next_line() -> str | None:
        line = returned.popleft() if returned else next(source, None)
        if line is not None:
            taken.append(line)
        return line

    while True:
        reader = csv.reader(
            iter(next_line, None),
            delimiter=separator,
            strict=True,
            skipinitialspace=separator in PUNCTUATION,
            quoting=csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL,
        )
        try:
            for cells in reader:
                if quotes is None and len(taken) > 1 and _are_rows(taken, len(cells), separator):
                    problem = (
                        f"the quote on line {number} spans {len(taken)} lines that look like rows: "
                        "pass --no-quotes if they are, or --quotes if they are one cell"
                    )
                    break
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            problem = (
                f"line {number} has a quote that is not closed or doubled: "
                "pass --no-quotes if quotes are only text"
            )
            # Files that do not quote at all may still start a cell with a quotation.
            if len(taken) == 1 and separator not in PUNCTUATION and not taken[0].count('"') % 2:
                problem = ""
                yield Row(number, taken[0].rstrip("\r\n").split(separator))
        if problem:
            reject(problem)
        returned.extendleft(reversed(taken[1:]))
        number += 1
        taken.clear()


def _are_rows(lines: list[str], width: int, separator: str) -> bool:
    """Whether the lines of one quoted row could each be a row, and its quotes only text."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if separator in PUNCTUATION:  # which a cell may well hold
        return all(len(row) == width > 1 and row[0].isdigit() for row in rows)
    return separator != ONE_COLUMN and all(len(row) == len(rows[0]) for row in rows)


def _find_separator(head: list[str], reading: Reading) -> str:
    """The one that gives the most rows of one width, unless it is the text's own punctuation."""
    found = []
    for separator in SEPARATORS:
        rows = _rows(head, separator, reading.options.quotes, lambda problem: None)
        first = reading.options.header_row or 0
        wanted = (cells for number, cells in rows if number >= first and count_filled(cells))
        sample = list(islice(wanted, SAMPLE_RECORDS))
        if table := _table_in(sample, reading):
            is_prose = _reads_as_prose(head, separator, table, reading)
            found.append((not is_prose, len(table), len(table) == len(sample), separator))
    if not found:
        return ONE_COLUMN
    is_table, _, starts_at_top, separator = max(found, key=lambda each: each[:2])
    if is_table or not starts_at_top:
        return separator if is_table else ONE_COLUMN
    raise ProbnerError(
        f"does {separator!r} part the columns, or is it only punctuation? "
        f"Pass --separator {separator!r}, or --separator none for one column"
    )


def _table_in(rows: list[Cells], reading: Reading) -> list[Cells]:
    """The rows from where they start to be a table of several columns, if they do."""
    if rows and len(rows[0]) > 1:
        are_words = all(re.fullmatch(r"([^\W\d][\w.-]*\w)?", cell) for cell in rows[0])
        if header.names_the_text(rows[0], reading) or (are_words and count_filled(rows[0]) > 1):
            return rows
    widths = list(map(len, rows))
    for common, count in Counter(width for width in widths if width > 1).most_common(1):
        above = widths.index(common)
        is_regular = count > 0.8 * (len(rows) - above) and (count > 1 or len(rows) == 1)
        if is_regular and above < min(header.TITLE_ROWS, count + 2):
            return rows[above:]
    named = (
        rows[at:]
        for at, cells in enumerate(rows[: header.TITLE_ROWS])
        if len(cells) > 1 and header.names_the_text(cells, reading)
        if all(map(header.is_name, cells))
    )
    return next(named, [])


def _reads_as_prose(head: list[str], separator: str, table: list[Cells], reading: Reading) -> bool:
    """Whether the separator stands as it would in sentences, and nothing else shows a table."""
    if separator == "\t" or header.names_the_text(table[0], reading):
        return False
    if any(map(header.is_numbers, zip(*table[1:] or table, strict=False))):
        return False
    unquoted = re.sub(r'"[^"]*"', '""', "".join(head))
    as_punctuation = len(re.findall(rf"[{separator}] (?!\")|\d,\d{{3}}\b", unquoted))
    is_header = all(map(header.is_name, table[0])) and not any(" " in cell for cell in table[0])
    is_tight = is_header and separator.join(table[0]) in unquoted
    return as_punctuation > unquoted.count(separator) / 2 and not is_tight


def write(table: Table, stream: IO[str], separator: str = ",") -> None:
    writer = csv.writer(stream, delimiter=separator)
    writer.writerows(map(_as_text, row) for row in table.flat_rows())


def _as_text(value: Any) -> Any:
    """A cell that no spreadsheet will run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value

"""CSV and TSV, as spreadsheets save them."""

import csv
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from probner.corpus import Document
from probner.corpus.segmentation import MAX_DOCUMENT_CHARACTERS
from probner.errors import ProbnerError
from probner.formats.records import (
    SAMPLE_RECORDS,
    beside,
    choose_text_field,
    same_name,
    to_document,
)

SEPARATORS = "\t;,|"
ONE_COLUMN = "\x1f"  # a separator that text does not contain
HEADER_WORDS = 5
ENTITY_COLUMNS = ("document", "start", "end", "entity", "label", "score")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class _Layout(NamedTuple):
    """The separator, the columns' names, and how many rows stand above the data."""

    separator: str
    names: list[str]
    skipped: int


def read(stream: IO[str], text_column: str | None) -> Iterator[Document]:
    """A document for each row that is not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    layout = _find_layout(stream, text_column or "text")
    records = _records(stream, layout)
    sample = list(islice(records, SAMPLE_RECORDS))
    if sample:
        text_column = choose_text_field(sample, text_column)
        yield from (to_document(record, text_column) for record in chain(sample, records))


def _rows(stream: IO[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it starts."""
    stream.seek(0)
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in stream:
            taken.append(line)
            yield line

    reader = csv.reader(
        lines(), delimiter=separator, strict=True, skipinitialspace=separator in ",;"
    )
    while True:
        number = reader.line_num + 1
        taken.clear()
        try:
            row = next(reader, None)
        except csv.Error as error:
            # Files that do not quote at all may still start a cell with a quotation.
            if len(taken) > 1 or separator in ",;" or taken[0].count('"') % 2:
                raise ProbnerError(
                    f"line {number} has a quote that is not closed or doubled"
                ) from error
            row = taken[0].rstrip("\r\n").split(separator)
        if row is None:
            return
        yield number, row


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_layout(stream: IO[str], text_column: str) -> _Layout:
    samples: dict[str, list[list[str]]] = {separator: [] for separator in SEPARATORS + ONE_COLUMN}
    for separator, rows in samples.items():
        with suppress(ProbnerError):  # the wrong separator misplaces quotes
            rows.extend(row for _, row in islice(_rows(stream, separator), SAMPLE_RECORDS))

    # A row that names the text column is the header; the widest wins over a title.
    headers = [
        (_filled(row), separator == ONE_COLUMN, -number, separator, row)
        for separator, rows in samples.items()
        for number, row in enumerate(rows[:20])
        if any(same_name(cell, text_column) for cell in row) and _is_header(row)
    ]
    if headers:
        *_, number, separator, row = max(headers)
        return _Layout(separator, _names(row), 1 - number)

    # Otherwise the table is the most regular one, and starts at its first full row.
    best, separator, width = 0.0, ONE_COLUMN, 1
    for candidate in SEPARATORS:
        widths = [len(row) for row in samples[candidate] if _filled(row)]
        for common, count in Counter(size for size in widths if size > 1).most_common(1):
            table = widths[widths.index(common) :]
            regular = count > 0.8 * len(table) and (count > 1 or len(widths) == 1)
            if regular and count > best and len(widths) - len(table) < min(10, count + 2):
                best, separator, width = count, candidate, common
    rows = samples[separator]
    fullest = max(map(_filled, rows), default=1)
    least = min(fullest, max(2, fullest - 1))
    full = [n for n, row in enumerate(rows) if len(row) == width and _filled(row) >= least]
    # A title that happens to fill a row is parted from the header by an empty one.
    if len(full) > 2 and not _filled(rows[full[0] + 1]) and _is_header(rows[full[1]]):
        del full[0]
    if full and _is_header(rows[full[0]]):
        return _Layout(separator, _names(rows[full[0]]), full[0] + 1)
    return _Layout(separator, _names([""] * width), 0)


def _is_header(row: list[str]) -> bool:
    """Whether no cell is a number or a sentence. A question, as in a survey, may be a name."""
    cells = [cell.strip() for cell in row]
    return not any(
        cell.isdigit() or (len(cell.split()) > (1 if cell.endswith((".", "!")) else HEADER_WORDS))
        for cell in cells
        if not cell.endswith("?")
    )


def _names(header: list[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        names.append(f"{name}_{number}" if name in names else name)
    return names


def _records(stream: IO[str], layout: _Layout) -> Iterator[dict[str, str]]:
    width = len(layout.names)
    for number, row in islice(_rows(stream, layout.separator), layout.skipped, None):
        if _filled(row[width:]):
            raise ProbnerError(
                f"line {number} has {len(row)} cells and the header {width}: "
                f"put quotes around text that holds {layout.separator!r}"
            )
        if _filled(row) and len(row) == 1 < width - 1:
            raise ProbnerError(f"line {number} is not a row of the table: remove {row[0][:40]!r}")
        if _filled(row) or (row == [""] and width == 1):  # a lone "" is an empty document
            yield dict(zip(layout.names, row + [""] * width, strict=False))


def write(documents: Iterable[Document], stream: IO[str], separator: str = ",") -> None:
    """A row for each entity, and one for each document that has none."""
    names: dict[str, None] = {}
    # The header needs every record's field names, so the rows wait in a file.
    with tempfile.TemporaryFile("w+") as waiting:
        for document in documents:
            fields = beside(document.fields, ENTITY_COLUMNS)
            fields = {name: value for name, value in fields.items() if value is not document.text}
            names |= dict.fromkeys(fields)
            waiting.write(json.dumps([fields, document.entities]) + "\n")
        waiting.seek(0)
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow([*ENTITY_COLUMNS, *map(_as_text, names)])
        for number, (fields, entities) in enumerate(map(json.loads, waiting), 1):
            others = [_as_text(fields.get(name)) for name in names]
            rows = entities or [[None] * 5]
            writer.writerows([number, *map(_as_text, entity), *others] for entity in rows)


def _as_text(value: Any) -> Any:
    """A cell that no spreadsheet will run as a formula."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value

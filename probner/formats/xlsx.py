"""Excel workbooks, by openpyxl."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from probner.corpus import Document
from probner.errors import ProbnerError, needing_extra, refusing
from probner.formats.fields import SAMPLE_RECORDS, same_name
from probner.formats.header import Row, read_table
from probner.formats.office import open_archive
from probner.formats.options import Reading
from probner.formats.records import beside
from probner.formats.tables import Table

with needing_extra("office"):
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.escape import unescape

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
EXACT_DIGITS = 15
DAMAGED = "this is not an Excel workbook, or it is damaged"
# What XML cannot hold, or would change; the format spells it as _x000D_.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """Each sheet is a table. A formula gives the value that was saved with it."""
    with open_archive(path) as raw, closing(_load(raw)) as book:
        sheets = _chosen_sheets(book, reading.options.sheet)
        for sheet in sheets:
            try:
                for document in read_table(_rows(sheet), reading, "row"):
                    if len(sheets) > 1:
                        others = beside(document.fields, ["sheet"])
                        document.fields = {"sheet": sheet.title} | others
                    yield document
            except ProbnerError as error:
                hint = " (--sheet reads just one)" * (len(sheets) > 1)
                raise ProbnerError(f"sheet {sheet.title!r}{hint}: {error}") from error


def _load(raw: IO[bytes]) -> Any:
    with refusing(DAMAGED), warnings.catch_warnings(action="ignore"):  # they are about styles
        return openpyxl.load_workbook(raw, read_only=True, data_only=True, keep_links=False)


def _chosen_sheets(book: Any, name: str | None) -> list[Any]:
    if name is None:
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return [sheet for sheet in visible if any(any(row.cells) for row in _rows(sheet))]
    if sheets := [sheet for sheet in book.worksheets if same_name(sheet.title, name)]:
        return sheets
    raise ProbnerError(f"no sheet is called {name!r}: set --sheet to one of {book.sheetnames}")


def _rows(sheet: Any) -> Iterator[Row]:
    """The rows as text, with the first ones' width. An empty row has no cells."""
    sheet.reset_dimensions()  # some programs record them wrongly
    with refusing(DAMAGED):
        rows = map(_cells, islice(sheet.iter_rows(values_only=True), MAX_ROWS))
        head = list(islice(rows, SAMPLE_RECORDS))
        width = max(map(len, head), default=0)
        for number, cells in enumerate(chain(head, rows), 1):
            yield Row(number, cells and cells + [""] * (width - len(cells)))


def _cells(values: tuple[Any, ...]) -> list[str]:
    cells = list(map(_as_text, values))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _as_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else unescape(str(value))


def write(table: Table, raw: IO[bytes]) -> None:
    if len(table.columns) > MAX_COLUMNS:
        raise ProbnerError(f"a sheet holds {MAX_COLUMNS:,} columns: write .parquet or .csv")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("entities")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(table.flat_rows(), 1):
            if number > MAX_ROWS:
                raise ProbnerError(f"a sheet holds {MAX_ROWS:,} rows: write .parquet or .csv")
            sheet.append([_cell(sheet, value) for value in row])
    except BaseException:
        sheet.close()  # or openpyxl prints a traceback when it is collected
        raise
    book.save(raw)


def _cell(sheet: Any, value: Any) -> Any:
    """Text is typed as text, so it is never a formula. So is an id that Excel would round."""
    if isinstance(value, int) and abs(value) >= 10**EXACT_DIGITS:
        value = str(value)
    if not isinstance(value, str):
        return value
    value = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(value) > MAX_CELL_CHARACTERS:
        raise ProbnerError(
            f"a cell holds {MAX_CELL_CHARACTERS:,} characters, and {value[:30]!r}… has more: "
            "write .parquet or .csv"
        )
    cell = WriteOnlyCell(sheet, value)
    cell.data_type = "s"
    return cell

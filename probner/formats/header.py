"""From a table's rows to documents, by way of finding the row that names its columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, zip_longest
from typing import NamedTuple

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.formats.fields import PROSE_WORDS, SAMPLE_RECORDS, mean_words, same_name
from probner.formats.options import Reading
from probner.formats.records import Placed, read_records
from probner.progress import log

Cells = list[str]

TITLE_ROWS = 20
NAME_WORDS = 5
MISSING_VALUES = {"n/a", "na", "nan", "none", "null", "unknown"}
_NUMBER = re.compile(r"\W{0,2}\d[\d\W]*(T[\d\W]+Z?|[AaPp][Mm])?|[A-Za-z]{1,3}[-_]?\d+")
_TEXT_NAME = re.compile(
    r"(?:\b|_)(?:te[xk]st[eo]?|testo|body|content|comment|review|message|description|note|abstract"
    r"|summary|title|headline|sentence|tweet|post|feedback|answer|response|question|opinion"
    r"|remark|story|article|narrative|transcript|kommentar|commentaire|coment[aá]rio|commento"
    r"|opmerking|beschreibung|descripción|nachricht|mensaje)s?$",
    re.IGNORECASE,
)


class Row(NamedTuple):
    """Cells, with their row's number in a sheet or first line's number in a file."""

    number: int
    cells: Cells


def count_filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_name(cell: str) -> bool:
    """Whether a cell is short and plain enough for a column's name."""
    cell = cell.strip()
    return len(cell.split()) <= NAME_WORDS and not cell.endswith((".", "!", "?"))


def is_numbers(cells: Iterable[str]) -> bool:
    """Whether a column holds only numbers, dates or numbered ids."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and all(len(cell) < 40 and _NUMBER.fullmatch(cell) for cell in filled)


def names_the_text(cells: Cells, reading: Reading) -> bool:
    return any(same_name(cell, reading.options.text_column or "text") for cell in cells)


def read_table(rows: Iterator[Row], reading: Reading, unit: str) -> Iterator[Document]:
    """A document for each row that is not empty. `unit` is what the rows' numbers count."""
    chosen = reading.options.header_row
    rows = dropwhile(lambda row: row.number < (chosen or 0) or not count_filled(row.cells), rows)
    sample = list(islice(rows, SAMPLE_RECORDS))
    if chosen and (not sample or sample[0].number != chosen):
        raise ProbnerError(f"{unit} {chosen} holds no header: correct --header-row")
    if not sample:
        return
    header = (0 if chosen else None) if chosen is not None else _find_header(sample, reading, unit)
    if header is None:
        widths = sorted(len(row.cells) for row in sample if count_filled(row.cells))
        cells = [""] * widths[len(widths) // 2]
    else:
        cells, sample = sample[header].cells, sample[header + 1 :]
    yield from read_records(_records(chain(sample, rows), cells, reading, unit), reading)


def _find_header(sample: Sequence[Row], reading: Reading, unit: str) -> int | None:
    """The header's place in the sample, or None if the first row is data."""
    rows = [row.cells for row in sample]
    starts = _possible_starts(rows)
    sure = next((at for at in starts if _is_surely_header(rows[at], rows[at + 1 :], reading)), None)
    likely = next((at for at in starts if _is_likely_header(rows[at], rows[at + 1 :])), None)
    first = starts[0]
    if sure is not None and (likely is None or sure <= likely):
        return sure
    if sure is None and likely is not None and (likely == first or not _is_data(rows[first])):
        log.info("%s: taking %s %d for the header", reading.name, unit, sample[likely].number)
        return likely
    named_later = any(names_the_text(cells, reading) for cells in rows[:TITLE_ROWS])
    if sure is None and not named_later and first == 0 and _is_data(rows[0]):
        return None
    number, shown = sample[first].number, " | ".join(rows[first])[:60]
    may_be_one_column = unit == "line" and len(rows[0]) < len(rows[first])
    hint = " (--separator none reads one column)" if may_be_one_column else ""
    raise ProbnerError(
        f"is {unit} {number} ({shown!r}) the header? If so, pass --header-row {number}; "
        f"if not, give the header's number, or --header-row 0 if there is none{hint}"
    )


def _possible_starts(rows: Sequence[Cells]) -> list[int]:
    """The first row that spans the table, and the first after each gap, which may end a title."""
    used = [sum(bool(cell.strip()) for cell in cells) for cells in _columns(rows)]
    fullest = max(used)
    columns = [column for column, count in enumerate(used) if count >= fullest / 2]
    starts, after_gap = [], True
    for at, cells in enumerate(rows[:TITLE_ROWS]):
        empty = [column for column in columns if not "".join(cells[column : column + 1]).strip()]
        # pandas leaves its index without a name.
        spans = empty in ([], columns[:1]) or len(columns) - len(empty) > max(1, len(empty))
        if not count_filled(cells):
            after_gap = True
        elif spans and after_gap:
            starts.append(at)
            after_gap = False
    return starts or [0]


def _columns(rows: Iterable[Cells]) -> Iterator[tuple[str, ...]]:
    return zip_longest(*rows, fillvalue="")


def _headed_columns(cells: Cells, below: Sequence[Cells]) -> list[tuple[str, Cells]]:
    """Each of a row's cells with those below it. Files that were joined repeat their header."""
    rows = [cells, *(row for row in below if row != cells)]
    return [(name, rest) for name, *rest in _columns(rows) if name.strip()]


def _is_surely_header(cells: Cells, below: Sequence[Cells], reading: Reading) -> bool:
    """Whether a row names the text column, or has words and no numbers above numbers."""
    columns = _headed_columns(cells, below)
    has_prose = any(mean_words(rest) >= PROSE_WORDS for _, rest in columns)
    for name, rest in columns:
        # "text" may be a value, as in a column of the kinds of messages.
        is_value = len(cells) > 1 and (name in rest or (has_prose and mean_words(rest) == 1))
        if names_the_text([name], reading) and (reading.options.text_column or not is_value):
            return True
    above_numbers = [name.strip() for name, rest in columns if is_numbers(rest)]
    return not any(is_numbers([name]) for name in above_numbers) and any(
        is_name(name) and name[0].isalpha() and name.lower() not in MISSING_VALUES
        for name in above_numbers
    )


def _is_likely_header(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row has only names, and over the longest texts one that is unlike them."""
    if not all(is_name(cell) and not re.search(r"\b\d", cell) for cell in cells):
        return False
    columns = _headed_columns(cells, below)
    if not columns or (len(cells) > 1 and any(name in rest for name, rest in columns)):
        return False
    name, texts = max(columns, key=lambda c: (mean_words(c[1]), bool(_TEXT_NAME.search(c[0]))))
    if _TEXT_NAME.search(name.strip()) and len(name.split()) <= 3:
        return True
    # A capitalised word, such as "Excellent", may be a short text.
    is_identifier = len(name.split()) == 1 and (name.islower() or "_" in name)
    return is_identifier and not any(text.islower() and len(text.split()) == 1 for text in texts)


def _is_data(cells: Cells) -> bool:
    """Whether a row has a number or a statement. A question, as in a survey, may be a name."""
    return any(
        cell.strip().isdigit() or (len(cell.split()) > 1 and not is_name(cell))
        for cell in cells
        if not cell.strip().endswith("?")
    )


def _names(header: Cells) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _records(rows: Iterable[Row], header: Cells, reading: Reading, unit: str) -> Iterator[Placed]:
    names, width = _names(header), len(header)
    for number, cells in rows:
        place = f"{unit} {number}"
        is_filled = any(map(str.strip, cells))
        if len(cells) > width and count_filled(cells[width:]):
            reading.reject(
                f"{place} has {len(cells)} cells and the header {width}: "
                "put quotes around text that holds the separator, or set --separator"
            )
        elif is_filled and len(cells) == 1 < width - 1:
            reading.reject(f"{place} is not a row of the table: remove {cells[0][:40]!r}")
        elif is_filled and width > 1 and cells == header:
            continue  # files that were joined repeat it
        elif is_filled or (cells == [""] and width == 1):  # a lone "" is an empty document
            yield place, dict(zip(names, chain(cells, [""] * width), strict=False))

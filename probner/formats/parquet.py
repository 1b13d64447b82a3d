"""Parquet, by PyArrow."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from probner.corpus import Document
from probner.errors import needing_extra, refusing
from probner.files import check_expansion, open_bytes
from probner.formats.options import Reading
from probner.formats.records import Placed, portable, read_records
from probner.formats.tables import Table, flat

with needing_extra("parquet"):
    import pyarrow
    import pyarrow.parquet

READ_ROWS = 256
WRITTEN_ROWS = 50_000
TYPES = {
    bool: pyarrow.bool_(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    list: pyarrow.list_(pyarrow.string()),
}


def read(path: Path, reading: Reading) -> Iterator[Document]:
    with open_bytes(path) as raw:
        yield from read_records(_records(raw), reading)


def _records(raw: IO[bytes]) -> Iterator[Placed]:
    with refusing("this is not a Parquet file, or it is damaged or encrypted"):
        file = pyarrow.parquet.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_expansion(raw.seek(0, 2), sum(group.total_byte_size for group in groups))
        rows = (row for batch in file.iter_batches(READ_ROWS) for row in batch.to_pylist())
        yield from ((f"row {number}", portable(row)) for number, row in enumerate(rows, 1))


def write(table: Table, raw: IO[bytes]) -> None:
    """A column whose type varies is written as text."""
    kinds, rows = table.columns.values(), iter(table.rows)
    schema = pyarrow.schema(
        (name, TYPES.get(kind, pyarrow.string())) for name, kind in table.columns.items()
    )
    with pyarrow.parquet.ParquetWriter(raw, schema) as writer:
        while batch := list(islice(rows, WRITTEN_ROWS)):
            columns = map(_converted, zip(*batch, strict=True), kinds)
            writer.write_batch(pyarrow.record_batch(list(columns), schema=schema))


def _converted(cells: tuple[Any, ...], kind: type) -> list[Any]:
    if kind is object:
        return [None if cell is None else str(flat(cell)) for cell in cells]
    return [float(cell) if kind is float and cell is not None else cell for cell in cells]

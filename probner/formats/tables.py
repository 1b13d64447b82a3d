"""Results as rows and typed columns, for every format that is a table."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, get_origin, get_type_hints

from probner.corpus import Document
from probner.formats.records import beside, portable
from probner.grouping import DistinctEntity

MENTION_COLUMNS: dict[str, type] = {
    "document": int,
    "start": int,
    "end": int,
    "entity": str,
    "label": str,
    "score": float,
}


class Table(NamedTuple):
    """Each column's name and type, and the rows. Any cell may be None.

    The type is bool, int, float, str, list (of strings), or object where it varies.
    """

    columns: dict[str, type]
    rows: Iterable[Iterable[Any]]

    def flat_rows(self) -> Iterator[Iterable[Any]]:
        """The header and the rows, as a spreadsheet holds them."""
        yield self.columns
        for row in self.rows:
            yield map(flat, row, self.columns.values())


def flat(value: Any, kind: type = object) -> Any:
    """A value for one cell: a column's list of names with semicolons, and other nests as JSON."""
    if kind is list:
        return "; ".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def entity_table(entities: Iterable[DistinctEntity]) -> Table:
    hints = get_type_hints(DistinctEntity)
    return Table(
        {name: get_origin(kind) or kind for name, kind in hints.items()}, map(portable, entities)
    )


@contextmanager
def mention_table(documents: Iterable[Document]) -> Iterator[Table]:
    """A row for each entity, and one for each document that has none, with its other fields."""
    kinds: dict[str, set[type]] = {}
    # The columns depend on every record, so the rows wait in a file.
    with tempfile.TemporaryFile("w+") as waiting:
        for document in documents:
            others = {
                n: value for n, value in document.fields.items() if value is not document.text
            }
            fields = portable(beside(others, list(MENTION_COLUMNS)))
            for name, value in fields.items():
                kinds.setdefault(name, set()).add(type(value))
            waiting.write(json.dumps([fields, portable(document.entities)]) + "\n")
        waiting.seek(0)
        rows = (
            [number, *entity, *map(fields.get, kinds)]
            for number, (fields, entities) in enumerate(map(json.loads, waiting), 1)
            for entity in entities or [[None] * 5]
        )
        yield Table(MENTION_COLUMNS | {name: _common(each) for name, each in kinds.items()}, rows)


def _common(kinds: set[type]) -> type:
    kinds = kinds - {type(None)}
    if kinds == {int, float}:
        return float
    return kinds.pop() if kinds in ({bool}, {int}, {float}, {str}) else object

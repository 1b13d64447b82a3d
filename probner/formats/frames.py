"""Results as a pandas DataFrame."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from probner.corpus import Document
from probner.corpus.documents import as_documents
from probner.errors import needing_extra
from probner.formats.tables import entity_table, mention_table
from probner.grouping import DistinctEntity

if TYPE_CHECKING:
    import pandas

# pandas' types that allow a missing value.
DTYPES = {bool: "boolean", int: "Int64", float: "float64", str: "string"}


def to_frame(documents: Iterable[Document] | list[DistinctEntity]) -> "pandas.DataFrame":
    """Documents, or the result of `Recognizer.entities`, with the columns of CSV output."""
    with needing_extra("pandas"):
        import pandas

    items: Any = documents
    is_entities = isinstance(items, list) and items and isinstance(items[0], DistinctEntity)
    table = nullcontext(entity_table(items)) if is_entities else mention_table(as_documents(items))
    with table as (columns, rows):
        frame = pandas.DataFrame(list(rows), columns=list(columns), dtype=object)
    return frame.astype({name: DTYPES.get(kind, "object") for name, kind in columns.items()})

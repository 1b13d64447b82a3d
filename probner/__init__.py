"""Find and type named entities in text that nobody has labelled."""

from typing import TYPE_CHECKING

from probner.lazy import lazy_exports

if TYPE_CHECKING:
    from probner.corpus import Document, Entity
    from probner.errors import ProbnerError
    from probner.formats import read_documents, read_labelled, to_frame, write_documents
    from probner.grouping import DistinctEntity, group_entities
    from probner.pipeline.recognizer import Recognizer

__all__ = [
    "DistinctEntity",
    "Document",
    "Entity",
    "ProbnerError",
    "Recognizer",
    "group_entities",
    "read_documents",
    "read_labelled",
    "to_frame",
    "write_documents",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "corpus": ["Document", "Entity"],
        "errors": ["ProbnerError"],
        "formats": ["read_documents", "read_labelled", "to_frame", "write_documents"],
        "grouping": ["DistinctEntity", "group_entities"],
        "pipeline.recognizer": ["Recognizer"],
    },
)

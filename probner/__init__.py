"""Find and type named entities in text that nobody has labelled."""

from typing import TYPE_CHECKING

from probner.lazy import lazy_exports

if TYPE_CHECKING:
    from probner.corpus import Document, Entity
    from probner.errors import ProbnerError
    from probner.formats import read_documents, read_labelled, write_documents
    from probner.pipeline.recognizer import Recognizer

__all__ = [
    "Document",
    "Entity",
    "ProbnerError",
    "Recognizer",
    "read_documents",
    "read_labelled",
    "write_documents",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "corpus": ["Document", "Entity"],
        "errors": ["ProbnerError"],
        "formats": ["read_documents", "read_labelled", "write_documents"],
        "pipeline.recognizer": ["Recognizer"],
    },
)

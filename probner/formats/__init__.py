"""Readers and writers."""

from probner.formats.reading import read_documents, read_labelled
from probner.formats.writing import write_documents

__all__ = ["read_documents", "read_labelled", "write_documents"]

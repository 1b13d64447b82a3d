"""Readers and writers. Each reader is a module with `read(path, reading)`."""

from probner.formats.frames import to_frame
from probner.formats.reading import read_documents, read_labelled
from probner.formats.writing import write_documents

__all__ = ["read_documents", "read_labelled", "to_frame", "write_documents"]

"""A text file, which is one document."""

import re
from collections.abc import Iterator
from pathlib import Path

from probner.corpus import Document
from probner.corpus.segmentation import MAX_DOCUMENT_CHARACTERS, check_length
from probner.errors import ProbnerError
from probner.files import open_bytes, open_text
from probner.formats.options import Reading

MOST_NULS = 0.05  # as a share of the characters; a list of names may be parted by them
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """The text as it stands, but for a terminal's colour codes, which would cling to words."""
    yield Document(_TERMINAL_CODE.sub("", whole_text(path, reading)))


def whole_text(path: Path, reading: Reading) -> str:
    with open_text(path, reading.options.encoding) as stream:
        text = stream.read(MAX_DOCUMENT_CHARACTERS + 1)
    check_length(text)
    if text.count("\0") > max(1, MOST_NULS * len(text)):
        raise ProbnerError("this is not a text file: export it as UTF-8 text, CSV or JSON Lines")
    return text


def whole_bytes(path: Path) -> bytes:
    """For a format that declares its own encoding."""
    with open_bytes(path) as raw:
        content = raw.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(content) > MAX_DOCUMENT_CHARACTERS:
        raise ProbnerError(f"it is over the limit of {MAX_DOCUMENT_CHARACTERS:,} bytes: split it")
    return content

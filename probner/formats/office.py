"""The zip archive that a .docx or .xlsx file is."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from probner.errors import ProbnerError, refusing
from probner.files import check_expansion, open_bytes

MAX_UNPACKED_BYTES = 2_000_000_000
# The container of both an encrypted file and one of Office's formats before 2007.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


@contextmanager
def open_archive(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as raw:
        _check(raw)
        raw.seek(0)
        yield raw


def _check(raw: IO[bytes]) -> None:
    """Refuse an archive that is encrypted or too large. zipfile reads no more than it declares."""
    if raw.read(len(COMPOUND_FILE)) == COMPOUND_FILE:
        raise ProbnerError(
            "it is encrypted, or in a format before 2007: save it again without a password"
        )
    with refusing("this is not an Office file"), zipfile.ZipFile(raw) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_expansion(raw.seek(0, 2), unpacked)
    if unpacked > MAX_UNPACKED_BYTES:
        raise ProbnerError(
            f"it expands past the limit of {MAX_UNPACKED_BYTES // 10**9} GB: export its text"
        )

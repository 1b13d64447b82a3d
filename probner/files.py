"""Opening text in whatever encoding it was saved, and writing files all or nothing."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import IO

import chardet

from probner.errors import ProbnerError

STANDARD_INPUT = Path("-")
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ENCODING_SAMPLE_BYTES = 1 << 22


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """A seekable text stream that keeps its line endings. "-" is standard input."""
    with ExitStack() as stack:
        raw: IO[bytes]
        if path != STANDARD_INPUT and path.is_file():
            raw = stack.enter_context(path.open("rb"))
        else:  # a pipe can be read only once
            pipe = (
                sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            )
            raw = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
            raw.seek(0)
        encoding = chardet.detect(
            raw.read(ENCODING_SAMPLE_BYTES),
            max_bytes=ENCODING_SAMPLE_BYTES,
            include_encodings=ENCODINGS,
            no_match_encoding="utf-8",
        )["encoding"]
        if encoding is None:
            raise ProbnerError(
                "this is not a text file: export it as UTF-8 text, CSV or JSON Lines"
            )
        encoding = encoding.replace("ascii", "utf-8")  # the sample may end before any accent
        raw.seek(0)
        try:
            yield stack.enter_context(TextIOWrapper(raw, encoding, newline=""))
        except UnicodeDecodeError as error:
            raise ProbnerError("the file mixes encodings: save it again as UTF-8") from error


def check_writable(folder: Path) -> None:
    """Refuse, before any long work, a folder in which no file can be made. It need not exist."""
    nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise ProbnerError(f"{nearest} is a file, so {folder} cannot be made: choose another path")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise ProbnerError(
            f"cannot write in {nearest} ({error.strerror}): choose another path"
        ) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until nobody else holds the lock file `path`, and remove it afterwards."""
    from filelock import FileLock

    with FileLock(path):
        try:
            yield
        finally:
            with suppress(OSError):  # filelock's waiters notice the removal and start again
                path.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

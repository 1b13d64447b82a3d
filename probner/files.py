"""Opening files as bytes or text, and writing them all or nothing."""

import codecs
import gzip
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import IO, cast

import chardet

from probner.errors import ProbnerError, refusing

STANDARD_INPUT = Path("-")
# Only these can be told from their bytes. Detectors take UTF-8 with one stray byte for a legacy
# encoding, and one legacy encoding for another, and then garble every accent.
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODING_SAMPLE_BYTES = 1 << 12
ENCODING_REMEDY = (
    "save the file as UTF-8, or name its encoding, as in --encoding cp1252 for Western Windows"
)
# An archive may expand to the larger of this size and this multiple of its own.
FREE_EXPANSION_BYTES = 100_000_000
MAX_EXPANSION = 100
CHUNK_BYTES = 1 << 20


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise ProbnerError(
            f"it expands to over {FREE_EXPANSION_BYTES // 10**6} MB and {MAX_EXPANSION} times its "
            "size, which is the limit: if you trust it, unpack it or export its text"
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A seekable stream, unpacked if the name ends in .gz. "-" is standard input."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        if path == STANDARD_INPUT or not path.is_file():  # a pipe can be read only once
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
            raw.seek(0)
        yield stack.enter_context(_unpacked(raw)) if is_gzip(path) else raw


def _unpacked(raw: IO[bytes]) -> IO[bytes]:
    """The archive is read through once, so that a bad one is refused before any work is done."""
    archive = gzip.GzipFile(fileobj=raw, mode="rb")
    with refusing("this is not a whole gzip file"):
        while archive.read(CHUNK_BYTES):
            check_expansion(raw.tell(), archive.tell())
    archive.seek(0)
    return cast(IO[bytes], archive)


@contextmanager
def open_text(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[IO[str]]:
    """A seekable text stream that keeps its line endings. By default the file must be Unicode."""
    with open_bytes(path) as raw:
        sample = raw.read(ENCODING_SAMPLE_BYTES)
        raw.seek(0)
        found = chardet.detect(sample, include_encodings=UNICODE, no_match_encoding="utf-8")
        encoding = encoding or found["encoding"] or "utf-8"
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with TextIOWrapper(raw, codec, errors, newline="") as stream:
            try:
                yield stream
            except UnicodeError as error:
                raise ProbnerError(
                    f"{_place_of(error, raw)} is not {encoding} text: "
                    f"unless it is a stray that you can remove, {ENCODING_REMEDY}"
                ) from error


def _place_of(error: UnicodeError, raw: IO[bytes]) -> str:
    """The byte that could not be decoded and its line, in a stream that has just read it."""
    if not isinstance(error, UnicodeDecodeError):
        return "the file"
    left, line = raw.tell() - len(error.object) + error.start, 1
    raw.seek(0)
    while left > 0 and (chunk := raw.read(min(left, CHUNK_BYTES))):
        left, line = left - len(chunk), line + chunk.count(b"\n")
    return f"the byte 0x{error.object[error.start]:02X} on line {line}"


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

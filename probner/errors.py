"""The error that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager


class ProbnerError(ValueError):
    """Bad input or an impossible request. The message is one line: the cause, then the remedy."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's name or a line number before any such message raised in the block."""
    try:
        yield
    except ProbnerError as error:
        raise ProbnerError(f"{place}: {error}") from error


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Name the optional extra to install if an import in the block fails."""
    try:
        yield
    except ImportError as error:
        raise ProbnerError(
            f"{error.name} is not installed: run pip install '.[{extra}]' in probner's folder"
        ) from error


@contextmanager
def refusing(problem: str, remedy: str = "save or export it again") -> Iterator[None]:
    """Turn whatever a library raises at a damaged file into a message."""
    try:
        yield
    except ProbnerError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ProbnerError(f"{problem} ({cause:.100}): {remedy}") from error

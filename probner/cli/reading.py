"""The options of every command that reads files, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

# What a command passes on to `read_documents` or `read_labelled`.
ReadOptions = dict[str, Any]


def _read_options(
    text_column: Annotated[
        str | None,
        Option(metavar="NAME", help="The field that holds the text, or a path such as doc.text."),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            "--input-format", metavar="EXTENSION", help="Such as csv, whatever the input's name."
        ),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as cp1252, for input that is not Unicode.")
    ] = None,
    separator: Annotated[
        str | None, Option(metavar="CHARACTER|tab|none", help="What parts a table's cells.")
    ] = None,
    header_row: Annotated[
        int | None, Option(min=0, metavar="N", help="The row that names the columns; 0 for none.")
    ] = None,
    quotes: Annotated[
        bool | None,
        Option("--quotes/--no-quotes", help="Whether quotes in a table enclose cells."),
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="Read only this sheet of a workbook.")
    ] = None,
    tag_column: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The column of a CoNLL file that holds the tags."),
    ] = None,
    skip_bad_records: Annotated[
        bool, Option("--skip-bad-records", help="Report what cannot be read, and go on.")
    ] = False,
) -> None:
    """Only the signature is used."""


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Offer these options in place of the command's keyword `reading`, which gets their values."""
    shared = inspect.signature(_read_options).parameters
    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "reading"
    ]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in shared}
        command(**arguments, reading=reading)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options

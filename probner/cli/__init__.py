"""The command line. Commands import what they need when they run, so that help is instant."""

import errno
import gc
import io
import logging
import signal
import sys
import warnings

import typer

from probner.cli import learning, using
from probner.errors import ProbnerError
from probner.progress import log

app = typer.Typer(
    help="Find and type named entities in text that nobody has labelled.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    learning.fit,
    learning.train,
    using.tag,
    using.entities,
    using.evaluate,
    using.report,
    using.types,
):
    app.command()(command)


def run(arguments: list[str]) -> int:
    """Run a command, turning what a user can mend into one line. Returns the exit status."""
    try:
        return int(app(arguments or ["--help"], "probner", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See `probner --help`.", 2
    except ProbnerError as error:
        message, status = str(error), 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = ": free some space and run again" if error.errno == errno.ENOSPC else ""
        message, status = f"{place}{error.strerror or error}{remedy}", 1
    print("probner:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack some letters
    gc.set_threshold(200_000)  # imports and tagging make many objects, and hardly any cycles
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: log.warning("Warning: %s", message)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unfinished files are then removed
    status = run(sys.argv[1:])
    gc.freeze()  # or leaving takes a quarter of a short run, to look for cycles among the modules
    sys.exit(status)

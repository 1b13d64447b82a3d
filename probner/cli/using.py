"""The commands that read a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from probner.cli import options
from probner.cli.learning import print_types
from probner.cli.reading import ReadOptions, reads_files
from probner.errors import ProbnerError
from probner.progress import log, track


@reads_files
def tag(
    model: options.Model,
    inputs: options.Corpus,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="By default, JSON Lines on standard output."),
    ] = None,
    output_format: Annotated[
        str | None,
        Option(
            metavar="jsonl|conll|csv|tsv|xlsx|parquet|html|spacy|json",
            help="By default the extension; json is Label Studio's.",
        ),
    ] = None,
    min_score: options.MinScore = 0.0,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Tag on a local Dask cluster of N processes.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Tag on this Dask cluster.")
    ] = None,
    embeddings: options.MovedEmbeddings = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the entities in text."""
    from probner import Recognizer, read_documents, write_documents
    from probner.formats.writing import choose_format

    output = None if output == Path("-") else output
    output_format = choose_format(output, output_format)
    files = _checked_inputs(inputs, output)
    on_cluster = workers is not None or scheduler is not None
    if on_cluster and (output is None or (workers and scheduler)):
        raise ProbnerError("a cluster needs -o, and either --workers or --scheduler")
    recognizer = Recognizer.load(model, device, embeddings)
    documents = track(read_documents(files, **reading), "Documents")
    if on_cluster and output is not None:
        from probner.integrations.dask import connect, stream_on

        with connect(scheduler, workers or 1) as client:
            parts = output.with_name(f".{output.name}.parts")
            write_documents(
                stream_on(client, recognizer, documents, parts, min_score), output, output_format
            )
    else:
        write_documents(recognizer.stream(documents, min_score), output, output_format)


@reads_files
def entities(
    model: options.Model,
    corpus: options.Corpus,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="By default, CSV on standard output."),
    ] = None,
    output_format: Annotated[
        str | None, Option(metavar="csv|tsv|xlsx|parquet|jsonl", help="By default the extension.")
    ] = None,
    min_score: options.MinScore = 0.0,
    people: options.People = None,
    embeddings: options.MovedEmbeddings = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the distinct entities, with their mentions, documents and aliases."""
    from probner import Recognizer, read_documents
    from probner.formats.tables import entity_table
    from probner.formats.writing import TABLES, choose_format, write_table

    output = None if output == Path("-") else output
    output_format = choose_format(output, output_format, [*TABLES, "jsonl"])
    documents = track(read_documents(_checked_inputs(corpus, output), **reading), "Documents")
    found = Recognizer.load(model, device, embeddings).entities(documents, min_score, people or ())
    write_table(entity_table(found), output, output_format)


@reads_files
def evaluate(
    model: options.Model,
    labelled: options.Labelled,
    match: Annotated[
        bool,
        Option(
            "--match",
            help="Match types to the gold ones, one to one. Implied for discovered types.",
        ),
    ] = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Leave this label out on both sides.")
    ] = None,
    embeddings: options.MovedEmbeddings = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model against labelled text."""
    from probner import Recognizer, read_labelled

    gold = list(read_labelled(labelled, **reading))
    print(Recognizer.load(model, device, embeddings).evaluate(gold, match or None, ignore or ()))


@reads_files
def report(
    model: options.Model,
    corpus: options.Corpus,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    people: options.People = None,
    embeddings: options.MovedEmbeddings = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write one HTML page about what a model finds in a corpus."""
    from probner import Recognizer, read_documents

    files = _checked_inputs(corpus, output)
    documents = track(read_documents(files, **reading), "Documents")
    Recognizer.load(model, device, embeddings).report(documents, output, people or ())
    log.info("Wrote %s", output)


def types(
    model: options.Model,
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Rename a type.")] = None,
    merge: Annotated[
        list[str] | None, Option(metavar="A,B=NEW", help="Make several types one.")
    ] = None,
    drop: Annotated[list[str] | None, Option(metavar="NAME", help="Stop reporting a type.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Write here, and not in place.")
    ] = None,
    embeddings: options.MovedEmbeddings = None,
) -> None:
    """List a model's types; or rename, merge or drop some, without a refit."""
    from probner import Recognizer
    from probner.pipeline.ready_made import is_language_code

    names: dict[str, str | None] = dict.fromkeys(drop or [])
    for change in [*(rename or []), *(merge or [])]:
        old, equals, new = change.rpartition("=")
        if not equals:
            raise ProbnerError(f"{change!r} has no new name: write OLD=NEW, or A,B=NEW")
        names |= {name.strip(): new.strip() for name in old.split(",")}
    if names and output is None and is_language_code(model):
        raise ProbnerError(f"the ready-made model {model} cannot be changed: write a copy with -o")
    recognizer = Recognizer.load(model, "cpu", embeddings)
    if names or output:
        recognizer.relabel(names).save(output or model)
    print_types(recognizer)


def _checked_inputs(inputs: list[Path], output: Path | None) -> list[Path]:
    """The input files, once it is certain that the output replaces none of them, nor a model."""
    from probner.files import check_writable
    from probner.formats.reading import list_files
    from probner.pipeline.storage import is_model_file

    files = list_files(inputs)
    if output is not None and output.is_dir():
        raise ProbnerError(f"{output} is a folder: give -o the name of a file")
    if output is not None and (output.is_file() or not output.exists()):
        check_writable(output.resolve().parent)
    if output is not None and output.is_file():
        if any(path.exists() and output.samefile(path) for path in files):
            raise ProbnerError(f"{output} is also an input: choose another output")
        if is_model_file(output.resolve()):
            raise ProbnerError(f"{output} is part of a model: choose another output")
    return files

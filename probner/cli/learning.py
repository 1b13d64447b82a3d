"""The commands that make a model."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from probner.cli import options
from probner.cli.reading import ReadOptions, reads_files
from probner.progress import log

if TYPE_CHECKING:
    from probner.pipeline.recognizer import Recognizer

SHOWN_EXAMPLES = 5


@reads_files
def fit(
    corpus: options.Corpus,
    output: options.NewModel,
    types: Annotated[
        str | None,
        Option(
            metavar="NAMES|FILE",
            help='Such as "band,album", or TOML. Default: PER, LOC, ORG, MISC.',
        ),
    ] = None,
    discover: Annotated[
        str | None, Option(metavar="K|auto", help="Find this many types, without naming any.")
    ] = None,
    language: options.Language = None,
    embeddings: options.Embeddings = None,
    tagger_embeddings: options.TaggerEmbeddings = None,
    recipe: Annotated[
        str, Option(metavar="default|paper", help="Which stages to run.")
    ] = "default",
    inference: Annotated[
        str | None, Option(metavar="em|enumeration|svi", help="By default EM, wherever it applies.")
    ] = None,
    type_model: Annotated[
        str | None, Option(metavar="mixture|dagmm", help="What types mentions.")
    ] = None,
    prior: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="type-words, document, spelling, dirichlet, dirichlet-process, pitman-yor or "
            "logistic-normal.",
        ),
    ] = None,
    tagger: Annotated[
        str | None, Option(metavar="contextual|fast", help="`fast` tags without a transformer.")
    ] = None,
    training: options.Training = None,
    selector: options.Selector = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a tagger from unlabelled text."""
    from probner import Recognizer, read_documents
    from probner.pipeline.storage import check_target

    check_target(output)
    recognizer = Recognizer(
        types=types,
        discover=int(discover) if discover and discover.isdecimal() else discover,  # type: ignore[arg-type]
        language=language,
        embeddings=embeddings,
        tagger_embeddings=tagger_embeddings,
        recipe=recipe,
        inference=inference,
        type_model=type_model,
        prior=prior,
        tagger=tagger,
        training=training,
        selector=selector,
        seed=seed,
        device=device,
    )
    recognizer.fit(read_documents(corpus, **reading)).save(output)
    log.info("Saved %s", output)
    print_types(recognizer)


@reads_files
def train(
    labelled: options.Labelled,
    output: options.NewModel,
    tagger: Annotated[
        str, Option(metavar="contextual|fast|identifinder", help="The kind of tagger.")
    ] = "contextual",
    language: options.Language = None,
    embeddings: options.Embeddings = None,
    tagger_embeddings: options.TaggerEmbeddings = None,
    training: options.Training = None,
    selector: options.Selector = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a tagger from labelled text, such as corrected output."""
    from probner import Recognizer, read_labelled
    from probner.pipeline.storage import check_target

    check_target(output)
    recognizer = Recognizer(
        tagger=tagger,
        language=language,
        embeddings=embeddings,
        tagger_embeddings=tagger_embeddings,
        training=training,
        selector=selector,
        seed=seed,
        device=device,
    )
    recognizer.train(read_labelled(labelled, **reading)).save(output)
    log.info("Saved %s", output)
    print_types(recognizer)


def print_types(recognizer: "Recognizer") -> None:
    width = max(map(len, ["type", *recognizer.types_]))
    print(f"{'type':{width}}  mentions  examples")
    for name, found in recognizer.types_.items():
        line = f"{name:{width}}  {found.count:8,}  {', '.join(found.examples[:SHOWN_EXAMPLES])}"
        print("".join(filter(str.isprintable, line)))  # no control characters reach a terminal

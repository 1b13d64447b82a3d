"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[
    Path,
    Argument(
        metavar="MODEL",
        help="A model folder, or a language code such as en for its ready-made model.",
    ),
]
Corpus = Annotated[
    list[Path],
    Argument(help='Texts, documents, tables or folders of them; "-" is standard input.'),
]
Labelled = Annotated[
    list[Path],
    Argument(help="CoNLL, JSON Lines, spaCy, doccano or Label Studio files with entities."),
]
NewModel = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to write.")]
MinScore = Annotated[
    float, Option(min=0, max=1, metavar="P", help="Leave out entities that score less.")
]
People = Annotated[
    list[str] | None,
    Option(metavar="LABEL", help="A type of personal names, whose surnames join their full names."),
]
Language = Annotated[
    str | None, Option(metavar="CODE|FILE", help="Such as en, or a TOML file. Detected by default.")
]
Embeddings = Annotated[
    str | None,
    Option(metavar="NAME|PATH", help='A masked language model; or a vector file, or "corpus".'),
]
TaggerEmbeddings = Annotated[
    str | None, Option(metavar="PATH", help='Static vectors for the tagger: a file, or "corpus".')
]
MovedEmbeddings = Annotated[
    str | None, Option(metavar="NAME|PATH", help="Where the model's encoder is, if it has moved.")
]
Training = Annotated[
    str | None, Option(metavar="paper", help="Use the paper's optimiser settings.")
]
Selector = Annotated[
    str | None,
    Option(metavar="policy|none", help="Whether to filter sentences as the tagger trains."),
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same model.")]
Device = Annotated[
    str | None, Option(metavar="cpu|cuda", help="By default a GPU where there is one.")
]

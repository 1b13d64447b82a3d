"""What a user chooses for a fit, and what a fit gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from probner.tagging import Tagger


@dataclass(frozen=True)
class Settings:
    """The parameters of `Recognizer`. Wherever a name selects a part, an object does too."""

    types: Any = None
    discover: int | Literal["auto"] | None = None
    language: str | None = None
    embeddings: Any = None
    recipe: str = "default"
    inference: Any = "em"
    type_model: Any = None
    prior: Any = None
    tagger: str | None = None
    seed: int = 0
    device: str | None = None


@dataclass
class Fitted:
    """A trained tagger, and the record of how it came about.

    Attributes:
        examples: each label's most frequent mentions in the corpus.
        counts: each label's number of mentions in the corpus.
        histories: each stage's objective, step by step.
        embeddings: the name of the encoder or vectors used, if any.
        stages: each stage's result, for inspection. These are not saved.
    """

    tagger: Tagger
    examples: dict[str, list[str]]
    counts: dict[str, int]
    histories: dict[str, list[float]]
    embeddings: str | None = None
    stages: dict[str, Any] = field(default_factory=dict)

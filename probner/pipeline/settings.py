"""What a user chooses for a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Literal, TypeVar

from probner.errors import ProbnerError

T = TypeVar("T")

MAX_DISCOVERED = 64


@dataclass(eq=False)
class Settings:
    """Wherever a name selects a part, an object does too. None leaves it to the recipe.

    Attributes:
        types: names, as a list or separated by commas; a TOML file; or a mapping like that file.
        discover: the number of types to find without type words, or "auto".
        language: a code or a TOML file; detected by default.
        embeddings: a Hugging Face name or folder. The paper recipe also takes a vector file, a
            SENNA folder, or "corpus" to train vectors on the text.
        tagger_embeddings: static vectors for the `fast` tagger, chosen in the same way.
        recipe: "default", "paper" or a `Recipe`.
        inference: "em", "enumeration", "svi" or "pomegranate". By default EM, and SVI for a model
            without closed-form updates.
        span_model: a `GaussianHMM`.
        type_model: "mixture" or "dagmm", or a function of the number of components and a prior.
        prior: over the type model's weights; one of `probner.models.priors.PRIORS`.
        tagger: "contextual" or "fast"; for `train` also "identifinder".
        training: a `Training`, or "paper" for the paper's optimiser settings.
        selector: "policy" or "none".
        device: "cpu" or "cuda"; by default a GPU where there is one.
    """

    types: Any = None
    discover: int | Literal["auto"] | None = None
    language: Any = None
    embeddings: Any = None
    tagger_embeddings: Any = None
    recipe: Any = "default"
    inference: Any = None
    span_model: Any = None
    type_model: Any = None
    prior: Any = None
    tagger: str | None = None
    training: Any = None
    selector: Any = None
    seed: int = 0
    device: str | None = None

    def check(self) -> None:
        """Refuse choices that contradict each other, before any long work."""
        if self.discover is not None and self.types is not None:
            raise ProbnerError("types are either named or discovered: drop --types or --discover")
        if self.discover not in {None, "auto", *range(1, MAX_DISCOVERED + 1)}:
            raise ProbnerError(f'--discover takes a number from 1 to {MAX_DISCOVERED}, or "auto"')
        if not 0 <= self.seed < 2**32:
            raise ProbnerError(f"the seed must be from 0 to {2**32 - 1}")

    @property
    def discovers_types(self) -> bool:
        """Whether the types are clusters, whose names need not be those of any gold labels."""
        is_paper = str(self.recipe).lower() in {"paper", "<paperrecipe>"}
        return self.discover is not None or getattr(self.recipe, "discovers", is_paper)

    def recorded(self) -> dict[str, Any]:
        """The settings as JSON values. An object is recorded by the name of its class."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(Settings)}


def choose(kind: str, choice: Any, named: Mapping[str, T]) -> T:
    """The part that a name selects, or the object that was given in its place."""
    if not isinstance(choice, str):
        return choice  # type: ignore[no-any-return]
    if choice.lower() not in named:
        raise ProbnerError(f"unknown {kind} {choice!r}: choose {', '.join(named)}")
    return named[choice.lower()]


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, PathLike):
        return str(value)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"

"""What a recipe hands to the tagger."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.errors import ProbnerError
from probner.hardware import resolve_device
from probner.inference import METHODS
from probner.models.priors import PRIORS
from probner.pipeline.settings import Settings, choose
from probner.stages.fitting import Fitter
from probner.stages.types import TYPE_MODELS, TypeModel

MIN_MENTIONS = 20


@dataclass
class Labelling:
    """Noisy labels for the sentences.

    Attributes:
        sentences: as the stages read them, with case restored.
        stages: each stage's result, by name.
        vectors: [N, layers, H] the encoder's output for the sentences, if it was needed.
        extra: labelled sentences that were made up, as to hold the user's examples.
    """

    sentences: Sentences
    spans: Spans
    labels: list[str]
    stages: dict[str, Any] = field(default_factory=dict)
    vectors: Tensor | None = None
    extra: list[tuple[Sentences, Spans]] = field(default_factory=list)


@dataclass(frozen=True)
class Parts:
    """The objects that the settings name."""

    fitter: Fitter
    type_model: TypeModel
    prior: Any
    span_model: Any

    @classmethod
    def chosen(cls, settings: Settings, type_model: str) -> "Parts":
        method = choose("inference method", settings.inference, METHODS)
        return cls(
            Fitter(method, settings.seed, str(resolve_device(settings.device))),
            choose("type model", settings.type_model or type_model, TYPE_MODELS),
            choose("prior", settings.prior, PRIORS),
            settings.span_model,
        )


def require_mentions(sentences: Sentences, candidates: Spans) -> None:
    if (count := len(set(candidates.texts(sentences.words)))) < MIN_MENTIONS:
        raise ProbnerError(
            f"the corpus is too small: it has {count} different candidate names, and fitting "
            f"needs at least {MIN_MENTIONS}. Add text; a few hundred sentences are enough"
        )


def require_matches(spans: Spans, labels: list[str]) -> None:
    if not len(spans):
        raise ProbnerError(
            f"nothing in the corpus matches {', '.join(labels)}: name each type with a common "
            "noun in the corpus's language, or give example entities in a TOML file"
        )

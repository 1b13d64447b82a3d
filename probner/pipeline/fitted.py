"""What a fit gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from probner.corpus import Sentences, Spans
from probner.tagging import Tagger

EXAMPLES = 10


@dataclass(frozen=True)
class FoundType:
    """One of a tagger's labels: its mentions in the corpus, and the name that users see.

    Merged types share a name, and a dropped type has none.
    """

    name: str | None
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Fitted:
    """A tagger, and the record of how it came about.

    Attributes:
        types: one for each of the tagger's labels.
        language: its code.
        words: how many the tagger was trained on.
        histories: each stage's objective, step by step.
        embeddings: the encoder or vectors that were used.
        stages: each stage's result, for inspection. These are neither saved nor pickled.
        splits_hyphens: whether "London-Paris" is read as three words. Only a tagger that has
            learned to join "Rolls-Royce" again can afford that.
    """

    tagger: Tagger
    types: list[FoundType]
    language: str
    words: int
    histories: dict[str, list[float]]
    embeddings: str | None = None
    stages: Mapping[str, Any] = field(default_factory=dict, repr=False)
    splits_hyphens: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"stages": {}}


def found_types(labels: Sequence[str], sentences: Sentences, spans: Spans) -> list[FoundType]:
    """Each label with its count and its most frequent mentions."""
    mentions = [
        Counter(spans[spans.labels == k].texts(sentences.words)) for k in range(len(labels))
    ]
    return [
        FoundType(label, texts.total(), [text for text, _ in texts.most_common(EXAMPLES)])
        for label, texts in zip(labels, mentions, strict=True)
    ]

"""What a fit gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from probner.corpus import Sentences, Spans
from probner.tagging import Tagger

EXAMPLES = 10


@dataclass(frozen=True)
class FoundType:
    """One of a model's labels: its mentions in the corpus, and the name that users see.

    Merged types share a name, and a dropped type has none. `patterns` are the kinds of
    `probner.amounts` that find it, if the tagger does not.
    """

    name: str | None
    count: int
    examples: list[str]
    patterns: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str | None, mentions: Counter[str]) -> Self:
        """A type with the number of its mentions, and the most frequent of them."""
        return cls(name, mentions.total(), [text for text, _ in mentions.most_common(EXAMPLES)])


@dataclass(frozen=True)
class Fitted:
    """A tagger, and the record of how it came about.

    Attributes:
        tagger: None if patterns find every type.
        types: one for each of the tagger's labels, then those that patterns find.
        language: its code.
        words: how many the tagger was trained on.
        histories: each stage's objective, step by step.
        embeddings: the encoder or vectors that were used.
        stages: each stage's result, for inspection. These are neither saved nor pickled.
        splits_hyphens: whether "London-Paris" is read as three words. Only a tagger that has
            learned to join "Rolls-Royce" again can afford that.
    """

    tagger: Tagger | None
    types: list[FoundType]
    language: str
    words: int
    histories: dict[str, list[float]]
    embeddings: str | None = None
    stages: Mapping[str, Any] = field(default_factory=dict, repr=False)
    splits_hyphens: bool = False

    @property
    def tagger_names(self) -> list[str]:
        """The name of each of the tagger's labels, which is empty if its type was dropped."""
        return [found.name or "" for found in self.types if not found.patterns]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"stages": {}}


def found_types(labels: Sequence[str], sentences: Sentences, spans: Spans) -> list[FoundType]:
    """Each label with its count and its most frequent mentions."""
    mentions = [
        Counter(spans[spans.labels == k].texts(sentences.words)) for k in range(len(labels))
    ]
    return list(map(FoundType.of, labels, mentions))

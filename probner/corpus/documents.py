"""Documents and entities, addressed by character offsets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Entity(NamedTuple):
    """A typed mention. `document.text[start:end] == text`, and `score` is in [0, 1]."""

    start: int
    end: int
    text: str
    label: str
    score: float = 1.0


class Tokens(NamedTuple):
    """A text's words: `text[starts[i]:ends[i]]`, and how many of them each sentence has."""

    starts: Sequence[int]
    ends: Sequence[int]
    sentence_lengths: Sequence[int]


@dataclass
class Document:
    """A text, its entities, and the other fields of the record that it came from.

    `tokens` is None until the text is split; input that is already tokenised sets it.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    tokens: Tokens | None = field(default=None, repr=False, compare=False)

"""Documents and entities, addressed by character offsets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

from probner.errors import ProbnerError


class Entity(NamedTuple):
    """A typed mention. `document.text[start:end] == text`, and `score` is in [0, 1]."""

    start: int
    end: int
    text: str
    label: str
    score: float = 1.0


class Tokens(NamedTuple):
    """A text's words: `text[starts[i]:ends[i]]`, and how many of them each sentence has.

    `marked` is false for a stretch of a CoNLL file that no document marker opens.
    """

    starts: Sequence[int]
    ends: Sequence[int]
    sentence_lengths: Sequence[int]
    marked: bool = True


@dataclass
class Document:
    """A text, its entities, and the other fields of the record that it came from.

    `tokens` is None until the text is split; input that is already tokenised sets it.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    tokens: Tokens | None = field(default=None, repr=False, compare=False)

    def _repr_html_(self) -> str:
        from probner.corpus.markup import highlighted

        return highlighted(self)


def as_documents(texts: Iterable[Any]) -> Iterator[Document]:
    """Documents from strings or documents. A missing value, as pandas has them, is empty."""
    if isinstance(texts, str | bytes | PurePath | Mapping) or hasattr(texts, "columns"):
        raise ProbnerError(
            f"expected a list of texts, not one {type(texts).__name__}: "
            "pass [text], a table's column, or read_documents(path)"
        )
    return map(_as_document, texts)


def _as_document(text: Any) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return Document(text)
    if str(text) in {"None", "nan", "<NA>"}:
        return Document("")
    raise ProbnerError(f"expected text, not the {type(text).__name__} {text!r:.60}")

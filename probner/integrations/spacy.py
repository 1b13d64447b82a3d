"""A spaCy component: `nlp.add_pipe("probner", config={"model": "path/to/model"})`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from probner.pipeline.recognizer import Recognizer


class EntityComponent:
    """Sets `doc.ents`, each with `_.score`. Entities that an earlier component set are kept."""

    def __init__(self, model: str | None, min_score: float) -> None:
        self.model, self.min_score = model, min_score
        self._recognizer: Recognizer | None = None
        if not Span.has_extension("score"):
            Span.set_extension("score", default=None)

    @property
    def recognizer(self) -> "Recognizer":
        """Loaded on first use, so that a saved pipeline does not need the original folder."""
        # spaCy imports this module for every pipeline, so it must stay light.
        from probner import ProbnerError, Recognizer

        if self._recognizer is None:
            if self.model is None:
                raise ProbnerError('give the component a model: config={"model": "path/to/model"}')
            self._recognizer = Recognizer.load(self.model)
        return self._recognizer

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            tagged = self.recognizer.predict([doc.text for doc in batch], self.min_score)
            for doc, document in zip(batch, tagged, strict=True):
                taken, spans = {token.i for span in doc.ents for token in span}, []
                for start, end, _, label, score in document.entities:
                    span = doc.char_span(start, end, label, alignment_mode="expand")
                    if span and taken.isdisjoint(range(span.start, span.end)):
                        span._.score = score
                        spans.append(span)
                doc.ents = [*doc.ents, *filter_spans(spans)]
                yield doc

    def to_disk(self, path: Path, **_: Any) -> None:
        self.recognizer.save(path)

    def from_disk(self, path: Path, **_: Any) -> "EntityComponent":
        self.model, self._recognizer = str(Path(path).resolve()), None
        return self


@Language.factory("probner", default_config={"model": None, "min_score": 0.0}, assigns=["doc.ents"])
def make_component(
    nlp: Language, name: str, model: str | None, min_score: float
) -> EntityComponent:
    return EntityComponent(model, min_score)

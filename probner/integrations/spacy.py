"""A spaCy component: `nlp.add_pipe("probner", config={"model": "path/to/model"})`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans, minibatch

from probner.errors import ProbnerError

if TYPE_CHECKING:
    from probner.pipeline.recognizer import Recognizer


class EntityComponent:
    """Sets `doc.ents`, each with `_.score`. Entities that an earlier component set are kept."""

    def __init__(self, model: str | None, min_score: float) -> None:
        self.model, self.min_score = model, min_score
        self._recognizer: Recognizer | None = None
        _register_score()

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's types. spaCy also asks while it loads a pipeline, before there is a model."""
        try:
            return tuple(self.recognizer.types_)
        except ProbnerError:
            return ()

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """The scores of spaCy's own entity recognizer, for `nlp.evaluate`."""
        return get_ner_prf(examples)

    @property
    def recognizer(self) -> "Recognizer":
        """Loaded on first use, so that a saved pipeline does not need the original folder."""
        # spaCy imports this module for every pipeline, so it must stay light.
        from probner import Recognizer

        if self._recognizer is None:
            if self.model is None:
                raise ProbnerError('give the component a model: config={"model": "path/to/model"}')
            self._recognizer = Recognizer.load(self.model)
        return self._recognizer

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        _register_score()  # a process that unpickled the component has not done so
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


def _register_score() -> None:
    if not Span.has_extension("score"):
        Span.set_extension("score", default=None)


@Language.factory(
    "probner",
    default_config={"model": None, "min_score": 0.0},
    assigns=["doc.ents"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language, name: str, model: str | None, min_score: float
) -> EntityComponent:
    return EntityComponent(model, min_score)

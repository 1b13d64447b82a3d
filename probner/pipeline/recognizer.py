"""The estimator."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from probner.corpus import Document
from probner.corpus.documents import as_documents
from probner.errors import ProbnerError
from probner.grouping import DistinctEntity, group_entities
from probner.pipeline import ready_made, storage
from probner.pipeline.fitted import EXAMPLES, Fitted, FoundType
from probner.pipeline.patterns import fit_patterns, needs_no_tagger
from probner.pipeline.prediction import batches, mention_map, tag_batch
from probner.pipeline.settings import Settings

if TYPE_CHECKING:
    from probner.evaluation import Evaluation
    from probner.pipeline.run import Run


class Recognizer(Settings):
    """Finds and types named entities. It follows scikit-learn's conventions.

    Texts are strings or `Document`s, in any iterable such as a pandas column. The parameters are
    those of `Settings`.

    Attributes:
        model_: the fitted tagger, with its histories and each stage's result.
    """

    model_: Fitted

    def fit(self, texts: Iterable[Any], y: None = None) -> Self:
        """Learn from text alone. Any entities that documents come with are not read."""
        self.check()
        documents = as_documents(texts)
        if needs_no_tagger(self):
            self.model_ = fit_patterns(documents, self)
            return self
        from probner.pipeline.unlabelled import fit_unlabelled

        self.model_ = fit_unlabelled(documents, self)
        return self

    def stages(self, texts: Iterable[Any]) -> "Run":
        """The stages that `fit` would run on the texts, each run when its result is needed."""
        self.check()
        documents = as_documents(texts)
        from probner.pipeline.unlabelled import start_run

        run = start_run(documents, self).run
        if run.task.types == []:
            raise ProbnerError("patterns find all of these types, so no stage runs: call fit")
        return run

    def train(self, documents: Iterable[Document]) -> Self:
        """Learn from documents whose entities are labelled."""
        self.check()
        from probner.pipeline.supervised import train_labelled

        self.model_ = train_labelled(as_documents(documents), self)
        return self

    def predict(self, texts: Iterable[Any], min_score: float = 0.0) -> list[Document]:
        """A document with its entities for each text. Safe to call from several threads."""
        return list(self.stream(texts, min_score))

    def stream(self, texts: Iterable[Any], min_score: float = 0.0) -> Iterator[Document]:
        """As `predict`, holding only a batch of documents at a time."""
        if not 0 <= min_score <= 1:
            raise ProbnerError(f"scores run from 0 to 1, so {min_score} cannot be the least one")
        fitted = self._fitted()
        tagged = (tag_batch(fitted, batch, min_score) for batch in batches(as_documents(texts)))
        return chain.from_iterable(tagged)

    def entities(
        self, texts: Iterable[Any], min_score: float = 0.0, people: Iterable[str] = ()
    ) -> list[DistinctEntity]:
        """The distinct entities in the texts, the most mentioned first.

        `people` names types of personal names, if their labels are not words such as "person".
        """
        return group_entities(self.stream(texts, min_score), self._known_types(people))

    def evaluate(
        self, documents: Iterable[Document], match: bool | None = None, ignore: Iterable[str] = ()
    ) -> "Evaluation":
        """Score against labelled documents; see `probner.evaluation.evaluate`.

        By default, types are matched one to one if they were discovered.
        """
        from probner.evaluation import evaluate

        gold = list(as_documents(documents))
        if match is None:
            match = self.discovers_types
        return evaluate(gold, self.predict(gold), match, ignore)

    def score(self, documents: Iterable[Document], y: None = None) -> float:
        """Overall F1, from 0 to 1, on labelled documents."""
        return self.evaluate(documents).overall.f1 / 100

    def report(
        self, texts: Iterable[Any], path: str | PathLike[str], people: Iterable[str] = ()
    ) -> None:
        """Write one self-contained HTML page about the entities in the texts."""
        from probner.display.report import Summary, write_report

        summary = Summary.of(self.stream(texts), self.types_, self._known_types(people))
        write_report(
            Path(path), summary, mention_map(self.model_, summary.shown), self.model_.histories
        )

    @property
    def types_(self) -> dict[str, FoundType]:
        """Each label, with its count and most frequent mentions in the corpus fitted."""
        groups: dict[str, list[FoundType]] = {}
        for found in self.model_.types:
            if found.name is not None:
                groups.setdefault(found.name, []).append(found)
        types = {}
        for name, group in groups.items():
            in_turn = chain.from_iterable(zip_longest(*(found.examples for found in group)))
            examples = list(dict.fromkeys(filter(None, in_turn)))[:EXAMPLES]
            patterns = [kind for found in group for kind in found.patterns]
            types[name] = FoundType(name, sum(found.count for found in group), examples, patterns)
        return types

    def relabel(self, names: Mapping[str, str | None]) -> Self:
        """Rename types without a refit. Types given one name merge, and None drops a type."""
        fitted = self._fitted()
        self._known_types(names)
        if any(name is not None and not name.strip() for name in names.values()):
            raise ProbnerError("a type's new name cannot be empty")
        types = [replace(t, name=names.get(t.name or "", t.name)) for t in fitted.types]
        if not any(found.name for found in types):
            raise ProbnerError("that would drop every type: keep at least one")
        self.model_ = replace(fitted, types=types)
        return self

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model. An earlier model there stays whole until this one is."""
        storage.save(Path(folder), self._fitted(), self.recorded())

    @classmethod
    def load(
        cls, folder: str | PathLike[str], device: str | None = None, embeddings: str | None = None
    ) -> Self:
        """Read a model from a folder, or a language's ready-made model by its code, such as "en".

        No code is run from the model. `embeddings` locates an encoder that has moved.
        """
        read = ready_made.load if ready_made.is_language_code(folder) else storage.load
        fitted, settings = read(Path(folder), device, embeddings)
        known = {
            field.name: settings[field.name] for field in fields(cls) if field.name in settings
        }
        recognizer = cls(**known).set_params(device=device)
        recognizer.model_ = fitted
        return recognizer

    # scikit-learn's base class would offer the rest, but importing it doubles the start-up time.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ProbnerError(f"Recognizer has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(False), input_tags=InputTags(two_d_array=False, string=True))

    def __repr__(self) -> str:
        changed = [
            field.name for field in fields(self) if getattr(self, field.name) != field.default
        ]
        return f"Recognizer({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    def _known_types(self, names: Iterable[str]) -> list[str]:
        names = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in names if name not in self.types_]:
            raise ProbnerError(
                f"no type is called {unknown[0]!r}: the types are {', '.join(self.types_)}"
            )
        return names

    def _fitted(self) -> Fitted:
        if not hasattr(self, "model_"):
            raise ProbnerError("this Recognizer is not fitted: call fit, train or Recognizer.load")
        return self.model_

"""The recipe of Luo, Zhao and Zhan (2020): static vectors, and no type words."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import torch

from probner.embeddings.static import distil_vectors
from probner.errors import ProbnerError
from probner.pipeline.run import Recipe, Run, Task
from probner.pipeline.settings import Settings
from probner.pipeline.trainer import TaggerTrainer, Trained
from probner.refine.selector import PolicySelector
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import Training
from probner.stages.paper_spans import (
    DictionarySpanStage,
    PhraseStage,
    StaticText,
    coarse_dictionary,
    lowered_openings,
)
from probner.stages.paper_types import ClusterStage
from probner.stages.resolution import Labelling


@dataclass(frozen=True)
class StaticTextStage:
    """Gives the text the user's static vectors, or else each word's mean contextual one.

    Attributes:
        min_words: a shorter corpus is refused.
        dimensions: the principal components that are kept of the mean vectors.
        span_dimensions: how many of those the spans are found from.
    """

    min_words: int = 200
    dimensions: int = 200
    span_dimensions: int = 100

    def run(self, task: Task) -> StaticText:
        if len(task.excerpt) < self.min_words:
            raise ProbnerError(
                f"the corpus is too small: it has {len(task.excerpt)} words, and the paper recipe "
                f"needs at least {self.min_words}. Add text, or use the default recipe"
            )
        provider = task.embeddings
        sentences = lowered_openings(provider.restored)
        if provider.is_static:
            table = torch.from_numpy(provider.word_vectors.lookup(sentences.vocabulary[0]))
            return StaticText(sentences, table, table, None)
        vectors = provider.encoder.encode(provider.restored, cache=True)
        table = torch.from_numpy(distil_vectors(sentences, vectors[:, -1], self.dimensions).vectors)
        return StaticText(sentences, table, table[:, : self.span_dimensions], vectors)


@dataclass(frozen=True)
class PaperRecipe(Recipe):
    """Two clusters of words, a GHMM, a DAGMM, and a tagger with an instance selector."""

    discovers: ClassVar[bool] = True
    default_tagger: ClassVar[str] = "fast"

    text: StaticTextStage = field(default_factory=StaticTextStage)
    spans: DictionarySpanStage = field(default_factory=DictionarySpanStage)
    phrases: PhraseStage = field(default_factory=PhraseStage)
    types: ClusterStage = field(default_factory=ClusterStage)
    tagger: TaggerTrainer = TaggerTrainer(
        Training(epochs=3, min_steps=300, learning_rate=0.004), PolicySelector()
    )

    def stages(self) -> dict[str, Callable[[Run], Any]]:
        return {
            "text": lambda run: self.text.run(run.task),
            "dictionary": lambda run: coarse_dictionary(run["text"], self.fitter.seed),
            "spans": lambda run: self.spans.run(run["text"], run["dictionary"], self.fitter),
            "phrases": lambda run: self.phrases.run(
                run["text"].sentences, run["spans"].spans, run["dictionary"].listed
            ),
            "types": lambda run: self.types.run(
                run["text"], run["phrases"], int(run.task.settings.discover or 4), self.fitter
            ),
            "resolution": lambda run: Labelling(
                run.task.excerpt.sentences, run["types"].spans, run["types"].labels
            ),
            "tagger": self._train,
        }

    def configured(self, settings: Settings) -> Self:
        if settings.discover == "auto":
            raise ProbnerError("the paper recipe needs a number of types: use --discover K")
        return replace(
            self,
            fitter=self.fitter_for(settings),
            spans=replace(self.spans, model=settings.span_model or self.spans.model),
            types=replace(self.types, **self.type_parts(settings)),
            tagger=self.tagger.configured(settings),
        )

    def _train(self, run: Run) -> Trained:
        provider, labelling, vectors = run.task.embeddings, run["resolution"], run["text"].vectors
        is_fast = (run.task.settings.tagger or self.default_tagger).lower() == "fast"
        inputs = Inputs(
            provider.tagger_table(), None if is_fast else provider.encoder, provider.casing
        )
        tagger = NeuralTagger.untrained(
            labelling.labels, inputs, self.tagger.seed, self.tagger.device
        )
        texts = [(labelling.sentences, labelling.spans)]
        return self.tagger.run(tagger, texts, [] if vectors is None else [vectors])

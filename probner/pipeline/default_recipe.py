"""The default recipe: the reference model is the prior, and the corpus is the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from probner.corpus import Spans
from probner.errors import ProbnerError
from probner.evidence import (
    CapitalRates,
    CapitalRuns,
    Categories,
    EncodedText,
    EvidenceSource,
    ExampleEvidence,
    Mentions,
    NoNames,
    NounPhrases,
    OtherUses,
    PromptEvidence,
    ReferenceEvidence,
)
from probner.evidence.connectors import Connectors
from probner.language import resolve_types
from probner.pipeline.adaptation import AdaptationStage
from probner.pipeline.reference_recipe import learn_casing, reference_tagger
from probner.pipeline.run import Recipe, Run, Task
from probner.pipeline.settings import Settings
from probner.progress import log
from probner.reference.texts import has_text, read_text
from probner.stages.combination import TypeEvidence, gather_candidates, type_evidence, word_evidence
from probner.stages.discovery import DiscoveryStage
from probner.stages.resolution import ResolutionStage
from probner.stages.spans import SpanStage
from probner.stages.types import TypeStage

DEFAULT_EVIDENCE: tuple[EvidenceSource, ...] = (
    NoNames(),
    CapitalRates(),
    OtherUses(),
    CapitalRuns(),
    NounPhrases(),
    PromptEvidence(),
    ReferenceEvidence(),
    ExampleEvidence(),
)


@dataclass(frozen=True)
class TextStage:
    """Prepares the corpus for the encoder, and finds the reference model that goes with it.

    Attributes:
        min_words: a shorter corpus is filled up to this with reference text, which follows it.
    """

    min_words: int = 8000

    def run(self, task: Task) -> EncodedText:
        provider, code = task.embeddings, task.language.code
        if provider.is_static:
            raise ProbnerError(
                "static vectors cannot answer prompts: use --recipe paper, or an encoder"
            )
        corpus, reference = task.excerpt.sentences, read_text(code if has_text(code) else "en")
        filling = reference.sample(self.min_words - len(task.excerpt))
        no_names = np.append(np.zeros(len(task.excerpt), bool), filling.no_names)
        known = corpus + reference.sentences if has_text(code) else corpus
        return EncodedText(
            corpus + filling.sentences,
            learn_casing(known, provider.cased_vocabulary, task.language),
            task.language,
            provider.encoder,
            no_names,
            reference_tagger(task.language, provider.encoder),
            len(filling.no_names),
        )


@dataclass(frozen=True)
class DefaultRecipe(Recipe):
    """Evidence, then a GHMM for the names, a mixture for their types, and a tagger.

    Attributes:
        evidence: the sources, in the order in which they score types.
    """

    splits_hyphens: ClassVar[bool] = True

    text: TextStage = field(default_factory=TextStage)
    evidence: Sequence[EvidenceSource] = DEFAULT_EVIDENCE
    spans: SpanStage = field(default_factory=SpanStage)
    connectors: Connectors = field(default_factory=Connectors)
    discovery: DiscoveryStage = field(default_factory=DiscoveryStage)
    types: TypeStage = field(default_factory=TypeStage)
    resolution: ResolutionStage = field(default_factory=ResolutionStage)
    tagger: AdaptationStage = field(default_factory=AdaptationStage)

    def stages(self) -> dict[str, Callable[[Run], Any]]:
        return {
            "text": lambda run: self.text.run(run.task),
            "evidence": lambda run: word_evidence(run["text"], self.evidence),
            "spans": lambda run: self.spans.run(run["text"], run["evidence"], self.fitter),
            "connectors": lambda run: self.connectors.run(run["text"], run["spans"].spans),
            "discovery": self._discover,
            "hints": lambda run: run["discovery"] or self._gather_hints(run),
            "types": lambda run: self.types.run(run["hints"], self.fitter),
            "resolution": lambda run: self.resolution.run(run["hints"], run["types"].spans),
            "tagger": lambda run: self.tagger.run(
                run["text"], run["spans"], run["resolution"], run["hints"].categories.types
            ),
        }

    def configured(self, settings: Settings) -> Self:
        return replace(
            self,
            fitter=self.fitter_for(settings),
            spans=replace(self.spans, model=settings.span_model or self.spans.model),
            types=replace(self.types, **self.type_parts(settings)),
            tagger=self.tagger.configured(settings),
        )

    def _discover(self, run: Run) -> TypeEvidence | None:
        if (count := run.task.settings.discover) is None:
            return None
        names: Spans = run["connectors"]
        log.info("Clustering %d names", len(names))
        mentions = Mentions(run["text"], names, np.ones(len(names), bool))
        return self.discovery.run(mentions, count, self.fitter.seed)

    def _gather_hints(self, run: Run) -> TypeEvidence:
        language, names = run.task.language, run["connectors"]
        log.info("Typing %d names", len(names))
        categories = Categories.of(resolve_types(run.task.types, language), language)
        mentions = gather_candidates(run["text"], names, categories, self.evidence)
        return type_evidence(mentions, categories, self.evidence)

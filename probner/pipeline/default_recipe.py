"""The default recipe: contextual vectors, a name prior from case, and types from prompts."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.spans import concatenated
from probner.embeddings.encoder import Encoder
from probner.embeddings.prompter import Prompter
from probner.embeddings.reduction import principal_components
from probner.kernels.chain import Floats
from probner.language import EntityType, Language
from probner.pipeline.labelling import Labelling, Parts, require_matches, require_mentions
from probner.progress import log
from probner.stages import discovery, examples, terms
from probner.stages.connectors import join_connectors
from probner.stages.hints import PROMPTS, Questioner
from probner.stages.mentions import Mentions, normalised
from probner.stages.name_prior import firmed
from probner.stages.phrases import find_phrases
from probner.stages.prompts import mention_prompts, sample_of, varied_sample
from probner.stages.spans import find_names
from probner.stages.titles import without_titles
from probner.stages.type_words import own_nouns
from probner.stages.types import type_mentions

WORD_COMPONENTS = 256
# A type matches nothing if its words are this improbable even for its likeliest mentions.
LEAST_EVIDENCE = 0.01


@dataclass
class DefaultRecipe:
    """Runs the stages on sentences whose case is restored, and keeps their results in `stages`.

    `ordinary` [N] says whether each word is also written in lower case.
    """

    sentences: Sentences
    ordinary: np.ndarray
    language: Language
    encoder: Encoder
    parts: Parts
    stages: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.prompter = Prompter(self.encoder)
        self.vectors = self.encoder.encode(self.sentences, cache=True)
        size = min(WORD_COMPONENTS, max(2, len(self.vectors) // 20))
        self.components = principal_components(self.vectors[:, -1], size)

    def names(self, prior: Floats, guessed: bool = False) -> Spans:
        """The names, given each word's prior [N] of being in one, which may be `guessed`."""
        log.info("Finding names")
        if guessed:
            prior = firmed(prior, self.components)
        found = find_names(
            self.sentences, self.components, prior, self.parts.fitter, self.parts.span_model
        )
        names = found.spans
        if guessed:  # B and I then drift toward first names and surnames, so only their runs count
            names = Spans.from_tags(2 * (names.to_tags(len(prior)) > 0), self.sentences.bounds)
        joined = join_connectors(
            self.sentences, names, self.vectors[:, -1], self.components, self.ordinary
        )
        self.stages |= {"prior": prior, "spans": found, "names": joined}
        return joined

    def typed(self, names: Spans, types: list[EntityType]) -> Labelling:
        """Label the names, and any noun phrases, with the types that were asked for."""
        log.info("Typing %d names", len(names))
        questioner = Questioner.about(types, self.language, self.prompter)
        evidence, phrases = questioner.ask(self.sentences, names), names[np.arange(0)]
        common = torch.zeros(len(questioner.kinds), dtype=torch.bool)
        if self.language.articles and not all(each.general for each in types):
            candidates = find_phrases(self.sentences, names, self.components, self.language)
            of_phrases = questioner.ask(self.sentences, candidates)
            common = questioner.common_types(evidence, of_phrases)
            if common.any():
                evidence, phrases = torch.cat([evidence, of_phrases]), candidates
        mentions = self._mentions(names, phrases)
        hints = questioner.hints(mentions, evidence, common)
        given = examples.example_words(types, self.language)
        if given:
            hints = examples.guided_hints(
                mentions, hints, given, self.encoder, self.parts.fitter.seed
            )
        strongest = questioner.by_kind(evidence).topk(3, dim=0).values.mean(0)
        for number, each in enumerate(types):
            if not each.examples and strongest[number] < LEAST_EVIDENCE:
                hints[:, number] = 0

        hints, owners = questioner.by_component(mentions, evidence, normalised(hints))
        spans = self._assigned(mentions, hints, owners, len(types))
        names, phrases = spans[~mentions.is_phrase], spans[mentions.is_phrase]
        names = terms.with_abbreviations(self.sentences.words, names, phrases, common.numpy())
        if len(phrases):
            phrases = terms.within_phrases(self.sentences.words, phrases)
            nouns = own_nouns(types, self.language)
            phrases = terms.without_generic(
                self.sentences.words, self.stages["names"], phrases, nouns
            )
        labelling = self._finished(names, phrases, [each.label for each in types])
        return self._with_examples(labelling, given) if given else labelling

    def discovered(self, names: Spans, count: int | str) -> Labelling:
        """Cluster the names into `count` types, leaving out dates and titles."""
        log.info("Clustering %d names", len(names))
        mentions, seed = self._mentions(names, names[np.arange(0)]), self.parts.fitter.seed
        asked = sample_of(len(names), PROMPTS, seed=0)  # the same for every fit, so it is cached
        asked = asked[varied_sample(mentions.strings[asked], discovery.REPEATS, PROMPTS, 0)]
        states = self.prompter.states(mention_prompts(self.sentences, names[asked], self.language))
        hints = discovery.discover(
            mentions, asked, states, self.prompter, self.language, count, seed
        )
        labels = hints.shape[1] - 1
        spans = self._assigned(mentions, hints, torch.arange(labels + 1), labels)
        named = discovery.readable_names(self.prompter, states, spans.labels[asked], labels)
        return self._finished(spans, spans[np.arange(0)], named)

    def _mentions(self, names: Spans, phrases: Spans) -> Mentions:
        spans = concatenated(names, phrases)
        require_mentions(self.sentences, spans)
        is_phrase = np.arange(len(spans)) >= len(names)
        return Mentions(self.sentences, self.vectors, spans, is_phrase)

    def _assigned(
        self, mentions: Mentions, hints: Tensor, owners: Tensor, label_count: int
    ) -> Spans:
        """Label each mention by its components' `owners`; those past the labels reject it."""
        typing = type_mentions(
            mentions, hints, self.parts.fitter, self.parts.type_model, self.parts.prior
        )
        scores, best = (typing.posteriors @ torch.nn.functional.one_hot(owners).float()).max(1)
        labels = np.where(best < label_count, best, terms.REJECTED)
        typed = replace(mentions.spans, labels=labels, scores=scores.double().numpy())
        self.stages |= {"mentions": mentions, "types": typing, "typed": typed}
        return typed

    def _finished(self, names: Spans, phrases: Spans, labels: list[str]) -> Labelling:
        names = without_titles(self.sentences, names, self.components)
        spans = terms.overlaid(names, phrases, len(self.vectors))
        require_matches(spans, labels)
        return Labelling(self.sentences, spans, labels, self.stages, self.vectors)

    def _with_examples(self, found: Labelling, given: list[tuple[int, list[str]]]) -> Labelling:
        """Add sentences that hold the examples, so that the tagger learns those too."""
        made, spans, origins = examples.substituted(
            given, self.sentences, found.spans, self.parts.fitter.seed
        )
        tags = np.where(
            origins < 0,
            spans.to_tags(len(origins)),
            found.spans.to_tags(len(self.vectors))[origins],
        )
        return replace(found, extra=[(made, Spans.from_tags(tags, made.bounds))])

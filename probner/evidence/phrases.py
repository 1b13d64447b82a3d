"""Noun phrases: the candidates for types whose entities have no capitals."""

from dataclasses import dataclass

import numpy as np

from probner.corpus import Spans
from probner.corpus.casing import word_flags
from probner.corpus.ragged import owners
from probner.evidence.base import EvidenceSource
from probner.evidence.categories import Categories
from probner.evidence.denoising import denoise_prior
from probner.evidence.text import EncodedText


@dataclass(frozen=True)
class NounPhrases(EvidenceSource):
    """Proposes runs of nouns and their modifiers, which may include names but are more than that.

    Such words tend to follow an article, and verbs and prepositions to precede one. That tendency
    is the prior of a two-component mixture over the words' vectors.

    Attributes:
        dimensions: the principal components that the mixture reads.
        temperature: of the mixture.
        anchor: the strength of the prior that holds the mixture to that tendency.
    """

    dimensions: int = 128
    temperature: float = 2.0
    anchor: float = 0.0

    def propose(self, text: EncodedText, names: Spans, categories: Categories) -> Spans | None:
        if not text.language.articles or categories.all_general:
            return None
        article, sentences = text.articles, text.sentences
        rows = sentences.folded_vocabulary[1]
        continues = np.diff(owners(sentences.bounds), prepend=-1) == 0
        after, before = np.roll(article, 1) & continues, np.roll(article & continues, -1)
        afters, befores = np.bincount(rows, after)[rows], np.bincount(rows, before)[rows]
        is_word = word_flags(sentences, lambda word: any(map(str.isalnum, word)))
        in_name = names.to_tags(len(rows)) > 0
        prior = np.select(
            [article, ~is_word, in_name | after, before],
            [0.001, 0.02, 0.98, 0.05],
            (afters + 0.5) / (afters + befores + 1),
        )
        vectors = text.components[:, : self.dimensions]
        nominal = (
            denoise_prior(vectors, prior.clip(0.001, 0.98), self.temperature, self.anchor).numpy()
            > 0.5
        )
        nominal &= is_word
        hyphen = word_flags(sentences, "-".__eq__) & continues & np.roll(continues, -1)
        nominal |= in_name | (hyphen & np.roll(nominal, 1) & np.roll(nominal, -1))
        runs = Spans.from_tags(2 * nominal.astype(np.int64), sentences.bounds)
        return runs[~text.is_proper(runs, names)]

"""Noun phrases: the candidates for types whose entities have no capitals."""

import numpy as np
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.casing import word_flags
from probner.corpus.ragged import owners
from probner.language import Language
from probner.stages.fitting import either, sharpened
from probner.stages.name_prior import article_flags


def find_phrases(
    sentences: Sentences, names: Spans, components: Tensor, language: Language
) -> Spans:
    """Runs of nouns and their modifiers, which may include names but are more than one.

    Such words tend to follow an article, and verbs and prepositions to precede one. That tendency
    is the prior of a two-component mixture over the words' principal components [N, D].
    """
    article, rows = article_flags(sentences, language), sentences.folded_vocabulary[1]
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
    nominal = sharpened(components[:, :128], either(prior.clip(0.001, 0.98)), 2)[:, 1].numpy() > 0.5
    nominal &= is_word
    hyphen = word_flags(sentences, "-".__eq__) & continues & np.roll(continues, -1)
    nominal |= in_name | (hyphen & np.roll(nominal, 1) & np.roll(nominal, -1))
    runs = Spans.from_tags(2 * nominal.astype(np.int64), sentences.bounds)
    name_ends = np.zeros(len(rows), np.int64)
    name_ends[names.starts] = names.ends
    return runs[name_ends[runs.starts] != runs.ends]

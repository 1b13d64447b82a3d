"""Asking the language model what kind of thing each mention is."""

from collections.abc import Sequence

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints, owners
from probner.embeddings.prompter import Prompt
from probner.language import Language

WORDS_BEFORE = 6
WORDS_AFTER = 3
MENTION_WORDS = 12


def mention_prompts(
    sentences: Sentences, mentions: Spans, language: Language, blank: Sequence[str | None] = (None,)
) -> list[Prompt]:
    """Each mention in its context, followed by the template: "... Lyon and other ___ ..."."""
    words, sentence = sentences.words, owners(sentences.bounds)[mentions.starts]
    lefts = np.maximum(mentions.starts - WORDS_BEFORE, sentences.bounds[sentence])
    rights = np.minimum(mentions.ends + WORDS_AFTER, sentences.bounds[sentence + 1])
    places = zip(lefts, mentions.starts, mentions.ends, rights, strict=True)
    return [
        [
            *words[left:start],
            *language.fill(words[start:end][:MENTION_WORDS], list(blank), turn),
            *(words[end:right] or ["."]),
        ]
        for turn, (left, start, end, right) in enumerate(places)
    ]


def sample_of(count: int, limit: int, seed: int) -> Ints:
    """Up to `limit` of `count` rows, in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:limit])


def varied_sample(strings: Ints, repeats: int, limit: int, seed: int) -> Ints:
    """As `sample_of`, with at most `repeats` rows for each of the `strings` [M]."""
    order = np.random.default_rng(seed).permutation(len(strings))
    order = order[np.argsort(strings[order], kind="stable")]
    early = order[np.arange(len(order)) - np.searchsorted(strings[order], strings[order]) < repeats]
    return np.sort(early[sample_of(len(early), limit, seed)])

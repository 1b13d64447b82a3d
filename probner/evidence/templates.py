"""Asking the language model what kind of thing each mention is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints, owners
from probner.embeddings.prompter import Prompt
from probner.language import Language

MENTION_WORDS = 12


class Phrasing(NamedTuple):
    """One way to ask about a mention.

    Attributes:
        before: the words of context kept before it.
        after: those kept after it.
        blank_first: whether to use "___ such as Lyon", and not "Lyon and other ___".
    """

    before: int = 6
    after: int = 3
    blank_first: bool = False


IN_CONTEXT, ALONE, BLANK_FIRST = Phrasing(), Phrasing(0, 0), Phrasing(blank_first=True)


def mention_prompts(
    sentences: Sentences,
    mentions: Spans,
    language: Language,
    blank: Sequence[str | None] = (None,),
    phrasing: Phrasing = IN_CONTEXT,
) -> list[Prompt]:
    """Each mention in its context and in a template: "... Lyon and other ___ ..."."""
    words, sentence = sentences.words, owners(sentences.bounds)[mentions.starts]
    lefts = np.maximum(mentions.starts - phrasing.before, sentences.bounds[sentence])
    rights = np.minimum(mentions.ends + phrasing.after, sentences.bounds[sentence + 1])
    places = zip(lefts, mentions.starts, mentions.ends, rights, strict=True)
    return [
        [
            *words[left:start],
            *language.fill(
                words[start:end][:MENTION_WORDS], list(blank), turn, phrasing.blank_first
            ),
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

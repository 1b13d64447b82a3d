"""Example entities, put into sentences of the corpus so that they have contexts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import owners
from probner.corpus.segmentation import split, to_sentences
from probner.embeddings.reduction import CHUNK_ROWS, cat_lazily, directions_about, range_means
from probner.evidence.base import EvidenceSource
from probner.evidence.categories import Categories
from probner.evidence.mentions import Mentions
from probner.language import EntityType, Language

CONTEXTS = 6  # for each example


@dataclass(frozen=True)
class ExampleEvidence(EvidenceSource):
    """Favours the type whose examples a candidate is most like. An example itself is clamped.

    Attributes:
        sharpness: the log-odds for each unit of cosine with a type's examples.
        neutral: the cosine that counts neither for nor against a type.
    """

    sharpness: float = 10.0
    neutral: float = 0.15

    def score_types(
        self, mentions: Mentions, categories: Categories, prior: Tensor
    ) -> Tensor | None:
        text, examples = mentions.text, example_words(categories.types, mentions.text.language)
        if not examples:
            return None
        guessed = replace(mentions.spans, labels=categories.labels[prior.argmax(1)].numpy())
        made, spans, _ = substituted(examples, text.sentences, guessed, seed=0)
        rows = torch.arange(len(mentions))
        directions = directions_about(rows, mentions.means)
        vectors = range_means(text.encoder.encode(made).flatten(1), spans.starts, spans.ends)
        vectors = directions(vectors.float().unflatten(0, (-1, CONTEXTS)).mean(1))
        labels = torch.tensor([label for label, _ in examples])
        guided = labels.unique()
        centroids = normalize(torch.stack([vectors[labels == label].mean(0) for label in guided]))
        chunks = map(mentions.means, rows.split(CHUNK_ROWS))
        cosines = cat_lazily((directions(chunk) @ centroids.T for chunk in chunks), len(rows))
        of_label = (guided[:, None] == categories.labels).float()
        scores: Tensor = self.sharpness * (cosines - self.neutral) @ of_label

        known = {" ".join(words).lower(): label for label, words in examples}
        for row, spelling in enumerate(map(str.lower, mentions.texts)):
            if spelling in known:
                scores[row] = (categories.labels == known[spelling]).log()
        return scores


def example_words(types: Sequence[EntityType], language: Language) -> list[tuple[int, list[str]]]:
    """Each example's type number and words."""
    return [
        (label, to_sentences([text], [split(text, language.code, True)]).words)
        for label, each in enumerate(types)
        for text in sorted(each.examples)
    ]


def example_sentences(
    types: Sequence[EntityType], language: Language, sentences: Sentences, spans: Spans, seed: int
) -> list[tuple[Sentences, Spans]]:
    """Labelled sentences that hold the types' examples, if they have any, for a tagger to learn."""
    examples = example_words(types, language)
    if not examples or not len(spans):
        return []
    made, placed, origins = substituted(examples, sentences, spans, seed)
    tags = spans.to_tags(len(sentences.words))[origins]
    return [
        (made, Spans.from_tags(np.where(origins < 0, placed.to_tags(len(tags)), tags), made.bounds))
    ]


def substituted(
    examples: list[tuple[int, list[str]]], sentences: Sentences, spans: Spans, seed: int
) -> tuple[Sentences, Spans, np.ndarray]:
    """Sentences in which an example replaces one of the typed `spans`, of its type if possible.

    Returns them, the examples' spans, and where each other word came from [N] (-1 for examples).
    """
    rng, sentence = np.random.default_rng(seed), owners(sentences.bounds)[spans.starts]
    made, rows = [], []
    origins: list[int] = []
    for label, words in examples:
        alike = np.flatnonzero(spans.labels == label)
        for row in rng.choice(alike if len(alike) >= CONTEXTS else len(spans), CONTEXTS):
            first, after = sentences.bounds[sentence[row] : sentence[row] + 2]
            start, end = spans.starts[row], spans.ends[row]
            made.append([*sentences.words[first:start], *words, *sentences.words[end:after]])
            at = len(origins) + start - first
            rows.append((at, at + len(words), label))
            origins += [*range(first, start), *[-1] * len(words), *range(end, after)]
    starts, ends, labels = np.array(rows).T
    return (
        Sentences.from_lists(made),
        Spans(starts, ends, labels, np.ones(len(rows))),
        np.array(origins),
    )

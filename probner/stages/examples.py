"""Example entities, put into sentences of the corpus so that they have contexts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import owners
from probner.corpus.segmentation import split, to_sentences
from probner.embeddings.encoder import Encoder
from probner.embeddings.reduction import CHUNK_ROWS, cat_lazily, directions_about, range_means
from probner.language import EntityType, Language
from probner.stages.mentions import Mentions, normalised

CONTEXTS = 6  # for each example
SHARPNESS = 10.0  # log-odds per unit of cosine with a type's examples
NEUTRAL = 0.15  # the cosine that counts neither for nor against a type


def example_words(types: Sequence[EntityType], language: Language) -> list[tuple[int, list[str]]]:
    """Each example's type number and words."""
    return [
        (label, to_sentences([text], [split(text, language.code)]).words)
        for label, each in enumerate(types)
        for text in sorted(each.examples)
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


def guided_hints(
    mentions: Mentions,
    hints: Tensor,
    examples: list[tuple[int, list[str]]],
    encoder: Encoder,
    seed: int,
) -> Tensor:
    """Hints [M, K] that favour the type whose examples a mention is most like."""
    hinted = hints.any(1).numpy()
    guessed = Spans(
        mentions.spans.starts, mentions.spans.ends, hints.argmax(1).numpy(), mentions.spans.scores
    )
    made, spans, _ = substituted(examples, mentions.sentences, guessed[hinted], seed)
    rows = torch.arange(len(mentions))
    anchors = range_means(encoder.encode(made).flatten(1), spans.starts, spans.ends)
    directions, unit = directions_about(rows, mentions.means), torch.nn.functional.normalize
    anchors = directions(anchors.float().unflatten(0, (-1, CONTEXTS)).mean(1))
    labels = torch.tensor([label for label, _ in examples])
    guided = labels.unique()
    centroids = unit(torch.stack([anchors[labels == label].mean(0) for label in guided]))
    hints = hints.clone()
    chunks = map(mentions.means, rows.split(CHUNK_ROWS))
    cosines = cat_lazily((directions(chunk) @ centroids.T for chunk in chunks), len(rows))
    hints[:, guided] *= (SHARPNESS * (cosines - NEUTRAL)).exp()

    known = {" ".join(words).lower(): label for label, words in examples}
    for row, text in enumerate(mentions.spans.texts(mentions.sentences.words)):
        if text.lower() in known:
            hints[row] = torch.eye(hints.shape[1])[known[text.lower()]]
    return normalised(hints)

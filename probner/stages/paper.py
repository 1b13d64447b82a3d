"""The stages of Luo, Zhao and Zhan (2020) that need only static word vectors."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints, owners
from probner.embeddings.reduction import principal_components, range_means, whitened
from probner.inference import EM, Result
from probner.models.data import Points, Sequences
from probner.models.ghmm import GaussianHMM
from probner.models.starts import kmeans_memberships
from probner.models.mixture import GaussianMixture
from probner.stages.discovery import as_view, neighbours, quick_clusters, shared_directions
from probner.stages.fitting import Fitter
from probner.stages.mentions import pooled
from probner.stages.prompts import varied_sample
from probner.stages.spans import FoundSpans

Flags = NDArray[np.bool_]

MOST_BOUTS = 20
# Training stops before the spans agree less than this, as F1, with the dictionary's runs of words.
LEAST_AGREEMENT = 0.97
# Untempered, one step is enough to make B and I two kinds of name.
TEMPERATURE = 10.0
# word2vec's defaults for phrases.
PHRASE_THRESHOLD = 100
PHRASE_MIN_COUNT = 5


def coarse_dictionary(words: list[str], vectors: Tensor, seed: int) -> Flags:
    """[V] whether each word is in the names' cluster of two. Numbers and marks never are.

    From a random start k-means may split words by frequency or topic, so where the words have
    case it starts from the means of the capitalised ones and of the rest.
    """
    alphabetic = np.array([word[0].isalpha() for word in words])
    capital = np.array([word[0].isupper() for word in words])[alphabetic]
    in_dictionary, points = np.zeros(len(words), bool), vectors[alphabetic]
    if 0.02 < capital.mean() < 0.98:
        points = whitened(principal_components(points, points.shape[1]))
        start = torch.stack([points[~capital].mean(0), points[capital].mean(0)]).numpy()
        in_dictionary[alphabetic] = KMeans(2, init=start, n_init=1).fit_predict(points.numpy())
    else:
        in_dictionary[alphabetic] = kmeans_memberships(points, 2, seed)[:, 1].numpy()
    return in_dictionary


def span_model() -> GaussianHMM:
    return GaussianHMM("full", TEMPERATURE, train_clusters=True)


def fit_until_drift(
    sentences: Sentences, vectors: Tensor, in_dictionary: Flags, fitter: Fitter, model: GaussianHMM
) -> FoundSpans:
    """Train the GHMM on the table [V, D] in short bouts, for as long as its states stay names.

    Likelihood alone would go on to spend the three states on syntax.
    """
    rows = sentences.vocabulary[1]
    data = Sequences(fitter.tensor(vectors), sentences.bounds, fitter.tensor(in_dictionary), rows)
    method: Any = fitter.method or EM()
    if is_dataclass(method) and hasattr(method, "steps"):
        method = replace(method, steps=1 if isinstance(method, EM) else 10)  # type: ignore[type-var]
    model = model.initialised(data, fitter.seed)
    listed = Spans.from_tags(2 * in_dictionary[rows], sentences.bounds)
    spans, history, converged = listed, [], False
    for bout in range(MOST_BOUTS):
        result = method.fit(model, data, fitter.seed + bout)
        found = Spans.from_tags(fitter.decode(result.model, data), sentences.bounds)
        if bout and _agreement(found, listed) < LEAST_AGREEMENT:
            break
        model, spans, converged = result.model, found, result.converged
        history += result.history[bool(bout) :]
        if converged:
            break
    return FoundSpans(spans, Result(model, history, converged), data)


def _agreement(first: Spans, second: Spans) -> float:
    shared = np.intersect1d(first.starts << 32 | first.ends, second.starts << 32 | second.ends)
    return 2 * len(shared) / max(1, len(first) + len(second))


def filter_single_words(sentences: Sentences, spans: Spans, in_dictionary: Flags) -> Spans:
    """Drop each one-word span whose word is seldom in a span, and is not in the dictionary."""
    rows = sentences.vocabulary[1]
    share = np.bincount(rows, spans.to_tags(len(rows)) > 0) / np.bincount(rows)
    doubtful = ((share < 0.5) & ~in_dictionary)[rows[spans.starts]]
    return spans[~(doubtful & (spans.ends - spans.starts == 1))]


def merge_phrases(sentences: Sentences, spans: Spans) -> Spans:
    """Eq. 4: where a word of a span forms a phrase with its neighbour, both are in one span."""
    words, rows = sentences.vocabulary
    _, pairs, together = np.unique(rows[:-1] * len(words) + rows[1:], return_inverse=True, return_counts=True)
    counts, alphabetic = np.bincount(rows)[rows], np.array([word[0].isalpha() for word in words])[rows]
    score = (together[pairs] - PHRASE_MIN_COUNT) / (counts[:-1] * counts[1:]) * len(rows)
    tags = spans.to_tags(len(rows))
    linked = (score > PHRASE_THRESHOLD) & (np.diff(owners(sentences.bounds)) == 0)
    linked &= alphabetic[:-1] & alphabetic[1:] & ((tags[:-1] > 0) | (tags[1:] > 0))
    tags[:-1][linked & (tags[:-1] == 0)] = 1
    tags[1:][linked] = 2
    return Spans.from_tags(tags, sentences.bounds)


def span_vectors(vectors: Tensor, spans: Spans) -> Tensor:
    """Eq. 5: the first word, the mean of all, and the last. [N, D] -> [M, 3 D]"""
    parts = vectors[spans.starts], range_means(vectors, spans.starts, spans.ends), vectors[spans.ends - 1]
    return torch.cat(parts, 1)


def warm_start(vectors: Tensor, spans: Spans, strings: Ints, count: int, seed: int) -> Tensor:
    """Memberships [M, count] from which the DAGMM starts, by static vectors [N, D] alone.

    Clusters of what a span shares with its neighbours each seed a mixture, and the likeliest wins.
    """
    own = normalize(range_means(vectors, spans.starts, spans.ends))
    context = pooled(neighbours(vectors, spans.starts, spans.ends), strings, own_share=0.3)
    rows, points = varied_sample(strings, 15, 6000, seed), as_view(own)
    views = as_view(own[rows]), as_view(context[rows])
    results = []
    for turn, size in enumerate([8, 10, 12] * 4):
        start = quick_clusters(shared_directions(*views, size), count, seed + turn)
        results.append(EM(20).fit(GaussianMixture(count), Points(points[rows], start)))
    return max(results, key=lambda result: result.history[-1]).model.marginals(Points(points))

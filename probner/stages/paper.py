"""The stages of Luo, Zhao and Zhan (2020) that need only static word vectors."""

from collections import Counter
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import owners
from probner.embeddings.reduction import principal_components, range_means, whitened
from probner.inference import EM, Result
from probner.models.data import Points, Sequences
from probner.models.ghmm import GaussianHMM
from probner.models.mixture import GaussianMixture
from probner.models.starts import kmeans_memberships
from probner.stages.fitting import Fitter
from probner.stages.mentions import pooled
from probner.stages.prompts import varied_sample
from probner.stages.spans import FoundSpans
from probner.stages.views import as_view, consensus, neighbours

Flags = NDArray[np.bool_]

MOST_BOUTS = 20
# Training stops before the spans agree less than this, as F1, with the dictionary's runs of words.
LEAST_AGREEMENT = 0.97
# Untempered, one step is enough to make B and I two kinds of name.
TEMPERATURE = 10.0
PHRASE_THRESHOLD = 100  # word2vec's default
PHRASE_DISCOUNT = 2  # taken from each count, so that rare words do not pass by chance
PHRASE_GAP = 2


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
    """Eq. 4: join two spans whose facing words form a phrase, with up to two words between."""
    words, sentence = sentences.words, owners(sentences.bounds)[spans.starts]
    lasts, firsts = spans.ends[:-1] - 1, spans.starts[1:]
    near = np.flatnonzero((firsts - lasts <= 1 + PHRASE_GAP) & (sentence[:-1] == sentence[1:]))
    phrases = {row: tuple(words[lasts[row] : firsts[row] + 1]) for row in near.tolist()}
    counts, together = Counter(words), Counter(phrases.values())
    joined = [
        row
        for row, phrase in phrases.items()
        if all(map(str.isalpha, phrase[1:-1]))
        and (together[phrase] - PHRASE_DISCOUNT) * len(words)
        > PHRASE_THRESHOLD * counts[phrase[0]] * counts[phrase[-1]]
    ]
    return spans.joined(np.array(joined, np.int64))


def span_vectors(vectors: Tensor, spans: Spans) -> Tensor:
    """Eq. 5: the first word, the mean of all, and the last. [N, D] -> [M, 3 D]"""
    parts = (
        vectors[spans.starts],
        range_means(vectors, spans.starts, spans.ends),
        vectors[spans.ends - 1],
    )
    return torch.cat(parts, 1)


def warm_start(
    sentences: Sentences, vectors: Tensor, spans: Spans, count: int, seed: int
) -> Tensor:
    """Memberships [M, count] from which the DAGMM starts, by static vectors [N, D] alone.

    Clusters of what a span shares with its neighbouring words seed a mixture over the spans.
    """
    strings = np.unique(np.array(spans.texts(sentences.words), object), return_inverse=True)[1]
    own = normalize(range_means(vectors, spans.starts, spans.ends))
    context = pooled(neighbours(vectors, spans.starts, spans.ends), strings, own_share=0.3)
    # No one formula, and no one name, may be frequent enough to make a type of its own.
    words = sentences.vocabulary[1]
    rows = varied_sample(
        words[spans.starts - 1] << 32 | words[spans.ends % len(words)], 30, len(spans), seed
    )
    rows = rows[varied_sample(strings[rows], 50, 20_000, seed)]
    start = consensus([(as_view(own[rows]), as_view(context[rows]))], count, seed)
    points = as_view(own)
    return (
        EM(10)
        .fit(GaussianMixture(count), Points(points[rows], start))
        .model.marginals(Points(points))
    )

"""Finding names from static word vectors alone, as Luo, Zhao and Zhan (2020) do."""

from collections import Counter
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Flags, owners
from probner.embeddings.reduction import principal_components, whitened
from probner.inference import EM, Result
from probner.models.data import Sequences
from probner.models.ghmm import GaussianHMM
from probner.models.starts import kmeans_memberships
from probner.stages.fitting import Fitter
from probner.stages.spans import FoundSpans


class StaticText(NamedTuple):
    """Sentences with their case restored, and two tables [V, D] of their distinct words' vectors.

    `vectors` [N, layers, H] is the encoder's output, if the tables were made from it.
    """

    sentences: Sentences
    for_spans: Tensor
    for_types: Tensor
    vectors: Tensor | None


class Dictionary(NamedTuple):
    """Whether each distinct word [V] is `listed` as a name's, and the runs of such words."""

    listed: Flags
    spans: Spans


def coarse_dictionary(text: StaticText, seed: int) -> Dictionary:
    """The words in the names' cluster of two. Numbers and marks never are.

    From a random start k-means may split words by frequency or topic, so where the words have
    case it starts from the means of the capitalised ones and of the rest.
    """
    (words, rows), vectors = text.sentences.vocabulary, text.for_spans
    alphabetic = np.array([word[0].isalpha() for word in words])
    capital = np.array([word[0].isupper() for word in words])[alphabetic]
    in_dictionary, points = np.zeros(len(words), bool), vectors[alphabetic]
    if 0.02 < capital.mean() < 0.98:
        points = whitened(principal_components(points, points.shape[1]))
        start = torch.stack([points[~capital].mean(0), points[capital].mean(0)]).numpy()
        in_dictionary[alphabetic] = KMeans(2, init=start, n_init=1).fit_predict(points.numpy())
    else:
        in_dictionary[alphabetic] = kmeans_memberships(points, 2, seed)[:, 1].numpy()
    return Dictionary(
        in_dictionary, Spans.from_tags(2 * in_dictionary[rows], text.sentences.bounds)
    )


@dataclass(frozen=True)
class DictionarySpanStage:
    """Trains the paper's GHMM in short bouts, for as long as its states stay names.

    Likelihood alone would go on to spend the three states on syntax.

    Attributes:
        model: untempered, one step is enough to make B and I two kinds of name.
        least_agreement: training stops before the spans agree less than this, as F1, with the
            dictionary's runs of words.
    """

    model: GaussianHMM = field(
        default_factory=lambda: GaussianHMM("full", 10.0, train_clusters=True)
    )
    most_bouts: int = 20
    least_agreement: float = 0.97

    def run(self, text: StaticText, dictionary: Dictionary, fitter: Fitter) -> FoundSpans:
        sentences = text.sentences
        table = whitened(principal_components(text.for_spans, text.for_spans.shape[1]))
        clusters = fitter.tensor(dictionary.listed)
        data = Sequences(fitter.tensor(table), sentences.bounds, clusters, sentences.vocabulary[1])
        method: Any = fitter.method or EM()
        if is_dataclass(method) and hasattr(method, "steps"):
            method = replace(method, steps=1 if isinstance(method, EM) else 10, tolerance=0)  # type: ignore[type-var]
        model, spans, history = self.model.initialised(data, fitter.seed), dictionary.spans, []
        for bout in range(self.most_bouts):
            result = method.fit(model, data, fitter.seed + bout)
            found = Spans.from_tags(fitter.decode(result.model, data), sentences.bounds)
            if bout and _agreement(found, dictionary.spans) < self.least_agreement:
                break
            model, spans = result.model, found
            history += result.history[bool(bout) :]
        return FoundSpans(spans, Result(model, history, False), data)


def _agreement(first: Spans, second: Spans) -> float:
    shared = np.intersect1d(first.starts << 32 | first.ends, second.starts << 32 | second.ends)
    return 2 * len(shared) / max(1, len(first) + len(second))


@dataclass(frozen=True)
class PhraseStage:
    """Drops doubtful one-word spans, and joins spans whose facing words form a phrase (eq. 4).

    Attributes:
        threshold: of eq. 4; word2vec's default.
        discount: taken from each count, so that rare words do not pass by chance.
        longest_gap: the most words between two spans that are joined.
    """

    threshold: float = 100
    discount: float = 2
    longest_gap: int = 2

    def run(self, sentences: Sentences, spans: Spans, in_dictionary: Flags) -> Spans:
        return self.merge_phrases(sentences, filter_single_words(sentences, spans, in_dictionary))

    def merge_phrases(self, sentences: Sentences, spans: Spans) -> Spans:
        """Eq. 4: join two spans whose facing words form a phrase."""
        words, sentence = sentences.words, owners(sentences.bounds)[spans.starts]
        lasts, firsts = spans.ends[:-1] - 1, spans.starts[1:]
        near = np.flatnonzero(
            (firsts - lasts <= 1 + self.longest_gap) & (sentence[:-1] == sentence[1:])
        )
        phrases = {row: tuple(words[lasts[row] : firsts[row] + 1]) for row in near.tolist()}
        counts, together = Counter(words), Counter(phrases.values())
        joined = [
            row
            for row, phrase in phrases.items()
            if all(map(str.isalpha, phrase[1:-1]))
            and (together[phrase] - self.discount) * len(words)
            > self.threshold * counts[phrase[0]] * counts[phrase[-1]]
        ]
        return spans.joined(np.array(joined, np.int64))


def filter_single_words(sentences: Sentences, spans: Spans, in_dictionary: Flags) -> Spans:
    """Drop each one-word span whose word is seldom in a span, and is not in the dictionary."""
    rows = sentences.vocabulary[1]
    share = np.bincount(rows, spans.to_tags(len(rows)) > 0) / np.bincount(rows)
    doubtful = ((share < 0.5) & ~in_dictionary)[rows[spans.starts]]
    return spans[~(doubtful & (spans.ends - spans.starts == 1))]

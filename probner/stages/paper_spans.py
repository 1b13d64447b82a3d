"""Finding names from static word vectors alone, as Luo, Zhao and Zhan (2020) do."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.casing import opening_words
from probner.corpus.ragged import Flags, owners
from probner.embeddings.reduction import principal_components, whitened
from probner.models.data import Sequences
from probner.models.ghmm import GaussianHMM
from probner.models.starts import kmeans_memberships
from probner.stages.fitting import Fitter
from probner.stages.spans import FoundSpans


class StaticText(NamedTuple):
    """Sentences with their case restored, and a table [V, D] of their distinct words' vectors.

    `for_spans` holds the columns of it that spans are found from.
    `vectors` [N, layers, H] is the encoder's output, if the table was made from it.
    """

    sentences: Sentences
    table: Tensor
    for_spans: Tensor
    vectors: Tensor | None


class Dictionary(NamedTuple):
    """Whether each distinct word [V] is `listed` as a name's, and the runs of such words."""

    listed: Flags
    spans: Spans


def lowered_openings(sentences: Sentences) -> Sentences:
    """The sentences, with each opening word in lower case if it is mostly written so elsewhere.

    A static table cannot tell the "La" that opens a sentence from that of "La Paz". Uses before the
    same next word decide first, so that "New York" keeps its capital.
    """
    words, opening = sentences.words, opening_words(sentences)
    alone, pairs = (Counter(compress(each, ~opening)) for each in (words, pairwise(words)))
    lowered = words.copy()
    for at in np.flatnonzero(opening[:-1]).tolist():
        word, lower, after = words[at], words[at].lower(), words[at + 1]
        if (pairs[lower, after], alone[lower]) > (pairs[word, after], alone[word]):
            lowered[at] = lower
    return replace(sentences, words=lowered)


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
    """Fits the paper's GHMM, anchored to the dictionary, and decodes it.

    Attributes:
        model: without its anchor, likelihood would spend the three states on syntax.
        cluster_embedding: the probabilities of O, B and I for a word that is not in the dictionary,
            and for one that is. They are the GHMM's evidence, and the centre of its anchor.
    """

    model: GaussianHMM = field(
        default_factory=lambda: GaussianHMM("tied", gaussian_of_state=(0, 1, 1), anchor=1.0)
    )
    cluster_embedding: tuple[tuple[float, ...], ...] = ((0.98, 0.01, 0.01), (0.1, 0.45, 0.45))

    def run(self, text: StaticText, dictionary: Dictionary, fitter: Fitter) -> FoundSpans:
        bounds, rows = text.sentences.bounds, text.sentences.vocabulary[1]
        table = whitened(principal_components(text.for_spans, text.for_spans.shape[1]))
        evidence = np.array(self.cluster_embedding)[dictionary.listed.astype(int)]
        data = Sequences(fitter.tensor(table), bounds, rows=rows, evidence=fitter.tensor(evidence))
        result = fitter.fit(self.model, data)
        return FoundSpans(Spans.from_tags(fitter.decode(result.model, data), bounds), result, data)


@dataclass(frozen=True)
class PhraseStage:
    """Drops doubtful one-word spans, and joins spans across connectors such as "of".

    Attributes:
        threshold: of eq. 4; word2vec's default.
        discount: taken from each count, so that rare words do not pass by chance.
        longest_gap: the most words between two spans that are joined.
        connector_share: a gap is a connector if more than this share of its uses follow a common
            word with a capital, such as "Bank". That holds for "of", and not for "and".
    """

    threshold: float = 100
    discount: float = 2
    longest_gap: int = 2
    connector_share: float = 0.5

    def run(self, sentences: Sentences, spans: Spans, in_dictionary: Flags) -> Spans:
        return self.merge_phrases(sentences, filter_single_words(sentences, spans, in_dictionary))

    def merge_phrases(self, sentences: Sentences, spans: Spans) -> Spans:
        """Join across a connector that follows a common word, or that is in a phrase by eq. 4."""
        words, sentence = sentences.words, owners(sentences.bounds)[spans.starts]
        lasts, firsts = spans.ends[:-1] - 1, spans.starts[1:]
        near = np.flatnonzero(
            (firsts - lasts <= 1 + self.longest_gap) & (sentence[:-1] == sentence[1:])
        )
        phrases = {row: tuple(words[lasts[row] : firsts[row] + 1]) for row in near.tolist()}
        counts, together = Counter(words), Counter(phrases.values())
        common = {word for word in counts if not word.islower() and word.lower() in counts}
        gaps = Counter(phrase[1:-1] for phrase in phrases.values())
        after_common = Counter(phrase[1:-1] for phrase in phrases.values() if phrase[0] in common)

        def is_connector(gap: tuple[str, ...]) -> bool:
            share = after_common[gap] / (gaps[gap] + self.discount)
            return all(map(str.isalpha, gap)) and share > self.connector_share

        def is_phrase(phrase: tuple[str, ...]) -> bool:
            expected = counts[phrase[0]] * counts[phrase[-1]] / len(words)
            return together[phrase] - self.discount > self.threshold * expected

        joined = [
            row
            for row, phrase in phrases.items()
            if is_connector(phrase[1:-1]) and (phrase[0] in common or is_phrase(phrase))
        ]
        return spans.joined(np.array(joined, np.int64))


def filter_single_words(sentences: Sentences, spans: Spans, in_dictionary: Flags) -> Spans:
    """Drop each one-word span whose word is seldom in a span, and is not in the dictionary."""
    rows = sentences.vocabulary[1]
    share = np.bincount(rows, spans.to_tags(len(rows)) > 0) / np.bincount(rows)
    doubtful = ((share < 0.5) & ~in_dictionary)[rows[spans.starts]]
    return spans[~(doubtful & (spans.ends - spans.starts == 1))]

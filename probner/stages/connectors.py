"""Joining names across connecting words, as in "Bank of England"."""

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.casing import has_capital, word_flags
from probner.corpus.ragged import owners, ranges
from probner.embeddings.reduction import CHUNK_ROWS, cat_lazily, principal_components, range_means
from probner.stages.fitting import either, sharpened

LONGEST_GAP = 3
# A gap's log-odds of being joined, for each standard deviation of the first two clues and where
# each of the others holds.
COHESION, RESEMBLANCE, AFTER_NOUN, PUNCTUATION, TITLE = 2.0, 1.0, 2.0, -2.0, -6.0
PRIOR_ODDS = -2.0
MIN_GAPS = 200  # to fit a mixture; with fewer, the clues decide alone


def join_connectors(
    sentences: Sentences, names: Spans, vectors: Tensor, components: Tensor, ordinary: np.ndarray
) -> Spans:
    """Join neighbouring names where the short gap between them looks like part of a name.

    The clues are how alike each pair of neighbours across the gap is; how much the gap's own
    words resemble names; whether an ordinary word such as "Bank" precedes it; and whether it holds
    punctuation, or a capital that was not taken for a name's, as in "Russian President Yeltsin".
    They are the prior of a two-component mixture over gaps.

    Args:
        vectors: [N, H] the encoder's.
        components: [N, D] their principal components.
        ordinary: [N] whether each word is also written in lower case.
    """
    sentence, sizes = owners(sentences.bounds)[names.starts], names.starts[1:] - names.ends[:-1]
    gaps = np.flatnonzero((sentence[1:] == sentence[:-1]) & (sizes > 0) & (sizes <= LONGEST_GAP))
    if not len(gaps):
        return names
    starts, ends = names.ends[gaps], names.starts[gaps + 1]
    links, bounds = ranges(starts, ends + 1)
    cohesion = np.minimum.reduceat(_neighbour_likeness(vectors).numpy()[links], bounds[:-1])
    resemblance = range_means(name_likeness(components, names)[:, None], starts, ends)[:, 0]
    inside, bounds = ranges(starts, ends)
    punctuated, titled = (
        np.logical_or.reduceat(word_flags(sentences, test)[inside], bounds[:-1])
        for test in (lambda word: not word.isalpha(), has_capital)
    )
    odds = PRIOR_ODDS + COHESION * cohesion + RESEMBLANCE * resemblance.numpy()
    odds += AFTER_NOUN * ordinary[starts - 1] + PUNCTUATION * punctuated + TITLE * titled
    joined = either(torch.from_numpy(odds).sigmoid())
    if len(gaps) >= MIN_GAPS:
        around = [components[starts - 1], range_means(components, starts, ends), components[ends]]
        reduced = principal_components(torch.cat(around, 1), min(64, len(gaps) // 10))
        joined = sharpened(reduced, joined, temperature=1)
    return names.joined(gaps[joined[:, 1].numpy() > 0.5])


def _neighbour_likeness(vectors: Tensor) -> Tensor:
    """[N] each word's cosine with the one before, in standard deviations."""
    spread, centre = torch.std_mean(vectors[:: len(vectors) // 20_000 + 1].float(), 0)
    chunks = (
        (vectors[start : start + CHUNK_ROWS + 1].float() - centre) / (spread + 1e-6)
        for start in range(0, len(vectors) - 1, CHUNK_ROWS)
    )
    cosines = (torch.cosine_similarity(chunk[1:], chunk[:-1]) for chunk in chunks)
    likeness = cat_lazily(cosines, len(vectors) - 1)
    return torch.cat([torch.zeros(1), (likeness - likeness.mean()) / likeness.std()])


def name_likeness(components: Tensor, names: Spans) -> Tensor:
    """[N] the linear discriminant of names, in standard deviations of the other words."""
    in_name = torch.from_numpy(names.to_tags(len(components)) > 0)
    # Principal components are uncorrelated, so the covariance to invert is diagonal.
    variances = components.var(0)
    shift = components[in_name].mean(0) - components.mean(0)
    scores = components @ (shift / (variances + 0.05 * variances.mean()))
    spread, centre = torch.std_mean(scores[~in_name])
    return (scores - centre) / spread

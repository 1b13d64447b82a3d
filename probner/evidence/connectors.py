"""Joining names across connecting words, as in "Bank of England"."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.corpus.casing import has_capital, word_flags
from probner.corpus.ragged import owners, ranges
from probner.embeddings.reduction import CHUNK_ROWS, cat_lazily, principal_components, range_means
from probner.evidence.denoising import denoise_prior
from probner.evidence.text import EncodedText


@dataclass(frozen=True)
class Connectors:
    """Joins neighbouring names where the short gap between them looks like part of a name.

    Each clue adds log-odds, and so does the reference model. Without a reference, the clues are the
    prior of a two-component mixture over the gaps.

    Attributes:
        longest_gap: in words; 0 joins nothing.
        prior_odds: the log-odds before any clue.
        cohesion: for each standard deviation of likeness between neighbours across the gap.
        resemblance: for each standard deviation by which the gap's own words resemble names.
        after_noun: where a common word such as "Bank" precedes the gap.
        punctuation: where the gap holds any.
        title: where it holds a capital that is no name's, as in "Russian President Yeltsin".
        min_gaps: to fit the mixture; with fewer, the clues decide alone.
    """

    longest_gap: int = 3
    prior_odds: float = -2.0
    cohesion: float = 2.0
    resemblance: float = 1.0
    after_noun: float = 2.0
    punctuation: float = -2.0
    title: float = -6.0
    min_gaps: int = 200

    def run(self, text: EncodedText, names: Spans, by_reference: bool = True) -> Spans:
        """The names, with each pair that a connector links made one."""
        by_reference = by_reference and text.reference is not None
        sentences, components = text.sentences, text.components
        sentence, sizes = owners(sentences.bounds)[names.starts], names.starts[1:] - names.ends[:-1]
        near = (sentence[1:] == sentence[:-1]) & (sizes > 0) & (sizes <= self.longest_gap)
        gaps = np.flatnonzero(near)
        if not len(gaps):
            return names
        starts, ends = names.ends[gaps], names.starts[gaps + 1]
        links, link_bounds = ranges(starts, ends + 1)
        likeness = _neighbour_likeness(text.vectors[:, -1]).numpy()
        cohesion = np.minimum.reduceat(likeness[links], link_bounds[:-1])
        resemblance = range_means(name_likeness(components, names)[:, None], starts, ends)[:, 0]
        inside, bounds = ranges(starts, ends)
        punctuated, titled = (
            np.logical_or.reduceat(word_flags(sentences, test)[inside], bounds[:-1])
            for test in (lambda word: not word.isalpha(), has_capital)
        )
        odds = self.prior_odds + self.cohesion * cohesion + self.resemblance * resemblance.numpy()
        odds += self.after_noun * text.ordinary[starts - 1]
        odds += self.punctuation * punctuated + self.title * titled
        if by_reference:
            continues = text.reference_marginals[:, 2::2].sum(1).logit(1e-6).numpy()
            odds += np.minimum.reduceat(continues[links], link_bounds[:-1])
        joined = torch.from_numpy(odds).sigmoid()
        if not by_reference and len(gaps) >= self.min_gaps:
            middles = range_means(components, starts, ends)
            around = torch.cat([components[starts - 1], middles, components[ends]], 1)
            reduced = principal_components(around, min(64, len(gaps) // 10))
            joined = denoise_prior(reduced, joined, temperature=1)
        return names.joined(gaps[joined.numpy() > 0.5])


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

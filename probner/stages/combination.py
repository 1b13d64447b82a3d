"""Adding up what the sources of evidence say: of words, of candidates, and of their types."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.corpus.spans import concatenated
from probner.evidence import Categories, EncodedText, EvidenceSource, Mentions
from probner.evidence.mentions import normalised

# What a source's "no" counts for, where another rules out everything that it allows.
CONFLICT = -30.0


class TypeEvidence(NamedTuple):
    """What is known of the candidates' types before the type model is fitted.

    Attributes:
        hints: [M, K] each candidate's probability of each category.
        examined: [M] whether every source examined it.
    """

    mentions: Mentions
    categories: Categories
    hints: Tensor
    examined: Tensor


def word_evidence(text: EncodedText, sources: Iterable[EvidenceSource]) -> Tensor:
    """Each word's probability [N, 3] of O, B and I, by all the sources together."""
    scores = (source.score_words(text) for source in sources)
    total = sum((each for each in scores if each is not None), torch.zeros(len(text), 3))
    return total.softmax(1)


def gather_candidates(
    text: EncodedText, names: Spans, categories: Categories, sources: Iterable[EvidenceSource]
) -> Mentions:
    """The names and every span that a source proposes, each once: proper names first, in order."""
    proposals = (source.propose(text, names, categories) for source in sources)
    spans = concatenated(names, *(each for each in proposals if each is not None))
    spans = spans[np.unique(spans.starts << 32 | spans.ends, return_index=True)[1]]
    is_name = text.is_proper(spans, names)
    order = np.lexsort([spans.starts, ~is_name])
    return Mentions(text, spans[order], is_name[order])


def type_evidence(
    mentions: Mentions, categories: Categories, sources: Iterable[EvidenceSource]
) -> TypeEvidence:
    """Add up the sources' scores. Where two clamp a candidate differently, the later one wins."""
    total, examined = torch.zeros(len(mentions), len(categories)), torch.ones(len(mentions)).bool()
    for source in sources if len(mentions) else ():
        scores = source.score_types(mentions, categories, total.softmax(1))
        if scores is None:
            continue
        examined &= ~scores.isnan().any(1)
        scores = _filled(scores, torch.from_numpy(mentions.is_name))
        conflicts = (total + scores).isneginf().all(1)
        total[conflicts] = total[conflicts].clamp_min(CONFLICT)
        total += scores
    hints = total.softmax(1)
    # Names stay even so, since they show the type model what the other kinds look like.
    kept = mentions.is_name | hints[:, categories.labels >= 0].any(1).numpy()
    return TypeEvidence(mentions[kept], categories, hints[kept], examined[kept])


def _filled(scores: Tensor, is_name: Tensor) -> Tensor:
    """Candidates that a source skipped take the mean probabilities of those that it examined."""
    skipped, scores = scores.isnan().any(1), scores.clone()
    for alike in is_name, ~is_name:
        if (alike & skipped).any():
            total = scores[alike & ~skipped].softmax(1).sum(0, keepdim=True)
            scores[alike & skipped] = normalised(total).log() if total.any() else 0.0
    return scores

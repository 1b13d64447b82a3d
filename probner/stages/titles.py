"""Cutting titles from the front of names: "President Suharto" to "Suharto"."""

from collections import Counter
from dataclasses import replace

import numpy as np
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.casing import word_flags
from probner.corpus.ragged import owners, ranges
from probner.stages.connectors import name_likeness

# In a type such as people, few names end in an ordinary word; in organisations, many do.
PURE_SHARE = 0.1
# How far below its type's other words a title's likeness to names is, in standard deviations.
UNLIKE = -1.5


def without_titles(sentences: Sentences, names: Spans, components: Tensor) -> Spans:
    """In types with few ordinary words, start each name after any that looks unlike a name."""
    counts = Counter(sentences.words)
    ordinary = word_flags(
        sentences, lambda word: word.istitle() and counts[word.lower()] > 0.01 * counts[word]
    )
    likeness, starts = name_likeness(components, names).numpy(), names.starts.copy()
    for label in np.unique(names.labels):
        rows = np.flatnonzero((names.labels == label) & (names.ends - names.starts > 1))
        if len(rows) and ordinary[names.ends[rows] - 1].mean() < PURE_SHARE:
            positions, bounds = ranges(names.starts[rows], names.ends[rows] - 1)
            offsets = likeness[positions] - np.median(likeness[positions])
            is_title = ordinary[positions] & (offsets < UNLIKE * 1.48 * np.median(abs(offsets)))
            np.maximum.at(starts, rows[owners(bounds)[is_title]], positions[is_title] + 1)
    return replace(names, starts=starts)

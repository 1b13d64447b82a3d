"""One type for one word in one document: "Pirelli said" learns from "the tyre maker Pirelli"."""

import numpy as np

from probner.corpus import Sentences
from probner.corpus.ragged import owners
from probner.kernels.chain import Floats

PSEUDOCOUNT = 0.3  # of each type, among a word's other uses
LEAST_CHANCE = 0.01  # of being in an entity; other words are left alone


def pooled_types(emissions: Floats, sentences: Sentences) -> Floats:
    """Tag scores [N, K], moved toward the types of each word's other uses in its document.

    On average over a word's own types nothing is added, so it is no likelier to be an entity.
    """
    rows = np.flatnonzero(emissions[:, 1:].max(1) - emissions[:, 0] > np.log(LEAST_CHANCE))
    if not len(rows):
        return emissions
    chances = np.exp(emissions[rows] - emissions[rows].max(1, keepdims=True))
    types = (chances[:, 1::2] + chances[:, 2::2]) / chances.sum(1, keepdims=True)
    words, spellings = sentences.folded_vocabulary
    keys = sentences.documents[owners(sentences.bounds)[rows]] * len(words) + spellings[rows]
    groups = np.unique(keys, return_inverse=True)[1]
    totals = np.column_stack([np.bincount(groups, column) for column in types.T])
    support = np.log(totals[groups] - types + PSEUDOCOUNT)
    support -= np.average(support, 1, types, keepdims=True)
    moved = emissions.copy()
    moved[rows, 1:] += support.repeat(2, 1)
    return moved

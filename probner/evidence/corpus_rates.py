"""What the corpus as a whole adds to the reference model's view of each word."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from probner.corpus.casing import has_capital, has_letter, opening_words, word_flags
from probner.evidence.base import EvidenceSource
from probner.evidence.capitals import Capitals
from probner.evidence.text import EncodedText


@dataclass(frozen=True)
class CapitalRates(EvidenceSource):
    """Trusts capitals as far as they go with names in this corpus: much in news, little in posts.

    The reference model is trained to distrust them. Its marginals show how much likelier a capital
    in mid-sentence is in a name than outside one. Without a reference, `Capitals` decides alone.

    Attributes:
        capital_weight: of that log-ratio, where every capital is a name's. It falls with the
            square of the share that are.
        lower_case_weight: of the same log-ratio for a word without a capital. It falls with the
            fourth power of that share, down to 1.
    """

    capital_weight: float = 3.0
    lower_case_weight: float = 5.0

    def score_words(self, text: EncodedText) -> Tensor:
        if text.reference is None:
            return Capitals().score_words(text)
        telling, case, names, others = _case_counts(text)
        ratios = np.log(names / names.sum()) - np.log(others / others.sum())
        share = capital_reliability(text)
        ratios *= max(1, self.lower_case_weight * share**4), self.capital_weight * share**2
        return _for_names(ratios[case] * telling)


@dataclass(frozen=True)
class OtherUses(EvidenceSource):
    """A capitalised word is likelier a name if the reference model takes its other uses for names.

    Attributes:
        limit: the most log-odds that it adds or takes away.
    """

    limit: float = 3.0

    def score_words(self, text: EncodedText) -> Tensor | None:
        if text.reference is None:
            return None
        rows, outside = (
            text.sentences.vocabulary[1],
            text.reference_marginals[:, 0].double().numpy(),
        )
        names, others = (np.bincount(rows, p)[rows] - p + 0.5 for p in (1 - outside, outside))
        odds = np.log(names / others).clip(-self.limit, self.limit)
        return _for_names(odds * word_flags(text.sentences, has_capital))


def capital_reliability(text: EncodedText) -> float:
    """The share of the capitals in mid-sentence that the reference model takes for names'."""
    _, _, names, others = _case_counts(text)
    return float(names[1] / (names[1] + others[1]))


def _case_counts(text: EncodedText) -> tuple[np.ndarray, ...]:
    """Whether each word's case is telling [N], and that case [N], where 1 is a capital.

    Then the expected numbers [2] of telling words in each case, in names and outside them.
    """
    telling = word_flags(text.written, has_letter) & ~opening_words(text.written)
    if text.casing is not None:
        telling &= ~text.casing.doubtful(text.written)
    case = word_flags(text.written, has_capital).astype(int)
    outside = text.reference_marginals[:, 0].numpy()
    return telling, case, *(np.bincount(case, p * telling, 2) + 1 for p in (1 - outside, outside))


def _for_names(odds: np.ndarray) -> Tensor:
    """Log-odds [N] of being in a name -> scores [N, 3]."""
    return torch.from_numpy(odds).float()[:, None] * torch.tensor([0.0, 1.0, 1.0])

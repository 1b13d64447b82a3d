"""Capitals as evidence of names, and passages that are marked as having none."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.corpus.casing import has_capital, has_letter, opening_words, word_flags
from probner.corpus.ragged import Flags
from probner.embeddings.reduction import principal_components
from probner.evidence.base import EvidenceSource
from probner.evidence.categories import Categories
from probner.evidence.connectors import Connectors
from probner.evidence.denoising import denoise_prior
from probner.evidence.text import EncodedText

MIN_CAPITALS = 20  # to fit a mixture


@dataclass(frozen=True)
class NoNames(EvidenceSource):
    """Rules out any name in the passages that are marked as having none."""

    def score_words(self, text: EncodedText) -> Tensor:
        scores = torch.zeros(len(text), 3)
        scores[torch.from_numpy(text.no_names), 1:] = -torch.inf
        return scores


@dataclass(frozen=True)
class Capitals(EvidenceSource):
    """In carefully written text, a run of capitalised words is a name.

    This labels the reference text, and any corpus that has no reference model. Passages without
    names show which capitals mean nothing, such as "I", "Monday" and German nouns, and a mixture
    over the capitalised words' vectors extends that to words like them.

    Attributes:
        lower_case: the probability that a word without a capital is in a name.
        capitalised: the same for a capitalised word in mid-sentence.
        doubtful: the same for a common word that opens a sentence, or a run of words that are
            capitalised in passages without names too.
        temperature: of the mixture.
    """

    lower_case: float = 0.003
    capitalised: float = 0.98
    doubtful: float = 0.05
    temperature: float = 2.0

    def score_words(self, text: EncodedText) -> Tensor:
        capital = word_flags(text.sentences, _is_capitalised)
        prior = torch.from_numpy(self._prior(text, capital)[capital]).float()
        posterior, rows = prior, torch.from_numpy(capital)
        if len(prior) > MIN_CAPITALS:
            vectors = principal_components(text.components[rows], min(64, len(prior) // 10))
            posterior = denoise_prior(vectors, prior, self.temperature, anchor=1.0)
        if not text.language.capitalised_nouns:
            posterior[prior >= self.capitalised] = 1
        in_name = torch.full([len(text)], self.lower_case)
        in_name[rows] = posterior.clamp(self.lower_case, 1 - self.lower_case)
        continues = in_name.roll(1)
        continues[text.sentences.bounds[:-1]] = 0
        return torch.stack([1 - in_name, in_name * (1 - continues), in_name * continues], 1).log()

    def _prior(self, text: EncodedText, capital: Flags) -> np.ndarray:
        """[N] by a word's case in mid-sentence; at an opening, by its case elsewhere."""
        opening, rows = opening_words(text.sentences), text.sentences.folded_vocabulary[1]
        telling = ~opening & ~text.no_names
        seen, raised = (np.bincount(rows, telling & flags)[rows] for flags in (True, capital))
        unseen = np.where(text.ordinary, self.doubtful, 0.7)
        prior = np.where(opening, (raised + unseen) / (seen + 1), self.capitalised)

        runs = np.cumsum(~capital | opening)
        distinctive = capital & ~common_capitals(text) & (prior > 0.5)
        prior[np.bincount(runs, distinctive)[runs] == 0] *= self.doubtful
        if text.language.capitalised_nouns:
            prior *= _unlike_a_noun(text, capital)
        return np.where(text.no_names, 0.0, prior)


@dataclass(frozen=True)
class CapitalRuns(EvidenceSource):
    """Proposes runs of capitalised words, with their connectors, for the user's own types.

    The reference model knows people, places and organisations better than it knows the titles of
    songs or the abbreviations of drugs. So a run is left out if it is mostly of those three kinds,
    or ends in a person's name.
    """

    connectors: Connectors = Connectors()

    def propose(self, text: EncodedText, names: Spans, categories: Categories) -> Spans | None:
        if categories.all_general or text.reference is None or text.language.capitalised_nouns:
            return None
        capital = word_flags(text.written, _is_capitalised) & ~text.no_names
        forced = opening_words(text.written) & word_flags(text.written, str.istitle)
        if text.casing is not None:
            forced |= text.casing.doubtful(text.written)
        tags = names.to_tags(len(text))
        runs = Spans.from_tags(2 * ((capital & ~forced) | (tags > 0)), text.sentences.bounds)
        runs = self.connectors.run(text, runs, by_reference=False)
        marginals, labels = text.reference_marginals, text.reference.labels
        types = (marginals[:, 1::2] + marginals[:, 2::2]).numpy()
        known = types.sum(1) - types[:, labels.index("MISC")]
        leaning = np.append(0, np.cumsum((known - 0.5) * capital))
        is_unknown = leaning[runs.ends] < leaning[runs.starts]
        return runs[is_unknown & (types[runs.ends - 1, labels.index("PER")] < 0.5)]


def common_capitals(text: EncodedText) -> Flags:
    """[N] whether each word is one that passages without names capitalise in mid-sentence."""
    telling = text.no_names & ~opening_words(text.sentences)
    words = set(filter(has_capital, compress(text.sentences.words, telling.tolist())))
    return word_flags(text.sentences, words.__contains__)


def _unlike_a_noun(text: EncodedText, capital: Flags) -> np.ndarray:
    """[N] where all nouns have capitals, a name is a word that seldom follows an article."""
    article, rows = text.articles, text.sentences.folded_vocabulary[1]
    adjective = ~capital & word_flags(text.sentences, has_letter)
    introduced = np.roll(article, 1) | (np.roll(article, 2) & np.roll(adjective, 1))
    share = np.bincount(rows, introduced)[rows] / np.bincount(rows)[rows]
    return np.where(share > 0.2, 0.15, 0.85)


def _is_capitalised(word: str) -> bool:
    """Handles and web addresses have capitals for reasons of their own."""
    return has_capital(word) and "@" not in word and "/" not in word

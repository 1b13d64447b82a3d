"""The reference model as evidence: what general text has taught about names and their types."""

from dataclasses import dataclass

import torch
from torch import Tensor

from probner.embeddings.reduction import range_means
from probner.evidence.base import EvidenceSource
from probner.evidence.categories import REJECTED, Categories
from probner.evidence.mentions import Mentions, normalised
from probner.evidence.text import EncodedText

TINY = 1e-6


@dataclass(frozen=True)
class ReferenceEvidence(EvidenceSource):
    """Scores words and candidates by the marginals of the text's reference model.

    Attributes:
        word_weight: multiplies its log-odds for each word's tag.
        rarity_weight: how much of the log-odds against names as a whole is taken back, since the
            span model's transitions count their rarity a second time.
        type_weight: multiplies its log-odds for each candidate's type.
    """

    word_weight: float = 1.5
    rarity_weight: float = 0.6
    type_weight: float = 1.0

    def score_words(self, text: EncodedText) -> Tensor | None:
        if text.reference is None:
            return None
        tags = text.reference_marginals
        untyped = torch.stack([tags[:, 0], tags[:, 1::2].sum(1), tags[:, 2::2].sum(1)], 1)
        scores = self.word_weight * (untyped + TINY).log()
        scores[:, 0] -= self.rarity_weight * untyped[:, 0].mean().logit(TINY)
        return scores

    def score_types(
        self, mentions: Mentions, categories: Categories, prior: Tensor
    ) -> Tensor | None:
        """A category that is one of the reference's types gets that type's odds.

        For any other, the `prior` shows which of the reference's types it goes with: "band" with
        ORG, say.
        """
        text, spans = mentions.text, mentions.spans
        if text.reference is None:
            return None
        tags = text.reference_marginals
        families = range_means(tags[:, 1::2] + tags[:, 2::2], spans.starts, spans.ends)
        is_name = torch.from_numpy(mentions.is_name)
        families = normalised(families + TINY)[is_name]
        affinities = normalised(prior[is_name].T @ families + TINY)
        for row, category in enumerate(categories):
            is_asked = category.label != REJECTED or categories.all_general
            if is_asked and category.family in text.reference.labels:
                affinities[row] = 0
                affinities[row, text.reference.labels.index(category.family)] = 1
        scores = torch.zeros_like(prior)
        scores[is_name] = (families / families.mean(0) @ affinities.T).log()
        return self.type_weight * scores

"""The protocol that every source of evidence follows."""

from torch import Tensor

from probner.corpus import Spans
from probner.evidence.categories import Categories
from probner.evidence.mentions import Mentions
from probner.evidence.text import EncodedText


class EvidenceSource:
    """One witness of where entities are, or of their types. Override any of the three methods.

    Scores are log-odds, and those of all sources are added. Zeros say nothing, and minus infinity
    rules a choice out. None means that the source has no opinion on this text.
    """

    def score_words(self, text: EncodedText) -> Tensor | None:
        """Score each word as outside a name, beginning one, or inside one: [N, 3]."""
        return None

    def propose(self, text: EncodedText, names: Spans, categories: Categories) -> Spans | None:
        """Offer candidates beside the `names` that the span model found. They may overlap."""
        return None

    def score_types(
        self, mentions: Mentions, categories: Categories, prior: Tensor
    ) -> Tensor | None:
        """Score each candidate as each category: [M, K].

        `prior` [M, K] holds the probabilities by the sources listed before this one. A source that
        examines only a sample gives the other candidates rows of NaN.
        """
        return None

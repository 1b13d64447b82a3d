"""Sources of evidence about where entities are and what types they have."""

from probner.evidence.base import EvidenceSource
from probner.evidence.capitals import CapitalRuns, Capitals, NoNames
from probner.evidence.categories import Categories, Category
from probner.evidence.corpus_rates import CapitalRates, OtherUses
from probner.evidence.examples import ExampleEvidence
from probner.evidence.mentions import Mentions
from probner.evidence.phrases import NounPhrases
from probner.evidence.prompts import PromptEvidence
from probner.evidence.reference import ReferenceEvidence
from probner.evidence.text import EncodedText

__all__ = [
    "CapitalRates",
    "CapitalRuns",
    "Capitals",
    "Categories",
    "Category",
    "EncodedText",
    "EvidenceSource",
    "ExampleEvidence",
    "Mentions",
    "NoNames",
    "NounPhrases",
    "OtherUses",
    "PromptEvidence",
    "ReferenceEvidence",
]

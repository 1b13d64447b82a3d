"""Priors over a mixture's weights. They serve the Gaussian mixture and the DAGMM alike."""

from probner.models.priors.documents import DocumentPrior
from probner.models.priors.flat import (
    DirichletProcess,
    LogisticNormal,
    PitmanYor,
    SymmetricDirichlet,
    TypeWordPrior,
)
from probner.models.priors.protocols import Conjugate, MixturePrior, PerPoint
from probner.models.priors.spellings import SpellingPrior

PRIORS: dict[str, MixturePrior] = {
    "type-words": TypeWordPrior(),
    "dirichlet": SymmetricDirichlet(),
    "dirichlet-process": DirichletProcess(),
    "pitman-yor": PitmanYor(),
    "logistic-normal": LogisticNormal(),
    "document": DocumentPrior(),
    "spelling": SpellingPrior(),
}

__all__ = [
    "PRIORS",
    "Conjugate",
    "DirichletProcess",
    "DocumentPrior",
    "LogisticNormal",
    "MixturePrior",
    "PerPoint",
    "PitmanYor",
    "SpellingPrior",
    "SymmetricDirichlet",
    "TypeWordPrior",
]

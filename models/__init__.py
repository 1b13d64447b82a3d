"""Models that state a density. They have no training loop and know no file."""

from probner.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "base": ["Model"],
        "dagmm": ["DAGMM", "AnchoredDAGMM"],
        "data": ["Points", "Sequences"],
        "directions": ["VonMisesFisher"],
        "emissions": ["Emission"],
        "gaussians": ["GaussianPrior", "Gaussians"],
        "ghmm": ["GaussianHMM"],
        "identifinder": ["IdentiFinder"],
        "mixture": ["GaussianMixture"],
        "moves": ["Moves"],
        "priors": [
            "DirichletProcess",
            "DocumentPrior",
            "LogisticNormal",
            "MixturePrior",
            "PitmanYor",
            "SpellingPrior",
            "SymmetricDirichlet",
            "TypeWordPrior",
        ],
        "student": ["StudentT"],
    },
)

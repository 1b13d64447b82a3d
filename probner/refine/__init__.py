"""The BiLSTM-CRF taggers and the policy-gradient instance selector."""

from probner.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "crf": ["CRF"],
        "selector": ["PolicySelector"],
        "tagger": ["Inputs", "NeuralTagger"],
        "training": ["Training", "train"],
    },
)

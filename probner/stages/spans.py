"""Finding the names, with the Gaussian HMM."""

from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.embeddings.reduction import whitened
from probner.inference import Result
from probner.kernels.chain import Floats
from probner.models.data import Sequences
from probner.models.ghmm import GaussianHMM
from probner.stages.fitting import Fitter

SIZE = 128
# Untempered, the Gaussians outvote the name prior and the states drift toward syntax.
TEMPERATURE = 4.0


class FoundSpans(NamedTuple):
    spans: Spans
    result: Result[GaussianHMM]
    data: Sequences


def find_names(
    sentences: Sentences,
    vectors: Tensor,
    prior: Floats,
    fitter: Fitter,
    model: GaussianHMM | None = None,
) -> FoundSpans:
    """Fit and decode the GHMM on principal components [N, D] and the name prior [N]."""
    data = Sequences(
        fitter.tensor(whitened(vectors[:, :SIZE])), sentences.bounds, fitter.tensor(prior)
    )
    result = fitter.fit(model or GaussianHMM("tied", TEMPERATURE), data)
    spans = Spans.from_tags(fitter.decode(result.model, data), sentences.bounds)
    return FoundSpans(spans, result, replace(data))  # without the copies that the fit cached

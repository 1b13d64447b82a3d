"""Finding the names, with the Gaussian HMM."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from torch import Tensor

from probner.corpus import Spans
from probner.embeddings.reduction import whitened
from probner.evidence import EncodedText
from probner.inference import Result
from probner.models.data import Sequences
from probner.models.ghmm import GaussianHMM
from probner.progress import log
from probner.stages.fitting import Fitter


class FoundSpans(NamedTuple):
    """The spans of the best path, the fitted GHMM, and the data that it was fitted on."""

    spans: Spans
    result: Result[GaussianHMM]
    data: Sequences


def anchored_ghmm() -> GaussianHMM:
    """A GHMM that cannot drift from names to syntax, however long it is fitted.

    B and I share a Gaussian, so only the evidence places boundaries, and the Gaussians have a prior
    centred on the evidence.
    """
    return GaussianHMM("tied", temperature=4.0, gaussian_of_state=(0, 1, 1), anchor=3.0)


@dataclass(frozen=True)
class SpanStage:
    """Fits a GHMM to the words' vectors and their evidence, and decodes it.

    Attributes:
        dimensions: the principal components that the model reads.
    """

    model: GaussianHMM = field(default_factory=anchored_ghmm)
    dimensions: int = 128

    def run(self, text: EncodedText, evidence: Tensor, fitter: Fitter) -> FoundSpans:
        """Find the names, given each word's probability [N, 3] of O, B and I."""
        log.info("Finding names")
        vectors, bounds = whitened(text.components[:, : self.dimensions]), text.sentences.bounds
        data = Sequences(fitter.tensor(vectors), bounds, evidence=fitter.tensor(evidence))
        result = fitter.fit(self.model, data)
        spans = Spans.from_tags(fitter.decode(result.model, data), bounds)
        return FoundSpans(spans, result, replace(data))  # without the copies that the fit cached

"""Clustering names by static word vectors alone, as Luo, Zhao and Zhan (2020) do."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import numbered, owners
from probner.embeddings.reduction import neighbours, range_means
from probner.errors import ProbnerError
from probner.evidence import Category
from probner.evidence.mentions import pooled
from probner.evidence.templates import varied_sample
from probner.inference import EM
from probner.models.dagmm import DAGMM
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import MixturePrior
from probner.progress import log
from probner.stages.fitting import Fitter
from probner.stages.paper_spans import StaticText
from probner.stages.types import TypeModel, Typing, labelled_by
from probner.stages.views import as_view, consensus

MIN_SPELLINGS = 20


@dataclass(frozen=True)
class ClusterStage:
    """Fits the DAGMM to the names' vectors (eq. 5), from a warm start.

    Attributes:
        model: a function of the number of components and the prior.
        word_length: of each word's vector. It sets the reconstruction error against the energy.
    """

    model: TypeModel = DAGMM
    prior: MixturePrior | None = None
    word_length: float = 30.0

    def run(self, text: StaticText, names: Spans, count: int, fitter: Fitter) -> Typing:
        sentences, table = text.sentences, text.for_types
        spellings, rows = numbered(map(str.lower, names.texts(sentences.words)))
        if len(spellings) < max(MIN_SPELLINGS, count):
            raise ProbnerError(
                f"the corpus is too small: it has {len(spellings)} different candidate names, and "
                f"the paper recipe needs {max(MIN_SPELLINGS, count)}. Add text, or use the default"
            )
        log.info("Clustering %d names", len(names))
        directions = normalize(table - table.mean(0))[sentences.vocabulary[1]]
        data = Points(
            fitter.tensor(self.word_length * span_vectors(directions, names)),
            fitter.tensor(warm_start(sentences, directions, names, count, fitter.seed)),
            documents=sentences.documents[owners(sentences.bounds)[names.starts]],
            spellings=rows,
        )
        model = self.model(count, self.prior)
        result = fitter.suited_to(model).fit(model, data)
        posteriors = result.marginals(data).cpu()
        components = [Category(f"type {k + 1}", k) for k in range(count)]
        return Typing(
            labelled_by(names, posteriors, components), posteriors, components, result, data
        )


def span_vectors(vectors: Tensor, spans: Spans) -> Tensor:
    """Eq. 5: the first word, the mean of all, and the last. [N, D] -> [M, 3 D]"""
    parts = (
        vectors[spans.starts],
        range_means(vectors, spans.starts, spans.ends),
        vectors[spans.ends - 1],
    )
    return torch.cat(parts, 1)


def warm_start(
    sentences: Sentences, vectors: Tensor, spans: Spans, count: int, seed: int
) -> Tensor:
    """Memberships [M, count] from which the DAGMM starts, by static vectors [N, D] alone.

    Clusters of what a span shares with its neighbouring words seed a mixture over the spans.
    """
    strings = np.unique(np.array(spans.texts(sentences.words), object), return_inverse=True)[1]
    own = normalize(range_means(vectors, spans.starts, spans.ends))
    context = pooled(neighbours(vectors, spans.starts, spans.ends), strings, own_share=0.3)
    # No one formula, and no one name, may be frequent enough to make a type of its own.
    words = sentences.vocabulary[1]
    rows = varied_sample(
        words[spans.starts - 1] << 32 | words[spans.ends % len(words)], 30, len(spans), seed
    )
    rows = rows[varied_sample(strings[rows], 50, 20_000, seed)]
    start = consensus([(as_view(own[rows]), as_view(context[rows]))], count, seed)
    points = as_view(own)
    return (
        EM(10, tolerance=0)
        .fit(GaussianMixture(count), Points(points[rows], start))
        .model.marginals(Points(points))
    )

"""Clustering names by static word vectors alone, as Luo, Zhao and Zhan (2020) do."""

from dataclasses import dataclass, field, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import numbered, owners
from probner.embeddings.reduction import neighbours, principal_components, range_means, whitened
from probner.errors import ProbnerError
from probner.evidence import Category
from probner.evidence.mentions import pooled
from probner.evidence.templates import varied_sample
from probner.inference import EM, Inference
from probner.models.dagmm import DAGMM, AnchoredDAGMM
from probner.models.data import Points
from probner.models.emissions import Emission
from probner.models.mixture import GaussianMixture
from probner.models.priors import MixturePrior
from probner.models.student import StudentT
from probner.progress import log
from probner.stages.fitting import DAGMM_SVI, Fitter
from probner.stages.paper_spans import StaticText
from probner.stages.types import TypeModel, Typing, labelled_by
from probner.stages.views import as_view, consensus


@dataclass(frozen=True)
class WarmStart:
    """Clusters what names share with their neighbouring words, and seeds a mixture with that.

    Attributes:
        own_share: of a mention's context; the rest comes from all mentions spelled alike.
        repeats: the most mentions between the same two words, so that no formula makes a type.
        max_mentions: how many are clustered.
        trust: the clusters' share in the mixture's hints; the rest is spread evenly. It is small,
            since they only have to choose among the mixture's optima.
        emission: of the mixture. Heavy tails keep odd names from taking a component.
        dimensions: the principal components that the mixture reads. With many more it finds topics.
    """

    own_share: float = 0.3
    repeats: int = 4
    max_mentions: int = 20_000
    trust: float = 0.1
    emission: Emission = field(default_factory=lambda: StudentT("tied"))
    dimensions: int = 24

    def run(
        self,
        sentences: Sentences,
        vectors: Tensor,
        spans: Spans,
        points: Tensor,
        count: int,
        seed: int,
    ) -> Tensor:
        """Memberships [M, count], from words' `vectors` [N, D] and spans' `points` [M, E]."""
        words, spellings = sentences.vocabulary[1], numbered(spans.texts(sentences.words))[1]
        own = normalize(range_means(vectors, spans.starts, spans.ends))
        context = pooled(neighbours(vectors, spans.starts, spans.ends), spellings, self.own_share)
        formulas = words[spans.starts - 1] << 32 | words[spans.ends % len(words)]
        rows = varied_sample(formulas, max(self.repeats, count), self.max_mentions, seed)
        clusters = consensus([(as_view(own[rows]), as_view(context[rows]))], count, seed)
        points = whitened(points[:, : self.dimensions])
        data = Points(points[rows], softened(clusters, self.trust))
        result = EM(steps=1000).fit(GaussianMixture(count, emission=self.emission), data, seed)
        return result.marginals(Points(points))


@dataclass(frozen=True)
class ClusterStage:
    """Fits the DAGMM to the names' vectors (eq. 5), with a warm start as its hints.

    Attributes:
        model: a function of the number of components and the prior.
        method: fits a DAGMM, unless the fitter has a method that can.
        trust: the warm start's share in the model's hints; the rest is spread evenly.
        dimensions: the principal components that the model reads.
        min_spellings: with fewer different names, there is nothing to cluster.
    """

    model: TypeModel = AnchoredDAGMM
    prior: MixturePrior | None = None
    start: WarmStart = field(default_factory=WarmStart)
    method: Inference = DAGMM_SVI
    trust: float = 0.9
    dimensions: int = 75
    min_spellings: int = 20

    def run(self, text: StaticText, names: Spans, count: int, fitter: Fitter) -> Typing:
        sentences, table = text.sentences, text.table
        spellings, rows = numbered(map(str.lower, names.texts(sentences.words)))
        if len(spellings) < (needed := max(self.min_spellings, count)):
            raise ProbnerError(
                f"the corpus is too small: it has {len(spellings)} different candidate names, and "
                f"the paper recipe needs {needed}. Add text, or use the default"
            )
        log.info("Clustering %d names", len(names))
        directions = normalize(table - table.mean(0))[sentences.vocabulary[1]]
        size = min(self.dimensions, max(2, len(spellings) // 10))
        points = principal_components(span_vectors(directions, names), size)
        start = self.start.run(sentences, directions, names, points, count, fitter.seed)
        data = Points(
            fitter.tensor(points),
            fitter.tensor(softened(start, self.trust)),
            documents=sentences.documents[owners(sentences.bounds)[names.starts]],
            spellings=rows,
        )
        model = self.model(count, self.prior)
        fitter = fitter.suited_to(model)
        if fitter.method is None and isinstance(model, DAGMM):
            fitter = replace(fitter, method=self.method)
        result = fitter.fit(model, data)
        posteriors = result.marginals(data).cpu()
        components = [Category(f"type {k + 1}", k) for k in range(count)]
        return Typing(
            labelled_by(names, posteriors, components), posteriors, components, result, data
        )


def softened(memberships: Tensor, trust: float) -> Tensor:
    """Rows [M, K] that keep `trust` of their weight, and spread the rest evenly."""
    return trust * memberships + (1 - trust) / memberships.shape[1]


def span_vectors(vectors: Tensor, spans: Spans) -> Tensor:
    """Eq. 5: the first word, the mean of all, and the last. [N, D] -> [M, 3 D]"""
    parts = (
        vectors[spans.starts],
        range_means(vectors, spans.starts, spans.ends),
        vectors[spans.ends - 1],
    )
    return torch.cat(parts, 1)

"""Typing the mentions, with a mixture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.embeddings.reduction import principal_components, whitened
from probner.evidence import Category, Mentions
from probner.evidence.categories import REJECTED
from probner.evidence.mentions import normalised
from probner.inference import Result
from probner.models.dagmm import AnchoredDAGMM
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import MixturePrior, TypeWordPrior
from probner.stages.combination import TypeEvidence
from probner.stages.fitting import Fitter

TypeModel = Callable[[int, Any], Any]  # the number of components and a prior -> a model of points


@dataclass(frozen=True)
class TemperedMixture:
    """Makes a tied Gaussian mixture.

    Attributes:
        temperature: fitted any colder, the components drift from the hints toward topics.
        anchor: the strength of the prior that holds the components to the hints.
    """

    temperature: float = 2.5
    anchor: float = 0.1

    def __call__(self, components: int, prior: MixturePrior | None) -> GaussianMixture:
        return GaussianMixture(components, prior, "tied", self.temperature, anchor=self.anchor)


TYPE_MODELS: dict[str, TypeModel] = {"mixture": TemperedMixture(), "dagmm": AnchoredDAGMM}


class Typing(NamedTuple):
    """The candidates, typed.

    Attributes:
        spans: each candidate with its label, which may be `REJECTED`, and that label's posterior.
        posteriors: [M, K] over the `components`.
        components: what each component of the fitted model stands for.
        data: the points that were typed.
    """

    spans: Spans
    posteriors: Tensor
    components: list[Category]
    result: Result[Any]
    data: Points

    @property
    def labels(self) -> list[str]:
        """The name of each label that the spans may have."""
        names = {each.label: each.name for each in self.components}
        return [names.get(label, "") for label in range(max(names) + 1)]


@dataclass(frozen=True)
class TypeStage:
    """Fits a model of the candidates' vectors, with their hints as its prior.

    Attributes:
        model: a function of the number of components and the prior.
        prior: over the components' weights.
        dimensions: the principal components that the model reads.
        context_weight: of the words beside a mention, against its own.
        neighbours: how many mentions on either side, in one document, may share their evidence.
        neighbour_weight: a neighbour counts for this times its cosine to the fifth power.
    """

    model: TypeModel = TemperedMixture()
    prior: MixturePrior = TypeWordPrior()
    dimensions: int = 48
    context_weight: float = 0.6
    neighbours: int = 11
    neighbour_weight: float = 4.0

    def run(self, evidence: TypeEvidence, fitter: Fitter) -> Typing:
        """Fit on the candidates that every source examined, and type them all."""
        mentions, used = evidence.mentions, evidence.hints.any(0)
        components = [each for each, kept in zip(evidence.categories, used, strict=True) if kept]
        vectors = torch.cat([mentions.own, self.context_weight * mentions.context], 1)
        allowed = evidence.hints[:, used] > 0
        hints = self._smoothed(evidence.hints[:, used], vectors, mentions, evidence.examined)
        size = min(self.dimensions, mentions.own.shape[1])
        data = Points(
            fitter.tensor(whitened(principal_components(vectors, size))),
            fitter.tensor(normalised(hints * allowed)),
            documents=mentions.documents,
            spellings=mentions.spellings,
        )
        model = self.model(len(components), self.prior)
        result = fitter.fit(model, data[evidence.examined.nonzero()[:, 0].numpy()])
        posteriors = self._smoothed(result.marginals(data).cpu() + 1e-20, vectors, mentions)
        posteriors = normalised(posteriors * allowed)
        spans = labelled_by(mentions.spans, posteriors, components)
        return Typing(spans, posteriors, components, result, data)

    def _smoothed(
        self, shares: Tensor, vectors: Tensor, mentions: Mentions, known: Tensor | None = None
    ) -> Tensor:
        """Mix rows [M, K] with those of like mentions nearby, as in a list or a league table."""
        directions = torch.nn.functional.normalize(vectors)
        groups, sums = torch.from_numpy(2 * mentions.documents + mentions.is_name), shares.clone()
        lent = shares if known is None else shares * known[:, None]
        for step in range(1, self.neighbours + 1):
            cosines = (directions[step:] * directions[:-step]).sum(1).clamp_min(0)
            weights = self.neighbour_weight * cosines**5 * (groups[step:] == groups[:-step])
            sums[step:] += weights[:, None] * lent[:-step]
            sums[:-step] += weights[:, None] * lent[step:]
        return normalised(sums)


def labelled_by(spans: Spans, posteriors: Tensor, components: list[Category]) -> Spans:
    """Give each span the type whose components have the most posterior [M, K] between them."""
    names = list(dict.fromkeys(each[:2] for each in components))
    owners = torch.tensor([names.index(each[:2]) for each in components])
    scores, best = (posteriors @ torch.eye(len(names))[owners]).max(1)
    labels = np.array([label for _, label in names] or [REJECTED])[best.numpy()]
    return replace(spans, labels=labels, scores=scores.double().numpy())

"""Typing the mentions, with a mixture."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from probner.inference import Result
from probner.models.dagmm import DAGMM
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import MixturePrior, TypeWordPrior
from probner.stages.fitting import Fitter
from probner.stages.mentions import Mentions

SIZE = 48
# Fitted any colder, the components drift from the hints toward topics.
TEMPERATURE = 2.5
# Where the weights are learned, a hot mixture's largest component swallows the others.
FREE_TEMPERATURE = 1.0

TypeModel = Callable[[int, Any], Any]  # the number of components and a prior -> a model of points


def tempered_mixture(components: int, prior: MixturePrior | None) -> GaussianMixture:
    temperature = TEMPERATURE if isinstance(prior, TypeWordPrior) else FREE_TEMPERATURE
    return GaussianMixture(components, prior, "tied", temperature)


TYPE_MODELS: dict[str, TypeModel] = {"mixture": tempered_mixture, "dagmm": DAGMM}


class Typing(NamedTuple):
    """Each mention's posterior [M, K], the fit, and the points that were typed."""

    posteriors: Tensor
    result: Result[Any]
    data: Points


def type_mentions(
    mentions: Mentions,
    hints: Tensor,
    fitter: Fitter,
    make_model: TypeModel = tempered_mixture,
    prior: MixturePrior | None = None,
) -> Typing:
    """Fit on the mentions that have hints [M, K]; the others get their fellows' mean hint."""
    hinted, used = hints.any(1), hints.any(0)
    filled = mentions.smoothed(hints[:, used])
    for is_phrase in False, True:
        fellows = torch.from_numpy(mentions.is_phrase == is_phrase)
        filled[fellows & ~hinted] = filled[fellows & hinted].mean(0)
    data = Points(fitter.tensor(mentions.points(SIZE)), fitter.tensor(filled))
    model = make_model(int(used.sum()), prior or TypeWordPrior())
    result = fitter.fit(model, data[hinted.nonzero()[:, 0].numpy()])
    posteriors = torch.zeros_like(hints)
    posteriors[:, used] = (result.model.marginals(data).cpu() + 1e-20) * (filled > 0)
    return Typing(mentions.smoothed(posteriors), result, data)

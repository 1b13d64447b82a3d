"""Making a cheap, noisy clue consistent, by a mixture over the encoder's vectors."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from probner.inference import EM
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import TypeWordPrior


def denoise_prior(
    vectors: Tensor, prior: ArrayLike | Tensor, temperature: float, anchor: float = 0.0
) -> Tensor:
    """The posterior [M] of a yes-or-no property, from its noisy `prior` [M] and vectors [M, D].

    The prior weights each point's two components in a tied Gaussian mixture.
    """
    yes = torch.as_tensor(prior).to(vectors)
    points = Points(vectors, torch.stack([1 - yes, yes], 1))
    model = GaussianMixture(2, TypeWordPrior(), "tied", temperature, anchor=anchor)
    return EM().fit(model, points).model.marginals(points)[:, 1]

"""EM with pomegranate doing the sums, for the models that it can express."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.inference.base import M
from probner.inference.em import EM
from probner.models.base import Values
from probner.models.data import Points, Sequences
from probner.models.gaussians import Gaussians, covariances
from probner.models.ghmm import GaussianHMM
from probner.models.mixture import GaussianMixture
from probner.models.priors import Conjugate, PerPoint


@dataclass(frozen=True)
class Pomegranate(EM):
    """Fits an untempered GHMM or Gaussian mixture with full or diagonal covariance."""

    def estimates(self, model: M, data: Any) -> Iterator[tuple[M, float]]:
        if reason := _obstacle(model):
            raise ProbnerError(f"pomegranate cannot fit this model, as it {reason}: use em")
        step: Any = _hmm_step if isinstance(model, GaussianHMM) else _mixture_step
        while True:
            try:
                log_likelihood, values = step(model, data)
            except torch.linalg.LinAlgError as error:  # type: ignore[attr-defined]
                raise ProbnerError(
                    "pomegranate has no floor for a singular covariance: use em"
                ) from error
            yield model, log_likelihood
            model = model.with_values(values)


def to_hmm(model: GaussianHMM) -> Any:
    """The model as a pomegranate `DenseHMM`, which gives sentence ends no probability."""
    from pomegranate.hmm import DenseHMM

    initial, transitions = (logs.exp() for logs in model.log_moves(model.values))
    ends = torch.ones_like(initial)
    return DenseHMM(_normals(model), transitions, initial, ends, check_data=False).to(initial)


def by_length(model: GaussianHMM, data: Sequences) -> Iterator[tuple[Tensor, Tensor]]:
    """Vectors [B, T, D] and cluster factors [B, T, K] of the sentences of each length T."""
    vectors = data.per_word(data.vectors)
    factors = data.per_word(model.cluster_scores(model.values, data).exp())
    for length in np.unique(data.lengths):
        positions = data.bounds[:-1][data.lengths == length, None] + np.arange(length)
        yield vectors[positions], factors[positions]


def _obstacle(model: Any) -> str | None:
    if find_spec("pomegranate") is None:
        return "is not installed (the `pomegranate` extra has it)"
    if not isinstance(model, GaussianHMM | GaussianMixture):
        return f"has no {type(model).__name__}"
    gaussians = model.gaussians
    if gaussians.covariance == "tied" or gaussians.temperature != 1 or gaussians.prior:
        return "has no tied covariance, temperature or prior on Gaussians"
    if isinstance(model, GaussianHMM):
        return "cannot train the cluster embedding" if model.train_clusters else None
    if isinstance(model.prior, PerPoint) or not isinstance(model.prior, Conjugate):
        return "needs shared weights with a closed-form update"
    return None


def _normals(model: GaussianHMM | GaussianMixture) -> list[Any]:
    from pomegranate.distributions import Normal

    diagonal = model.gaussians.covariance == "diagonal"
    return [
        Normal(mean.clone(), matrix.diag() if diagonal else matrix, "diag" if diagonal else "full")
        for mean, matrix in zip(model.values["means"], covariances(model.values), strict=True)
    ]


def _updated(gaussians: Gaussians, normals: list[Any]) -> Values:
    for normal in normals:
        normal.from_summaries()
    matrices = torch.stack([normal.covs for normal in normals])
    if gaussians.covariance == "diagonal":
        matrices = matrices.diag_embed()
    return gaussians.from_covariances(torch.stack([normal.means for normal in normals]), matrices)


def _hmm_step(model: GaussianHMM, data: Sequences) -> tuple[float, Values]:
    hmm, total = to_hmm(model), 0.0
    counts = data.vectors.new_zeros(1 + model.states, model.states)  # the start, then each state
    for vectors, factors in by_length(model, data):
        emissions = hmm._emission_matrix(vectors) + factors.log()
        if vectors.shape[1] == 1:  # pomegranate's forward-backward needs two words
            joint = hmm.forward(emissions=emissions)
            log_probs, marginals = joint[:, 0].logsumexp(1), joint.softmax(2)
        else:
            moves, log_marginals, _, _, log_probs = hmm.forward_backward(emissions=emissions)
            marginals = log_marginals.exp()
            counts[1:] += moves.sum(0)
        counts[0] += marginals[:, 0].sum(0)
        total += float(log_probs.sum())
        for normal, weights in zip(hmm.distributions, marginals.flatten(0, 1).T, strict=True):
            normal.summarize(vectors.flatten(0, 1), sample_weight=weights[:, None])
    return total, model.move_values(counts) | _updated(model.gaussians, hmm.distributions)


def _mixture_step(model: Any, data: Points) -> tuple[float, Values]:
    from pomegranate.gmm import GeneralMixtureModel

    weights = model.point_globals()["log_weights"].exp()
    mixture = GeneralMixtureModel(_normals(model), weights, check_data=False).to(weights)
    total = float(mixture.summarize(data.vectors))
    values = model.prior.maximise(mixture._w_sum, model.values)
    return total, values | _updated(model.gaussians, mixture.distributions)

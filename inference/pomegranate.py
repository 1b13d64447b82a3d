"""EM with pomegranate's E-step, for the models whose densities it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError, needing_extra
from probner.inference.base import ClosedForm, M, Result
from probner.inference.em import EM
from probner.kernels.autograd import as_array
from probner.models.base import Batchable
from probner.models.data import Points, Sequences
from probner.models.gaussians import Gaussians, covariances
from probner.models.ghmm import Counts, GaussianHMM
from probner.models.mixture import GaussianMixture


@dataclass(frozen=True)
class Pomegranate(EM):
    """Fits a GHMM or a mixture with Gaussian emissions.

    Pomegranate computes the densities and runs forward-backward, in float64 on the CPU. The M-step
    is the model's own, since pomegranate has no tied covariance, prior or anchor.
    """

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]:
        part: object = model
        if isinstance(model, GaussianHMM | GaussianMixture):
            part = model.emitter.emission
        if type(part) is not Gaussians:
            raise ProbnerError(f"pomegranate has no {type(part).__name__}: use em or svi")
        with needing_extra("pomegranate"):
            import pomegranate  # noqa: F401
        return super().fit(model, data, seed)

    def expect(self, model: ClosedForm, data: Any) -> tuple[float, Any]:
        if isinstance(model, GaussianHMM):
            return _expect_chain(model, data)
        assert isinstance(model, GaussianMixture)
        return _expect_mixture(model, data)


def to_hmm(model: GaussianHMM) -> Any:
    """The untempered model as a `DenseHMM`, which gives sentence ends no probability."""
    from pomegranate.hmm import DenseHMM

    initial, transitions = (logs.cpu().exp() for logs in model.log_moves(model.values))
    normals = _normals(model, model.gaussian_of_state.tolist(), initial.dtype)
    ends = torch.ones_like(initial)
    return DenseHMM(normals, transitions, initial, ends, check_data=False).to(initial)


def by_length(data: Sequences) -> Iterator[Ints]:
    """The positions [B, T] of the sentences of each length T: pomegranate takes no ragged input."""
    for length in np.unique(data.lengths):
        yield data.bounds[:-1][data.lengths == length, None] + np.arange(length)


def _normals(
    model: GaussianHMM | GaussianMixture, components: list[int], dtype: torch.dtype
) -> list[Any]:
    from pomegranate.distributions import Normal

    values = {name: value.cpu().double() for name, value in model.values.items()}
    means, matrices = values["means"].to(dtype), covariances(values).to(dtype)
    return [Normal(means[k].clone(), matrices[k].clone(), check_data=False) for k in components]


def _scores(model: GaussianHMM | GaussianMixture, vectors: Tensor) -> Tensor:
    """Tempered log-densities [V, G] by pomegranate's Gaussians, with the device of the vectors."""
    normals = _normals(model, list(range(len(model.values["means"]))), torch.float64)
    points = vectors.cpu().double()
    densities = torch.stack([normal.log_probability(points) for normal in normals], 1)
    return densities.to(vectors.device) / model.emitter.temperature


def _expect_chain(model: GaussianHMM, data: Sequences) -> tuple[float, Counts]:
    scores, hmm = _scores(model, data.vectors), to_hmm(model).double()
    emissions = data.per_word(model.emission_scores(model.values, data, scores)).cpu()
    total, marginals = float(model.anchor_score(data, scores)), torch.empty_like(emissions)
    moves = emissions.new_zeros(1 + model.states, model.states)  # the start, then each state
    for positions in by_length(data):
        if positions.shape[1] == 1:  # pomegranate's forward-backward needs two words
            joint = hmm.forward(emissions=emissions[positions])
            log_probs, marginals[positions] = joint[:, 0].logsumexp(1), joint.softmax(2)
        else:
            made, logs, _, _, log_probs = hmm.forward_backward(emissions=emissions[positions])
            marginals[positions] = logs.exp()
            moves[1:] += made.sum(0)
        total += float(log_probs.sum())
    moves[0] = marginals[data.bounds[:-1]].sum(0)
    return total, Counts(data.per_vector(as_array(marginals)), moves.to(data.vectors))


def _expect_mixture(model: GaussianMixture, data: Points) -> tuple[float, Tensor]:
    scores = _scores(model, data.vectors)
    joint = model.log_weights(model.point_globals(), data, scores) + scores
    total = float(joint.logsumexp(1).sum()) + model.anchor_score(data, scores)
    return total, joint.softmax(1).to(data.vectors)

"""Von Mises-Fisher emissions, which see only the direction of each vector."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyro.distributions as dist
import torch
from numpy.typing import NDArray
from scipy import special
from torch import Tensor
from torch.distributions import constraints
from torch.nn.functional import normalize

from probner.models.base import Model, Units, Values
from probner.models.emissions import Emission
from probner.models.moments import Observations

Doubles = NDArray[np.float64]

# The range of concentrations that EM considers. Identical vectors would otherwise have no optimum.
CONCENTRATIONS = (1e-6, 1e5)


@dataclass(frozen=True)
class VonMisesFisher(Emission):
    """Site "resultants" [K, D] holds each component's mean direction times its concentration.

    Attributes:
        prior: the scale of a Normal prior about zero on each of those numbers, if any.
    """

    prior: float | None = None

    def sites(self, model: Model[Any]) -> Values:
        like = model.values.get("resultants")
        prior = None
        if self.prior is not None and like is not None:
            prior = dist.Normal(torch.zeros_like(like), self.prior).to_event()
        return {"resultants": model.parameter("resultants", prior=prior)}

    def distribution(self, values: Values) -> "Directions":
        return Directions(values["resultants"])

    def log_densities(self, values: Values, vectors: Tensor) -> Tensor:
        resultants = values["resultants"]
        return normalize(vectors) @ resultants.T - log_normalisers(resultants)

    def initial_values(self, data: Observations, weights: Tensor) -> Values:
        return self.maximise(data, weights, {})

    def maximise(self, data: Observations, weights: Tensor, current: Values) -> Values:
        """Each direction is that of the weighted sum, and bisection finds its concentration."""
        sums = (weights.T @ normalize(data.vectors)).double()
        lengths, totals = sums.norm(dim=1).cpu().numpy(), weights.double().sum(0).cpu().numpy()
        shrink = 0.0 if self.prior is None else self.prior**-2
        low, high = (np.full(len(sums), bound) for bound in CONCENTRATIONS)
        for _ in range(40):
            middle = np.sqrt(low * high)
            rising = lengths > totals * _mean_cosines(middle, sums.shape[1]) + shrink * middle
            low, high = np.where(rising, middle, low), np.where(rising, high, middle)
        resultants = normalize(sums) * torch.from_numpy(low).to(sums).unsqueeze(1)
        return {"resultants": resultants.to(weights)}

    def units(self, values: Values) -> Units:
        resultants = values["resultants"]
        return {"resultants": (resultants.norm(dim=1, keepdim=True) + resultants.shape[1]).sqrt()}


class Directions(dist.TorchDistribution):
    """K von Mises-Fisher distributions on the unit sphere, from their resultants [K, D]."""

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real_vector

    def __init__(self, resultants: Tensor) -> None:
        self.resultants = resultants
        super().__init__(resultants.shape[:1], resultants.shape[1:], validate_args=False)

    def log_prob(self, value: Tensor) -> Tensor:
        cosines = (normalize(value, dim=-1) * self.resultants).sum(-1)
        return cosines - log_normalisers(self.resultants)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        from scipy.stats import vonmises_fisher

        rng, count = np.random.default_rng(int(torch.randint(2**62, ()))), math.prod(sample_shape)
        draws = [
            vonmises_fisher(each / np.linalg.norm(each), np.linalg.norm(each)).rvs(count, rng)
            for each in self.resultants.detach().cpu().double().numpy()
        ]
        stacked = torch.from_numpy(np.stack(draws, 1)).to(self.resultants)
        return stacked.reshape(*sample_shape, *self.resultants.shape)


def log_normalisers(resultants: Tensor) -> Tensor:
    """Resultants [K, D] -> the logarithm of each one's integral over the sphere [K].

    SciPy gives the value and the slope, which a first-order term carries into the gradient.
    """
    size = resultants.shape[1]
    lengths = resultants.double().norm(dim=1).clamp_min(CONCENTRATIONS[0])
    at = lengths.detach().cpu().numpy()
    logs = size / 2 * math.log(2 * math.pi) + _log_bessel_ratio(size / 2 - 1, at)
    value, slope = (torch.from_numpy(each).to(lengths) for each in (logs, _mean_cosines(at, size)))
    result: Tensor = value + slope * (lengths - lengths.detach())
    return result.to(resultants)


def _mean_cosines(concentrations: Doubles, size: int) -> Doubles:
    """The expected cosine between a draw and its mean direction."""
    above, below = (_log_bessel_ratio(size / 2 - step, concentrations) for step in (0, 1))
    return concentrations * np.exp(above - below)


def _log_bessel_ratio(order: float, x: Doubles) -> Doubles:
    """log(I_order(x) / x ** order). Where the Bessel function underflows, its series does not."""
    scaled = special.ive(order, x)
    tiny = scaled < 1e-280
    logs: Doubles = np.log(np.where(tiny, 1, scaled)) + x - order * np.log(x)
    if tiny.any():
        k = np.arange(math.ceil(x[tiny].max()) + 30)[:, None]
        terms = (
            2 * k * np.log(x[tiny] / 2) - special.gammaln(k + 1) - special.gammaln(order + k + 1)
        )
        logs[tiny] = special.logsumexp(terms, 0) - order * math.log(2)
    return logs

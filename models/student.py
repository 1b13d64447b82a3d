"""Multivariate Student-t emissions, which outliers move less than they move Gaussians."""

import math
from dataclasses import dataclass

import pyro.distributions as dist
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.base import Values
from probner.models.gaussians import Gaussians, roots
from probner.models.moments import Observations


@dataclass(frozen=True)
class StudentT(Gaussians):
    """Has the sites and options of `Gaussians`, whose covariances are here the scale matrices.

    Attributes:
        degrees: of freedom. Fewer give heavier tails.
    """

    degrees: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.degrees <= 0:
            raise ProbnerError(f"the degrees of freedom must be above 0, not {self.degrees}")

    def distribution(self, values: Values) -> dist.TorchDistribution:
        return dist.MultivariateStudentT(self.degrees, values["means"], roots(values))

    def log_densities(self, values: Values, vectors: Tensor) -> Tensor:
        power = (self.degrees + vectors.shape[1]) / 2
        constant = math.lgamma(power) - math.lgamma(self.degrees / 2)
        volumes = (values["precisions"] / (self.degrees * math.pi)).log().sum(1) / 2
        return constant + volumes - power * self._stretch(values, vectors).log()

    def sample(self, values: Values, components: Tensor) -> Tensor:
        means = values["means"][components]
        scales: Tensor = (
            dist.Chi2(torch.full_like(means[:, :1], self.degrees)).sample() / self.degrees
        )
        return means + (super().sample(values, components) - means) * scales.rsqrt()

    def maximise(self, data: Observations, weights: Tensor, current: Values) -> Values:
        """The Gaussian M-step, with each vector weighted by its expected precision."""
        precisions = (1 + data.vectors.shape[1] / self.degrees) / self._stretch(
            current, data.vectors
        )
        scaled = weights * precisions
        return self._estimate(
            Observations(data.vectors, scaled.sum(1)), scaled, current, totals=weights.sum(0)
        )

    def _stretch(self, values: Values, vectors: Tensor) -> Tensor:
        """[V, K] one plus the squared Mahalanobis distance per degree of freedom."""
        return 1 + self.distances(values, vectors).clamp_min(0) / self.degrees

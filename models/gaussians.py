"""K Gaussian components: the emissions of the GHMM, and the components of the mixture.

A precision matrix is stored as W'W, with W lower triangular. Site "precisions" [C, D] is the
square of W's diagonal and "couplings" [C, D(D - 1) / 2] is the rest; C is 1 if tied and else K.
Densities then need no matrix inverse, and the priors below are conjugate.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal, cast

import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import constraints

from probner.errors import ProbnerError
from probner.models.base import Model, Units, Values
from probner.models.emissions import Emission
from probner.models.moments import CHUNK, Observations, projected

Covariance = Literal["full", "tied", "diagonal"]


@dataclass(frozen=True)
class GaussianPrior:
    """Normal means about zero, and covariances drawn toward `variance` by `strength` points."""

    mean_scale: float = 10.0
    variance: float = 1.0
    strength: float = 1.0


@dataclass(frozen=True)
class Gaussians(Emission):
    """How the components are shaped and estimated.

    Attributes:
        covariance: full, tied or diagonal.
        prior: over the means and covariances.
        floor: without a prior, EM keeps each variance above this share of the data's mean variance.
    """

    covariance: Covariance = "full"
    prior: GaussianPrior | None = None
    floor: float = 1e-4

    def __post_init__(self) -> None:
        if self.covariance not in {"full", "tied", "diagonal"}:
            raise ProbnerError(f"covariance is full, tied or diagonal, not {self.covariance!r}")

    def sites(self, model: Model[Any]) -> Values:
        """State the means, precisions and couplings as quantities of `model`."""
        supports = {"means": constraints.real, "precisions": constraints.positive}
        if self.covariance != "diagonal":
            supports["couplings"] = constraints.real
        return {
            name: model.parameter(name, support, self._prior_of(name, model.values.get(name)))
            for name, support in supports.items()
        }

    def _prior_of(self, name: str, like: Tensor | None) -> Any:
        if self.prior is None or like is None:
            return None
        ones, spread = torch.ones_like(like), self.prior.strength * self.prior.variance
        if name == "precisions":
            return dist.Gamma(ones * self.prior.strength / 2, spread / 2).to_event()
        scale = self.prior.mean_scale if name == "means" else spread**-0.5
        return dist.Normal(ones * 0, scale).to_event()

    def distribution(self, values: Values) -> dist.TorchDistribution:
        normals: Any = dist.MultivariateNormal(values["means"], scale_tril=roots(values))
        return cast(dist.TorchDistribution, normals)

    def log_densities(self, values: Values, vectors: Tensor) -> Tensor:
        volumes = (values["precisions"] / (2 * math.pi)).log().sum(1)
        return (volumes - self.distances(values, vectors)) / 2

    def distances(self, values: Values, vectors: Tensor) -> Tensor:
        """Vectors [V, D] -> squared Mahalanobis distances from the means [V, K]."""
        means, precisions = values["means"], values["precisions"]
        components, size = means.shape
        centre = means.detach().mean(0)  # any point near the data keeps float32 precise
        means = means - centre
        factors = precisions.sqrt() if self.covariance == "diagonal" else whiteners(values)
        if self.covariance == "diagonal":
            white_means = means * factors
            pulls = white_means * factors
        else:
            white_means = (factors @ means[:, :, None])[:, :, 0]
            pulls = (factors.mT @ white_means[:, :, None])[:, :, 0]
        constants = white_means.square().sum(1)
        parts = []
        for chunk in vectors.split(CHUNK):
            chunk = chunk - centre
            if self.covariance == "diagonal":
                squares = chunk.square() @ precisions.T
            else:
                white = projected(chunk, factors.reshape(-1, size)).reshape(len(chunk), -1, size)
                squares = torch.linalg.vector_norm(white, dim=2).square()
            parts.append(torch.addmm(constants + squares, chunk, pulls.T, alpha=-2))
        return torch.cat(parts).reshape(-1, components)

    def sample(self, values: Values, components: Tensor) -> Tensor:
        vectors = values["means"][components]
        noise = torch.randn_like(vectors)
        for k, root in enumerate(roots(values)):
            vectors[components == k] += noise[components == k] @ root.T
        return vectors

    def units(self, values: Values) -> Units:
        scales = values["precisions"].rsqrt()
        if self.covariance == "diagonal":
            return {"means": scales}
        size = scales.shape[1]
        columns = torch.tril_indices(size, size, -1)[1]
        return {"means": scales, "couplings": 1 / (scales[:, columns] * math.sqrt(size))}

    def initial_values(self, data: Observations, weights: Tensor) -> Values:
        return self._estimate(data, weights, {})

    def maximise(self, data: Observations, weights: Tensor, current: Values) -> Values:
        """The M-step: means given the `current` precisions, then precisions."""
        power = float(weights.double().sum()) / data.count
        return self._estimate(data, weights / power, current, power)

    def _estimate(
        self,
        data: Observations,
        weights: Tensor,
        current: Values,
        power: float = 1.0,
        totals: Tensor | None = None,
    ) -> Values:
        """Fit the Gaussians to weighted vectors.

        Args:
            data: the vectors.
            weights: [V, K], each row adding up to that vector's uses.
            current: the values so far, if any.
            power: how many times the data counts against the prior.
            totals: [K] what divides each scatter, if not the sum of its weights.
        """
        weights = weights * (weights > 1e-20)  # subnormal numbers make products very slow
        counts = weights.double().sum(0).clamp_min(1e-10)
        sums = (weights.T @ data.centred).double()
        offsets = sums / counts[:, None]  # the means, about the data's centre
        if self.prior is not None and current:
            factors = whiteners(current).double()
            precision = factors.mT @ factors * power
            shrink = self.prior.mean_scale**-2
            system = counts[:, None, None] * precision + shrink * torch.eye(sums.shape[1]).to(sums)
            target = (precision @ sums[:, :, None])[:, :, 0] - shrink * data.centre
            offsets = torch.linalg.solve(system, target)

        cross = offsets[:, :, None] * (sums - counts[:, None] * offsets / 2)[:, None]
        shift = cross + cross.mT
        counts = counts if totals is None else totals.double().clamp_min(1e-10)
        if self.covariance == "tied":
            scatters, counts = (data.total_scatter - shift.sum(0))[None], counts.sum(0, True)
        elif self.covariance == "full":
            scatters = data.scatters(weights) - shift
        else:
            squares = (weights.T @ data.centred.square()).double()
            scatters = (squares - shift.diagonal(dim1=1, dim2=2)).diag_embed()
        values = self.from_covariances(
            offsets + data.centre, self._regularised(scatters, counts[:, None, None], data, power)
        )
        return {name: value.to(weights) for name, value in values.items()}

    def _regularised(
        self, scatters: Tensor, counts: Tensor, data: Observations, power: float
    ) -> Tensor:
        if self.prior is not None:
            strength = self.prior.strength / power
            spread = strength * self.prior.variance * torch.eye(scatters.shape[1]).to(scatters)
            return (scatters + spread) / (counts + strength)
        # Clamping eigenvalues is the exact maximum under the floor, so EM stays monotone.
        floor = max(self.floor * float(data.total_scatter.diag().mean()) / data.count, 1e-12)
        variances, axes = torch.linalg.eigh(scatters / counts)
        covariances: Tensor = axes * variances.clamp_min(floor)[:, None] @ axes.mT
        return covariances

    def from_covariances(self, means: Tensor, covariances: Tensor) -> Values:
        """Site values for means [K, D] and covariance matrices [C, D, D]."""
        size = means.shape[1]
        factors = torch.linalg.solve_triangular(
            torch.linalg.cholesky(covariances), torch.eye(size).to(covariances), upper=False
        )
        values = {"means": means, "precisions": factors.diagonal(dim1=1, dim2=2).square()}
        if self.covariance != "diagonal":
            rows, columns = torch.tril_indices(size, size, -1)
            values["couplings"] = factors[:, rows, columns]
        return values


def whiteners(values: Values) -> Tensor:
    """The factors W [C, D, D]."""
    factors = values["precisions"].sqrt().diag_embed()
    if "couplings" in values:
        below = torch.ones_like(factors, dtype=torch.bool).tril(-1)
        factors = factors.masked_scatter(below, values["couplings"])
    return factors


def roots(values: Values) -> Tensor:
    """The lower Cholesky factor of each component's covariance [K, D, D]."""
    factors = whiteners(values)
    identity = torch.eye(factors.shape[1]).to(factors)
    inverses: Tensor = torch.linalg.solve_triangular(factors, identity, upper=False)
    return inverses.expand(len(values["means"]), -1, -1)


def covariances(values: Values) -> Tensor:
    """Each component's covariance matrix [K, D, D]."""
    factors = roots(values)
    return factors @ factors.mT


def chosen_emission(
    emission: Emission | None, covariance: Covariance, prior: GaussianPrior | None
) -> Emission:
    """The emission that a model's arguments ask for."""
    if emission is not None and prior is not None:
        raise ProbnerError(
            "an emission holds its own prior: pass it there, as in StudentT(prior=…)"
        )
    return emission or Gaussians(covariance, prior)

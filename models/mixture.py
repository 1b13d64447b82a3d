"""A Gaussian mixture over mentions."""

from collections.abc import Mapping
from dataclasses import replace

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.base import Values
from probner.models.data import Points
from probner.models.gaussians import Covariance, GaussianPrior, Gaussians
from probner.models.priors import MixturePrior, SymmetricDirichlet
from probner.models.starts import initial_memberships
from probner.models.weighted import WeightedModel
from probner.seeding import seeded


class GaussianMixture(WeightedModel):
    """K Gaussians, with weights from any mixture prior.

    Args:
        components: K.
        prior: over the weights; a flat Dirichlet by default.
        covariance: full, tied or diagonal.
        temperature: divides the Gaussian log-density.
        gaussian_prior: over the means and covariances.
        anchor: the strength of a conjugate prior centred on the Gaussians that the points' `hints`
            imply: each point is also observed this many times in the components of its hints.
    """

    def __init__(
        self,
        components: int,
        prior: MixturePrior | None = None,
        covariance: Covariance = "tied",
        temperature: float = 1.0,
        gaussian_prior: GaussianPrior | None = None,
        anchor: float = 0.0,
    ) -> None:
        super().__init__(components, prior or SymmetricDirichlet())
        self.anchor = anchor
        self.gaussians = Gaussians(covariance, temperature, gaussian_prior)

    def globals(self) -> Values:
        values = self.gaussians.sites(self)
        return values | self.draw_weights(values["means"])

    def observe(self, values: Values, data: Points) -> None:
        every = torch.arange(self.components, device=data.vectors.device).expand(len(data), -1)
        logits = self.log_weights(values, data, self.component_scores(values, data))
        weights = dist.Categorical(logits=logits)
        with pyro.plate("points", len(data), dim=-1):
            pyro.factor("evidence", logits.logsumexp(1))
            mixture = dist.MixtureSameFamily(weights, self.gaussians.given(values, every))
            pyro.sample("vectors", mixture, obs=data.vectors)
            if self._is_anchored(data):
                pyro.factor("anchor", self._anchor_scores(values, data))

    def observe_states(self, values: Values, data: Points) -> None:
        """The same density, with a site for each point's component, to be enumerated."""
        logits = self.log_weights(values, data, self.component_scores(values, data))
        weights = dist.Categorical(logits=logits)
        with pyro.plate("points", len(data), dim=-1):
            pyro.factor("evidence", logits.logsumexp(1))
            component = pyro.sample("component", weights, infer={"enumerate": "parallel"})
            pyro.sample("vectors", self.gaussians.given(values, component), obs=data.vectors)
            if self._is_anchored(data):
                pyro.factor("anchor", self._anchor_scores(values, data))

    def _is_anchored(self, data: Points) -> bool:
        return self.anchor > 0 and data.hints is not None

    def _anchor_scores(self, values: Values, data: Points) -> Tensor:
        """[M] each point's term in the anchoring prior."""
        assert data.hints is not None
        densities = self.gaussians.log_densities(values, data.vectors)
        return self.anchor * (data.hints.to(densities) * densities).sum(1)

    def read_states(self, sampled: Mapping[str, Tensor], data: Points) -> Ints:
        return sampled["component"].cpu().numpy()

    def component_scores(self, values: Values, data: Points) -> Tensor:
        return self.gaussians.log_densities(values, data.vectors)

    def sample(self, count: int, seed: int = 0) -> tuple[Points, Ints]:
        """Points, and their components [M]."""
        values = self.point_globals()
        with seeded(seed):
            components = dist.Categorical(logits=values["log_weights"]).sample([count])
            return Points(
                self.gaussians.given(values, components).sample()
            ), components.cpu().numpy()

    def initial_values(self, data: Points, seed: int) -> Values:
        memberships = initial_memberships(data, self.components, seed)
        values = self.gaussians.estimate(data.observations, memberships, None)
        return values | self.initial_prior_values(data, memberships)

    def expect(self, data: Points) -> tuple[float, Tensor]:
        """The E-step: the log-likelihood, and the memberships [M, K]."""
        values = self.point_globals()
        densities = self.component_scores(values, data)
        joint = self.log_weights(values, data, densities) + densities
        scores = joint.logsumexp(1)
        if self._is_anchored(data):
            scores = scores + self._anchor_scores(self.values, data)
        return float(scores.double().sum()), joint.softmax(1)

    def maximise(self, data: Points, counts: Tensor) -> Values:
        """The M-step."""
        if self.prior_terms(data, counts):
            raise ProbnerError(
                f"EM needs a closed-form update, and {type(self.prior).__name__} has no "
                "`maximise` method: use svi or enumeration"
            )
        gaussians, weights = self.gaussians, counts
        if data.hints is not None and self.anchor:
            weights = (counts + self.anchor * data.hints.to(counts)) / (1 + self.anchor)
            gaussians = replace(gaussians, temperature=gaussians.temperature / (1 + self.anchor))
        values = gaussians.estimate(data.observations, weights, self.values)
        return values | self.maximise_prior(data, counts)

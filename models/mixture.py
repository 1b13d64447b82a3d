"""A mixture over mentions, with Gaussian components by default."""

from collections.abc import Mapping
from typing import Self

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.base import Term, Units, Values
from probner.models.data import Points
from probner.models.emissions import Emission, Emitter, Mixed
from probner.models.gaussians import Covariance, GaussianPrior, chosen_emission
from probner.models.priors import MixturePrior, SymmetricDirichlet
from probner.models.starts import favouring_evidence, initial_memberships
from probner.models.weighted import WeightedModel
from probner.seeding import seeded


class GaussianMixture(WeightedModel):
    """K components, with weights from any mixture prior times each point's hints.

    Args:
        components: K.
        prior: over the weights; a flat Dirichlet by default.
        covariance: full, tied or diagonal.
        temperature: divides the emission's log-density.
        gaussian_prior: over the means and covariances.
        anchor: the strength of a conjugate prior centred on the components that the points' `hints`
            imply: each point is also observed this many times in the components of its hints.
        emission: replaces the Gaussians, and with them `covariance` and `gaussian_prior`.
    """

    density_methods = (*WeightedModel.density_methods, "component_scores")

    def __init__(
        self,
        components: int,
        prior: MixturePrior | None = None,
        covariance: Covariance = "tied",
        temperature: float = 1.0,
        gaussian_prior: GaussianPrior | None = None,
        anchor: float = 0.0,
        *,
        emission: Emission | None = None,
    ) -> None:
        super().__init__(components, prior or SymmetricDirichlet())
        emission = chosen_emission(emission, covariance, gaussian_prior)
        self.emitter = Emitter(emission, temperature, anchor)

    def globals(self) -> Values:
        values = self.emitter.emission.sites(self)
        return values | self.draw_weights(next(iter(values.values())))

    def observe(self, values: Values, data: Points) -> None:
        self._observe(values, data, summed_out=True)

    def observe_states(self, values: Values, data: Points) -> None:
        """The same density, with a site for each point's component, to be enumerated."""
        self._observe(values, data, summed_out=False)

    def _observe(self, values: Values, data: Points, summed_out: bool) -> None:
        scores = self.component_scores(values, data)
        logits = self.log_weights(values, data, scores)
        with pyro.plate("points", len(data), dim=-1):
            if summed_out:
                every = torch.arange(self.components, device=scores.device)
                given = self.emitter.given(values, every, data.vectors, scores)
                pyro.sample("vectors", Mixed(given, logits.log_softmax(1)), obs=data.vectors)
            else:
                weights = dist.Categorical(logits=logits)
                component = pyro.sample("component", weights, infer={"enumerate": "parallel"})
                given = self.emitter.given(values, component, data.vectors, scores)
                pyro.sample("vectors", given, obs=data.vectors)
            pyro.factor("evidence", logits.logsumexp(1))
            if (anchors := self.anchors(data)) is not None:
                pyro.factor("anchor", self.emitter.anchor_scores(scores, anchors))

    def read_states(self, sampled: Mapping[str, Tensor], data: Points) -> Ints:
        """The sites of `observe_states` as components [M]."""
        return sampled["component"].cpu().numpy()

    def component_scores(self, values: Values, data: Points) -> Tensor:
        return self.emitter.scores(values, data.vectors)

    def anchors(self, data: Points) -> Tensor | None:
        """[M, K] the components in which the anchor observes each point, if there is an anchor."""
        return data.hint_shares if self.emitter.anchor else None

    def anchor_score(self, data: Points, scores: Tensor) -> float:
        """The log-density of the anchoring prior, from the `component_scores` [M, K]."""
        if (anchors := self.anchors(data)) is None:
            return 0.0
        return float(self.emitter.anchor_scores(scores, anchors).double().sum())

    def log_likelihoods(self, data: Points) -> Tensor:
        """[M] the normalised log-density of each vector, without temperature or anchor.

        It is conditional on the point's hints, and on the points that a prior couples with it.
        """
        values = self.point_globals()
        densities = self.component_scores(values, data) * self.emitter.temperature
        return (self.log_weights(values, data, densities).log_softmax(1) + densities).logsumexp(1)

    def sample(self, count: int, seed: int = 0) -> tuple[Points, Ints]:
        """Independent points from the shared weights, and their components [M]."""
        values = self.point_globals()
        if values["log_weights"].dim() > 1:
            raise ProbnerError("these weights differ between points: use Pyro's Predictive on some")
        with seeded(seed):
            components = dist.Categorical(logits=values["log_weights"]).sample([count])
            return Points(self.emitter.sample(values, components)), components.cpu().numpy()

    def initial_values(self, data: Points, seed: int) -> Values:
        memberships = initial_memberships(data, self.components, seed)
        start = favouring_evidence(data.observations, memberships, memberships)
        values = self.emitter.emission.initial_values(*start)
        return values | self.initial_prior_values(data, memberships)

    def units(self) -> Units:
        return dict.fromkeys(self.values, 1.0) | self.emitter.emission.units(self.values)

    def with_flat_priors(self, data: Points) -> Self:
        if self.anchors(data) is None:
            return self
        return self._with_flat(self.emitter.site_names(self))

    def expect(self, data: Points) -> tuple[float, Tensor]:
        """The E-step: the log-density of the data, and the memberships [M, K]."""
        values = self.point_globals()
        scores = self.component_scores(values, data)
        joint = self.log_weights(values, data, scores) + scores
        total = float(joint.logsumexp(1).double().sum()) + self.anchor_score(data, scores)
        return total, joint.softmax(1)

    def maximise(self, data: Points, counts: Tensor) -> Values:
        """The M-step of every site that has a closed form."""
        weights = self.emitter.weights(counts, self.anchors(data))
        values = self.emitter.maximise(self, data.observations, weights)
        return values | self.maximise_prior(data, counts)

    def open_terms(self, data: Points, counts: Tensor | None = None) -> list[Term]:
        if counts is None:
            return super().open_terms(data)
        weights = self.emitter.weights(counts, self.anchors(data))
        return super().open_terms(data, counts) + self.emitter.open_terms(
            self, data.vectors, weights
        )

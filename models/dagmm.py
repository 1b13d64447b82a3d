"""The deep autoencoding Gaussian mixture model (Luo et al., eqs. 6 to 12; Zong et al., 2018)."""

from collections.abc import Sequence
from itertools import pairwise

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, linear, pad

from probner.models.base import Values
from probner.models.data import Points
from probner.models.priors import MixturePrior
from probner.models.starts import initial_memberships
from probner.models.weighted import WeightedModel

# Added to each covariance's diagonal, relative to the code's variance, so that Cholesky holds.
JITTER = 1e-3


class DAGMM(WeightedModel):
    """An autoencoder, and a network that assigns its codes to the components of a mixture.

    The program's log-density is -M times the objective of eq. 12. The mixture's parameters are
    functions of the batch, so batches should be large.

    Args:
        components: K.
        prior: over the weights, which the points' hints then multiply. Without one the weights are
            the mean memberships, as in eq. 9, and hints give only the starting point.
        hidden: the sizes of the compression network; the last is the code's.
        estimation: the size of the estimation network's hidden layer.
        energy_weight: lambda 1.
        penalty_weight: lambda 2.
    """

    def __init__(
        self,
        components: int,
        prior: MixturePrior | None = None,
        hidden: Sequence[int] = (75, 15),
        estimation: int = 10,
        energy_weight: float = 0.1,
        penalty_weight: float = 0.005,
    ) -> None:
        super().__init__(components, prior)
        self.hidden, self.estimation = tuple(hidden), estimation
        self.energy_weight, self.penalty_weight = energy_weight, penalty_weight
        self.depths = {"encoder": len(hidden), "decoder": len(hidden), "estimator": 2}

    def globals(self) -> Values:
        names = [
            f"{network}_{layer}_{part}"
            for network, depth in self.depths.items()
            for layer in range(depth)
            for part in ("weight", "bias")
        ]
        values = {name: self.parameter(name) for name in names}
        return values | self.draw_weights(values[names[0]])

    def observe(self, values: Values, data: Points) -> None:
        codes, errors = self.compress(values, data.vectors)
        logits = self._run("estimator", values, codes)  # eq. 8
        memberships = (self.log_weights(values, data, logits) + logits).softmax(1)
        weights, means, covariances = mixture_parameters(codes, memberships)
        # Eq. 10, with the points last so that each covariance is solved against once.
        components = dist.MultivariateNormal(means[:, None], covariances[:, None])
        scores = components.log_prob(codes.double()).T
        log_weights = self.log_weights(values, data, scores) if self.prior else weights.log()
        energies = -(log_weights + scores).logsumexp(1)
        penalty = covariances.diagonal(dim1=1, dim2=2).reciprocal().sum()  # eq. 11
        with pyro.plate("points", len(data), dim=-1):
            pyro.factor("reconstruction", -errors)
            pyro.factor("energy", -self.energy_weight * energies.to(errors))
            pyro.factor("covariance_penalty", -self.penalty_weight * penalty.to(errors))

    def _run(self, network: str, values: Values, inputs: Tensor) -> Tensor:
        for layer in range(self.depths[network]):
            name = f"{network}_{layer}"
            activated = inputs.tanh() if layer else inputs
            inputs = linear(activated, values[f"{name}_weight"], values[f"{name}_bias"])
        return inputs

    def compress(self, values: Values, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Eqs. 6 and 7: codes with both error features [M, code + 2], and squared errors [M]."""
        code = self._run("encoder", values, vectors)
        rebuilt = self._run("decoder", values, code)
        distance = (vectors - rebuilt).norm(dim=1)
        relative = distance / vectors.norm(dim=1).clamp_min(1e-6)
        features = torch.stack([relative, cosine_similarity(vectors, rebuilt)], 1)
        return torch.cat([code, features], 1), distance.square()

    def component_scores(self, values: Values, data: Points) -> Tensor:
        return self._run("estimator", values, self.compress(values, data.vectors)[0])

    def initial_values(self, data: Points, seed: int) -> Values:
        """Start where tanh is nearly linear, from the hints or from k-means.

        The code is the directions that best separate those groups, then the principal ones, and
        the estimator is its linear discriminant. From random weights the memberships tend to
        collapse onto one or two components.
        """
        vectors, centre = data.observations.centred, data.observations.centre
        memberships = initial_memberships(data, self.components, seed)
        variances, axes = torch.linalg.eigh(vectors.T @ vectors / len(vectors))
        gain = 0.5 / variances[-1].sqrt().clamp_min(1e-6)
        encoder = [_first_rows(axes.flip(1).T, self.hidden[0])]
        encoder += [torch.eye(after, before).to(axes) for before, after in pairwise(self.hidden)]
        separating = _discriminant(vectors @ encoder[0].T, memberships)[0][:-1].to(axes)
        turn = torch.linalg.qr(torch.cat([separating, torch.eye(self.hidden[0]).to(axes)]).T).Q
        encoder[0] = turn.T @ encoder[0]
        decoder = [weight.T for weight in reversed(encoder)]
        encoder[0], decoder[-1] = encoder[0] * gain, decoder[-1] / gain
        if len(encoder) > 1:  # codes keep the data's scale
            encoder[-1], decoder[0] = encoder[-1] / gain, decoder[0] * gain
        values = _layers("encoder", encoder, -encoder[0] @ centre, 0)
        values |= _layers("decoder", decoder, centre, len(decoder) - 1)

        codes = self.compress(values, data.vectors)[0]
        slopes, biases = _discriminant(codes, memberships)
        basis = _first_rows(torch.linalg.svd(slopes, full_matrices=False).Vh, self.estimation)
        gain = 0.5 / (codes.double() @ basis.T).std(0).max().clamp_min(1e-6)
        estimator = [(gain * basis).to(codes), (slopes @ basis.T / gain).to(codes)]
        values |= _layers("estimator", estimator, -estimator[0] @ codes.mean(0), 0)
        values["estimator_1_bias"] = biases.to(codes)
        return values | self.initial_prior_values(data, memberships)


class AnchoredDAGMM(DAGMM):
    """A DAGMM whose memberships stay near the points' hints, however long it is fitted.

    Eq. 12 alone is best where the components are compact, whatever they hold.

    Args:
        anchor: the weight of a fourth term in eq. 12: the cross-entropy with the hints.
    """

    def __init__(
        self, components: int, prior: MixturePrior | None = None, anchor: float = 1.0
    ) -> None:
        super().__init__(components, prior)
        self.anchor = anchor

    def observe(self, values: Values, data: Points) -> None:
        super().observe(values, data)
        if data.hint_shares is not None:
            log_memberships = self.component_scores(values, data).log_softmax(1)
            pyro.factor("anchor", self.anchor * (data.hint_shares * log_memberships).sum())


def mixture_parameters(codes: Tensor, memberships: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Eq. 9, in float64: weights [K], means [K, d] and covariances [K, d, d]."""
    codes, memberships = codes.double(), memberships.double() + 1e-9
    counts = memberships.sum(0)
    means = memberships.T @ codes / counts[:, None]
    offsets = codes - means[:, None]
    covariances = (offsets * memberships.T[:, :, None]).mT @ offsets / counts[:, None, None]
    jitter = JITTER * codes.detach().var(0, correction=0).mean() + 1e-9
    return counts / len(codes), means, covariances + jitter * torch.eye(codes.shape[1]).to(codes)


def _discriminant(points: Tensor, memberships: Tensor) -> tuple[Tensor, Tensor]:
    """The slopes [K, d] and biases [K] of each group's log-odds, for centred points."""
    weights, means, covariances = mixture_parameters(points - points.mean(0), memberships)
    slopes = torch.linalg.solve((weights[:, None, None] * covariances).sum(0), means.T).T
    return slopes, -(slopes * means).sum(1) / 2


def _first_rows(matrix: Tensor, count: int) -> Tensor:
    """The first `count` rows, with zeros where there are fewer."""
    return pad(matrix, (0, 0, 0, count - len(matrix)))


def _layers(network: str, weights: list[Tensor], bias: Tensor, biased_layer: int) -> Values:
    values = {}
    for layer, weight in enumerate(weights):
        values[f"{network}_{layer}_weight"] = weight.contiguous()
        zeros = weight.new_zeros(len(weight))
        values[f"{network}_{layer}_bias"] = bias if layer == biased_layer else zeros
    return values

from dataclasses import replace

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro.infer import Predictive
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture as Reference

from probner.errors import ProbnerError
from probner.inference import EM, SVI
from probner.inference.enumeration import log_likelihood
from probner.models import DAGMM, DirichletProcess, GaussianMixture, Points, TypeWordPrior
from probner.models.dagmm import JITTER
from probner.models.priors import PRIORS


class GammaWeights:
    """A user's prior, with `pyro.sample` alone."""

    def log_weights(self, components):
        sizes = pyro.sample("sizes", dist.Gamma(2.0, 1.0).expand([components]).to_event(1))
        return sizes.log().log_softmax(0)


def blobs(count=300, size=20):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, count)
    vectors = rng.normal(0, 1.5, (3, size))[truth] + rng.normal(size=(count, size))
    hints = rng.dirichlet(np.ones(3), count) + 0.5 * np.eye(3)[truth]
    columns = np.arange(count) // 30, truth + 3 * rng.integers(0, 5, count)
    return Points(torch.tensor(vectors).float(), torch.tensor(hints / 1.5).float(), *columns), truth


@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal"])
def test_em_reaches_scikit_learns_likelihood(known_mixture, covariance):
    data, _ = known_mixture.sample(600)
    model = EM(tolerance=1e-7).fit(GaussianMixture(3, covariance=covariance), data).model
    reference = Reference(3, covariance_type=covariance[:4], tol=1e-7, random_state=0)
    expected = reference.fit(data.vectors.numpy()).score(data.vectors.numpy()) * len(data)
    assert model.expect(data)[0] == pytest.approx(expected, abs=0.05)
    assert log_likelihood(model, data) == pytest.approx(model.expect(data)[0])


@pytest.mark.parametrize("name", PRIORS)
def test_weights_are_normalised(name):
    model = GaussianMixture(3, PRIORS[name]).initialised(blobs()[0])
    np.testing.assert_allclose(model.point_globals()["log_weights"].exp().sum(-1), 1, rtol=1e-5)


@pytest.mark.parametrize("make", [GaussianMixture, DAGMM])
@pytest.mark.parametrize("prior", [*PRIORS.values(), GammaWeights()], ids=[*PRIORS, "user"])
def test_every_prior_serves_both_mixtures(make, prior):
    data, truth = blobs()
    if not isinstance(prior, TypeWordPrior):
        data = replace(data, hints=None)
    result = SVI(steps=20, learning_rate=0.002).fit(make(3, prior), data)
    assert adjusted_rand_score(truth, result.model.decode(data)) > 0.95
    assert result.history[-1] > result.history[0] - 0.02


@pytest.mark.parametrize("make", [GaussianMixture, DAGMM])
def test_pyro_tools_understand_the_program(make):
    data, _ = blobs()
    model = make(3, DirichletProcess()).initialised(Points(data.vectors))
    assert Predictive(model, num_samples=4)(data)["sticks"].shape[0] == 4
    assert "sticks ->" in pyro.render_model(model, model_args=(data,)).source


def test_the_type_word_prior_needs_hints():
    with pytest.raises(ProbnerError, match="needs types"):
        EM().fit(GaussianMixture(3, TypeWordPrior()), Points(blobs()[0].vectors))


def test_the_dagmm_program_is_equation_12():
    data, _ = blobs(80)
    model = DAGMM(3).initialised(data)
    weights = {name: value.double().numpy() for name, value in model.values.items()}

    def network(name, inputs):
        hidden = np.tanh(inputs @ weights[f"{name}_0_weight"].T + weights[f"{name}_0_bias"])
        return hidden @ weights[f"{name}_1_weight"].T + weights[f"{name}_1_bias"]

    u, norm = data.vectors.double().numpy(), lambda x: np.linalg.norm(x, axis=1)
    rebuilt = network("decoder", network("encoder", u))
    cosine = (u * rebuilt).sum(1) / norm(u) / norm(rebuilt)
    t = np.column_stack([network("encoder", u), norm(u - rebuilt) / norm(u), cosine])
    logits = network("estimator", t)
    log_terms, penalty = [], 0
    for gamma in np.exp(logits - logsumexp(logits, 1, keepdims=True)).T:
        covariance = np.cov(t.T, aweights=gamma, ddof=0) + JITTER * t.var(0).mean() * np.eye(17)
        density = multivariate_normal(np.average(t, 0, gamma), covariance)
        log_terms.append(np.log(gamma.mean()) + density.logpdf(t))
        penalty += (1 / covariance.diagonal()).sum()
    energy = -logsumexp(log_terms, 0)
    objective = (norm(u - rebuilt) ** 2).mean() + 0.1 * energy.mean() + 0.005 * penalty
    found = pyro.poutine.trace(model).get_trace(data).log_prob_sum()
    assert -found / len(data) == pytest.approx(objective, rel=1e-4)


def test_repeated_points_do_not_break_a_cholesky():
    data = Points(blobs(6)[0].vectors.repeat(20, 1))
    for model, method in (DAGMM(4), SVI(steps=10)), (GaussianMixture(4, covariance="full"), EM()):
        assert np.isfinite(method.fit(model, data).history).all()

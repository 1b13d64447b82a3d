from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture as Reference

from probner.errors import ProbnerError
from probner.inference import EM, SVI, Pomegranate
from probner.inference.enumeration import log_likelihood
from probner.models import DAGMM, GaussianMixture, Points, TypeWordPrior
from probner.models.dagmm import JITTER
from probner.models.gaussians import covariances
from probner.models.priors import PRIORS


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
@pytest.mark.parametrize("name", PRIORS)
def test_every_prior_combines_with_the_hints(make, name):
    data, truth = blobs()
    model = make(3, PRIORS[name]).initialised(data)
    hints = data.hints.clone()
    hints[0], hints[1, truth[1]] = torch.eye(3)[(truth[0] + 1) % 3], 0
    marginals = model.marginals(replace(data, hints=hints))
    assert marginals[0, (truth[0] + 1) % 3] == 1
    assert marginals[1, truth[1]] == 0
    assert (marginals.argmax(1).numpy() == truth)[2:].mean() > 0.97


def test_hints_and_their_anchor_match_scipy(known_mixture):
    vectors = known_mixture.sample(30)[0].vectors
    hints = np.random.default_rng(0).dirichlet(np.ones(3), 30)
    data, values = Points(vectors, torch.tensor(hints)), known_mixture.values
    model = GaussianMixture(3, None, "full", 2.5, anchor=1.5).with_values(values)
    pairs = zip(values["means"], covariances(values), strict=True)
    densities = np.stack([multivariate_normal(m, c).logpdf(vectors) for m, c in pairs], 1)
    prior = values["weights"].numpy() * hints
    joint = np.log(prior) + densities / 2.5
    total = logsumexp(joint, 1).sum() + 1.5 * (hints * densities / 2.5).sum()
    program = pyro.poutine.trace(model.observe).get_trace(model.point_globals(), data)
    for found in program.log_prob_sum(), log_likelihood(model, data):
        assert found.item() == pytest.approx(total)
    for method in EM(), Pomegranate():
        assert method.expect(model, data)[0] == pytest.approx(total)
    np.testing.assert_allclose(model.marginals(data), softmax(joint, 1))
    held_out = logsumexp(densities, 1, prior / prior.sum(1, keepdims=True))
    np.testing.assert_allclose(model.log_likelihoods(data), held_out)


def test_columns_must_fit_the_points_and_the_model():
    data, _ = blobs(10)
    with pytest.raises(ProbnerError, match="as many documents"):
        replace(data, documents=np.arange(9))
    with pytest.raises(ProbnerError, match="columns of hints"):
        EM().fit(GaussianMixture(4), data)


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
    found = pyro.poutine.trace(model).get_trace(data).log_prob_sum().item()
    assert -found / len(data) == pytest.approx(objective, rel=1e-4)


def test_repeated_points_do_not_break_a_cholesky():
    data = Points(blobs(6)[0].vectors.repeat(20, 1))
    for model, method in (
        (DAGMM(4), SVI(steps=10, tolerance=0)),
        (GaussianMixture(4, covariance="full"), EM()),
    ):
        assert np.isfinite(method.fit(model, data).history).all()

"""Posterior draws, checked against a posterior that is known exactly."""

import arviz
import numpy as np
import pytest
import torch
from pyro.infer import autoguide
from scipy.special import logsumexp

from probner.errors import ProbnerError
from probner.inference import EM, NUTS, SVI, Result
from probner.models import DAGMM, GaussianHMM, GaussianMixture, GaussianPrior, Points, Sequences

pytestmark = pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")


@pytest.fixture(scope="module")
def anchored():
    """Two observed components on a line, and the exact standard deviation of each mean.

    With an anchor of 3 at temperature 2, each point counts twice.
    """
    states = np.repeat([0, 1], [40, 20])
    vectors = torch.tensor(np.random.default_rng(0).normal(4 * states)[:, None])
    data = Points(vectors, torch.eye(2).double()[states])
    means = torch.stack([vectors[:40].mean(), vectors[40:].mean()])
    spread = (vectors[:, 0] - means[states]).std(correction=0)
    model = GaussianMixture(2, None, "tied", 2, anchor=3)
    return model, data, means, spread / torch.tensor([80.0, 40.0]).sqrt()


@pytest.fixture(scope="module")
def sampled(anchored):
    return NUTS(draws=120, warmup=60, max_tree_depth=4, chains=2).fit(*anchored[:2])


@pytest.mark.parametrize("method", ["nuts", "mean-field"])
def test_draws_follow_the_exact_posterior(anchored, sampled, method):
    model, data, means, errors = anchored
    result = sampled if method == "nuts" else SVI(method, steps=300, draws=400).fit(model, data)
    draws = result.samples["means"][..., 0]
    assert result.converged
    assert ((draws.mean(0) - means).abs() < errors / 2).all()
    np.testing.assert_allclose(draws.std(0), errors, rtol=0.25)
    weights = result.samples["weights"][:, 0]  # Beta(41, 21)
    assert weights.mean() == pytest.approx(41 / 62, abs=0.025)
    assert weights.std() == pytest.approx(0.0596, rel=0.25)


def test_arviz_reads_the_chains(anchored, sampled):
    data = anchored[1]
    converted = sampled.to_arviz(data)
    assert converted.posterior["means"].shape == (2, 120, 2, 1)
    np.testing.assert_array_equal(
        converted.posterior["weights"][1], sampled.samples["weights"][120:]
    )
    assert float(arviz.rhat(converted)["means"].max()) < 1.1
    assert not converted.sample_stats["diverging"].any()
    in_sample = float(sampled.log_likelihoods(data).sum())
    assert 0.5 < in_sample - arviz.loo(converted).elpd_loo < 5  # for three unknowns


def test_a_result_averages_over_its_draws(known_mixture):
    data, _ = known_mixture.sample(20)
    draws = torch.stack([known_mixture.values["means"] + shift for shift in (0, 1, 3)])
    result = Result(known_mixture, [], True, {"means": draws})
    models = [known_mixture.with_values({"means": each}) for each in draws]
    expected = [model.marginals(data) for model in models]
    torch.testing.assert_close(result.marginals(data), sum(expected) / 3)
    torch.testing.assert_close(result.marginals(data, limit=2), sum(expected[::2]) / 2)
    likelihoods = logsumexp([model.log_likelihoods(data) for model in models], 0) - np.log(3)
    np.testing.assert_allclose(result.log_likelihoods(data), likelihoods)
    point = Result(known_mixture, [], True)
    torch.testing.assert_close(point.marginals(data), expected[0])
    with pytest.raises(ProbnerError, match="no draws"):
        point.to_arviz()
    with pytest.raises(ProbnerError, match="no `log_likelihoods`"):
        Result(DAGMM(3), [], True).log_likelihoods(data)


def test_an_anchored_ghmm_gives_paths_under_its_draws(known_hmm):
    sentences, states = known_hmm().sample([5] * 20)
    evidence = 0.1 + 0.7 * torch.eye(3).double()[states]
    data = Sequences(sentences.vectors, sentences.bounds, evidence=evidence)
    model = GaussianHMM("tied", 4, gaussian_of_state=(0, 1, 1), anchor=3)
    result = NUTS(draws=10, warmup=15, max_tree_depth=3, chains=2).fit(model, data)
    assert result.samples.keys() == result.model.values.keys()
    shares = np.eye(3)[result.sample_paths(data, 2000)].mean(0)
    np.testing.assert_allclose(shares, result.marginals(data), atol=0.05)
    assert (shares.argmax(1) == states).mean() > 0.95


@pytest.mark.parametrize(
    "name",
    ["AutoNormal", "AutoDelta", "AutoLowRankMultivariateNormal", "AutoNormalMessenger"],
)
def test_autoguides_start_where_the_model_does(known_mixture, name):
    data, _ = known_mixture.sample(300)
    model = GaussianMixture(3, covariance="full", gaussian_prior=GaussianPrior())
    result = SVI(getattr(autoguide, name), steps=40, draws=20, tolerance=0).fit(model, data)
    expected = EM().fit(model, data).model.values["means"]
    torch.testing.assert_close(result.model.values["means"], expected, atol=0.2, rtol=0)

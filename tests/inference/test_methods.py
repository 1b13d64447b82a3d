from copy import deepcopy
from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from pyro.infer.autoguide import AutoLowRankMultivariateNormal, init_to_value

from probner.errors import ProbnerError
from probner.inference import EM, NUTS, SVI, Enumeration, Pomegranate
from probner.models import DAGMM, GaussianHMM, GaussianMixture, GaussianPrior, Points
from probner.models.gaussians import covariances
from probner.models.priors import PRIORS

METHODS = {
    "em": EM(),
    "enumeration": Enumeration(),
    "pomegranate": Pomegranate(),
    "svi": SVI(steps=150, batch_size=200, learning_rate=0.1),
    "mean-field": SVI("mean-field", steps=150, batch_size=200, learning_rate=0.1),
    "nuts": NUTS(draws=40, warmup=40, max_tree_depth=4),
}


def with_prior(name):
    return GaussianPrior() if name in {"mean-field", "nuts"} else None


def sampled(model, sentences=400):
    return model.sample(np.random.default_rng(0).integers(1, 8, sentences))


def displaced(truth):
    """A start that is clearly wrong, and keeps the states' identities."""
    values = {name: torch.ones_like(value) / len(value) for name, value in truth.values.items()}
    values["means"], values["couplings"] = truth.values["means"] + 0.8, values["couplings"] * 0
    return values


@pytest.mark.parametrize("name", METHODS)
def test_known_hmm_parameters_are_recovered(known_hmm, name):
    truth = known_hmm()
    start = GaussianHMM(prior=with_prior(name)).with_values(displaced(truth))
    result = METHODS[name].fit(start, sampled(truth)[0])
    found = result.model.values
    torch.testing.assert_close(found["means"], truth.values["means"], atol=0.2, rtol=0)
    torch.testing.assert_close(covariances(found), covariances(truth.values), atol=0.2, rtol=0)
    for row in truth.rows:
        torch.testing.assert_close(found[row], truth.values[row], atol=0.09, rtol=0)
    assert result.history
    assert result.converged or name == "nuts"


@pytest.mark.parametrize("name", METHODS)
def test_known_mixture_parameters_are_recovered(known_mixture, name):
    start = GaussianMixture(3, covariance="full", gaussian_prior=with_prior(name))
    result = METHODS[name].fit(
        start.with_values(displaced(known_mixture)), known_mixture.sample(900)[0]
    )
    for site, tolerance in ("means", 0.2), ("weights", 0.05):
        expected = known_mixture.values[site]
        torch.testing.assert_close(result.model.values[site], expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("prior", [None, GaussianPrior(mean_scale=0.5, strength=5)])
@pytest.mark.parametrize("temperature", [1, 4])
@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal"])
def test_em_never_lowers_the_hmm_objective(known_hmm, covariance, temperature, prior):
    data, states = sampled(known_hmm(), 30)
    clusters = np.random.default_rng(0).uniform(0, 0.6, len(states)) + 0.4 * (states > 0)
    model = GaussianHMM(covariance, temperature, train_clusters=True, prior=prior)
    history = EM(25, tolerance=0).fit(model, replace(data, clusters=torch.tensor(clusters))).history
    assert np.diff(history).min() > -1e-7
    assert history[-1] > history[0]


@pytest.mark.parametrize("name", PRIORS)
def test_em_never_lowers_the_mixture_objective(known_mixture, name):
    data, _ = known_mixture.sample(40)
    hints = torch.tensor(np.random.default_rng(0).dirichlet(np.ones(6), 40))
    columns = {"documents": np.arange(40) // 8, "spellings": np.arange(40) % 3}
    model = GaussianMixture(6, PRIORS[name], "full")
    history = EM(25, tolerance=0).fit(model, replace(data, hints=hints, **columns)).history
    assert np.diff(history).min() > -1e-7


def test_em_ends_where_gradients_do(known_hmm):
    data, _ = sampled(known_hmm(), 40)
    start = known_hmm("tied", 2, prior=GaussianPrior(mean_scale=1, strength=5))
    closed_form = EM(500, 1e-10).fit(start, data)
    gradient = Enumeration(200, 1e-9).fit(start, data)
    torch.testing.assert_close(closed_form.model.values, gradient.model.values, atol=2e-3, rtol=0)


def test_pomegranate_takes_the_same_steps_as_em(known_hmm):
    data, _ = sampled(known_hmm(), 60)
    ours, theirs = (method(4, 0).fit(known_hmm(), data) for method in (EM, Pomegranate))
    np.testing.assert_allclose(ours.history, theirs.history, rtol=1e-5)


def test_uncertainty_has_the_size_of_the_standard_error(known_mixture):
    data, _ = known_mixture.sample(800)
    model = (
        EM().fit(GaussianMixture(3, covariance="full", gaussian_prior=GaussianPrior()), data).model
    )

    def own_guide(program):
        start = init_to_value(values=deepcopy(model.values))
        return AutoLowRankMultivariateNormal(program, start, init_scale=0.02)

    for guide in "mean-field", own_guide:
        spread = SVI(guide, steps=150, learning_rate=0.02).fit(model, data).samples["means"].std(0)
        assert 0.02 < spread[0, 0] < 0.1  # 1 / sqrt(400)


@pytest.mark.parametrize("name", ["em", "enumeration", "svi", "mean-field", "nuts"])
def test_fits_repeat_and_touch_no_shared_state(known_hmm, name):
    data, _ = sampled(known_hmm(), 20)
    model = known_hmm(prior=GaussianPrior())
    before = {site: value.clone() for site, value in model.values.items()}
    shorter = {"warmup": 4, "draws": 4} if name == "nuts" else {"steps": 4}
    method = replace(METHODS[name], **shorter)
    random_state, settings = torch.get_rng_state(), pyro.settings.get()
    first, second = method.fit(model, data, seed=3), method.fit(model, data, seed=3)
    assert first.history == second.history
    torch.testing.assert_close(model.values, before, atol=0, rtol=0)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert pyro.settings.get() == settings
    assert not pyro.get_param_store().keys()


class PlainPrior:
    def log_weights(self, components):
        return torch.zeros(components).log_softmax(0)


@pytest.mark.parametrize(
    ("method", "model", "reason"),
    [
        (EM(), DAGMM(3), "closed-form"),
        (Enumeration(), DAGMM(3), "no discrete sites"),
        (Pomegranate(), GaussianMixture(3), "tied"),
        (NUTS(), DAGMM(3), "needs a model with priors"),
        (SVI("mean-field"), DAGMM(3), "needs a model with priors"),
    ],
)
def test_impossible_pairings_say_why(known_mixture, method, model, reason):
    with pytest.raises(ProbnerError, match=reason):
        method.fit(model, Points(known_mixture.sample(50)[0].vectors))

from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch

from probner.errors import ProbnerError
from probner.inference import EM, NUTS, SVI, ConvergenceWarning, Enumeration, Pomegranate
from probner.inference.batches import padded_batches, random_batches
from probner.inference.convergence import settled
from probner.inference.unconstrained import log_prior
from probner.models import DAGMM, GaussianHMM, GaussianMixture, GaussianPrior, Points, Sequences
from probner.models.gaussians import covariances
from probner.models.priors import PRIORS
from probner.stages.fitting import Fitter

METHODS = {
    "em": EM(),
    "enumeration": Enumeration(),
    "pomegranate": Pomegranate(),
    "svi": SVI(steps=150, batch_size=200, learning_rate=0.1),
    "mean-field": SVI("mean-field", steps=150, batch_size=200, learning_rate=0.1),
    "nuts": NUTS(draws=30, warmup=40, max_tree_depth=4, chains=1),
}
brief = pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")


def with_prior(name):
    return GaussianPrior() if name in {"mean-field", "nuts"} else None


def sampled(model, sentences=400):
    return model.sample(np.random.default_rng(0).integers(1, 8, sentences))


def displaced(truth):
    """A start that is clearly wrong, and keeps the states' identities."""
    values = {name: torch.ones_like(value) / len(value) for name, value in truth.values.items()}
    values["means"], values["couplings"] = truth.values["means"] + 0.8, values["couplings"] * 0
    return values


@brief
@pytest.mark.parametrize("name", METHODS)
def test_known_hmm_parameters_are_recovered(known_hmm, name):
    truth = known_hmm()
    start = GaussianHMM(prior=with_prior(name)).with_values(displaced(truth))
    result = METHODS[name].fit(start, sampled(truth)[0])
    found = result.model.values
    torch.testing.assert_close(found["means"], truth.values["means"], atol=0.2, rtol=0)
    torch.testing.assert_close(covariances(found), covariances(truth.values), atol=0.2, rtol=0)
    for row in truth.moves.sites:
        torch.testing.assert_close(found[row], truth.values[row], atol=0.09, rtol=0)
    assert result.history
    assert result.converged or name == "nuts"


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


def noisy_evidence(states, count):
    noise = torch.tensor(np.random.default_rng(0).normal(size=(len(states), count)))
    return (2 * torch.eye(count)[states] + noise).softmax(1)


def test_em_ends_where_gradients_do(known_hmm):
    data, states = sampled(known_hmm(), 40)
    data = replace(data, evidence=noisy_evidence(states, 3))
    start = known_hmm("tied", 2, prior=GaussianPrior(mean_scale=1, strength=5), anchor=1.5)
    closed_form = EM(500, 1e-10).fit(start, data)
    gradient = Enumeration(200, 1e-9).fit(start, data)
    torch.testing.assert_close(closed_form.model.values, gradient.model.values, atol=2e-3, rtol=0)


@pytest.fixture(scope="module", params=["spans", "paper", "type-words", "document", "spelling"])
def recipe_case(request, known_hmm):
    """A model as a recipe configures it, and data in 12 dimensions that needs several batches."""
    rng = np.random.default_rng(0)
    sentences, states = sampled(known_hmm(), 1100)
    vectors = rng.normal(0, 0.6, (3, 12))[states] + rng.normal(size=(len(states), 12))
    vectors, evidence = torch.tensor(vectors).float(), noisy_evidence(states, 3).float()
    if request.param == "spans":
        model = GaussianHMM("tied", 4, gaussian_of_state=(0, 1, 1), anchor=3)
        return model, Sequences(vectors, sentences.bounds, evidence=evidence)
    if request.param == "paper":
        rows = np.array([rng.choice(np.flatnonzero(states[:600] == k)) for k in states])
        data = Sequences(vectors[:600], sentences.bounds, (evidence[:600, 0] < 0.5).float(), rows)
        return GaussianHMM("full", 10, train_clusters=True), data
    model = GaussianMixture(3, PRIORS[request.param], "tied", 2.5, anchor=1)
    columns = np.arange(len(states)) // 40, states + 3 * rng.integers(0, 4, len(states))
    return model, Points(vectors, evidence, *columns)[np.arange(2100)]


def test_default_settings_reach_one_optimum(recipe_case):
    model, data = recipe_case
    exact = EM(500, 1e-7).fit(model, data)
    assert exact.history[-1] - exact.history[0] > 3e-3
    for method in EM(), Pomegranate(), Enumeration(), SVI():
        result = method.fit(model, data)
        reached = (result.model.expect(data)[0] + log_prior(result.model)) / data.lengths.sum()
        assert result.converged
        assert reached == pytest.approx(exact.history[-1], abs=1e-3)
        assert (result.model.decode(data) == exact.model.decode(data)).mean() > 0.99


@pytest.mark.parametrize(
    "method",
    [
        EM(1),
        Pomegranate(1),
        Enumeration(3),
        SVI(steps=50, learning_rate=1e-6),
        SVI(steps=50, learning_rate=1e-6, batch_size=50),
        SVI("mean-field", steps=50, learning_rate=1e-6),
        NUTS(draws=6, warmup=0, max_tree_depth=1, chains=2),
    ],
    ids=lambda method: type(method).__name__,
)
def test_a_fit_that_ends_far_from_the_optimum_warns(known_mixture, method):
    model = GaussianMixture(3, covariance="full", gaussian_prior=GaussianPrior())
    with pytest.warns(ConvergenceWarning, match="did not converge on the GaussianMixture"):
        result = method.fit(
            model.with_values(displaced(known_mixture)), known_mixture.sample(200)[0]
        )
    assert not result.converged


@pytest.mark.parametrize(("rate", "expected"), [(0.3, True), (0.99, False), (1.1, False)])
def test_small_steps_are_not_enough_to_settle(rate, expected):
    assert settled(np.cumsum(5e-5 * rate ** np.arange(4)).tolist(), 1e-4) == expected


def test_batches_hold_each_item_once_and_keep_groups_whole():
    rng = np.random.default_rng(0)
    groups = np.unique(rng.integers(0, 60, 300), return_inverse=True)[1]
    for batches in random_batches(groups, 50, rng), padded_batches(groups, groups * 0 + 1, 50):
        assert len(batches) > 3
        assert sorted(np.concatenate(batches)) == list(range(300))
        assert sum(len(set(groups[each])) for each in batches) == groups.max() + 1


def test_pomegranate_takes_the_same_steps_as_em(known_hmm):
    data, _ = sampled(known_hmm(), 60)
    ours, theirs = (method(4, 0).fit(known_hmm(), data) for method in (EM, Pomegranate))
    np.testing.assert_allclose(ours.history, theirs.history, rtol=1e-5)


@brief
@pytest.mark.parametrize("name", ["em", "enumeration", "svi", "mean-field", "nuts"])
def test_fits_repeat_and_touch_no_shared_state(known_hmm, name):
    data, _ = sampled(known_hmm(), 20)
    model = known_hmm(prior=GaussianPrior())
    before = {site: value.clone() for site, value in model.values.items()}
    shorter = {"warmup": 4, "draws": 4} if name == "nuts" else {"steps": 4}
    method = replace(METHODS[name], **shorter)
    pyro.clear_param_store()
    random_state, settings = torch.get_rng_state(), pyro.settings.get()
    first, second = method.fit(model, data, seed=3), method.fit(model, data, seed=3)
    assert first.history == second.history
    torch.testing.assert_close(model.values, before, atol=0, rtol=0)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert pyro.settings.get() == settings
    assert not pyro.get_param_store().keys()


class Robust(GaussianMixture):
    """States another density, for which the inherited updates and state sites are wrong."""

    def observe(self, values, data):
        distances = (data.vectors[:, None] - values["means"]).abs().sum(2)
        pyro.factor("vectors", (values["log_weights"] - distances).logsumexp(1).sum())


@pytest.mark.parametrize(
    ("method", "model", "reason"),
    [
        (EM(), DAGMM(3), "closed-form"),
        (Enumeration(), DAGMM(3), "no discrete sites"),
        (EM(), Robust(3), "closed-form"),
        (Enumeration(), Robust(3), "no discrete sites"),
        (NUTS(), DAGMM(3), "needs a model with priors"),
        (SVI("mean-field"), DAGMM(3), "needs a model with priors"),
    ],
)
def test_impossible_pairings_say_why(known_mixture, method, model, reason):
    with pytest.raises(ProbnerError, match=reason):
        method.fit(model, Points(known_mixture.sample(50)[0].vectors))


def test_nuts_says_when_a_recipes_model_is_too_large():
    data = Sequences(torch.randn(300, 128), np.arange(0, 301, 10), evidence=torch.rand(300, 3))
    with pytest.raises(ProbnerError, match="up to 2000 unknowns"):
        NUTS().fit(GaussianHMM("tied", 4, gaussian_of_state=(0, 1, 1), anchor=3), data)


def test_the_fitter_fits_the_density_that_a_subclass_states():
    vectors = torch.tensor(np.random.default_rng(0).exponential(size=(201, 2))).float()
    means = Fitter().fit(Robust(1, covariance="diagonal"), Points(vectors)).model.values["means"]
    torch.testing.assert_close(means[0], vectors.median(0).values, atol=0.02, rtol=0)


@pytest.mark.parametrize("method", [EM(), Enumeration(), Pomegranate()])
def test_the_fitter_says_when_it_changes_method(method, caplog):
    assert Fitter(method).suited_to(GaussianMixture(2)).method is method
    assert not caplog.text
    assert Fitter(method).suited_to(DAGMM(2)).method is None
    assert "cannot fit the DAGMM, so SVI does" in caplog.text

"""Priors with structure, and users' own."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from scipy.special import gammaln, softmax
from scipy.stats import dirichlet

from probner.errors import ProbnerError
from probner.inference import EM, SVI, Enumeration
from probner.inference.enumeration import log_likelihood
from probner.models import (
    DAGMM,
    DocumentPrior,
    GaussianMixture,
    Points,
    SpellingPrior,
    SymmetricDirichlet,
)
from probner.stages.fitting import Fitter


def emitted(states, rng, gap=1.2, **columns):
    """Points from three overlapping components, with weak hints."""
    vectors = gap * np.eye(3)[states] + rng.normal(size=(len(states), 3))
    hints = softmax(np.eye(3)[states] + rng.normal(0, 0.7, (len(states), 3)), 1)
    return Points(torch.tensor(vectors), torch.tensor(hints), **columns)


def corpus(documents, size, seed=0, gap=1.2):
    """Documents with proportions of their own, in which each of six spellings has one type."""
    rng = np.random.default_rng(seed)
    proportions = rng.dirichlet([1.5, 0.9, 0.6], documents)
    types = np.array([rng.choice(3, 6, p=each) for each in proportions])
    owners, spellings = np.arange(documents).repeat(size), rng.integers(0, 6, documents * size)
    states = types[owners, spellings]
    return emitted(states, rng, gap, documents=7 * owners + 3, spellings=spellings), states


def evidence_of(model, data):
    return model.component_scores(model.values, data).exp().numpy() * data.hints.numpy()


def test_the_spelling_prior_matches_brute_force():
    data = corpus(20, 5)[0]
    model = EM(2, 0).fit(GaussianMixture(3, SpellingPrior(0.8)), data).model
    columns = {"documents": np.array([0, 0, 5, 0, 0, 5]), "spellings": np.array([4, 9, 4, 4, 4, 4])}
    data, groups = replace(data[np.arange(6)], **columns), [[0, 3, 4], [1], [2, 5]]
    weights, evidence = model.values["weights"].numpy(), evidence_of(model, data)
    given = 0.8 * np.eye(3) + 0.2 * weights
    total, marginals = 0, np.zeros((6, 3))
    for states in map(np.array, product(range(3), repeat=6)):
        prior = np.prod([weights @ given[:, states[each]].prod(1) for each in groups])
        joint = prior * evidence[range(6), states].prod()
        total, marginals = total + joint, marginals + joint * np.eye(3)[states]
    program = pyro.poutine.trace(model.observe).get_trace(model.point_globals(), data)
    for found in model.expect(data)[0], log_likelihood(model, data), program.log_prob_sum():
        assert float(found) == pytest.approx(np.log(total))
    np.testing.assert_allclose(model.marginals(data), marginals / total)
    np.testing.assert_array_equal(Enumeration().decode(model, data), marginals.argmax(1))


def test_the_document_priors_density_matches_scipy():
    data = corpus(4, 10)[0]
    model = EM(2, 0).fit(GaussianMixture(3, DocumentPrior(5, 2.0)), data).model
    shared, own = (model.values[name].numpy() for name in ("weights", "proportions"))
    total = dirichlet([2.0] * 3).logpdf(shared) + dirichlet(5 * shared).logpdf(own.T).sum()
    total += np.log((own.repeat(10, 0) * evidence_of(model, data)).sum(1)).sum()
    with pyro.poutine.condition(data=model.values):
        assert pyro.poutine.trace(model).get_trace(data).log_prob_sum().item() == pytest.approx(
            total
        )


def test_a_new_document_gets_nearly_its_exact_posterior():
    data = corpus(20, 7)[0]
    model = EM(5, 0).fit(GaussianMixture(3, DocumentPrior(3)), data).model
    new = replace(data[np.arange(7)], documents=np.full(7, 1000))
    shared, evidence = model.values["weights"].numpy(), evidence_of(model, new)
    every = np.eye(3)[list(product(range(3), repeat=7))]
    logs = gammaln(3 * shared + every.sum(1)).sum(1) + (every * np.log(evidence)).sum((1, 2))
    exact, alone = (
        np.einsum("p,pmk->mk", softmax(logs), every),
        softmax(np.log(shared * evidence), 1),
    )
    assert np.abs(model.marginals(new).numpy() - exact).max() < 0.03 < np.abs(alone - exact).max()
    np.testing.assert_allclose(model.marginals(new[np.arange(1)]), alone[:1])


def test_each_documents_proportions_are_recovered():
    rng = np.random.default_rng(0)
    proportions = rng.dirichlet([5, 3, 2], 60)
    states = np.concatenate([rng.choice(3, 200, p=each) for each in proportions])
    data = emitted(states, rng, 5, documents=np.arange(60).repeat(200))
    values = EM().fit(GaussianMixture(3, DocumentPrior()), data).model.values
    np.testing.assert_allclose(values["weights"], [0.5, 0.3, 0.2], atol=0.04)
    assert np.abs(values["proportions"].numpy() - proportions).mean() < 0.03


STRUCTURED = [DocumentPrior(3), SpellingPrior(), SpellingPrior(base=DocumentPrior(3))]


@pytest.mark.parametrize("prior", STRUCTURED, ids=["document", "spelling", "both"])
def test_closed_forms_end_where_gradients_do(prior):
    model, data = GaussianMixture(3, prior, "tied", 2, anchor=0.5), corpus(6, 15)[0]
    closed_form = EM(500, 1e-10).fit(model, data)
    gradient = Enumeration(400, 1e-10).fit(model, data)
    torch.testing.assert_close(closed_form.model.values, gradient.model.values, atol=2e-3, rtol=0)


@pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")
@pytest.mark.parametrize("make", [GaussianMixture, DAGMM])
@pytest.mark.parametrize("prior", STRUCTURED, ids=["document", "spelling", "both"])
def test_structure_helps_points_in_the_fit_and_outside_it(make, prior):
    data, states = corpus(60, 24)
    rows = np.flatnonzero((np.arange(len(data)) < 720) & (data.spellings < 5))
    options = {"anchor": 1} if make is GaussianMixture else {"hidden": (3, 3)}
    fitter = Fitter(None if make is GaussianMixture else SVI(steps=10, batch_size=300))
    flat, structured = (
        fitter.fit(make(3, each, **options), data[rows]).model.decode(data) == states
        for each in (SymmetricDirichlet(), prior)
    )
    for part in rows, np.arange(720, len(data)):
        assert structured[part].mean() > flat[part].mean() + 0.01


def test_a_fitted_model_can_be_refitted_on_other_documents():
    model = EM().fit(GaussianMixture(3, DocumentPrior(), anchor=1), corpus(4, 20)[0]).model
    data = corpus(9, 20, seed=1)[0]
    again, fresh = (
        EM(200, 1e-7).fit(each, data)
        for each in (model, GaussianMixture(3, DocumentPrior(), anchor=1))
    )
    torch.testing.assert_close(again.model.values, fresh.model.values, atol=5e-3, rtol=0)


@dataclass(frozen=True)
class Lopsided(SymmetricDirichlet):
    """Inherits an update that is wrong for it."""

    def log_weights(self, components):
        concentrations = torch.tensor([1e5] + [1.0] * (components - 1))
        return pyro.sample("weights", dist.Dirichlet(concentrations)).log()


@pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")
@pytest.mark.parametrize("make", [GaussianMixture, DAGMM])
def test_a_users_prior_acts_without_a_closed_form(make):
    data = corpus(10, 20, gap=8)[0]
    data = Points(data.vectors.float(), data.hints.float())
    model = Fitter().fit(make(3, Lopsided()), data).model
    assert model.values["weights"][0] > 0.995


def test_a_numerical_m_step_ends_where_the_closed_form_does():
    class Plain:
        log_weights = SymmetricDirichlet(30.0).log_weights

    data = corpus(10, 20)[0]
    closed, numerical = (
        EM(200, 1e-8).fit(GaussianMixture(3, prior, anchor=1), data).model.values
        for prior in (SymmetricDirichlet(30.0), Plain())
    )
    torch.testing.assert_close(closed, numerical, atol=1e-3, rtol=0)


@pytest.mark.parametrize("method", [EM(), SVI(steps=150, batch_size=300, learning_rate=0.2)])
def test_a_prior_learns_from_covariates(priors, method):
    rng = np.random.default_rng(0)
    covariates, slopes, biases = rng.normal(size=(1500, 1)), np.array([1.5, 0, -1.5]), [0, 1, -1]
    states = (biases + covariates * slopes + rng.gumbel(size=(1500, 3))).argmax(1)
    data = emitted(states, rng, 5, covariates=torch.tensor(covariates))
    pyro.clear_param_store()
    values = method.fit(GaussianMixture(3, priors["covariates"]), data).model.values
    np.testing.assert_allclose(values["slopes"], slopes, atol=0.25)
    np.testing.assert_allclose(values["biases"] - values["biases"].mean(), biases, atol=0.25)
    assert not pyro.get_param_store().keys()


class LateDraw(SymmetricDirichlet):
    def per_point(self, log_weights, points):
        return log_weights + pyro.sample("shift", dist.Normal(0.0, 1.0)).expand(len(points), 1)


class Discrete:
    def log_weights(self, components):
        return torch.eye(components)[pyro.sample("k", dist.Categorical(torch.ones(components)))]


@pytest.mark.parametrize(
    ("prior", "reason"),
    [
        (DocumentPrior(), "needs each point's document"),
        (SpellingPrior(), "needs each point's spelling"),
        (LateDraw(), "do that in `log_weights`"),
        (Discrete(), "is discrete"),
    ],
)
def test_a_prior_that_cannot_be_fitted_says_why(prior, reason):
    with pytest.raises(ProbnerError, match=reason):
        EM().fit(GaussianMixture(3, prior), Points(corpus(2, 10)[0].vectors))

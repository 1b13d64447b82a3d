"""Every model × prior × emission × method recovers known parameters, or says why it cannot apply.

The data come from NumPy and SciPy, not from the models.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.stats import vonmises_fisher

from probner.errors import ProbnerError
from probner.inference import EM, NUTS, SVI, Enumeration, Pomegranate
from probner.models import (
    DAGMM,
    GaussianHMM,
    GaussianMixture,
    GaussianPrior,
    Gaussians,
    Points,
    Sequences,
    StudentT,
    VonMisesFisher,
)
from probner.models.priors import PRIORS

pytestmark = pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")

METHODS = {
    "em": EM(),
    "pomegranate": Pomegranate(),
    "enumeration": Enumeration(40, 1e-3),
    "svi": SVI(steps=50, batch_size=150, learning_rate=0.3, tolerance=0),
    "mean-field": SVI("mean-field", 50, 150, 0.3, draws=5, tolerance=0),
    "nuts": NUTS(draws=6, warmup=10, max_tree_depth=2, chains=1),
}
EMISSIONS = ["gaussian", "student", "directions", "user"]
PRIOR_NAMES = [*PRIORS, "user", "covariates"]
RADIUS = 3
CENTRES = RADIUS * np.array([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]])
WEIGHTS = np.array([0.55, 0.3, 0.15])
MOVES = np.array([[0.6, 0.4, 0], [0.7, 0.3, 0], [0.2, 0.1, 0.7], [0.6, 0.2, 0.2]])


def observed(states, emission):
    """Vectors from these states, and evidence that is weak and sometimes wrong."""
    rng, shape = np.random.default_rng(0), (len(states), 2)
    vectors = CENTRES[states] + {
        "gaussian": rng.normal(0, 0.6, shape),
        "student": rng.normal(0, 0.5, shape) / np.sqrt(rng.chisquare(4, (len(states), 1)) / 4),
        "user": rng.laplace(0, 0.5, shape),
    }.get(emission, 0)
    if emission == "directions":
        draws = [vonmises_fisher(each / RADIUS, 15).rvs(len(states), rng) for each in CENTRES]
        vectors = np.stack(draws)[states, np.arange(len(states))]
    logits = 2 * np.eye(3)[states] + rng.normal(0, 0.7, (len(states), 3))
    return torch.tensor(vectors).float(), torch.tensor(logits).softmax(1).float()


@cache
def points(emission):
    """Points in 10 documents. Each spelling is used twice in a document, in one component."""
    rng = np.random.default_rng(0)
    states = rng.permutation(np.repeat(range(3), np.round(150 * WEIGHTS).astype(int))[:150]).repeat(
        2
    )
    numbers, covariates = np.arange(len(states)), torch.tensor(rng.normal(size=(len(states), 1)))
    columns = numbers // 30, numbers // 2 % 15, covariates.float()
    return Points(*observed(states, emission), *columns), states


@cache
def sentences(emission):
    rng, states = np.random.default_rng(0), []
    for position in range(900):
        states.append(rng.choice(3, p=MOVES[1 + states[-1] if position % 3 else 0]))
    vectors, evidence = observed(np.array(states), emission)
    return Sequences(vectors, np.arange(0, 901, 3), evidence=evidence)


@pytest.fixture
def make_emission(laplace):
    def make(name, has_prior):
        prior, scale = (GaussianPrior(), 20.0) if has_prior else (None, None)
        return {
            "gaussian": Gaussians("tied", prior),
            "student": StudentT("diagonal", prior),
            "directions": VonMisesFisher(scale),
            "user": laplace(scale),
        }[name]

    return make


def centre_error(model):
    values = model.values
    if "resultants" in values:  # in both direction and concentration
        lengths = values["resultants"].norm(dim=1, keepdim=True)
        errors = (RADIUS * values["resultants"] / lengths).numpy() - CENTRES
        return max(np.abs(errors).max(), float((lengths / 15).log().abs().max()) / 2)
    return np.abs(values.get("means", values.get("centres")).numpy() - CENTRES).max()


def fitted(method, model, data, reason):
    """The fitted model, or None if the method refuses for the `reason` expected."""
    if reason is None:
        return METHODS[method].fit(model, data).model
    with pytest.raises(ProbnerError, match=reason):
        METHODS[method].fit(model, data)
    return None


def check_weights(model, data, prior):
    bare = Points(
        data.vectors,
        torch.ones_like(data.hints),
        data.documents,
        np.arange(len(data)),
        data.covariates,
    )
    weights = model.log_weights(model.point_globals(), bare, torch.zeros(len(data), 3)).softmax(1)
    expected = np.full(3, 1 / 3) if prior == "type-words" else WEIGHTS
    np.testing.assert_allclose(weights.mean(0), expected, atol=0.07)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("emission", EMISSIONS)
@pytest.mark.parametrize("prior", PRIOR_NAMES)
def test_the_mixture(priors, make_emission, prior, emission, method):
    data, states = points(emission)
    model = GaussianMixture(3, priors[prior], emission=make_emission(emission, True))
    assert centre_error(model.initialised(data)) > 0.6
    lacking = method == "pomegranate" and emission != "gaussian"
    if model := fitted(method, model, data, "pomegranate has no" if lacking else None):
        assert centre_error(model) < 0.35
        assert (model.decode(data) == states).mean() > 0.97
        check_weights(model, data, prior)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("emission", EMISSIONS)
@pytest.mark.parametrize("has_prior", [False, True], ids=["no-prior", "prior"])
def test_the_ghmm(make_emission, has_prior, emission, method):
    data, reason = sentences(emission), None
    model = GaussianHMM(emission=make_emission(emission, has_prior))
    assert centre_error(model.initialised(data)) > 0.6
    if method == "pomegranate" and emission != "gaussian":
        reason = "pomegranate has no"
    elif method in {"mean-field", "nuts"} and not has_prior:
        reason = "needs a model with priors"
    if model := fitted(method, model, data, reason):
        assert centre_error(model) < 0.35
        moves = torch.vstack(model.log_moves(model.values)).exp()
        np.testing.assert_allclose(moves, MOVES, atol=0.13)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("prior", [None, *PRIOR_NAMES])
def test_the_dagmm(priors, prior, method):
    """Its mixture is Gaussian by definition, and only its weights can be known."""
    data, states = points("gaussian")
    noise = torch.tensor(np.random.default_rng(1).normal(0, 0.6, (len(data), 10))).float()
    hints = data.hints if prior == "type-words" else None  # k-means puts the largest first
    data = replace(data, vectors=torch.cat([data.vectors, noise], 1), hints=hints)
    model = DAGMM(3, priors.get(prior), hidden=(8, 3), estimation=3)
    reason = {"em": "closed-form", "pomegranate": "has no DAGMM", "enumeration": "no discrete"}
    if prior in {None, "type-words"}:
        reason |= dict.fromkeys(["mean-field", "nuts"], "needs a model with priors")
    if method in reason:
        assert fitted(method, model, data, reason[method]) is None
        return
    own = {
        "svi": SVI(steps=20, tolerance=0),
        "mean-field": SVI("mean-field", 20, tolerance=0, draws=5),
    }
    result = own.get(method, METHODS[method]).fit(model, data)
    assert (result.model.decode(data) == states).mean() > 0.95
    np.testing.assert_allclose(result.marginals(data).mean(0), WEIGHTS, atol=0.1)

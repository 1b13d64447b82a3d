import numpy as np
import pyro.distributions as dist
import pytest
import torch
from scipy.stats import multivariate_normal, multivariate_t, vonmises_fisher

from probner.inference import EM, Enumeration
from probner.models import (
    GaussianMixture,
    GaussianPrior,
    Gaussians,
    Points,
    StudentT,
    VonMisesFisher,
)
from probner.models.directions import log_normalisers
from probner.models.gaussians import covariances
from probner.seeding import seeded

COVARIANCES = ["full", "tied", "diagonal"]


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("family", [Gaussians, StudentT])
def test_densities_match_scipy(known_hmm, family, covariance):
    emission, values = family(covariance), known_hmm(covariance).values
    vectors = torch.tensor(np.random.default_rng(0).normal(0, 3, (20, 2)))
    peer = multivariate_normal if family is Gaussians else lambda m, c: multivariate_t(m, c, 4)
    pairs = zip(values["means"].numpy(), covariances(values).numpy(), strict=True)
    expected = np.stack([peer(m, c).logpdf(vectors.numpy()) for m, c in pairs], 1)
    np.testing.assert_allclose(emission.log_densities(values, vectors), expected)
    np.testing.assert_allclose(emission.distribution(values).log_prob(vectors[:, None]), expected)


@pytest.mark.parametrize("size", [2, 3, 48])
def test_directions_match_scipy(size):
    rng = np.random.default_rng(0)
    units = torch.nn.functional.normalize(torch.tensor(rng.normal(size=(13, size))))
    concentrations = [0.5, 20, 3000]
    values = {"resultants": units[:3] * torch.tensor(concentrations)[:, None]}
    pairs = zip(units[:3].numpy(), concentrations, strict=True)
    expected = np.stack([vonmises_fisher(m, c).logpdf(units[3:].numpy()) for m, c in pairs], 1)
    emission, vectors = VonMisesFisher(), 5 * units[3:]
    np.testing.assert_allclose(emission.log_densities(values, vectors), expected)
    np.testing.assert_allclose(emission.distribution(values).log_prob(vectors[:, None]), expected)
    assert torch.autograd.gradcheck(log_normalisers, values["resultants"].requires_grad_())


def test_the_normaliser_is_smooth_where_the_bessel_function_underflows():
    lengths = torch.linspace(0.01, 200, 2000, dtype=torch.float64, requires_grad=True)
    logs = log_normalisers(torch.nn.functional.pad(lengths[:, None], (0, 767)))
    (slopes,) = torch.autograd.grad(logs.sum(), lengths)
    midway = (slopes[1:] + slopes[:-1]) / 2
    torch.testing.assert_close(logs.diff() / lengths.diff(), midway, atol=1e-7, rtol=1e-5)
    sphere = np.log(2) + 384 * np.log(np.pi) - float(torch.tensor(384.0).double().lgamma())
    assert logs[0].item() == pytest.approx(sphere)


@pytest.mark.parametrize("emission", [Gaussians(), StudentT(), VonMisesFisher()], ids=type)
def test_a_fit_to_its_own_samples_recovers_an_emission(known_mixture, emission):
    values = known_mixture.values
    if isinstance(emission, VonMisesFisher):
        values = {"resultants": values["means"] - 1}
    components = torch.arange(3).repeat(5000)
    with seeded(0):
        data = Points(emission.sample(values, components), torch.eye(3)[components])
    found = EM().fit(GaussianMixture(3, emission=emission), data).model.values
    for name in found.keys() - {"weights"}:
        torch.testing.assert_close(found[name], values[name], atol=0.06, rtol=0.06)


@pytest.mark.parametrize(
    "emission",
    [
        *(StudentT(covariance) for covariance in COVARIANCES),
        StudentT("tied", GaussianPrior(mean_scale=1, strength=5)),
        Gaussians("full", GaussianPrior(mean_scale=1, strength=5)),
        VonMisesFisher(),
        VonMisesFisher(0.5),
    ],
    ids=str,
)
def test_em_rises_to_where_gradients_end(known_mixture, emission):
    data, states = known_mixture.sample(80)
    data = Points(data.vectors - 1, 0.1 + 0.7 * torch.eye(3).double()[states])
    model = GaussianMixture(3, temperature=2, anchor=0.5, emission=emission)
    closed_form, gradient = (
        EM(500, 1e-10).fit(model, data),
        Enumeration(300, 1e-10).fit(model, data),
    )
    assert np.diff(closed_form.history).min() > -1e-9
    torch.testing.assert_close(closed_form.model.values, gradient.model.values, atol=2e-3, rtol=0)


class Boxy(Gaussians):
    """Inherits a density and an M-step that are wrong for it."""

    def distribution(self, values):
        return dist.Laplace(values["means"], values["precisions"].rsqrt()).to_event(1)


def test_em_fits_a_users_emission_and_not_a_gaussian(laplace):
    vectors = torch.tensor(np.random.default_rng(0).exponential(size=(201, 2)))
    for emission, site in (laplace(), "centres"), (Boxy("diagonal"), "means"):
        values = EM().fit(GaussianMixture(1, emission=emission), Points(vectors)).model.values
        torch.testing.assert_close(values[site][0], vectors.median(0).values, atol=0.02, rtol=0)

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pyro
import pytest
import torch
from pyro.infer import Predictive
from scipy.stats import multivariate_normal

from probner.errors import ProbnerError
from probner.inference import Enumeration
from probner.inference.enumeration import log_likelihood
from probner.inference.pomegranate import by_length, to_hmm
from probner.inference.unconstrained import Unconstrained
from probner.models import GaussianHMM, GaussianPrior, Sequences
from probner.models.gaussians import covariances

LENGTHS = [1, 4, 2, 1, 5, 3]
COVARIANCES = ["full", "tied", "diagonal"]


def ragged(model, seed=0):
    data, _ = model.sample(LENGTHS, seed)
    rng = np.random.default_rng(seed)
    noisy = data.vectors + torch.tensor(rng.normal(0, 1.5, data.vectors.shape))
    return Sequences(noisy, data.bounds, torch.tensor(rng.uniform(0.1, 0.9, sum(LENGTHS))))


def brute_force(model, values, data):
    """Log-likelihood, marginals and best path from every path, with torch's own Gaussian."""
    normals = torch.distributions.MultivariateNormal(values["means"], covariances(values))
    emissions = normals.log_prob(data.vectors[:, None]) / model.gaussians.temperature
    emissions = emissions + torch.stack([1 - data.clusters, *[data.clusters / 2] * 2], 1).log()
    initial, transitions = model.log_moves(values)
    total, marginals, best = 0, [], []
    for start, end in pairwise(data.bounds.tolist()):
        paths = torch.tensor(list(product(range(3), repeat=end - start)))
        scores = initial[paths[:, 0]] + emissions[torch.arange(start, end), paths].sum(1)
        scores = scores + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        total = total + scores.logsumexp(0)
        marginals.append(torch.einsum("p,ptk->tk", scores.softmax(0), torch.eye(3).double()[paths]))
        best += paths[scores.argmax()].tolist()
    return total, torch.cat(marginals), best


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_densities_match_scipy(known_hmm, covariance):
    model = known_hmm(covariance)
    vectors = ragged(model).vectors
    pairs = zip(model.values["means"], covariances(model.values), strict=True)
    expected = np.stack([multivariate_normal(m, c).logpdf(vectors) for m, c in pairs], 1)
    np.testing.assert_allclose(model.gaussians.log_densities(model.values, vectors), expected)


@pytest.mark.parametrize("temperature", [1, 3])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_kernel_and_enumeration_match_brute_force(known_hmm, covariance, temperature):
    model = known_hmm(covariance, temperature)
    data = ragged(model)
    total, marginals, best = brute_force(model, model.values, data)
    assert model.expect(data)[0] == pytest.approx(total.item())
    assert pyro.poutine.trace(model).get_trace(data).log_prob_sum() == pytest.approx(total.item())
    assert log_likelihood(model, data) == pytest.approx(total.item())
    torch.testing.assert_close(model.marginals(data), marginals)
    assert model.decode(data).tolist() == Enumeration().decode(model, data).tolist() == best


def test_enumerated_marginals_match_brute_force(known_hmm):
    model = known_hmm()
    data = ragged(model)
    probe = torch.zeros(sum(LENGTHS), 3, dtype=torch.float64, requires_grad=True)
    scores = model.cluster_scores(model.values, data)
    model.cluster_scores = lambda *_: scores + probe
    log_likelihood(model, data).backward()
    torch.testing.assert_close(probe.grad, brute_force(model, model.values, data)[1])


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_pomegranate_agrees(known_hmm, covariance):
    model = known_hmm(covariance)
    data = ragged(model)
    hmm = to_hmm(model)
    for length, (vectors, factors) in zip(np.unique(LENGTHS), by_length(model, data), strict=True):
        part = data[np.flatnonzero(data.lengths == length)]
        total, marginals, best = brute_force(model, model.values, part)
        forward = hmm.forward(vectors, priors=factors)[:, -1]
        assert forward.logsumexp(1).sum() == pytest.approx(total.item(), rel=1e-5)
        if length > 1:
            found = hmm.predict_proba(vectors, priors=factors).flatten(0, 1)
            torch.testing.assert_close(found.double(), marginals, atol=1e-4, rtol=0)
            assert hmm.viterbi(vectors, priors=factors).flatten().tolist() == best


@pytest.mark.parametrize("gap", [0, 100, 1000])
def test_gradients_agree_when_emissions_favour_a_forbidden_move(known_hmm, gap):
    model = known_hmm("tied")
    data = ragged(model)
    if gap:  # O then I, each by at least `gap` nats
        data.vectors[1], data.vectors[2] = torch.tensor([[-gap / 2, -gap / 2], [-gap / 3, gap / 3]])
        scores = model.emission_scores(model.values, data)
        assert scores[1, 0] - scores[1, 1:].max() > gap * 0.7 < scores[2, 2] - scores[2, :2].max()
    free = Unconstrained(model)
    leaves = list(free.leaves.values())
    expected = torch.autograd.grad(brute_force(model, free.values(), data)[0], leaves)
    kernel = model.distribution(free.values(), data).log_prob(data.vectors)
    for total in kernel, log_likelihood(model, data, free.values()):
        torch.testing.assert_close(
            torch.autograd.grad(total, leaves), expected, atol=1e-6, rtol=1e-6
        )


def test_a_table_of_distinct_words_gives_the_same_step(known_hmm):
    model = known_hmm()
    table = ragged(model)
    rows = np.random.default_rng(0).integers(0, 12, 60)
    bounds = np.arange(0, 61, 5)
    shared = replace(table, bounds=bounds, rows=rows)
    spelled_out = Sequences(table.vectors[rows], bounds, table.clusters[rows])
    steps = [model.maximise(data, model.expect(data)[1]) for data in (shared, spelled_out)]
    torch.testing.assert_close(*steps)
    chosen = np.array([3, 1])
    assert model.expect(shared[chosen])[0] == pytest.approx(model.expect(spelled_out[chosen])[0])


def test_pyro_tools_understand_the_program(known_hmm):
    model = known_hmm(prior=GaussianPrior())
    data = ragged(model)
    draws = Predictive(pyro.poutine.uncondition(model), num_samples=3)(data)
    assert draws["words"].shape[-2:] == data.vectors.shape
    assert not torch.equal(draws["words"][0], draws["words"][1])
    assert "means -> words" in pyro.render_model(model, model_args=(data,)).source
    plain = pyro.render_model(known_hmm(), model_args=(data,), render_params=True)
    assert "after_B" in plain.source


def test_an_unfitted_model_says_so(known_hmm):
    with pytest.raises(ProbnerError, match="no values yet"):
        GaussianHMM()(ragged(known_hmm()))

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pyro
import pytest
import torch

from probner.errors import ProbnerError
from probner.inference import EM, Enumeration, Pomegranate
from probner.inference.enumeration import log_likelihood
from probner.inference.pomegranate import by_length, to_hmm
from probner.inference.unconstrained import Unconstrained
from probner.models import GaussianHMM, GaussianMixture, Moves, Points, Sequences
from probner.models.gaussians import covariances

LENGTHS = [1, 4, 2, 1, 5, 3]
COVARIANCES = ["full", "tied", "diagonal"]


def ragged(model, seed=0):
    data, _ = model.sample(LENGTHS, seed)
    rng = np.random.default_rng(seed)
    noisy = data.vectors + torch.tensor(rng.normal(0, 1.5, data.vectors.shape))
    return Sequences(noisy, data.bounds, torch.tensor(rng.uniform(0.1, 0.9, sum(LENGTHS))))


def with_evidence(data, states=3):
    """Soft evidence, with one word observed and one state ruled out for another."""
    evidence = torch.tensor(np.random.default_rng(0).dirichlet(np.ones(states), len(data.vectors)))
    evidence[2], evidence[8, 1] = torch.eye(states)[1], 0
    return replace(data, evidence=evidence / evidence.sum(1, keepdim=True))


def every_path(model, values, data, density_weight=None):
    """Each sentence's paths and their scores, and the anchor's score, by torch's own Gaussian."""
    normals = torch.distributions.MultivariateNormal(values["means"], covariances(values))
    densities = normals.log_prob(data.vectors[:, None])[:, model.gaussian_of_state]
    emissions = densities * (
        1 / model.emitter.temperature if density_weight is None else density_weight
    )
    anchor, others = 0, model.states - 1
    if data.evidence is not None:
        anchor = model.emitter.anchor * (data.evidence * emissions).sum()
        emissions = emissions + data.evidence.log()
    emissions = (
        emissions + torch.stack([1 - data.clusters, *[data.clusters / others] * others], 1).log()
    )
    initial, transitions = model.log_moves(values)
    sentences = []
    for start, end in pairwise(data.bounds.tolist()):
        paths = torch.tensor(list(product(range(model.states), repeat=end - start)))
        scores = initial[paths[:, 0]] + emissions[torch.arange(start, end), paths].sum(1)
        sentences.append((paths, scores + transitions[paths[:, :-1], paths[:, 1:]].sum(1)))
    return sentences, anchor


def brute_force(model, values, data):
    """The log-density, the marginals and the best path."""
    sentences, total = every_path(model, values, data)
    marginals, best, one_hot = [], [], torch.eye(model.states).double()
    for paths, scores in sentences:
        total = total + scores.logsumexp(0)
        marginals.append(torch.einsum("p,ptk->tk", scores.softmax(0), one_hot[paths]))
        best += paths[scores.argmax()].tolist()
    return total, torch.cat(marginals), best


@pytest.mark.parametrize("temperature", [1, 3])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_every_method_sums_as_brute_force_does(known_hmm, covariance, temperature):
    model = known_hmm(covariance, temperature)
    check_against_brute_force(model, ragged(model))


@pytest.mark.parametrize("shared", [(0, 1, 1), (0, 1, 2)])
@pytest.mark.parametrize("anchor", [0, 2.5])
def test_evidence_and_its_anchor_match_brute_force(known_hmm, anchor, shared):
    model = known_hmm("tied", 4, gaussian_of_state=shared, anchor=anchor)
    data = with_evidence(ragged(model))
    check_against_brute_force(model, data)
    assert (model.marginals(data)[data.evidence == 0] == 0).all()


@pytest.mark.parametrize(
    "moves",
    [
        Moves.bio(["PER", "LOC"]),
        Moves.free(2),
        Moves("abcd", [1, 1, 0, 0], [[1, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1]]),
    ],
    ids=["typed", "free", "with a forced move"],
)
def test_any_states_and_moves_match_brute_force(known_hmm, moves):
    data = with_evidence(ragged(known_hmm()), len(moves))
    model = EM(2, 0).fit(GaussianHMM("tied", 2, anchor=1, moves=moves), data).model
    check_against_brute_force(model, data)
    assert (
        torch.vstack(model.log_moves(model.values)).exp() > 0
    ).tolist() == moves.allowed.tolist()


def check_against_brute_force(model, data):
    total, marginals, best = brute_force(model, model.values, data)
    for method in EM(), Pomegranate():
        found, counts = method.expect(model, data)
        assert found == pytest.approx(total.item())
        torch.testing.assert_close(counts.weights, marginals, atol=1e-5, rtol=0)
    assert pyro.poutine.trace(model).get_trace(data).log_prob_sum().item() == pytest.approx(
        total.item()
    )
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
    clusters = model.cluster_scores(model.values, data).exp()
    for positions in by_length(data):
        length, vectors, factors = positions.shape[1], data.vectors[positions], clusters[positions]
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
    model = known_hmm(anchor=2)
    table = with_evidence(ragged(model))
    rows = np.random.default_rng(0).integers(0, 12, 60)
    bounds = np.arange(0, 61, 5)
    shared = replace(table, bounds=bounds, rows=rows)
    spelled_out = Sequences(
        table.vectors[rows], bounds, table.clusters[rows], None, table.evidence[rows]
    )
    steps = [model.maximise(data, model.expect(data)[1]) for data in (shared, spelled_out)]
    torch.testing.assert_close(*steps)
    chosen = np.array([3, 1])
    assert model.expect(shared[chosen])[0] == pytest.approx(model.expect(spelled_out[chosen])[0])


def test_sampled_paths_follow_the_posterior(known_hmm):
    model, count = known_hmm("tied", 6), 20_000
    data = with_evidence(ragged(model))
    drawn = np.split(model.sample_paths(data, count), data.bounds[1:-1], 1)
    for own, (paths, scores) in zip(drawn, every_path(model, model.values, data)[0], strict=True):
        numbers = np.ravel_multi_index(own.T, [3] * own.shape[1])
        shares = np.bincount(numbers, minlength=len(paths)) / count
        np.testing.assert_allclose(shares, scores.softmax(0), atol=0.012)
        assert not shares[scores.softmax(0) == 0].any()


def test_held_out_likelihoods_are_untempered_and_given_the_evidence(known_hmm):
    model = known_hmm("tied", 4, anchor=3)
    data = with_evidence(ragged(model))
    joint, given = (
        torch.stack([s.logsumexp(0) for _, s in every_path(model, model.values, data, weight)[0]])
        for weight in (1, 0)
    )
    torch.testing.assert_close(model.log_likelihoods(data), joint - given)


@pytest.mark.parametrize("seed", range(5))
def test_one_labelled_sentence_is_enough_to_name_clear_states(seed):
    states, evidence = np.array([0, 1, 2, 0, 3, 4] * 30), torch.ones(180, 5)
    evidence[:6] = torch.eye(5)[states[:6]]
    vectors = torch.tensor(np.random.default_rng(seed).normal(8 * np.eye(5)[states]))
    chain = (
        GaussianHMM("tied", moves=Moves.bio("AB")),
        Sequences(vectors, np.arange(0, 181, 6), evidence=evidence),
    )
    for model, data in chain, (GaussianMixture(5), Points(vectors, evidence)):
        np.testing.assert_array_equal(EM().fit(model, data).model.decode(data), states)


def test_observed_states_give_the_supervised_estimates(known_hmm):
    data, states = known_hmm().sample([6] * 50)
    labelled = replace(data, evidence=torch.eye(3).double()[states])
    values = EM().fit(GaussianHMM(), labelled).model.values
    means = torch.stack([data.vectors[states == k].mean(0) for k in range(3)])
    torch.testing.assert_close(values["means"], means)
    rows = states.reshape(50, 6)
    after = np.bincount(rows[:, 1:][rows[:, :-1] == 1])
    np.testing.assert_allclose(values["after_B"], after / after.sum(), atol=1e-6)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Moves("ab", [1, 1], [[1, 1], [0, 0]]), "a state to follow"),
        (lambda: Moves("aa", [1, 1], np.ones((2, 2))), "distinct names"),
        (lambda: GaussianHMM(gaussian_of_state=(0, 2, 2)), "without gaps"),
        (lambda: GaussianHMM(cluster_embedding=[[1, 0], [0, 1]]), "cluster embedding"),
        (lambda: GaussianHMM(temperature=0), "above 0"),
    ],
)
def test_impossible_chains_say_why(make, reason):
    with pytest.raises(ProbnerError, match=reason):
        make()


def test_an_unfitted_model_says_so(known_hmm):
    with pytest.raises(ProbnerError, match="no values yet"):
        GaussianHMM()(ragged(known_hmm()))

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from probner.corpus.ragged import bounds_of
from probner.corpus.spans import allowed_moves
from probner.kernels.autograd import log_partition
from probner.kernels.chain import Chain, forward_backward, viterbi

BOUNDS = bounds_of([1, 4, 2, 1, 5])


def random_chain(seed, spread, per_word=False):
    rng = np.random.default_rng(seed)
    opens, follows = allowed_moves(1)
    shape = (BOUNDS[-1], 3, 3) if per_word else (3, 3)
    return Chain(
        spread * rng.normal(size=(BOUNDS[-1], 3)),
        np.where(follows, rng.normal(size=shape), -np.inf),
        np.where(opens, rng.normal(size=3), -np.inf),
        rng.normal(size=3),
        BOUNDS,
    )


def brute_force(emissions, transitions, initial, final):
    """Each sentence's log-partition and best path, by scoring every path."""
    transitions = transitions.expand(len(emissions), 3, 3)
    totals, best = [], []
    for start, end in pairwise(BOUNDS.tolist()):
        paths = torch.tensor(list(product(range(3), repeat=end - start)))
        words = torch.arange(start, end)
        scores = initial[paths[:, 0]] + emissions[words, paths].sum(1) + final[paths[:, -1]]
        scores = scores + transitions[words[1:], paths[:, :-1], paths[:, 1:]].sum(1)
        totals.append(scores.logsumexp(0))
        best += paths[scores.argmax()].tolist()
    return torch.stack(totals), best


def test_words_may_share_their_moves():
    chain, rows = random_chain(0, 1, per_word=True), np.arange(BOUNDS[-1]) * 3 % 4
    tables = {"emissions": chain.emissions[:4], "transitions": chain.transitions[:4]}
    shared = chain._replace(**tables, rows=rows)
    totals, best = brute_force(*leaves(chain._replace(**{k: v[rows] for k, v in tables.items()})))
    np.testing.assert_allclose(forward_backward(shared).log_partition, totals.detach())
    assert viterbi(shared).tolist() == best


def leaves(chain):
    return [torch.tensor(scores, requires_grad=True) for scores in chain[:4]]


@pytest.mark.parametrize("per_word", [False, True])
@pytest.mark.parametrize("spread", [1, 100, 300, 5000])
@pytest.mark.parametrize("seed", range(5))
def test_sums_and_best_paths_match_brute_force(seed, spread, per_word):
    chain = random_chain(seed, spread, per_word)
    scores = leaves(chain)
    totals, best = brute_force(*scores)
    totals.sum().backward()
    posterior = forward_backward(chain)
    np.testing.assert_allclose(posterior.log_partition, totals.detach(), rtol=1e-12)
    np.testing.assert_allclose(posterior.marginals, scores[0].grad, atol=1e-9)
    moves = scores[1].grad.reshape(-1, 3, 3).sum(0)
    np.testing.assert_allclose(posterior.moves.sum(0), moves, atol=1e-9)
    assert viterbi(chain).tolist() == best


@pytest.mark.parametrize("gap", [0, 100, 2000])
def test_gradients_hold_when_emissions_favour_a_forbidden_move(gap):
    chain = random_chain(0, 1)
    chain.emissions[1, 0] += gap
    chain.emissions[2, 2] += gap
    weights = torch.linspace(-1, 2, len(BOUNDS) - 1, dtype=torch.float64)
    ours, theirs = leaves(chain), leaves(chain)
    (log_partition(*ours, BOUNDS) @ weights).backward()
    (brute_force(*theirs)[0] @ weights).backward()
    for found, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(found.grad, expected.grad, atol=1e-9, rtol=0)


def test_rows_share_emissions_between_repeated_words():
    chain = random_chain(1, 2)
    rows = np.arange(BOUNDS[-1]) % 4
    shared = chain._replace(emissions=chain.emissions[:4], rows=rows)
    spelled_out = chain._replace(emissions=chain.emissions[rows])
    for found, expected in zip(
        forward_backward(shared), forward_backward(spelled_out), strict=True
    ):
        np.testing.assert_allclose(found, expected)
    assert viterbi(shared).tolist() == viterbi(spelled_out).tolist()


@pytest.mark.parametrize(
    "change",
    [
        {"bounds": np.array([0, 0, 13])},
        {"bounds": np.array([0, 14])},
        {"rows": np.full(13, 13)},
        {"transitions": np.zeros((2, 2))},
        {"final": np.zeros(2)},
    ],
)
def test_inconsistent_shapes_are_refused(change):
    with pytest.raises(ValueError, match=r"must|do not fit"):
        viterbi(random_chain(0, 1)._replace(**change))

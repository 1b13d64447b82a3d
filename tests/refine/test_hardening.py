from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from probner.corpus import Sentences, Spans
from probner.kernels.chain import forward_backward, path_scores
from probner.refine import CRF, Inputs, NeuralTagger
from probner.refine.hardening import damaged, fragments, shuffled

TEXT = Sentences.from_lists(
    line.split()
    for line in ["We met Ann Lee , Bo and the mayor in Lima .", "Nothing happened ."] * 4
)
SPANS = Spans.from_tags(np.tile([0, 0, 1, 2, 0, 1, 0, 0, 0, 0, 3, 0, 0, 0, 0], 4), TEXT.bounds)


def mentions(sentences, spans):
    return sorted(
        zip(map(str.lower, spans.texts(sentences.words)), spans.labels.tolist(), strict=True)
    )


@given(st.integers(0, 10_000))
def test_damage_keeps_every_mention_and_its_label(seed):
    for vary in damaged, shuffled:
        assert mentions(*vary(TEXT, SPANS, seed)) == mentions(TEXT, SPANS)
    assert set(mentions(*fragments(TEXT, SPANS, seed))) == set(mentions(TEXT, SPANS))


def test_damage_gives_missing_excess_and_title_case_capitals():
    words = {word for seed in range(20) for word in damaged(TEXT, SPANS, seed)[0].words}
    assert words >= {"lima", "LIMA", "Mayor", "The", "MAYOR"}


@pytest.mark.parametrize("tags", [[0, 5, 6, 7], [7, 8, 1, 2], [3, 7, 7, 5]])
def test_partial_labels_sum_over_the_paths_that_agree(tags):
    torch.manual_seed(0)
    crf, bounds = CRF(2).double(), np.array([0, 4])
    torch.nn.init.normal_(crf.moves)
    emissions = torch.randn(4, 5, dtype=torch.float64, requires_grad=True)
    chain = crf.chain(emissions, bounds)
    allowed = [{5: [1, 3], 6: [2, 4], 7: range(5), 8: range(5)}.get(tag, [tag]) for tag in tags]
    agreeing = np.logaddexp.reduce([path_scores(chain, np.array(p))[0] for p in product(*allowed)])
    expected = forward_backward(chain).log_partition[0] - agreeing
    assert crf(emissions, np.array(tags), bounds).item() == pytest.approx(expected)
    assert torch.autograd.gradcheck(lambda scores: crf(scores, np.array(tags), bounds), emissions)


def test_an_adapted_tagger_scores_a_kept_label_as_before():
    old = NeuralTagger.untrained(["A", "B"], Inputs(), device="cpu")
    torch.nn.init.normal_(old.network.crf.moves)
    new = old.adapted(["b", "c"], ["B", None], old.inputs, "cpu")
    before, after = old.chain(TEXT), new.chain(TEXT)
    np.testing.assert_allclose(after.emissions[:, :3], before.emissions[:, [0, 3, 4]], atol=1e-6)
    np.testing.assert_allclose(after.emissions[:, 3], before.emissions[:, 1::2].mean(1), atol=1e-6)
    np.testing.assert_allclose(
        after.transitions[:3, :3], before.transitions[np.ix_(*[[0, 3, 4]] * 2)]
    )

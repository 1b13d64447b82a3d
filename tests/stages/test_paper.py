import warnings

import numpy as np
import pytest
import torch

from probner import Recognizer, read_labelled
from probner.corpus import Sentences, Spans
from probner.inference import EM, SVI, ConvergenceWarning
from probner.models import AnchoredDAGMM, Points
from probner.stages.fitting import Fitter
from probner.stages.paper_spans import PhraseStage, filter_single_words, lowered_openings
from probner.stages.paper_types import softened, span_vectors


def spans(*rows):
    return Spans.untyped(*np.array(rows).T)


def lists(*sentences):
    return Sentences.from_lists(sentence.split() for sentence in sentences)


def merged_names(*sentences):
    text = lists(*sentences)
    names = Spans.from_tags(np.array([2 * word.istitle() for word in text.words]), text.bounds)
    return PhraseStage().merge_phrases(text, names).texts(text.words)


def test_an_opening_word_is_written_as_it_is_elsewhere():
    text = lists("New York won", "New cars came", "Ann saw new cars in New York", "a new day")
    assert [words[0] for words in lowered_openings(text)] == ["New", "new", "Ann", "a"]


def test_the_single_word_filter():
    sentences = lists("may x may x may", "Lima x Lima x Lima", "Bo")
    listed = np.array([word == "Lima" for word in sentences.vocabulary[0]])
    kept = filter_single_words(sentences, spans((0, 1), (2, 4), (5, 6), (10, 11)), listed)
    assert kept.texts(sentences.words) == ["may", "may x", "Lima", "Bo"]
    kept = filter_single_words(sentences, spans((0, 1), (5, 6)), listed)
    assert kept.texts(sentences.words) == ["Lima"]


def test_names_join_across_a_gap_that_mostly_follows_common_words():
    found = merged_names(
        *[f"Bank of {place}" for place in "Peru Chad Mali Oman Laos".split()],
        "Ann of Cleves",
        *["Peru and Chad"] * 3,
        "Bank and Trust",
        "a bank",
    )
    assert {"Bank of Peru", "Bank of Laos", "Ann", "Cleves", "Peru", "Trust"} <= set(found)
    assert not any("and" in name for name in found)


@pytest.mark.parametrize(("filler", "joined"), [(700, True), (500, False)])
def test_other_names_join_by_equation_4(filler, joined):
    # (10 - 2) / (10 * 10) * n passes 100 when n passes 1250.
    found = merged_names(*["Joan of Arc"] * 10, *["Bank of Peru"] * 20, *["a bank"] * filler)
    assert ("Joan of Arc" in found) == joined


def test_the_span_vector_is_equation_5():
    vectors = torch.tensor([[1.0], [2], [6], [7]])
    assert span_vectors(vectors, spans((0, 3), (3, 4))).tolist() == [[1, 3, 6], [7, 7, 7]]


def test_the_anchor_holds_the_dagmm_to_a_split_that_is_not_the_most_compact():
    generator = torch.Generator().manual_seed(0)
    kind, topic = torch.randint(2, [2, 400], generator=generator)
    vectors = 0.1 * torch.randn(400, 6, generator=generator)
    vectors[:, 0] += 0.4 * kind
    vectors[:, 1] += 2 * topic
    points = Points(vectors, softened(torch.eye(2)[kind], 0.9))

    def agreement(anchor):
        method = SVI(steps=400, learning_rate=0.02, tolerance=0)
        found = method.fit(AnchoredDAGMM(2, anchor=anchor), points).model.decode(points)
        return (found == kind.numpy()).mean()

    assert agreement(1.0) > 0.95 > 0.8 > agreement(0.0)


@pytest.fixture(scope="module")
def gold(root):
    return list(read_labelled([root / "examples" / "corpus-model-labelled.jsonl"]))


@pytest.fixture(scope="module")
def run(gold):
    return Recognizer(recipe="paper").stages(document.text for document in gold)


def test_every_fit_converges(run, gold):
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        fresh = run.with_result("dictionary", run["dictionary"])
        assert fresh["spans"].result.converged
        assert fresh["types"].result.converged
    assert fresh.evaluate(gold).overall.f1 > 60


def test_the_spans_do_not_depend_on_stopping_early(run, gold):
    longer = run.with_stages(fitter=Fitter(EM(steps=100, tolerance=0)))
    scores = [each.evaluate(gold, "spans").spans.f1 for each in (run, longer)]
    assert scores[0] == pytest.approx(scores[1], abs=0.5)
    assert scores[0] > 80


def test_the_dagmm_by_name_is_anchored_too(gold):
    named = Recognizer(recipe="paper", type_model="dagmm").stages([gold[0].text])
    assert named.recipe.types.model is AnchoredDAGMM

from collections import Counter

import pytest
import torch
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import rand_score

from probner import Recognizer, read_labelled
from probner.embeddings.pieces import whole_words
from probner.language import load_language
from probner.stages.discovery import DiscoveryStage, names_a_kind, readable_names, typical_words
from probner.stages.views import as_view, consensus, merged, shared_directions, subdivided


def test_merged_fine_clusters_keep_a_large_type_whole_and_a_small_one_apart():
    generator = torch.Generator().manual_seed(0)
    truth = torch.tensor([0] * 420 + [1] * 120 + [2] * 60)
    first, second = 5 * torch.eye(12)[truth] + torch.randn(2, 600, 12, generator=generator)
    fine = consensus([(as_view(first), as_view(second))], 3, seed=0, finely=True)
    assert fine.shape == (600, 12)
    assert (merged(fine, first, 3).argmax(1) == truth).float().mean() > 0.97


def test_merging_agrees_with_scikit_learns_ward():
    vectors = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))
    expected = AgglomerativeClustering(5).fit_predict(vectors)
    assert rand_score(expected, merged(torch.eye(40), vectors, 5).argmax(1)) == 1


def test_a_group_that_is_too_small_joins_the_nearest():
    groups = torch.tensor([0] * 12 + [1] * 10 + [2] * 8 + [3])
    vectors = torch.tensor([[0.0], [1], [5], [50]])[groups]
    assert merged(torch.eye(4)[groups], vectors, 4, least=0.1).sum(0).tolist() == [12, 10, 9]


def test_subdividing_splits_only_mixed_clusters():
    parts = subdivided(torch.eye(2)[[0, 0, 0, 1, 1]], torch.tensor([0, 2, 0, 1, 1]))
    assert parts.tolist() == torch.eye(3)[[0, 1, 0, 2, 2]].tolist()


def test_canonical_directions_find_what_two_views_share():
    generator = torch.Generator().manual_seed(0)
    shared = torch.randint(2, [500, 1], generator=generator) * 2.0
    views = (
        as_view(torch.cat([shared, 9 * torch.randn(500, 5, generator=generator)], 1))
        for _ in range(2)
    )
    side = shared_directions(*views, 3)[:, 0] > 0
    assert (side == (shared[:, 0] > 0)).float().mean().item() in {0, 1}


@pytest.mark.parametrize(
    ("code", "words", "expected"),
    [
        ("en", "cities city december famous Americans American women woman", "cities women"),
        ("es", "ciudades ciudad diciembre además", "ciudades"),
        ("de", "Vereine Verein Dezember kleine klein", "Vereine"),
    ],
)
def test_only_the_plural_of_a_common_noun_names_a_type(code, words, expected):
    language, vocabulary = load_language(code), words.split()
    assert [w for w in vocabulary if names_a_kind(w, language, vocabulary)] == expected.split()


@pytest.fixture(scope="module")
def run(corpus):
    return Recognizer(discover=4).stages(text.strip() for text in corpus)


@pytest.fixture(scope="module")
def gold(root):
    return list(read_labelled([root / "examples" / "corpus-model-labelled.jsonl"]))


def test_the_labelled_example_is_the_example_corpus(gold, corpus):
    assert [document.text for document in gold] == [text.strip() for text in corpus]


def test_a_cluster_of_months_is_not_named_after_one(run):
    text = run["text"]
    things = ["January", "October", "November", "Peru", "Kenya", "Norway"]
    states = text.prompter.states([["in", thing, "and", "other", None, "."] for thing in things])
    memberships = torch.eye(2)[[0, 0, 0, 1, 1, 1]]
    words = typical_words(text.prompter, states, memberships, 200)
    months, countries = readable_names(words, text.language, whole_words(text.prompter.tokenizer))
    assert months in {"months", "years", "days", "times", "dates", "seasons", "periods"}
    assert countries == "countries"


def test_four_discovered_types_match_the_usual_four(run, gold):
    assert run.evaluate(gold).overall.f1 > 85


def test_discovery_works_without_the_reference_models_say(run, gold):
    unaided = run.with_stages(discovery=DiscoveryStage(reference_weight=0))
    assert unaided.evaluate(gold).by_type["PER"].f1 > 85


def test_more_types_go_beyond_those_of_the_reference_model(corpus):
    documents = Recognizer(discover=8).stages(corpus).documents()
    labels = {entity.text: entity.label for document in documents for entity in document.entities}

    def usual(names):
        return Counter(labels.get(name) for name in names.split()).most_common(1)[0][0]

    assert usual("Berlin Vienna Lisbon Tokyo Dublin") == "cities"
    assert usual("Kenya Peru Poland Japan Spain") == "countries"

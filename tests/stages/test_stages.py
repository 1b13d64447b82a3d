import numpy as np
import pytest
import torch
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import rand_score

from probner.corpus import Sentences, Spans
from probner.embeddings.prompter import Prompter
from probner.language import load_language, resolve_types
from probner.stages import name_prior, paper, terms
from probner.stages.hints import Questioner
from probner.stages.mentions import Mentions, pooled
from probner.stages.prompts import mention_prompts, varied_sample
from probner.stages.type_words import kinds_of, own_nouns
from probner.stages.views import as_view, consensus, merged, shared_directions


def spans(*rows):
    return Spans(*np.array(rows).T, np.ones(len(rows)))


def lists(*sentences):
    return Sentences.from_lists(sentence.split() for sentence in sentences)


def test_the_name_prior_judges_an_opening_word_by_its_other_uses():
    sentences = lists("Ann saw the cat", "The cat saw Ann", "Zed left")
    prior = name_prior.from_capitals(sentences, np.zeros(10, bool), load_language("en"))
    assert prior[7] > prior[0] > prior[8] == 0.5 > prior[4] > prior[1]


def test_german_nouns_are_not_names():
    sentences = lists("Heute kauft Anna ein altes Haus", "Dann fährt der Zug nach Bonn")
    prior = name_prior.from_capitals(sentences, np.zeros(12, bool), load_language("de"))
    assert [word for word, p in zip(sentences.words, prior, strict=True) if p > 0.5] == [
        "Anna",
        "Bonn",
    ]


def test_prompts_stay_within_their_sentence():
    prompts = mention_prompts(
        lists("It rained", "We saw Lima", "Then"), spans((4, 5, 0)), load_language("en")
    )
    assert prompts == [["We", "saw", "Lima", "and", "other", None, "."]]


@pytest.fixture(scope="module")
def prompter(fitted):
    return Prompter(fitted.model_.tagger.inputs.encoder)


def test_types_that_share_a_noun_are_told_apart(prompter):
    language = load_language("en")
    types = resolve_types("African country,European country", language)
    questioner = Questioner.about(types, language, prompter)
    evidence = questioner.ask(
        lists("He toured Kenya", "He toured Belgium"), spans((2, 3, 0), (5, 6, 0))
    )
    assert evidence[:, :2].argmax(1).tolist() == [0, 1]


def test_pooling_fills_in_rows_that_are_not_known():
    values, known = torch.tensor([[1.0], [3], [9], [5]]), torch.tensor([True, True, False, True])
    assert pooled(values, np.array([0, 0, 0, 1]), 0.5, known).flatten().tolist() == [1.5, 2.5, 2, 5]


def test_a_varied_sample_limits_repeats():
    strings = np.array([0] * 50 + [1, 2, 2])
    assert np.bincount(strings[varied_sample(strings, 3, 100, 0)]).tolist() == [3, 1, 2]


def test_terms_abbreviations_and_names_are_reconciled():
    words = "lung cancer ( LC ) in lung cancer patients of Lima has LC".split()
    phrases, names = spans((0, 2, 0), (6, 9, -1)), spans((3, 4, 1), (10, 11, 1), (12, 13, -1))
    names = terms.with_abbreviations(words, names, phrases, np.array([True, False, False]))
    found = terms.overlaid(names, terms.within_phrases(words, phrases), len(words))
    assert found.texts(words) == ["lung cancer", "LC", "lung cancer", "Lima", "LC"]
    assert found.labels.tolist() == [0, 0, 0, 1, 0]


def test_an_abbreviation_follows_a_name_only_if_it_has_its_initials():
    words = "Bank of Peru ( BP ) , Madrid ( EFE ) , BP".split()
    names = spans((0, 3, 0), (4, 5, 1), (7, 8, 1), (9, 10, 0), (12, 13, -1))
    typed = terms.with_abbreviations(words, names, names[np.arange(0)], np.zeros(2, bool))
    assert typed.labels.tolist() == [0, 0, 1, 0, 0]


def test_only_like_mentions_of_one_document_share_their_evidence(monkeypatch):
    monkeypatch.setattr("probner.stages.mentions.CONTEXT_WEIGHT", 0.0)
    sentences = Sentences(list("abcde"), np.arange(6), np.array([0, 0, 0, 0, 1]))
    vectors = torch.eye(2)[[0, 0, 1, 0, 0], None]
    mentions = Mentions(
        sentences, vectors, spans(*[(n, n + 1, 0) for n in range(5)]), np.zeros(5, bool)
    )
    shares = torch.tensor([[0.6, 0.4], [0, 1], [1, 0], [0, 0], [1, 0]])
    smoothed = mentions.smoothed(shares)
    assert smoothed[0, 1] > 0.5
    torch.testing.assert_close(smoothed[2:], shares[2:], atol=0.02, rtol=0)


def test_generic_phrases_are_rejected():
    words = "Irish election , Swiss election , last election , diseases , lung disease".split()
    phrases = spans((0, 2, 0), (3, 5, 0), (6, 8, 0), (9, 10, 1), (11, 13, 1))
    nouns = own_nouns(resolve_types("election,disease", load_language("en")), load_language("en"))
    kept = terms.without_generic(words, spans((0, 1, 0), (3, 4, 0)), phrases, nouns)
    assert kept.labels.tolist() == [0, 0, -1, -1, 1]


@pytest.mark.parametrize("noun", ["metric", "metrics"])
def test_a_noun_without_a_plural_in_the_vocabulary_gets_words_of_like_meaning(prompter, noun):
    language = load_language("en")
    kind = kinds_of(resolve_types(noun, language), language, prompter)[0]
    assert "measurements" in map(prompter.word_of, kind.pieces)


@pytest.mark.parametrize("noun", ["women", "software", "companies"])
def test_a_noun_that_needs_no_plural_stands_alone(prompter, noun):
    language = load_language("en")
    kind = kinds_of(resolve_types(noun, language), language, prompter)[0]
    assert list(map(prompter.word_of, kind.pieces)) == [noun]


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


def test_canonical_directions_find_what_two_views_share():
    generator = torch.Generator().manual_seed(0)
    shared = torch.randint(2, [500, 1], generator=generator) * 2.0
    views = (
        as_view(torch.cat([shared, 9 * torch.randn(500, 5, generator=generator)], 1))
        for _ in range(2)
    )
    side = shared_directions(*views, 3)[:, 0] > 0
    assert (side == (shared[:, 0] > 0)).float().mean().item() in {0, 1}


def test_the_single_word_filter():
    sentences = lists("may x may x may", "Lima x Lima x Lima", "Bo")
    listed = np.array([word == "Lima" for word in sentences.vocabulary[0]])
    kept = paper.filter_single_words(
        sentences, spans((0, 1, 0), (2, 4, 0), (5, 6, 0), (10, 11, 0)), listed
    )
    assert kept.texts(sentences.words) == ["may", "may x", "Lima", "Bo"]
    kept = paper.filter_single_words(sentences, spans((0, 1, 0), (5, 6, 0)), listed)
    assert kept.texts(sentences.words) == ["Lima"]


@pytest.mark.parametrize(("filler", "expected"), [(700, ["Bank of Peru"]), (500, ["Bank", "Peru"])])
def test_the_phrase_merge_follows_equation_4(filler, expected):
    # (10 - 2) / (10 * 10) * n passes 100 when n passes 1250.
    sentences = lists(*["Bank of Peru"] * 10, *["so on"] * filler)
    names = spans(*[(at, at + 1, 0) for at in range(30) if at % 3 != 1])
    assert paper.merge_phrases(sentences, names).texts(sentences.words) == expected * 10


def test_the_span_vector_is_equation_5():
    vectors = torch.tensor([[1.0], [2], [6], [7]])
    assert paper.span_vectors(vectors, spans((0, 3, 0), (3, 4, 0))).tolist() == [
        [1, 3, 6],
        [7, 7, 7],
    ]

import numpy as np
import pytest
import torch

from probner.corpus import Sentences, Spans
from probner.evidence import (
    CapitalRates,
    Capitals,
    Categories,
    EncodedText,
    NoNames,
    OtherUses,
    PromptEvidence,
)
from probner.evidence.mentions import pooled
from probner.evidence.templates import BLANK_FIRST, mention_prompts, varied_sample
from probner.evidence.type_words import type_words_of
from probner.language import load_language, resolve_types

ENGLISH = load_language("en")


def spans(*rows):
    return Spans(*np.array(rows).T, np.ones(len(rows)))


def lists(*sentences):
    return Sentences.from_lists(sentence.split() for sentence in sentences)


def categories(types):
    return Categories.of(resolve_types(types, ENGLISH), ENGLISH)


@pytest.fixture(scope="module")
def encoded(fitted):
    """Makes an encoded text of some sentences, of which the first `marked` words hold no names."""
    known = fitted.model_.stages["text"]

    def make(*sentences, language=ENGLISH, marked=0, reference=None):
        words = lists(*sentences)
        no_names = np.arange(len(words.words)) < marked
        text = EncodedText(words, None, language, known.encoder, no_names, reference)
        vars(text)["prompter"] = known.prompter
        return text

    return make


def names_by(text, *sources):
    tags = sum(source.score_words(text) for source in sources).argmax(1).numpy()
    return Spans.from_tags(tags, text.sentences.bounds).texts(text.sentences.words)


def test_an_opening_word_is_judged_by_its_other_uses(encoded):
    text = encoded("Ann saw the cat", "The cat saw Ann", "Zed Zorn left")
    assert names_by(text, Capitals()) == ["Ann", "Ann", "Zed Zorn"]


def test_passages_without_names_show_which_capitals_mean_nothing(encoded):
    text = encoded("and I went on Monday", "so I met Ann on Monday", marked=5)
    assert names_by(text, Capitals(), NoNames()) == ["Ann"]


def test_german_nouns_are_not_names(encoded):
    sentences = "heute kauft Anna ein altes Haus", "dann fährt der Zug nach Bonn"
    assert names_by(encoded(*sentences, language=load_language("de")), Capitals()) == [
        "Anna",
        "Bonn",
    ]


def test_capitals_count_for_more_where_they_mean_names(encoded, fitted):
    reference = fitted.model_.stages["text"].reference
    careful = encoded(*["we saw Anna in Lima and it was very nice"] * 9, reference=reference)
    careless = encoded(*["we saw Anna in Lima and It Was Very Nice"] * 9, reference=reference)
    trusted, doubted = (CapitalRates().score_words(text)[2, 1] for text in (careful, careless))
    assert trusted > 3 * doubted > 0


def test_a_word_is_not_its_own_other_use(encoded, fitted):
    reference = fitted.model_.stages["text"].reference
    text = encoded("we met Anna in Lima", "then Anna left", reference=reference)
    odds = OtherUses().score_words(text)[:, 1]
    assert odds[2] > 0.9
    assert odds[4] == pytest.approx(0, abs=1e-6)


def test_prompts_stay_within_their_sentence():
    asked = lists("It rained", "We saw Lima", "Then"), spans((4, 5, 0)), ENGLISH
    assert mention_prompts(*asked) == [["We", "saw", "Lima", "and", "other", None, "."]]
    inverted = mention_prompts(*asked, phrasing=BLANK_FIRST)
    assert inverted == [["We", "saw", None, "such", "as", "Lima", "."]]


def test_types_that_share_a_noun_are_told_apart(encoded):
    text, kinds = (
        encoded("He toured Kenya", "He toured Belgium"),
        categories("African country,European country"),
    )
    words = type_words_of(kinds, ENGLISH, text.prompter)
    answers = PromptEvidence().ask(text, spans((2, 3, 0), (5, 6, 0)), kinds, words)
    assert answers[:, :2].argmax(1).tolist() == [0, 1]


def test_pooling_fills_in_rows_that_are_not_known():
    values, known = torch.tensor([[1.0], [3], [9], [5]]), torch.tensor([True, True, False, True])
    assert pooled(values, np.array([0, 0, 0, 1]), 0.5, known).flatten().tolist() == [1.5, 2.5, 2, 5]


def test_a_varied_sample_limits_repeats():
    strings = np.array([0] * 50 + [1, 2, 2])
    assert np.bincount(strings[varied_sample(strings, 3, 100, 0)]).tolist() == [3, 1, 2]


def plurals(noun, text):
    words = type_words_of(categories(noun), ENGLISH, text.prompter)[0]
    return list(map(text.prompter.word_of, words.plurals))


@pytest.mark.parametrize("noun", ["metric", "metrics"])
def test_a_noun_without_a_plural_in_the_vocabulary_gets_words_of_like_meaning(encoded, noun):
    assert "measurements" in plurals(noun, encoded("x"))


@pytest.mark.parametrize("noun", ["women", "software", "companies"])
def test_a_noun_that_needs_no_plural_stands_alone(encoded, noun):
    assert plurals(noun, encoded("x")) == [noun]

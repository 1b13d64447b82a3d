import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import Document, Entity, ProbnerError
from probner.corpus import Sentences, Spans, segmentation
from probner.corpus.alignment import to_entities, to_labelled
from probner.corpus.casing import Casing, is_caseless
from probner.corpus.segmentation import split, to_sentences
from probner.corpus.shapes import WordFeature, word_feature


def sentences_of(text, language="en"):
    return [" ".join(words) for words in to_sentences([text], [split(text, language)])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Li left the U.S. today. She's back!",
            ["Dr. Li left the U.S. today .", "She 's back !"],
        ),
        ("J. K. Rowling's AT&T bill: 3.5%.", ["J. K. Rowling 's AT&T bill : 3.5 % ."]),
        ("Jean-Paul, a London-based O'Neill", ["Jean-Paul , a London - based O'Neill"]),
        ("l'Italie et d’Allemagne, dell'Europa", ["l' Italie et d' Allemagne , dell' Europa"]),
        (
            "We all went to New\r\nYork 👩‍🔬 Jose\u0301\u00a0Mar\u00adtí\u200b!",
            ["We all went to New York 👩🔬 José Martí !"],
        ),
        ("A title\r\n\r\nThe body", ["A title", "The body"]),
        ("Oslo\nRome\nLima\nBonn\nNice", ["Oslo", "Rome", "Lima", "Bonn", "Nice"]),
        (" \n ", []),
    ],
)
def test_splitting(text, expected):
    assert sentences_of(text) == expected


@given(st.text(st.characters() | st.sampled_from("Aab .'s-\n\r\u200d\u0301"), max_size=60))
def test_tokens_are_ordered_and_cover_every_visible_letter(text):
    starts, ends, lengths, _ = split(text, "en")
    edges = [edge for pair in zip(starts, ends, strict=True) for edge in pair]
    assert edges == sorted(edges)
    assert sum(lengths) == len(starts)
    assert all(lengths)
    kept = "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))


@given(st.text("AaZz19 ,.'-&é\u0301", max_size=40))
def test_runs_of_plain_words_are_split_as_any_others_are(text):
    assert split(text, "en")[:2] == split(text.replace("z", "ž").replace("Z", "Ž"), "en")[:2]


@pytest.mark.parametrize("space", "\xa0\u202f\u2028")
def test_a_wide_space_may_stand_before_a_full_stop(space):
    assert " ".join(sentences_of(f"Voir Paris{space}!", "fr")) == "Voir Paris !"
    assert " ".join(sentences_of(f"L{space}.", "fr")) == "L ."


def test_a_very_long_sentence_is_parted_outside_names():
    text = "we saw Ada Byron King and " * 1000
    sentences = to_sentences([text], [split(text, "en")])
    assert len(sentences.words) == 6000
    assert sentences.lengths.max() <= segmentation.MAX_SENTENCE_WORDS
    assert all(words[0].islower() and words[-1].islower() for words in sentences)


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(segmentation, "MAX_DOCUMENT_CHARACTERS", 10)
    with pytest.raises(ProbnerError, match="over the limit"):
        split("x" * 11, "en")


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=6), min_size=1, max_size=4))
def test_tags_and_spans_convert_both_ways(rows):
    bounds = np.cumsum([0, *map(len, rows)])
    tags = np.concatenate(rows)
    spans = Spans.from_tags(tags, bounds)
    valid = spans.to_tags(len(tags))
    assert ((valid + 1) // 2).tolist() == ((tags + 1) // 2).tolist()
    assert not any(tag and tag % 2 == 0 for tag in valid[bounds[:-1]])
    assert Spans.from_tags(valid, bounds).ends.tolist() == spans.ends.tolist()


def test_entities_inside_words_and_across_sentences_survive_alignment():
    text = "An antiAcme rally. Yahoo! Inc agreed."
    entities = [Entity(7, 11, "Acme", "ORG"), Entity(19, 29, "Yahoo! Inc", "ORG")]
    sentences, spans, labels = to_labelled([Document(""), Document(text, entities)], "en")
    assert spans.texts(sentences.words) == ["Acme", "Yahoo ! Inc"]
    assert labels == ["ORG"]


def test_spans_find_their_documents_past_empty_ones():
    texts = ["", "😀 Ann", "", "Bo Li ran"]
    spans = Spans.untyped(np.array([1, 2]), np.array([2, 4]))
    found = to_entities(spans, ["PER"], texts, [split(text, "en") for text in texts])
    assert found == [[], [Entity(2, 5, "Ann", "PER")], [], [Entity(0, 5, "Bo Li", "PER")]]


def lists(*sentences):
    return Sentences.from_lists(sentence.split() for sentence in sentences)


@pytest.mark.parametrize(
    ("written", "restored"),
    [
        ("NATO OPENS A NEW OFFICE IN NEW YORK", "NATO opens a new office in New York"),
        ("nato opens an office in lima", "NATO opens an office in Lima"),
        ("Zorblat Opens New Office In Lima", "Zorblat opens new office in Lima"),
        ("We saw the IBM Office", "We saw the IBM Office"),
    ],
)
def test_case_is_restored(written, restored):
    corpus = lists("Then NATO opens a new office in New York", "It is a new day")
    casing = Casing.from_state(Casing.learn(corpus, ["an", "Lima", "lima"]).state())
    assert casing.restore(lists(written)).words == restored.split()


def test_text_in_one_case_is_recognised():
    text = "We met Ann in Lima"
    assert [is_caseless(lists(f(text))) for f in (str, str.lower, str.upper, str.capitalize)] == [
        False,
        True,
        True,
        True,
    ]


def test_word_features_in_order_and_in_any_script():
    words = "90 1990 A8956-67 09-96 11/9/89 23,000.00 1.00 456789 BBN M. Sally can ,".split()
    assert list(map(word_feature, words)) == [f for f in WordFeature if f != WordFeature.FIRST_WORD]
    assert list(map(word_feature, ["٩٠", "ООН", "É.", "Ñandú", "état"])) == [0, 8, 9, 11, 12]


def test_runs_cover_the_words_and_keep_short_documents_whole():
    documents = np.repeat(np.arange(6), [9, 2, 30, 1, 3, 2])
    sentences = Sentences(list(map(str, documents)), np.arange(48), documents)
    runs = list(sentences.runs(10))
    assert [offset for _, offset in runs] == [0, 9, 20, 30, 40]
    assert [word for run, _ in runs for word in run.words] == sentences.words


@pytest.mark.parametrize(("language", "first"), [("it", "L'"), ("fr", "L'"), ("en", "L'Italia")])
def test_an_elided_article_is_parted_from_a_name_only_in_its_own_language(language, first):
    assert "L'Italia vince"[: split("L'Italia vince", language).ends[0]] == first

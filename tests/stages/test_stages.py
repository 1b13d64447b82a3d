from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from probner.corpus import Sentences, Spans
from probner.corpus.spans import concatenated
from probner.evidence.type_words import own_nouns
from probner.language import load_language, resolve_types
from probner.stages import terms
from probner.stages.conventions import ConventionStage, split_compounds
from probner.stages.resolution import Labelling

LABELS = ["LOC", "MISC", "ORG", "PER"]
LOC, MISC, ORG, PER = range(4)


def spans(*rows):
    return Spans(*np.array(rows).T, np.ones(len(rows)))


def lists(*sentences):
    return Sentences.from_lists(sentence.split() for sentence in sentences)


def pairs(labelling):
    found = labelling.spans
    return list(zip(found.texts(labelling.sentences.words), found.labels.tolist(), strict=True))


def test_terms_abbreviations_and_names_are_reconciled():
    words = "lung cancer ( LC ) in lung cancer patients of Lima has LC".split()
    phrases, names = spans((0, 2, 0), (6, 9, -1)), spans((3, 4, 1), (10, 11, 1), (12, 13, -1))
    names = terms.with_abbreviations(words, names, phrases)
    found = terms.resolve_overlaps(
        concatenated(names, terms.within_phrases(words, phrases)), len(words)
    )
    assert found.texts(words) == ["lung cancer", "LC", "lung cancer", "Lima", "LC"]
    assert found.labels.tolist() == [0, 0, 0, 1, 0]


def test_an_abbreviation_follows_a_name_only_if_it_has_its_initials():
    words = "Bank of Peru ( BP ) , Madrid ( EFE ) , BP".split()
    names = spans((0, 3, 0), (4, 5, 1), (7, 8, 1), (9, 10, 0), (12, 13, -1))
    typed = terms.with_abbreviations(words, names, names[np.arange(0)])
    assert typed.labels.tolist() == [0, 0, 1, 0, 0]


def test_a_types_own_noun_is_rejected():
    words, language = ["diseases", ",", "lung", "disease"], load_language("en")
    nouns = own_nouns(resolve_types("disease", language), language)
    assert terms.without_generic(words, spans((0, 1, 0), (2, 4, 0)), nouns).labels.tolist() == [
        -1,
        0,
    ]


def test_a_rare_word_that_is_a_term_alone_is_one_everywhere():
    sentences = lists("ketamine and pain", "Ketamine sedation and pain relief")
    is_rare = np.array([word.lower() in {"ketamine", "sedation"} for word in sentences.words])
    typed = spans((0, 1, 0), (2, 3, 0), (3, 5, -1))
    assert terms.rare_terms(sentences, typed, {0}, is_rare).starts.tolist() == [0, 3]
    assert not len(terms.rare_terms(sentences, typed, {1}, is_rare))


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5), st.integers(-1, 2)), min_size=1))
def test_resolved_spans_are_disjoint_and_each_loser_met_one_as_long(rows):
    rows = [(start, start + size, label) for start, size, label in rows]
    kept = terms.resolve_overlaps(spans(*rows), 25)
    assert (kept.starts[1:] >= kept.ends[:-1]).all()
    assert (kept.labels >= 0).all()
    for start, end, _ in (row for row in rows if row[2] >= 0):
        overlaps = (kept.starts < end) & (kept.ends > start)
        assert (kept.ends - kept.starts)[overlaps].max() >= end - start


class PlainText(SimpleNamespace):
    def __len__(self):
        return len(self.no_names)


def test_titles_and_nationalities_are_cut_and_possessive_names_kept_whole():
    sentences = lists(
        "said the President",
        "then Swiss President Ida Roth met Swiss Urs Frei , a Swiss",
        "at Lowe 's and Lowe 's for Sony 's Zorp",
    )
    text = PlainText(sentences=sentences, written=sentences, language=load_language("en"))
    text.no_names = np.arange(len(sentences.words)) < 3
    typed = spans(
        (4, 8, PER), (9, 12, PER), (14, 15, MISC), (16, 17, ORG), (19, 20, ORG), (22, 23, ORG)
    )
    unknown = len(LABELS) + 1
    assert pairs(ConventionStage().run(text, typed, LABELS)) == [
        *[("Swiss", MISC), ("Ida Roth", PER), ("Swiss", MISC), ("Urs Frei", PER), ("Swiss", MISC)],
        *[("Lowe 's", ORG), ("Lowe 's", ORG), ("Sony", ORG), ("Zorp", unknown)],
    ]


def test_compounds_are_parted_only_between_places_and_from_affixes():
    sentences = lists("Oslo Lima Oslo-Lima Rolls-Royce Oslo-based Yat-sen")
    labelled = spans(
        *[(n, n + 1, label) for n, label in enumerate([LOC, LOC, MISC, ORG, MISC, PER])]
    )
    assert pairs(split_compounds(Labelling(sentences, labelled, LABELS), "en")) == [
        *[("Oslo", LOC), ("Lima", LOC)] * 2,
        *[("Rolls - Royce", ORG), ("Oslo", LOC), ("Yat - sen", PER)],
    ]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import Document, Entity, ProbnerError
from probner.corpus.schemes import read_tags
from probner.evaluation import evaluate

TAGS = st.lists(st.sampled_from(["O", "B-a", "I-a", "B-b", "I-b"]), min_size=8, max_size=8)


def document(tags):
    tags = tags.split() if isinstance(tags, str) else tags
    return Document(
        "x" * len(tags), [Entity(a, b, "x" * (b - a), label) for a, b, label in read_tags(tags)]
    )


def f1(gold, found, key):
    ours, theirs = (
        {(number, *key(e)) for number, each in enumerate(side) for e in each.entities}
        for side in (gold, found)
    )
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


@given(st.lists(st.tuples(TAGS, TAGS), max_size=3))
def test_scores_are_those_of_set_intersection(pairs):
    gold, found = (
        [document(tags) for tags in side] for side in zip(("B-a", "O"), *pairs, strict=True)
    )
    result = evaluate(gold, found)
    assert result.overall.f1 == pytest.approx(f1(gold, found, lambda e: (e.start, e.end, e.label)))
    assert result.spans.f1 == pytest.approx(f1(gold, found, lambda e: (e.start, e.end)))


def test_labels_are_compared_loosely_matched_or_ignored():
    gold = [document("B-music_genre B-PER B-PER B-PER B-misc")]
    found = [document("B-MusicGenre B-x B-x B-y B-misc")]
    assert evaluate(gold, found).by_type["music_genre"].f1 == 100
    assert evaluate(gold, found, ignore=["MISC"]).overall == (25, 25, 25, 4)
    assert evaluate(gold, found, match=True).overall.recall == 80


def test_other_texts_are_refused():
    with pytest.raises(ProbnerError, match="same texts"):
        evaluate([document("B-a")], [document("B-a O")])


def test_symbols_tell_labels_apart():
    result = evaluate([document("B-C# B-C++ B-C")], [document("B-c++ B-c++ B-C#")])
    assert {label: score.recall for label, score in result.by_type.items()} == {
        "C#": 0,
        "C++": 100,
        "C": 0,
    }

from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from probner import Document, Entity, ProbnerError, Recognizer
from probner.refine import Training

AWKWARD = [
    "Angela Merkel",
    "in",
    "New\r\nYork",
    "😀",
    "\u200b",
    "Jose\u0301",
    "\u00a0",
    "[MASK]",
    ".",
    "\n\n",
    "\ud800",
]


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(AWKWARD), max_size=8).map(" ".join), max_size=3))
def test_offsets_are_exact(fitted, texts):
    documents = fitted.predict(texts)
    assert [document.text for document in documents] == texts
    for document in documents:
        for start, end, text, _, score in document.entities:
            assert document.text[start:end] == text == text.strip()
            assert 0 < score <= 1


def test_names_are_whole_across_odd_characters(fitted, found):
    text = "😀 Yesterday Jose\u0301\u00a0Marti\u0301 flew to New\r\nYork."
    assert found(fitted, text) == [("Jose\u0301\u00a0Marti\u0301", "PER"), ("New\r\nYork", "LOC")]


def test_text_beyond_the_encoders_window_is_tagged_whole(fitted, found):
    text = "x" * 10_000 + " and later Max Planck wrote to a friend" * 100
    assert found(fitted, text) == [("Max Planck", "PER")] * 100


def test_predict_from_several_threads(fitted, corpus):
    expected = [fitted.predict([text]) for text in corpus[:8]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: fitted.predict([text]), corpus[:8])) == expected


def test_a_stream_is_read_lazily(saved_models):
    endless = (f"Max Planck, number {number}" for number in count())
    stream = Recognizer.load(saved_models / "v1-identifinder").stream(endless)
    assert [document.text[-1] for document in islice(stream, 3)] == list("012")


def test_min_score_only_filters(fitted, corpus):
    (everything,), (sure,) = (fitted.predict(corpus[5:6], least) for least in (0, 0.99))
    assert sure.entities == [entity for entity in everything.entities if entity.score >= 0.99]


def test_scikit_learn_and_pandas(fitted):
    copy = clone(fitted).set_params(types=["band"], seed=3)
    assert repr(copy) == "Recognizer(types=['band'], seed=3)"
    assert clone(copy).get_params() == copy.get_params()
    check_is_fitted(fitted)
    with pytest.raises(NotFittedError):
        check_is_fitted(copy)
    with pytest.raises(ProbnerError, match="not fitted"):
        copy.predict(["text"])
    column = pandas.Series(["Max Planck smiled.", None], index=[7, 3])
    assert [len(document.entities) for document in fitted.predict(column)] == [1, 0]


def test_types_are_renamed_merged_and_dropped(model_folder, tmp_path, found):
    text = "Max Planck left Germany for Siemens with a Danish friend."
    ner = Recognizer.load(model_folder)
    counts, before = (
        {name: t.count for name, t in ner.types_.items()},
        ner.predict([text])[0].entities,
    )
    ner.relabel({"PER": "person", "LOC": "other", "ORG": "other", "MISC": None}).save(tmp_path)
    ner = Recognizer.load(tmp_path)
    assert found(ner, text) == [
        ("Max Planck", "person"),
        ("Germany", "other"),
        ("Siemens", "other"),
    ]
    assert ner.types_["other"].count == counts["LOC"] + counts["ORG"]
    assert ner.predict([text])[0].entities[2].score >= before[2].score
    with pytest.raises(ProbnerError, match="no type is called 'PER'"):
        ner.relabel({"PER": "x"})


@pytest.mark.parametrize("tagger", ["identifinder", "fast", "contextual"])
def test_training_on_corrected_output(fitted, corpus, tmp_path, tagger):
    labelled = fitted.predict(corpus[:25])
    ner = Recognizer(tagger=tagger, training=Training(min_steps=100)).train(labelled)
    assert ner.score(labelled) > 0.95
    ner.save(tmp_path)
    assert Recognizer.load(tmp_path).predict(corpus[-3:]) == ner.predict(corpus[-3:])


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([], "no document has an entity"),
        ([Entity(0, 3, "Bo", "P")], "point at 'Ann'"),
        ([Entity(0, 7, "Ann Lee", "P"), Entity(4, 7, "Lee", "P")], "overlap"),
    ],
)
def test_bad_labels_are_refused(entities, message):
    with pytest.raises(ProbnerError, match=message):
        Recognizer(tagger="identifinder").train([Document("Ann Lee", entities)])

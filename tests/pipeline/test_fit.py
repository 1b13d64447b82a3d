"""Fits on the example corpus, with the real English encoder."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from probner import Document, Entity, ProbnerError, Recognizer
from probner.corpus import Sentences
from probner.embeddings.encoder import Encoder
from probner.embeddings.prompter import Prompter
from probner.evaluation import evaluate
from probner.inference import SVI, Enumeration
from probner.language import load_language
from probner.models import DAGMM
from probner.pipeline import reference_recipe, storage, unlabelled
from probner.pipeline.sampling import Sample
from probner.pipeline.trainer import TaggerTrainer
from probner.reference.texts import read_text
from probner.refine import Training
from probner.tagging import decode

UNSEEN = "On Tuesday, Nikola Tesla left Serbia to work for Siemens with a Danish friend."
EXPECTED = [("Nikola Tesla", "PER"), ("Serbia", "LOC"), ("Siemens", "ORG"), ("Danish", "MISC")]
BRIEF = Training(min_steps=40)


def test_default_types_are_found_in_unseen_text(fitted, found):
    assert found(fitted, UNSEEN) == EXPECTED
    assert (
        found(fitted, "She studied at the University of Toronto.")[0][0] == "University of Toronto"
    )


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_headlines_and_lower_case_sentences(fitted, found, case):
    text = case("Angela Merkel opens the first factory in New York")
    assert found(fitted, text) == [(case("Angela Merkel"), "PER"), (case("New York"), "LOC")]


def test_a_refit_skips_the_encoder_ignores_labels_and_gives_the_same_model(
    fitted, corpus, monkeypatch
):
    for part in Encoder, Prompter:
        monkeypatch.setattr(part, "_run", None)
    again = Recognizer().fit(Document(text, [Entity(0, 2, text[:2], "X")]) for text in corpus)
    assert storage.to_files(again.model_, {}) == storage.to_files(fitted.model_, {})


def test_other_kinds_are_left_out_and_order_and_number_do_not_matter(corpus, found, caplog):
    first = Recognizer("country,company,spice", training=BRIEF).fit(corpus)
    second = Recognizer(["spices", "companies", "countries"], training=BRIEF).fit(corpus)
    assert found(first, UNSEEN) == [("Serbia", "country"), ("Siemens", "company")]
    labels = [each.model_.stages["resolution"].spans.labels.tolist() for each in (first, second)]
    assert labels[0] == labels[1]
    assert "No mention of 'spice'" in caplog.text


def test_one_sentence_is_enough_for_any_types(found, caplog):
    ner = Recognizer("river,company,spice", language="en").fit(["Ann left."])
    assert found(ner, "Siemens built a dam on the Danube.") == [
        ("Siemens", "company"),
        ("Danube", "river"),
    ]
    assert ner.model_.words == 3
    assert "No mention of 'river'" in caplog.text


def test_the_paper_recipe_needs_more_text():
    with pytest.raises(ProbnerError, match="too small"):
        Recognizer(recipe="paper", language="en").fit(["Ann left."])


def test_a_type_without_capitals(corpus, found):
    illnesses = [
        "malaria",
        "lung cancer",
        "cholera",
        "diabetes",
        "yellow fever",
        "asthma",
        "typhoid",
    ]
    frames = [
        "Doctors treated him for {} in the spring.",
        "Many children died of {} that year.",
        "She was diagnosed with {} after a test.",
        "The new drug prevents {} in most patients.",
    ]
    texts = [frame.format(illness) for frame in frames for illness in illnesses]
    ner = Recognizer("disease").fit(corpus[:20] + texts)
    assert found(ner, "Ada Byron nearly died of measles in the village.") == [
        ("measles", "disease")
    ]


def test_examples_need_be_in_neither_the_corpus_nor_the_vocabulary(corpus, found, tmp_path):
    path = tmp_path / "types.toml"
    path.write_text('[XQZ]\nexamples = ["Zorblatex", "Toyota", "Nokia", "Sony"]\n[person]\n')
    ner = Recognizer(path).fit(corpus)
    assert found(ner, "Nikola Tesla sold a patent to Zorblatex.") == [
        ("Nikola Tesla", "person"),
        ("Zorblatex", "XQZ"),
    ]


@pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")
@pytest.mark.parametrize(
    "choice",
    [
        {"inference": SVI(steps=40, learning_rate=0.002)},
        {"inference": Enumeration(steps=10)},
        {"inference": "pomegranate"},
        {"type_model": "dagmm"},
        {"prior": "pitman-yor"},
        {"prior": "document"},
        {"prior": "spelling"},
    ],
    ids=str,
)
def test_other_parts_give_much_the_same_labels(fitted, choice):
    run = fitted.model_.stages
    recipe = run.recipe.configured(Recognizer(**choice))
    other = run.with_stages(fitter=recipe.fitter, types=recipe.types)
    assert evaluate(run.documents(), other.documents()).overall.f1 > 80
    assert (
        not torch.equal(other["types"].posteriors, run["types"].posteriors) or "inference" in choice
    )


def test_a_selector_finds_much_the_same(fitted, corpus):
    other = Recognizer(training=BRIEF, selector="policy").fit(corpus)
    assert evaluate(fitted.predict(corpus[:20]), other.predict(corpus[:20])).overall.f1 > 80


@pytest.mark.parametrize("discover", [4, "auto"])
def test_discovered_types_have_names_and_keep_people_together(corpus, found, discover):
    ner = Recognizer(discover=discover, training=BRIEF).fit(corpus)
    assert len(ner.types_) == 4 if discover == 4 else 2 <= len(ner.types_) <= 12
    assert all(name.isalpha() and each.examples for name, each in ner.types_.items())
    (_, first), (_, second), (_, place) = found(ner, "Max Planck met Niels Bohr in Norway.")
    assert place not in {first, second}
    assert first == second or discover == "auto"  # finer types may part people by calling


def test_the_fast_tagger_needs_no_encoder(corpus, found, tmp_path, monkeypatch):
    Recognizer(tagger="fast").fit(corpus).save(tmp_path)
    monkeypatch.setattr(Encoder, "__init__", None)
    assert found(Recognizer.load(tmp_path), "Max Planck lived in Spain.") == [
        ("Max Planck", "PER"),
        ("Spain", "LOC"),
    ]


@pytest.mark.parametrize(
    "choice", [{}, {"embeddings": "corpus"}, {"tagger": "contextual"}], ids=str
)
def test_the_paper_recipe(fitted, corpus, tmp_path, choice):
    ner = Recognizer(
        recipe="paper", discover=3, training=replace(BRIEF, min_steps=100), **choice
    ).fit(corpus)
    assert isinstance(ner.model_.stages["types"].result.model, DAGMM)
    ner.save(tmp_path)
    assert Recognizer.load(tmp_path).predict(corpus[:3]) == ner.predict(corpus[:3])
    if "embeddings" not in choice:  # vectors from so little text are noise
        assert ner.evaluate(fitted.predict(corpus)).spans.f1 > 60


@pytest.mark.parametrize(("tagger", "words"), [("contextual", 1000), ("fast", 1500)])
def test_a_large_corpus_is_sampled(corpus, monkeypatch, caplog, tagger, words):
    monkeypatch.setattr(unlabelled, "STAGE_WORDS", 1000)
    monkeypatch.setattr(unlabelled, "DISTILLED_WORDS", 1500)
    with caplog.at_level("INFO", "probner"):
        ner = Recognizer(tagger=tagger, training=BRIEF).fit(iter(corpus))
    assert words <= ner.model_.words < words + 100
    assert "a sample of" in caplog.text


def test_the_sample_is_even_and_bounded():
    sample = Sample.draw((Document(f"text {number:05}") for number in range(20_000)), 500, seed=0)
    numbers = [int(piece.text[5:]) for piece in sample.pieces]
    assert numbers == sorted(numbers)
    assert len(numbers) == 401
    assert np.histogram(numbers, 4, (0, 20_000))[0].min() > 70
    text = "One sentence here. " * 5000
    assert "".join(piece.text for piece in Sample.draw([Document(text)], 10**6, 0).pieces) == text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"types": "a", "discover": 2}, "either named or discovered"),
        ({"discover": 0}, "a number from 1"),
        ({"inference": "magic"}, "unknown inference method 'magic': choose em"),
        ({"inference": "em", "type_model": "dagmm"}, "use svi"),
        ({"language": "ja"}, "TOML file of your own"),
        ({"recipe": "Paper", "types": "band"}, "the paper recipe discovers its types"),
        ({"recipe": object()}, "a recipe is default or paper or a Recipe"),
        ({"embeddings": "corpus"}, "use --recipe paper"),
        ({"embeddings": "/no/such/encoder"}, "restore that folder"),
        ({"device": "tpu"}, "choose cpu or cuda"),
    ],
)
def test_impossible_requests_say_why(corpus, settings, message):
    with pytest.raises(ProbnerError, match=message):
        Recognizer(**settings).fit(corpus)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "has no words"),
        ([" \n"], "has no words"),
        ("one string", "list of texts"),
        ([7], "not the int"),
    ],
)
def test_unusable_corpora_say_why(texts, message):
    with pytest.raises(ProbnerError, match=message):
        Recognizer(language="en").fit(texts)


def test_another_encoder_gets_a_reference_model_once(monkeypatch):
    """Other layers make it another encoder. A part of the reference text keeps this quick."""
    short = read_text("en", at_hyphens=False).sample(1500)
    monkeypatch.setattr(reference_recipe, "read_text", lambda *_, **__: short)
    monkeypatch.setattr(reference_recipe, "TRAINER", TaggerTrainer(Training(min_steps=100)))
    encoder, language = Encoder("google-bert/bert-base-cased", [5]), load_language("en")
    built = reference_recipe.reference_tagger(language, encoder)
    sentences = Sentences.from_lists(["I met Nikola Tesla in Serbia .".split()])
    assert decode(built.chain(sentences)).texts(sentences.words) == ["Nikola Tesla", "Serbia"]
    monkeypatch.setattr(reference_recipe, "train_reference", None)
    again = reference_recipe.reference_tagger(language, encoder)
    np.testing.assert_array_equal(
        again.chain(sentences).emissions, built.chain(sentences).emissions
    )


def test_without_any_reference_model_capitals_find_the_names(fitted, corpus):
    run = fitted.model_.stages
    alone = run.with_result("text", replace(run["text"], reference=None))
    assert evaluate(run.documents(), alone.documents()).overall.f1 > 80

"""F1 floors on small model-labelled texts, in five genres and two languages."""

import re

import pytest

from probner import Document, Entity, Recognizer
from probner.cli import run
from probner.language.languages import built_in_codes

FLOORS = {"en-news": 85, "en-fiction": 85, "en-posts": 75, "en-mail": 80, "de-mixed": 80}
MARKED = re.compile(r"\[([^\[\]|]+)\|([A-Z]+)\]")


def labelled(root, name):
    """The documents of a file whose entities are written as [Marie Curie|PER]."""
    documents = []
    for marked in (root / "tests" / "labelled" / f"{name}.txt").read_text("utf-8").split("\n===\n"):
        entities = []
        for match in MARKED.finditer(marked):
            start = len(MARKED.sub(r"\1", marked[: match.start()]))
            entities.append(Entity(start, start + len(match[1]), match[1], match[2]))
        documents.append(Document(MARKED.sub(r"\1", marked), entities))
    return documents


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_ready_made_model_and_a_fit_reach_their_floors(root, language):
    texts = {name: labelled(root, name) for name in FLOORS if name.startswith(language)}
    everything = [document for documents in texts.values() for document in documents]
    ready, fit = Recognizer.load(language), Recognizer().fit(each.text for each in everything)
    for name, documents in texts.items():
        assert min(ready.score(documents), fit.score(documents)) > FLOORS[name] / 100, name
    assert fit.score(everything) > ready.score(everything) - 0.05  # four entities in German


def test_a_corpus_without_case(root):
    gold = [Document(each.text.lower(), each.entities) for each in labelled(root, "en-news")]
    ner = Recognizer().fit(each.text for each in gold)
    assert "uncased" in ner.model_.embeddings
    assert ner.score(gold) > 0.75


def test_every_built_in_language_has_a_ready_made_model(found):
    sentences = {
        "es": "Ayer Marta Ríos viajó a Lima.",
        "nl": "Gisteren reisde Marta Ríos naar Lima.",
        "de": "Gestern fuhr Marta Ríos mit dem Zug nach Lima.",
        "fr": "Hier, Marta Ríos est arrivée à Lima.",
        "pt": "Ontem Marta Ríos viajou para Lima.",
        "it": "La signora Marta Ríos è arrivata a Lima.",
        "en": "Yesterday Marta Ríos and I flew to Lima.",
    }
    assert set(sentences) == set(built_in_codes())
    for code, sentence in sentences.items():
        ner = Recognizer.load(code)
        assert ner.model_.language == code
        assert found(ner, sentence) == [("Marta Ríos", "PER"), ("Lima", "LOC")]


def test_a_saved_model_wins_over_a_language_code(saved_models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "en" / "mail.txt").write_text("Greetings from Lima.")
    assert run(["tag", "en", "en"]) == 0
    assert '"text": "Lima", "label": "LOC"' in capsys.readouterr().out
    Recognizer.load(saved_models / "v1-identifinder").save("de")
    assert Recognizer.load("de").model_.tagger.kind == "identifinder"

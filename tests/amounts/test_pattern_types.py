"""Types with patterns in a whole model."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

from probner import Document, Entity, Recognizer
from probner.errors import ProbnerError
from probner.pipeline.fitted import FoundType

TEXT = "Ann paid $5 on Friday, and $5 or 1.5% on May 3. It fell -1.5%."


@pytest.fixture
def alone():
    return Recognizer(types="Dates,money,percentage", language="en").fit([TEXT])


def test_only_the_types_asked_for_appear(found):
    ner = Recognizer(types="money").fit([TEXT])
    assert found(ner, TEXT) == [("$5", "money")] * 2
    assert ner.types_ == {"money": FoundType("money", 2, ["$5"], ["money"])}


def test_a_model_of_patterns_alone_needs_no_torch(tmp_path):
    code = (
        "import sys; from probner import Recognizer;"
        "Recognizer(types='date', language='en').fit(['in 1999']).save(sys.argv[1]);"
        "assert Recognizer.load(sys.argv[1]).predict(['in 2001'])[0].entities;"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "model"]).returncode == 0


def test_names_in_the_detected_language(found):
    text = "La empresa anunció el 5 de mayo que los beneficios han crecido mucho este año."
    assert found(Recognizer(types="fecha").fit([text]), text) == [("5 de mayo", "fecha")]


def test_relabel_save_and_pickle(alone, found, tmp_path):
    alone.relabel({"Dates": None, "money": "sum", "percentage": "sum"}).save(tmp_path / "model")
    expected = [(text, "sum") for text in ("$5", "$5", "1.5%", "-1.5%")]
    for ner in Recognizer.load(tmp_path / "model"), pickle.loads(pickle.dumps(alone)):
        assert found(ner, TEXT) == expected


def test_entities_report_and_evaluate(alone, tmp_path):
    listed = {each.name: each.mentions for each in alone.entities([TEXT])}
    assert listed == {"$5": 2, "Friday": 1, "May 3": 1, "1.5%": 1, "-1.5%": 1}
    alone.report([TEXT], tmp_path / "report.html")
    assert "May 3" in (tmp_path / "report.html").read_text("utf-8")
    assert alone.score([Document("for $5", [Entity(4, 6, "$5", "money")])]) == 1


def test_beside_a_fast_tagger(saved_models, found, tmp_path):
    ner, text = Recognizer.load(saved_models / "v2-fast"), "Maria went to Paris with $5."
    names = found(ner, text)
    ner.model_ = replace(ner.model_, types=[*ner.model_.types, FoundType("M", 0, [], ["money"])])
    ner.save(tmp_path / "model")
    assert found(Recognizer.load(tmp_path / "model"), text) == [*names, ("$5", "M")]


def test_in_spacy(alone, tmp_path):
    import spacy

    alone.save(tmp_path)
    nlp = spacy.blank("en")
    assert "money" in nlp.add_pipe("probner", config={"model": str(tmp_path)}).labels
    assert [(span.text, span.label_) for span in nlp("It cost $5 million.").ents] == [
        ("$5 million", "money")
    ]


def test_the_recipe_sees_only_the_other_types(corpus):
    run = Recognizer(types="person,date", language="en").stages(corpus)
    assert [each.label for each in run.task.types] == ["person"]


def test_refusals(alone, tmp_path):
    with pytest.raises(ProbnerError, match="both mean money"):
        Recognizer(types="money,amount").fit([TEXT])
    with pytest.raises(ProbnerError, match="no stage runs"):
        alone.stages([TEXT])
    with pytest.raises(ProbnerError, match="no words"):
        Recognizer(types="date").fit([""])
    alone.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_bytes())
    manifest["types"][0]["patterns"] = ["colour"]
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ProbnerError, match="damaged"):
        Recognizer.load(tmp_path)


def test_the_example_in_the_docs(root, capsys):
    page = (root / "docs" / "amounts.md").read_text("utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})
    expected = [("Sept. 1, 1987", "date"), ("5 pct", "percent"), ("$1.2 billion", "money")]
    assert capsys.readouterr().out == f"{expected}\n"

import os
import signal
import subprocess
import sys

import spacy

from probner import Recognizer
from probner.cli import run
from probner.integrations.dask import connect, stream_on
from probner.pipeline import prediction


def test_spacy_finds_the_component_by_its_entry_point(saved_models):
    code = "import spacy, sys; nlp = spacy.blank('en'); "
    code += "nlp.add_pipe('probner', config={'model': sys.argv[1]}); "
    code += "print(nlp('Marie Curie left Warsaw.').ents)"
    output = subprocess.check_output(
        [sys.executable, "-c", code, saved_models / "v1-identifinder"], text=True
    )
    assert output.strip() == "(Marie Curie, Warsaw)"


def test_the_component_keeps_earlier_entities_and_is_saved_with_its_pipeline(
    saved_models, tmp_path
):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "Warsaw"}])
    nlp.add_pipe("probner", config={"model": str(saved_models / "v1-identifinder")})
    nlp.to_disk(tmp_path)
    doc, empty = spacy.load(tmp_path).pipe(["Marie Curie left Warsaw.", ""])
    assert [(span.text, span.label_) for span in doc.ents] == [
        ("Marie Curie", "PER"),
        ("Warsaw", "CITY"),
    ]
    assert 0 < doc.ents[0]._.score <= 1
    assert not empty.ents


def test_a_cluster_survives_a_killed_worker_and_skips_finished_parts(
    saved_models, corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr(prediction, "BATCH_CHARACTERS", 600)
    ner = Recognizer.load(saved_models / "v1-identifinder")
    expected = ner.predict(corpus)
    with connect(workers=2) as cluster, connect(cluster.scheduler.address) as client:
        victim, _ = client.run(os.getpid).values()
        stream = stream_on(client, ner, corpus, tmp_path)
        first = next(stream)
        os.kill(victim, signal.SIGKILL)
        assert [first, *stream] == expected

        min(tmp_path.iterdir()).unlink()
        submitted, submit = [], client.submit
        monkeypatch.setattr(
            client, "submit", lambda *a, **k: submitted.append(a) or submit(*a, **k)
        )
        assert list(stream_on(client, ner, corpus, tmp_path)) == expected
        assert len(submitted) == 1


def test_workers_write_what_one_process_does(saved_models, root, tmp_path):
    command = ["tag", str(saved_models / "v1-fast"), str(root / "examples"), "-o"]
    alone, shared = tmp_path / "alone.jsonl", tmp_path / "shared.jsonl"
    assert run([*command, str(alone)]) == run([*command, str(shared), "--workers", "2"]) == 0
    assert shared.read_bytes() == alone.read_bytes()

import os
import pickle
import signal
import subprocess
import sys

import spacy
from spacy.training import Example
from threadpoolctl import threadpool_info

from probner import Recognizer
from probner.cli import run
from probner.integrations import dask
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
    monkeypatch.setattr(dask, "CPU_COUNT", 4)
    for name in dask.THREAD_VARIABLES:  # Dask sets them in this process too
        monkeypatch.setenv(name, "1")
        monkeypatch.delenv(name)
    with connect(workers=2) as cluster, connect(cluster.scheduler.address) as client:
        for libraries in client.run(threadpool_info).values():
            threads = {each["num_threads"] for each in libraries if each["user_api"] == "blas"}
            assert threads == {min(2, len(os.sched_getaffinity(0)))}
        victim, _ = client.run(os.getpid).values()
        stream = stream_on(client, ner, corpus, tmp_path)
        first = next(stream)
        os.kill(victim, signal.SIGKILL)
        assert [first, *stream] == expected

        min(tmp_path.iterdir()).unlink()
        max(tmp_path.iterdir()).write_text("")
        submitted, submit = [], client.submit
        monkeypatch.setattr(
            client, "submit", lambda *a, **k: submitted.append(a) or submit(*a, **k)
        )
        assert list(stream_on(client, ner, corpus, tmp_path)) == expected
        assert len(submitted) == 2


def test_workers_write_what_one_process_does(saved_models, root, tmp_path):
    command = ["tag", str(saved_models / "v1-fast"), str(root / "examples"), "-o"]
    alone, shared = tmp_path / "alone.jsonl", tmp_path / "shared.jsonl"
    assert run([*command, str(alone)]) == run([*command, str(shared), "--workers", "2"]) == 0
    assert shared.read_bytes() == alone.read_bytes()


def test_the_component_has_labels_and_scores(saved_models):
    nlp = spacy.blank("en")
    nlp.add_pipe("probner", config={"model": str(saved_models / "v1-identifinder")})
    assert {"PER", "LOC"} <= set(nlp.pipe_labels["probner"])
    gold = {"entities": [(0, 11, "PER"), (17, 23, "ORG")]}
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc("Marie Curie left Warsaw."), gold)])
    assert (scores["ents_f"], scores["ents_per_type"]["PER"]["f"]) == (0.5, 1)


def test_a_pipeline_with_an_encoder_works_in_a_fresh_process(saved_models, tmp_path):
    encoder = str(saved_models / "encoder")
    Recognizer.load(saved_models / "v3-contextual", embeddings=encoder).save(tmp_path)
    nlp = spacy.blank("en")
    nlp.add_pipe("probner", config={"model": str(tmp_path)})
    expected = nlp("Marie Curie left Warsaw.").ents
    code = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer)('Marie Curie left Warsaw.').ents)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(nlp))
    assert expected
    assert output.decode().strip() == str(expected)

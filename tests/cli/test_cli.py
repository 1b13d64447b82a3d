import json
import os
import signal
import subprocess
import sys
import time

import pytest

from probner.cli import run

PROBNER = [sys.executable, "-m", "probner"]


@pytest.fixture
def probner(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, output and error output."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (run(list(map(str, arguments))), *capfd.readouterr())


@pytest.fixture
def tiny(saved_models):
    return saved_models / "v1-identifinder"


def imported_by(*arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROBNER[1:], *map(str, arguments)],
        input="Ann",
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_commands_import_only_what_they_need(saved_models):
    assert not imported_by("fit", "--help") & {"torch", "numpy"}
    assert not imported_by("tag", saved_models / "v1-fast", "-") & {
        "transformers",
        "pyro",
        "sklearn",
    }


def test_fit_tag_correct_train_evaluate(probner, root, tmp_path):
    corpus = root / "examples" / "corpus.txt"
    status, table, _ = probner("fit", corpus, "-o", "model", "--types", "person, countries")
    assert status == 0
    assert [line.split()[0] for line in table.splitlines()] == ["type", "countries", "person"]

    (tmp_path / "in.csv").write_text("id;note\n7;Max Planck left Spain.\n8;\n")
    records = list(map(json.loads, probner("tag", "model", "in.csv")[1].splitlines()))
    assert [record["id"] for record in records] == ["7", "8"]
    assert (
        records[0]["entities"][1].items()
        >= {"start": 16, "end": 21, "text": "Spain", "label": "countries"}.items()
    )

    assert probner("tag", "model", corpus, "-o", "tagged.conll")[0] == 0
    assert probner("train", "tagged.conll", "-o", "hmm", "--tagger", "identifinder")[0] == 0
    assert float(probner("evaluate", "hmm", "tagged.conll")[1].split()[-2]) > 95
    renamed = probner("types", "hmm", "--rename", "countries=GPE", "--drop", "person")[1]
    assert [line.split()[0] for line in renamed.splitlines()] == ["type", "GPE"]
    assert probner("types", "hmm")[1] == renamed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit in.txt", "Missing option"),
        ("fit none.txt -o model", "none.txt: no such file"),
        ("fit in.txt -o in.txt", "is not a probner model"),
        ("fit in.txt -o .", "is not a probner model"),
        ("fit in.txt -o model --recipe paper", "too small"),
        ("fit in.txt -o model --types none.toml", "none.toml: no such file"),
        ("tag . in.txt", "is not a probner model"),
        ("tag MODEL in.txt -o ./in.txt --output-format jsonl", "is also an input"),
        ("tag MODEL . -o out.jsonl", "is also an input"),
        ("tag MODEL in.txt -o out.docx", "cannot write 'docx'"),
        ("tag MODEL in.txt --output-format xlsx", "give -o a file"),
        ("tag MODEL in.txt --encoding klingon", "unknown encoding"),
        ("entities MODEL in.txt -o out.conll", "cannot write 'conll'"),
        ("entities MODEL in.txt --people nobody", "no type is called 'nobody'"),
        ("tag MODEL in.txt bad.jsonl -o out.jsonl", "bad.jsonl: line 1"),
        ("tag MODEL in.txt --min-score 2", "--min-score"),
        ("tag MODEL in.txt --workers 2", "needs -o"),
        ("report MODEL in.txt -o in.txt", "is also an input"),
        ("evaluate MODEL in.txt", "no column holds tags"),
        ("types MODEL --rename PER", "write OLD=NEW"),
        ("types en --drop MISC", "write a copy with -o"),
        ("fit in.txt -o /proc/model", "cannot write in /proc"),
        ("tag MODEL in.txt -o /proc/out.jsonl", "cannot write in /proc"),
        ("tag MODEL in.txt -o in.txt/out.jsonl", "in.txt is a file"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(probner, tiny, tmp_path, arguments, message):
    files = {"in.txt": "Ann left.", "bad.jsonl": "{", "out.jsonl": "earlier"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    status, output, error = probner(
        *(tiny if word == "MODEL" else word for word in arguments.split())
    )
    assert status > 0
    assert (output, error.count("\n")) == ("", 1)
    assert message in error
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_output(tiny, tmp_path, stop):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    command = [*PROBNER, "tag", tiny, "-", "-o", output]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait(60) != 0
        assert b"Traceback" not in process.stderr.read()
    assert output.read_text() == "earlier"
    assert stop == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def test_offline_an_encoder_works_if_it_was_downloaded(model_folder, tmp_path):
    def tag(**variables):
        environment = os.environ | {"HF_HUB_OFFLINE": "1"} | variables
        return subprocess.run(
            [*PROBNER, "tag", model_folder, "-"],
            input="Max Planck smiled.",
            capture_output=True,
            text=True,
            env=environment,
        )

    assert '"text": "Max Planck", "label": "PER"' in tag().stdout
    assert "connect once to download it" in tag(HF_HUB_CACHE=str(tmp_path)).stderr


def test_tagging_needs_no_folder_for_numbas_cache(tiny):
    # Numba may look only in a folder that cannot be made, as in a read-only container.
    variables = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "/proc/cache",
    }
    output = subprocess.check_output(
        [*PROBNER, "tag", tiny, "-"], input=b"Marie Curie left.", env=os.environ | variables
    )
    assert json.loads(output)["entities"][0]["text"] == "Marie Curie"


def test_entities_with_reading_options(probner, tiny, tmp_path):
    rows = "1|Marie Curie left Warsaw.\n2|a|b\n3|Marie Curie left Warsaw for a café.\n"
    (tmp_path / "in.dat").write_text(rows, encoding="cp1252")
    options = "--input-format csv --encoding cp1252 --separator | --header-row 0 --skip-bad-records"
    status, output, _ = probner("entities", tiny, "in.dat", *options.split())
    assert status == 0
    assert output.splitlines()[:3] == [
        "name,label,mentions,documents,aliases",
        "Marie Curie,PER,2,2,",
        "Warsaw,LOC,2,2,",
    ]

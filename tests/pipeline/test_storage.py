import errno
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probner import Document, Entity, ProbnerError, Recognizer, read_labelled


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(saved_models, tmp_path):
    return shutil.copytree(saved_models / "v1-identifinder", tmp_path / "model")


@pytest.mark.parametrize(
    "name",
    ["v1-identifinder", "v1-fast", "v1-fast-words", "v1-contextual", "v2-fast", "v3-contextual"],
)
def test_models_of_earlier_releases_predict_as_they_did(saved_models, name):
    ner = Recognizer.load(saved_models / name, embeddings=str(saved_models / "encoder"))
    expected = list(read_labelled(saved_models / f"{name}.jsonl"))
    assert any(document.entities for document in expected)
    for old, new in zip(expected, ner.predict(expected), strict=True):
        assert [entity[:4] for entity in new.entities] == [entity[:4] for entity in old.entities]
        assert [e.score for e in new.entities] == pytest.approx(
            [e.score for e in old.entities], abs=0.02
        )
    assert ner.types_["PER"].examples


def test_a_migrated_model_is_saved_whole(saved_models, tmp_path):
    old = Recognizer.load(saved_models / "v1-fast")
    old.save(tmp_path)
    texts = list(read_labelled(saved_models / "v2-fast.jsonl"))
    assert Recognizer.load(tmp_path).predict(texts) == old.predict(texts)
    assert Recognizer.load(saved_models / "v2-fast").predict(texts) != old.predict(texts)


def test_a_fast_model_tags_without_torch(saved_models):
    code = (
        "import sys; sys.modules['torch'] = None; from probner import Recognizer; "
        "print(Recognizer.load(sys.argv[1], 'cpu').predict(['She lived in Paris.'])[0].entities)"
    )
    assert b"Paris" in subprocess.check_output(
        [sys.executable, "-c", code, saved_models / "v2-fast"]
    )


@settings(max_examples=20)
@given(
    st.lists(
        st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=4),
        min_size=1,
        max_size=6,
    ),
    st.text(min_size=1, max_size=5).filter(str.strip),
)
def test_any_words_and_labels_survive_saving(tmp_path_factory, words, label):
    text, folder = " ".join(words), tmp_path_factory.mktemp("model")
    ner = Recognizer(tagger="identifinder", language="en")
    ner.train([Document(text, [Entity(0, len(words[0]), words[0], label)])]).save(folder)
    loaded = Recognizer.load(folder)
    assert loaded.predict([text, text[::-1]]) == ner.predict([text, text[::-1]])
    assert (loaded.get_params(), loaded.types_) == (ner.get_params(), ner.types_)


def test_saving_replaces_a_model_and_keeps_other_files(folder, saved_models):
    (folder / "notes.txt").write_text("mine")
    Recognizer.load(saved_models / "v1-fast").save(folder)
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".safetensors", ".txt"]
    assert Recognizer.load(folder).model_.tagger.kind == "fast"


@pytest.mark.parametrize("failing", ["weights", "model.json"])
def test_a_full_disk_leaves_the_earlier_model(folder, saved_models, monkeypatch, failing):
    before, write = contents(folder), Path.write_bytes

    def write_half(path, content):
        if failing in path.name:
            write(path, content[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_half)
    for target in folder, folder.with_name("new"):
        with pytest.raises(OSError, match="No space"):
            Recognizer.load(saved_models / "v1-fast").save(target)
    assert contents(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


def test_saves_and_loads_at_once_always_meet_a_whole_model(saved_models, tmp_path):
    models = [Recognizer.load(saved_models / name) for name in ("v1-fast", "v1-identifinder")]

    def save_and_load(model):
        model.save(tmp_path / "model")
        return Recognizer.load(tmp_path / "model").model_.tagger.kind

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save_and_load, models * 30)) <= {"fast", "identifinder"}
    assert len(contents(tmp_path / "model")) == 2


@pytest.mark.parametrize("name", ["v1-identifinder", "v2-fast", "v3-contextual"])
def test_a_loaded_model_can_be_pickled(saved_models, corpus, name):
    ner = Recognizer.load(saved_models / name, embeddings=str(saved_models / "encoder"))
    expected = ner.predict(corpus[:3])
    assert pickle.loads(pickle.dumps(ner)).predict(corpus[:3]) == expected


def test_the_default_fit_can_be_pickled(fitted, corpus):
    assert pickle.loads(pickle.dumps(fitted)).predict(corpus[:3]) == fitted.predict(corpus[:3])


def test_other_things_are_not_overwritten(folder, tmp_path):
    (tmp_path / "model.json").write_text("{}")
    for target in tmp_path, tmp_path / "model.json":
        with pytest.raises(ProbnerError, match="is not a probner model"):
            Recognizer.load(folder).save(target)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "upgrade probner"),
        ({"weights": "../x"}, "damaged"),
        ({"types": []}, "damaged"),
        ({"tagger": {}}, "damaged"),
    ],
)
def test_a_changed_manifest_is_explained(folder, change, message):
    manifest = folder / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ProbnerError, match=message):
        Recognizer.load(folder)


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
def test_a_truncated_file_is_explained(folder, pattern):
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ProbnerError, match=r"damaged.*fit again"):
        Recognizer.load(folder)


def test_a_missing_or_changed_encoder_is_explained(saved_models, tmp_path):
    from safetensors.numpy import load_file, save_file

    with pytest.raises(ProbnerError, match="restore that folder"):
        Recognizer.load(saved_models / "v1-contextual", embeddings=str(tmp_path / "gone"))
    encoder = shutil.copytree(saved_models / "encoder", tmp_path / "encoder")
    weights = load_file(encoder / "model.safetensors")
    save_file({name: 2 * value for name, value in weights.items()}, encoder / "model.safetensors")
    with pytest.raises(ProbnerError, match="is not the one that this model was fitted with"):
        Recognizer.load(saved_models / "v1-contextual", embeddings=str(encoder))

import json
import shutil

import huggingface_hub.constants
import pytest
import transformers

from probner import ProbnerError, Recognizer
from probner.embeddings.encoder import Encoder
from probner.embeddings.pretrained import PINNED_REVISIONS
from probner.language.languages import built_in_codes, load_language

NAME, OLD, NEW = "some/encoder", "a" * 40, "b" * 40


@pytest.fixture
def publish(saved_models, tmp_path, monkeypatch):
    """Puts the tiny encoder in an offline copy of the hub, as the newest commit of `NAME`."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub" / "models--some--encoder"
    (repository / "refs").mkdir(parents=True)

    def commit(revision):
        (repository / "refs" / "main").write_text(revision)
        return shutil.copytree(saved_models / "encoder", repository / "snapshots" / revision)

    return commit


def test_every_built_in_encoder_is_pinned():
    languages = list(map(load_language, built_in_codes()))
    names = {name for each in languages for name in (each.encoder, each.uncased_encoder)}
    assert names <= PINNED_REVISIONS.keys()


def test_a_model_loads_the_revision_that_it_recorded(publish, saved_models, tmp_path, monkeypatch):
    publish(OLD)
    Recognizer.load(saved_models / "v1-contextual", embeddings=NAME).save(tmp_path / "model")
    manifest = json.loads((tmp_path / "model" / "model.json").read_text())
    assert manifest["tagger"]["encoder"]["revision"] == OLD
    (publish(NEW) / "model.safetensors").write_bytes(b"changed upstream")
    assert Recognizer.load(tmp_path / "model").model_.tagger.inputs.encoder.revision == OLD

    monkeypatch.setitem(PINNED_REVISIONS, NAME, OLD)
    unrecorded = Recognizer.load(saved_models / "v1-contextual", embeddings=NAME)
    assert unrecorded.model_.tagger.inputs.encoder.revision == OLD


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_git_lfs_pointer_is_explained(saved_models, tmp_path, name):
    folder = shutil.copytree(saved_models / "encoder", tmp_path / "encoder")
    (folder / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    with pytest.raises(ProbnerError, match=f"{name} is only a Git LFS pointer"):
        Encoder(str(folder))


@pytest.mark.skipif(transformers.utils.is_sacremoses_available(), reason="needs it to be missing")
def test_a_tokenizers_missing_package_is_named(saved_models, tmp_path):
    folder = shutil.copytree(saved_models / "encoder", tmp_path / "encoder")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "FlaubertTokenizer"}')
    with pytest.raises(ProbnerError, match=r"needs a package.*sacremoses"):
        Encoder(str(folder))

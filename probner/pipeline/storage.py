"""A model as a folder: `model.json`, and the safetensors file that it names.

The weights' file is named after its contents and written first. Replacing `model.json` then
switches from the old model to the new in one step. Saves to one folder take turns.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from probner.amounts import KINDS
from probner.errors import ProbnerError
from probner.files import check_writable, locked, replacing
from probner.pipeline.fitted import Fitted, FoundType
from probner.state import State
from probner.tagging import Tagger

FORMAT = "probner"
VERSION = 3
MANIFEST = "model.json"
LOCK = ".model.lock"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
DRAFT = re.compile(rf"\.({WEIGHTS.pattern}|{MANIFEST})\.\w+\.part")


def check_target(folder: Path) -> None:
    """Refuse a path that is not writable, or holds anything but a model or an unfinished save."""
    if folder.exists() and not _may_be_replaced(folder):
        raise ProbnerError(f"{folder} exists and is not a probner model: choose another path")
    check_writable(folder)


def _may_be_replaced(folder: Path) -> bool:
    if folder.is_dir() and all(_is_own(path) for path in folder.iterdir()):
        return True
    with suppress(OSError, ValueError, AttributeError):
        return bool(json.loads((folder / MANIFEST).read_bytes()).get("format") == FORMAT)
    return False


def save(folder: Path, fitted: Fitted, settings: dict[str, Any]) -> None:
    check_target(folder)
    files, is_new = to_files(fitted, settings), not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder / LOCK):
            _replace_files(folder, files)
    except OSError:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
        raise


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    absent = [name for name in files if not (folder / name).exists()]
    try:
        for name, content in files.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
    except OSError:
        for name in absent:
            (folder / name).unlink(missing_ok=True)
        raise
    for path in folder.iterdir():
        if _is_own(path) and path.name not in {*files, LOCK}:
            path.unlink()


def to_files(fitted: Fitted, settings: dict[str, Any]) -> dict[str, bytes]:
    """The folder's contents, in the order in which they must be written."""
    config, arrays = fitted.tagger.state() if fitted.tagger else State({}, {})
    weights = safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "weights": _weights_name(weights),
        "settings": settings,
        "language": fitted.language,
        "embeddings": fitted.embeddings,
        "words": fitted.words,
        "types": [asdict(found) for found in fitted.types],
        "histories": fitted.histories,
        "splits_hyphens": fitted.splits_hyphens,
        "kind": fitted.tagger.kind if fitted.tagger else None,
        "tagger": config,
    }
    return {_weights_name(weights): weights, MANIFEST: json.dumps(manifest, indent=1).encode()}


def load(folder: Path, device: str | None, embeddings: str | None) -> tuple[Fitted, dict[str, Any]]:
    """The model and its settings. `embeddings` says where its encoder is now."""
    if not (folder / MANIFEST).is_file():
        raise ProbnerError(f"{folder} is not a probner model: make one with `probner fit`")
    try:
        manifest, weights = read_files(folder)
        encoder = manifest["tagger"].get("encoder")
        if embeddings and encoder and embeddings != encoder["name"]:
            encoder |= {"name": embeddings, "revision": None}
            manifest["embeddings"] = embeddings
        state = State(manifest["tagger"], safetensors.numpy.load(weights))
        kind, types = manifest["kind"], [FoundType(**found) for found in manifest["types"]]
        tagger = None if kind is None else _tagger_class(kind).from_state(state, device)
        _check_types(types, tagger)
        keys = "language", "words", "histories", "embeddings", "splits_hyphens"
        return Fitted(tagger, types, **{key: manifest[key] for key in keys}), dict(
            manifest["settings"]
        )
    except ProbnerError:
        raise
    except (
        FileNotFoundError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise ProbnerError(
            f"the model {folder} is damaged ({cause}): restore it, or fit again"
        ) from error


def _check_types(types: list[FoundType], tagger: Tagger | None) -> None:
    if sum(not found.patterns for found in types) != len(tagger.labels if tagger else ()):
        raise ValueError("its types are not its tagger's")
    if unknown := {kind for found in types for kind in found.patterns} - {*KINDS}:
        raise ValueError(f"no pattern is called {min(unknown)!r}")


def read_files(folder: Path) -> tuple[dict[str, Any], bytes]:
    """The manifest and its weights. If a save comes between the two, they are read again."""
    content = (folder / MANIFEST).read_bytes()
    manifest = json.loads(content)
    if manifest["format"] != FORMAT or not WEIGHTS.fullmatch(_current(manifest, folder)["weights"]):
        raise ValueError("its manifest is not probner's")
    try:
        weights = (folder / manifest["weights"]).read_bytes()
    except FileNotFoundError:
        if (folder / MANIFEST).read_bytes() == content and not (
            folder / manifest["weights"]
        ).exists():
            raise
        return read_files(folder)
    if _weights_name(weights) != manifest["weights"]:
        raise ValueError("its weights have changed")
    return manifest, weights


def _current(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The manifest, migrated in place to today's version."""
    if manifest["version"] > VERSION:
        raise ProbnerError(
            f"{folder} has format version {manifest['version']}, and this probner reads up to "
            f"{VERSION}: upgrade probner"
        )
    if manifest["version"] < 2 and manifest["kind"] != "identifinder":
        manifest["tagger"]["pools"] = False
    if manifest["version"] < 3:
        manifest["splits_hyphens"] = False
        if manifest["kind"] != "identifinder":
            manifest["tagger"]["written_shapes"] = False
        if "encoder" in manifest["tagger"]:
            manifest["tagger"]["encoder"]["revision"] = None
    return manifest


def _tagger_class(kind: str) -> type[Tagger]:
    if kind == "identifinder":
        from probner.models.identifinder import IdentiFinder

        return IdentiFinder
    from probner.refine.tagger import NeuralTagger

    return NeuralTagger


def _weights_name(weights: bytes) -> str:
    return f"weights-{hashlib.sha256(weights).hexdigest()[:16]}.safetensors"


def is_model_file(path: Path) -> bool:
    return path.name == MANIFEST or _is_own(path)


def _is_own(path: Path) -> bool:
    return path.name == LOCK or bool(WEIGHTS.fullmatch(path.name) or DRAFT.fullmatch(path.name))

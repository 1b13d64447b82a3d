"""A model as a folder: `model.json`, and the safetensors file that it names.

The weights' file is named after its contents and written first. Replacing `model.json` then
switches from the old model to the new in one step.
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

from probner.errors import ProbnerError
from probner.files import replacing
from probner.pipeline.fitted import Fitted, FoundType
from probner.state import State
from probner.tagging import Tagger

FORMAT = "probner"
VERSION = 3
MANIFEST = "model.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
DRAFT = re.compile(rf"\.({WEIGHTS.pattern}|{MANIFEST})\.\w+\.part")


def check_target(folder: Path) -> None:
    """Refuse a path that holds anything but a model, or the remains of an unfinished save."""
    if not folder.exists():
        nearest = next(parent for parent in folder.resolve().parents if parent.exists())
        if not nearest.is_dir():
            raise ProbnerError(
                f"{nearest} is a file, so {folder} cannot be made: choose another path"
            )
        return
    if folder.is_dir() and all(_is_own(path) for path in folder.iterdir()):
        return
    with suppress(OSError, ValueError, AttributeError):
        if json.loads((folder / MANIFEST).read_bytes()).get("format") == FORMAT:
            return
    raise ProbnerError(f"{folder} exists and is not a probner model: choose another path")


def save(folder: Path, fitted: Fitted, settings: dict[str, Any]) -> None:
    check_target(folder)
    files = to_files(fitted, settings)
    absent = [name for name in files if not (folder / name).exists()]
    is_new = not folder.exists()
    try:
        for name, content in files.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
    except OSError:
        for name in absent:
            (folder / name).unlink(missing_ok=True)
        if is_new and folder.exists():
            folder.rmdir()
        raise
    for path in folder.iterdir():
        if _is_own(path) and path.name not in files:
            path.unlink()


def to_files(fitted: Fitted, settings: dict[str, Any]) -> dict[str, bytes]:
    """The folder's contents, in the order in which they must be written."""
    config, arrays = fitted.tagger.state()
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
        "kind": fitted.tagger.kind,
        "tagger": config,
    }
    return {_weights_name(weights): weights, MANIFEST: json.dumps(manifest, indent=1).encode()}


def load(folder: Path, device: str | None, embeddings: str | None) -> tuple[Fitted, dict[str, Any]]:
    """The model and its settings. `embeddings` says where its encoder is now."""
    if not (folder / MANIFEST).is_file():
        raise ProbnerError(f"{folder} is not a probner model: make one with `probner fit`")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] != FORMAT or not WEIGHTS.fullmatch(
            _current(manifest, folder)["weights"]
        ):
            raise ValueError("its manifest is not probner's")
        weights = (folder / manifest["weights"]).read_bytes()
        if _weights_name(weights) != manifest["weights"]:
            raise ValueError("its weights have changed")
        if embeddings and "encoder" in manifest["tagger"]:
            manifest["tagger"]["encoder"]["name"] = manifest["embeddings"] = embeddings
        state = State(manifest["tagger"], safetensors.numpy.load(weights))
        tagger = _tagger_class(manifest["kind"]).from_state(state, device)
        types = [
            FoundType(**found) for found, _ in zip(manifest["types"], tagger.labels, strict=True)
        ]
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
    return bool(WEIGHTS.fullmatch(path.name) or DRAFT.fullmatch(path.name))

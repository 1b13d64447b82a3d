"""The models that come with probner, named by their language's code."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from probner import reference
from probner.language.languages import built_in_codes
from probner.pipeline import storage
from probner.pipeline.fitted import Fitted


def is_language_code(name: str | PathLike[str]) -> bool:
    """Whether `name` selects a ready-made model. A saved model in a folder of that name wins."""
    return str(name).lower() in built_in_codes() and not (Path(name) / storage.MANIFEST).is_file()


def load(
    code: str | PathLike[str], device: str | None = None, embeddings: str | None = None
) -> tuple[Fitted, dict[str, Any]]:
    """The ready-made model of a built-in language, and its settings."""
    language = str(code).lower()
    fitted, settings = storage.load(reference.model_folder(language), device, embeddings)
    return replace(fitted, language=language), settings | {"language": language}


def weights_for(encoder: dict[str, Any]) -> dict[str, NDArray[Any]] | None:
    """The network of the ready-made model that reads an encoder, given by its saved config."""
    for folder in sorted(reference.MODELS.glob("*/")):
        manifest, weights = storage.read_files(folder)
        theirs = manifest["tagger"]["encoder"]
        if (theirs["fingerprint"], theirs["layers"]) == (
            encoder["fingerprint"],
            [*encoder["layers"]],
        ):
            return {
                name: a for name, a in safetensors.numpy.load(weights).items() if "/" not in name
            }
    return None

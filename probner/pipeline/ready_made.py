"""The models that come with probner, named by their language's code."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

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

"""The reference: our own unlabelled text, and the models that the label-free recipe made of it."""

from pathlib import Path

FOLDER = Path(__file__).parent
MODELS = FOLDER / "models"


def model_folder(language: str) -> Path:
    """English has a model of its own, and the other languages share one."""
    return MODELS / ("english" if language == "en" else "multilingual")

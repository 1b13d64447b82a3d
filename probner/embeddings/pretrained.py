"""Loading Hugging Face models, by name or folder."""

from contextlib import suppress
from typing import Any

from probner.errors import ProbnerError


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """Call `loader.from_pretrained`, using the network only for what is not on disk."""
    options["trust_remote_code"] = False
    with suppress(OSError):
        return loader.from_pretrained(name, local_files_only=True, **options)
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise ProbnerError(f"cannot load the encoder {name!r}: {error}") from error

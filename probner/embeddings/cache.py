"""The language model's outputs on disk, so that a refit need not run it again."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from probner.errors import ProbnerError
from probner.files import replacing

DEFAULT_GIGABYTES = 5


def cached(key: Iterable[str | np.ndarray], compute: Callable[[], Tensor]) -> Tensor:
    """The stored result for `key`, or else `compute()`. A cache that fails is only slower."""
    digest = hashlib.sha256()
    for part in key:
        digest.update(
            hashlib.sha256(part.encode() if isinstance(part, str) else part.tobytes()).digest()
        )
    root = Path(os.environ.get("PROBNER_CACHE") or platformdirs.user_cache_dir("probner"))
    path, limit = root / "outputs" / f"{digest.hexdigest()}.vectors", _limit()
    with suppress(OSError, SafetensorError, KeyError):
        os.utime(path)
        return load_file(path)["vectors"]
    vectors = compute()
    if vectors.nbytes <= limit:
        with suppress(OSError, SafetensorError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # vectors reveal their text
            _shrink(path.parent, limit - vectors.nbytes)
            with replacing(path) as draft:
                save_file({"vectors": vectors}, draft)
    return vectors


def _limit() -> float:
    setting = os.environ.get("PROBNER_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return float(setting) * 1e9
    except ValueError as error:
        raise ProbnerError(f"PROBNER_CACHE_GB must be a number, not {setting!r}") from error


def _shrink(folder: Path, limit: float) -> None:
    """Delete the entries used longest ago, until the rest fit."""
    for path in sorted(folder.glob("*.vectors*"), key=lambda path: -path.stat().st_mtime_ns):
        limit -= path.stat().st_size
        if limit < 0:
            path.unlink(missing_ok=True)

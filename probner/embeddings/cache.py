"""The language model's outputs on disk, so that a refit need not run it again."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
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
    with suppress(OSError, SafetensorError):
        os.utime(path)
        with safe_open(path, "pt") as entry:
            vectors: Tensor = entry.get_tensor("vectors")
            if entry.metadata() == _checksum(path, vectors):
                return vectors
    vectors = compute()
    if vectors.nbytes <= limit:
        with suppress(OSError, SafetensorError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # vectors reveal their text
            _shrink(path.parent, limit - vectors.nbytes)
            with replacing(path) as draft:
                save_file({"vectors": vectors}, draft, _checksum(path, vectors))
    return vectors


def _checksum(path: Path, vectors: Tensor) -> dict[str, str]:
    """Metadata that changes with an entry's key, number type, shape or any of its bytes."""
    description = f"{path.name} {vectors.dtype} {list(vectors.shape)}".encode()
    content = vectors.cpu().flatten().view(torch.uint8).numpy().data
    return {"crc32": str(zlib.crc32(content, zlib.crc32(description)))}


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

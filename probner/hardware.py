"""Which device and number type to compute with."""

import torch

from probner.errors import ProbnerError


def resolve_device(name: str | None = None) -> torch.device:
    """The named device; by default a GPU where there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name.partition(":")[0] not in {"cpu", "cuda"}:
        raise ProbnerError(f"unknown device {name!r}: choose cpu or cuda")
    if name != "cpu" and not torch.cuda.is_available():
        raise ProbnerError("PyTorch finds no CUDA device here: use --device cpu")
    return torch.device(name)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, and float32 elsewhere."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32

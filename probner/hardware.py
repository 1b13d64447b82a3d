"""Which device and number type to compute with."""

import ctypes
import os
import sys
from typing import TYPE_CHECKING, Any

from probner.errors import ProbnerError

if TYPE_CHECKING:
    import torch


def is_cpu(name: str | None) -> bool:
    """Whether `resolve_device` gives the CPU. Without a CUDA driver, torch is not imported."""
    if name is None:
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return True
    return name == "cpu" or resolve_device(name).type == "cpu"


def resolve_device(name: str | None = None) -> "torch.device":
    """The named device; by default a GPU where there is one."""
    import torch

    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name.partition(":")[0] not in {"cpu", "cuda"}:
        raise ProbnerError(f"unknown device {name!r}: choose cpu or cuda")
    if name != "cpu" and not torch.cuda.is_available():
        raise ProbnerError("PyTorch finds no CUDA device here: use --device cpu")
    return torch.device(name)


def fast_dtype(device: "torch.device") -> "torch.dtype":
    """bfloat16 where the hardware multiplies it natively, and float32 elsewhere."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def multiplies_bytes(device: "torch.device") -> bool:
    """Whether the encoder may use 8-bit products: the CPU has VNNI, and PROBNER_INT8 is not 0."""
    import torch

    abilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # older releases do not say
    able = abilities.get("avx512_vnni") or abilities.get("avx_vnni")
    return bool(able) and device.type == "cpu" and os.environ.get("PROBNER_INT8") != "0"

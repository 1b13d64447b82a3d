"""Loading Hugging Face models, by name or folder."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers

from probner.errors import ProbnerError
from probner.hardware import fast_dtype
from probner.progress import log


def load_tokenizer(name: str) -> Any:
    tokenizer = _load(_whole_tokenizer, name)
    special = tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id
    if None in special or not tokenizer.is_fast:
        raise ProbnerError(f"{name} is not a masked language model: choose one such as BERT")
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True  # "[MASK]" in a user's text is only text
    return tokenizer


def load_config(name: str) -> Any:
    return _load(transformers.AutoConfig.from_pretrained, name)


def load_model(loader: Any, name: str, device: torch.device, **options: Any) -> Any:
    """The model on `device`. Only the pooler, which nothing uses, may lack weights."""
    model, report = _load(
        loader.from_pretrained, name, dtype=fast_dtype(device), output_loading_info=True, **options
    )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ProbnerError(
            f"{name} has no weights for {missing[0]}: choose a masked language model with its head"
        )
    return model.to(device).requires_grad_(False)


def fingerprint(model: Any, tokenizer: Any) -> str:
    """A digest of the vocabulary and of a sample of every weight, the same in any precision."""
    vocabulary = tokenizer.convert_ids_to_tokens(range(0, len(tokenizer), 7))
    digest = hashlib.sha256(repr(vocabulary).encode())
    parts = [
        weight.detach().flatten()[:: max(1, weight.numel() // 256)].bfloat16().float().cpu()
        for name, weight in model.named_parameters()
        if "pooler" not in name
    ]
    for part in sorted(part.numpy().tobytes() for part in parts):  # whatever the weights' names
        digest.update(part)
    return digest.hexdigest()[:32]


def _whole_tokenizer(name: str, **options: Any) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers does not complain
        raise OSError("the vocabulary is missing")
    return tokenizer


def _load(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Use the network only for what is not on disk, and never run a model's own code."""
    with _quiet(), suppress(OSError, ValueError):
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    is_folder = Path(name).is_absolute() or Path(name).is_dir()
    try:
        log.info("Fetching %s", name)
        with _quiet(progress=log.isEnabledFor(logging.INFO)):
            return load(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise ProbnerError(
            f"cannot load the encoder in {name}: restore that folder, or set --embeddings"
            if is_folder
            else f"cannot load the encoder {name}: check its name, and connect once to download it"
        ) from error


@contextmanager
def _quiet(progress: bool = False) -> Iterator[None]:
    """Hide the report on unused weights, which is expected when only some layers are loaded."""
    settings = transformers.logging
    verbosity, bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity_error()
    if not progress:
        settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if bars:
            settings.enable_progress_bar()

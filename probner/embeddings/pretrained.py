"""Loading Hugging Face models, by name or folder."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils.hub import cached_file

from probner.errors import ProbnerError
from probner.hardware import fast_dtype
from probner.progress import log

# The commits that the built-in encoders are loaded at, so that a change upstream strands no model.
PINNED_REVISIONS = {
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "google-bert/bert-base-multilingual-uncased": "7cbf9a625e29989f6b9c6c2fa68234c304f7e38f",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}
LFS_POINTER = b"version https://git-lfs"


def resolve_revision(name: str, revision: str | None = None) -> str | None:
    """The commit to load: that of `revision`, the pinned one, or the hub's. A folder has none."""
    if _is_folder(name):
        return None
    config = _load(cached_file, name, revision, filename="config.json")
    return Path(config).parent.name  # the hub's cache has a folder for each commit


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    tokenizer = _load(_whole_tokenizer, name, revision)
    special = tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id
    if None in special or not tokenizer.is_fast:
        raise ProbnerError(f"{name} is not a masked language model: choose one such as BERT")
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True  # "[MASK]" in a user's text is only text
    return tokenizer


def load_config(name: str, revision: str | None = None) -> Any:
    return _load(transformers.AutoConfig.from_pretrained, name, revision)


def load_model(
    loader: Any, name: str, device: torch.device, revision: str | None = None, **options: Any
) -> Any:
    """The model on `device`. Only the pooler, which nothing uses, may lack weights."""
    options |= {"dtype": fast_dtype(device), "output_loading_info": True}
    model, report = _load(loader.from_pretrained, name, revision, **options)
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


def _is_folder(name: str) -> bool:
    return Path(name).is_absolute() or Path(name).is_dir()


def _load(load: Callable[..., Any], name: str, revision: str | None, **options: Any) -> Any:
    """Use the network only for what is not on disk, and never run a model's own code."""
    options |= {"revision": revision or PINNED_REVISIONS.get(name), "trust_remote_code": False}
    try:
        with _quiet(), suppress(*() if _is_folder(name) else (OSError, ValueError)):
            return load(name, local_files_only=True, **options)
        log.info("Fetching %s", name)
        with _quiet(progress=log.isEnabledFor(logging.INFO)):
            return load(name, **options)
    except Exception as error:  # tokenizers raises the base class itself
        raise ProbnerError(f"cannot load the encoder {name}: {_remedy(name, error)}") from error


def _remedy(name: str, error: Exception) -> str:
    """What the user can do about an encoder that did not load."""
    message = " ".join(str(error).split())
    if isinstance(error, ImportError) or re.search(
        r"pip install|need to have .* installed", message
    ):
        return f"it needs a package that is not installed ({message:.300})"
    if not _is_folder(name):
        if isinstance(error.__cause__, PermissionError):
            return "its cache is not writable, so set HF_HOME to a folder that is"
        return "check its name, and connect once to download it"
    for path in sorted(filter(Path.is_file, Path(name).glob("*"))):
        with suppress(OSError), path.open("rb") as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                return f"{path.name} is only a Git LFS pointer, so run `git lfs pull` there"
    return "restore that folder, or set --embeddings"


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

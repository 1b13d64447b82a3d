"""Windows of pieces as padded batches for a language model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints, length_batches, ranges
from probner.progress import track

BATCH_PIECES = {"cpu": 1536, "cuda": 32768}


def padded_batches(
    tokenizer: Any, pieces: Ints, bounds: Ints, device: torch.device, description: str
) -> Iterator[tuple[Ints, Tensor, Tensor]]:
    """Batch the windows `pieces[bounds[i]:bounds[i + 1]]` by length, between special tokens.

    Yields the windows' numbers [B], their ids [B, T] and the attention mask [B, T].
    """
    lengths = np.diff(bounds) + 2
    for batch in track(length_batches(lengths, BATCH_PIECES[device.type]), description):
        columns, ends = np.arange(lengths[batch].max()), lengths[batch, None]
        ids = np.full((len(batch), len(columns)), tokenizer.pad_token_id)
        ids[:, 0] = tokenizer.cls_token_id
        ids[(columns > 0) & (columns < ends - 1)] = pieces[
            ranges(bounds[batch], bounds[batch + 1])[0]
        ]
        ids[columns == ends - 1] = tokenizer.sep_token_id
        yield batch, torch.from_numpy(ids).to(device), torch.from_numpy(columns < ends).to(device)

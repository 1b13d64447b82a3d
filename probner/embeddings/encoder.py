"""Contextual word vectors from a masked language model."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.ragged import Ints, bounds_of, ranges
from probner.embeddings.cache import cached
from probner.embeddings.pieces import flat_pieces
from probner.embeddings.pretrained import load_config, load_model, load_tokenizer, resolve_revision
from probner.embeddings.reduction import principal_components
from probner.embeddings.tables import PieceVectors
from probner.embeddings.transformer import Transformer
from probner.errors import ProbnerError
from probner.hardware import resolve_device
from probner.state import State

# The layers read by default, as shares of the model's depth: 6 and 9 of 12.
LAYER_DEPTHS = (0.5, 0.75)
# Sentences of one document share a window up to this many pieces.
CONTEXT_PIECES = 126
# A longer sentence is encoded in parts.
LONGEST_WINDOW = 254
PIECE_SIZE = 256


class Encoder:
    """Runs a model up to its deepest needed layer. A word's vector is the mean of its pieces'.

    Args:
        name: on the Hugging Face hub, or a folder.
        layers: the hidden states to return, counted from 1.
        revision: a commit, tag or branch on the hub. A built-in encoder has a pinned one.
    """

    def __init__(
        self,
        name: str,
        layers: Sequence[int] | None = None,
        device: str | None = None,
        revision: str | None = None,
    ) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.device, self.revision = resolve_device(device), resolve_revision(self.name, revision)
        self.tokenizer = load_tokenizer(self.name, self.revision)
        config = load_config(self.name, self.revision)
        default = sorted(
            {max(1, round(share * config.num_hidden_layers)) for share in LAYER_DEPTHS}
        )
        self.layers = tuple(layers or default)
        self.size: int = config.hidden_size
        self.longest_window = min(LONGEST_WINDOW, config.max_position_embeddings - 4)
        config.num_hidden_layers = max(self.layers)
        model = load_model(
            transformers.AutoModel, self.name, self.device, self.revision, config=config
        )
        self.transformer = Transformer(model, self.tokenizer)
        self.fingerprint = self.transformer.fingerprint

    @property
    def is_cased(self) -> bool:
        return bool(self.tokenizer.tokenize("The") != self.tokenizer.tokenize("the"))

    def __deepcopy__(self, memo: object) -> Self:
        """Nothing changes an encoder, so scikit-learn's clones may share one."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the encoder, as a saved model does, and unpickling loads it again."""
        return self.from_state, (self.state(), str(self.device))

    def encode(self, sentences: Sentences, cache: bool = False) -> Tensor:
        """Returns bfloat16 [N, layers, size] on the CPU, by way of the disk cache if asked."""
        pieces, word_bounds = flat_pieces(self.tokenizer, sentences)
        windows = self._windows(sentences, word_bounds)
        if not cache:
            return self._run(pieces, word_bounds, windows)
        source = f"{self.fingerprint} {self.layers} {self.transformer.precision}"
        key = source, pieces, word_bounds, windows
        return cached(key, lambda: self._run(pieces, word_bounds, windows))

    def _windows(self, sentences: Sentences, word_bounds: Ints) -> Ints:
        """The bounds, in words, of the stretches that are encoded together."""
        shared, cuts = min(CONTEXT_PIECES, self.longest_window), [0]
        opens = np.diff(sentences.documents, prepend=-1) != 0
        for (start, end), new in zip(pairwise(sentences.bounds.tolist()), opens, strict=True):
            if start and (new or word_bounds[end] - word_bounds[cuts[-1]] > shared):
                cuts.append(start)
            while (left := word_bounds[end] - word_bounds[cuts[-1]]) > self.longest_window:
                target = word_bounds[cuts[-1]] + min(self.longest_window, left // 2)
                cuts.append(
                    max(cuts[-1] + 1, int(np.searchsorted(word_bounds, target, "right")) - 1)
                )
        return np.array([*cuts, len(sentences.words)])

    def _run(self, pieces: Ints, word_bounds: Ints, windows: Ints) -> Tensor:
        counts = np.diff(word_bounds)
        vectors = torch.empty(len(counts), len(self.layers), self.size, dtype=torch.bfloat16)

        def average(batch: Ints, firsts: Ints, states: Sequence[Tensor]) -> None:
            words, _ = ranges(windows[batch], windows[batch + 1])
            sizes = word_bounds[windows[batch + 1]] - word_bounds[windows[batch]]
            index, offsets = (
                torch.from_numpy(each).to(self.device)
                for each in (ranges(firsts, firsts + sizes)[0], bounds_of(counts[words])[:-1])
            )
            for column, layer in enumerate(self.layers):
                means = torch.nn.functional.embedding_bag(index, states[layer], offsets)
                vectors[words, column] = means.to(vectors)

        self.transformer.read(pieces, word_bounds[windows], average, "Encoding")
        return vectors

    def piece_vectors(self) -> PieceVectors:
        """The model's input embeddings as a static table, which needs no transformer."""
        embeddings = self.transformer.model.get_input_embeddings().weight.cpu().float()
        reduced = principal_components(torch.nn.functional.normalize(embeddings), PIECE_SIZE)
        vectors = (reduced / reduced.std()).half().numpy()
        return PieceVectors(self.tokenizer.backend_tokenizer, vectors)

    def state(self) -> State:
        keys = "name", "revision", "layers", "fingerprint"
        return State({key: getattr(self, key) for key in keys}, {})

    @classmethod
    def from_state(cls, state: State, device: str | None = None) -> Self:
        config = state.config
        encoder = cls(config["name"], config["layers"], device, config.get("revision"))
        if encoder.fingerprint != config["fingerprint"]:
            raise ProbnerError(
                f"the encoder {encoder.name} is not the one that this model was fitted with: "
                "point --embeddings at the original, or fit again"
            )
        return encoder

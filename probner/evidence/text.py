"""The text that a fit reads, with its vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.casing import Casing, has_capital, is_caseless, word_flags
from probner.corpus.ragged import Flags
from probner.embeddings.encoder import Encoder
from probner.embeddings.pieces import piece_table
from probner.embeddings.prompter import Prompter
from probner.embeddings.reduction import principal_components
from probner.kernels.chain import forward_backward
from probner.language import Language
from probner.refine.tagger import NeuralTagger

WORD_COMPONENTS = 256


@dataclass(frozen=True, eq=False, repr=False)
class EncodedText:
    """N words, and what the stages and sources of evidence share about them.

    Attributes:
        written: the sentences as they were written.
        casing: restores their case for the encoder, unless it can be trusted.
        no_names: [N] whether each word is in a passage that is marked as having no names.
        reference: the reference model for this language and encoder, if there is one.
        filling: how many words of reference text follow a short corpus.
    """

    written: Sentences
    casing: Casing | None
    language: Language
    encoder: Encoder
    no_names: Flags
    reference: NeuralTagger | None = None
    filling: int = 0

    @property
    def corpus_words(self) -> int:
        return len(self) - self.filling

    def __len__(self) -> int:
        return len(self.written.words)

    @cached_property
    def sentences(self) -> Sentences:
        """The sentences as the encoder reads them."""
        return self.written if self.casing is None else self.casing.restore(self.written)

    @cached_property
    def vectors(self) -> Tensor:
        """[N, layers, H] the encoder's output."""
        return self.encoder.encode(self.sentences, cache=True)

    @cached_property
    def components(self) -> Tensor:
        """[N, D] the principal components of the last layer. A short text gets fewer."""
        size = min(WORD_COMPONENTS, max(2, len(self) // 20))
        return principal_components(self.vectors[:, -1], size)

    @cached_property
    def prompter(self) -> Prompter:
        return Prompter(self.encoder)

    @cached_property
    def reference_marginals(self) -> Tensor:
        """[N, 2 C + 1] each word's probability of each of the reference model's tags."""
        assert self.reference is not None
        features = self.reference.inputs.features(self.written, [self.vectors])
        posterior = forward_backward(self.reference.network.chain(features), count_moves=False)
        return torch.from_numpy(posterior.marginals).float()

    def is_proper(self, spans: Spans, names: Spans) -> Flags:
        """[M] whether each span begins and ends in one of the `names`, or in a telling capital."""
        proper = names.to_tags(len(self)) > 0
        if not (is_caseless(self.written) or self.language.capitalised_nouns):
            proper |= word_flags(self.written, has_capital)
        flags: Flags = proper[spans.starts] & proper[spans.ends - 1]
        return flags

    @cached_property
    def articles(self) -> Flags:
        """[N] whether each word is an article."""
        articles = set(self.language.articles.lower().split())
        return word_flags(self.sentences, lambda word: word.lower() in articles)

    @cached_property
    def in_vocabulary(self) -> Flags:
        """[N] whether the encoder's vocabulary has each word's lower-case form whole."""
        words, rows = self.sentences.folded_vocabulary
        _, bounds = piece_table(self.encoder.tokenizer.backend_tokenizer, words)
        flags: Flags = (np.diff(bounds) == 1)[rows]
        return flags

    @cached_property
    def ordinary(self) -> Flags:
        """[N] whether each word is also a common word, as "Bank" is and "Merkel" is not.

        That holds if its lower-case form is in the text, or whole in a cased vocabulary.
        """
        words = set(self.sentences.words)
        in_text = word_flags(self.sentences, lambda word: word.lower() in words)
        is_word = word_flags(self.sentences, lambda word: len(word) > 2 and not word.isupper())
        return is_word & (in_text | (self.in_vocabulary & self.encoder.is_cased))

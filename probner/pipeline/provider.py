"""The encoder and the static vectors that the settings choose, loaded only when needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from probner.corpus import Sentences
from probner.corpus.casing import Casing, is_caseless
from probner.embeddings.static import is_vector_file, read_vectors, train_vectors
from probner.embeddings.tables import Table, WordVectors
from probner.errors import ProbnerError
from probner.language import Language
from probner.pipeline.settings import Settings

if TYPE_CHECKING:
    from probner.embeddings.encoder import Encoder


@dataclass(frozen=True)
class EmbeddingProvider:
    """Where the vectors for some sentences come from."""

    sentences: Sentences
    language: Language
    settings: Settings

    @cached_property
    def caseless(self) -> bool:
        return is_caseless(self.sentences)

    @property
    def is_static(self) -> bool:
        """Whether `embeddings` is a table of vectors, and not an encoder."""
        return _is_table(self.settings.embeddings)

    @property
    def name(self) -> str:
        choice = self.settings.embeddings
        return (
            str(self.settings.recorded()["embeddings"]) if _is_table(choice) else self.encoder.name
        )

    @cached_property
    def encoder(self) -> "Encoder":
        """The one chosen, or else the language's."""
        from probner.embeddings.encoder import Encoder

        choice = None if self.is_static else self.settings.embeddings
        if isinstance(choice, Encoder):
            return choice
        default = self.language.uncased_encoder if self.caseless else self.language.encoder
        return Encoder(str(choice or default), device=self.settings.device)

    @cached_property
    def cased_vocabulary(self) -> list[str]:
        """Words as they are usually written, from common to rare, by a cased tokenizer."""
        from probner.embeddings.pieces import whole_words
        from probner.embeddings.pretrained import load_tokenizer

        if self.is_static:
            return []
        own = self.encoder.is_cased
        return whole_words(self.encoder.tokenizer if own else load_tokenizer(self.language.encoder))

    @cached_property
    def casing(self) -> Casing:
        return Casing.learn(self.sentences, self.cased_vocabulary)

    @cached_property
    def restored(self) -> Sentences:
        return self.casing.restore(self.sentences)

    @cached_property
    def word_vectors(self) -> WordVectors:
        """The table that `embeddings` names."""
        return self._table(self.settings.embeddings)

    def tagger_table(self) -> Table:
        """The `fast` tagger's vectors: those chosen, or else the encoder's input embeddings."""
        if self.settings.tagger_embeddings is not None:
            return self._table(self.settings.tagger_embeddings).standardised()
        return self.word_vectors.standardised() if self.is_static else self.encoder.piece_vectors()

    def _table(self, choice: Any) -> WordVectors:
        if not _is_table(choice):
            raise ProbnerError(f'{choice} is not a vector file, a SENNA folder or "corpus"')
        if isinstance(choice, WordVectors):
            return choice
        if str(choice) == "corpus":
            return train_vectors(self.restored, self.settings.seed)
        return read_vectors(choice, self.restored.vocabulary[0])


def _is_table(choice: Any) -> bool:
    return isinstance(choice, WordVectors) or str(choice) == "corpus" or is_vector_file(choice)

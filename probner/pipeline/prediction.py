"""From documents to entities, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from probner.corpus import Document, Sentences, Spans
from probner.corpus.alignment import to_entities
from probner.corpus.segmentation import to_sentences, tokens_of
from probner.corpus.spans import concatenated
from probner.pipeline.fitted import Fitted
from probner.tagging import Tagger, decode

BATCH_CHARACTERS = 250_000
BATCH_DOCUMENTS = 20_000
RUN_WORDS = 60_000


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Consecutive documents, up to a size. A larger document is a batch of its own."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if batch and (size + len(document.text) > BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS):
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text)
    if batch:
        yield batch


def tag_sentences(tagger: Tagger, sentences: Sentences, merged: list[int] | None = None) -> Spans:
    """Decode any number of sentences in bounded memory."""
    # IdentiFinder holds a K x K matrix for each word.
    words = RUN_WORDS * 9 // max(9, 2 * len(tagger.labels) + 1)
    parts = [decode(tagger.chain(run), merged).shifted(offset) for run, offset in sentences.runs(words)]
    return concatenated(Spans.untyped(np.arange(0), np.arange(0)), *parts)


def tag_batch(fitted: Fitted, documents: list[Document], min_score: float) -> list[Document]:
    """Copies of the documents, with the model's entities in place of any that they had."""
    texts = [document.text for document in documents]
    tokens = [tokens_of(document, fitted.language) for document in documents]
    names = [found.name or "" for found in fitted.types]
    spans = tag_sentences(fitted.tagger, to_sentences(texts, tokens), list(map(names.index, names)))
    spans = replace(spans, scores=spans.scores.round(4))
    wanted = np.array(list(map(bool, names)))[spans.labels] & (spans.scores >= min_score)
    found = zip(documents, to_entities(spans[wanted], names, texts, tokens), tokens, strict=True)
    return [Document(old.text, entities, dict(old.fields), each) for old, entities, each in found]

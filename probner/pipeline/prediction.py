"""From documents to entities, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from probner.corpus import Document, Entity, Sentences, Spans, Tokens
from probner.corpus.alignment import to_entities
from probner.corpus.segmentation import to_sentences, tokens_of
from probner.corpus.spans import concatenated
from probner.kernels.chain import forward_backward
from probner.pipeline.fitted import Fitted
from probner.pipeline.patterns import with_matches
from probner.tagging import Tagger, decode

BATCH_CHARACTERS = 500_000
BATCH_DOCUMENTS = 20_000
RUN_WORDS = 110_000
MAP_WORDS = 10_000


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Consecutive documents, up to a size. A larger document is a batch of its own."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if batch and (
            size + len(document.text) > BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS
        ):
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
    parts = [
        decode(tagger.chain(run), merged).shifted(offset) for run, offset in sentences.runs(words)
    ]
    return concatenated(Spans.untyped(np.arange(0), np.arange(0)), *parts)


def tag_batch(fitted: Fitted, documents: list[Document], min_score: float) -> list[Document]:
    """Copies of the documents, with the model's entities in place of any that they had."""
    texts = [document.text for document in documents]
    tokens = [tokens_of(document, fitted.language, fitted.splits_hyphens) for document in documents]
    tagged = []
    found = zip(documents, _tagger_entities(fitted, texts, tokens), tokens, strict=True)
    for old, entities, each in found:
        # Dropped and unsure entities go last, so that the others do not depend on them.
        entities = with_matches(old.text, entities, fitted.types, fitted.language)
        wanted = [entity for entity in entities if entity.label and entity.score >= min_score]
        tagged.append(Document(old.text, wanted, dict(old.fields), each))
    return tagged


def _tagger_entities(fitted: Fitted, texts: list[str], tokens: list[Tokens]) -> list[list[Entity]]:
    if fitted.tagger is None:
        return [[] for _ in texts]
    names = fitted.tagger_names
    spans = tag_sentences(fitted.tagger, to_sentences(texts, tokens), list(map(names.index, names)))
    return to_entities(replace(spans, scores=spans.scores.round(4)), names, texts, tokens)


def mention_map(fitted: Fitted, documents: list[Document]) -> list[tuple[Entity, float, float]]:
    """The tagger's first entities, each placed in a plane by its log-probability of every label."""
    if fitted.tagger is None:
        return []
    texts = [document.text for document in documents]
    tokens = [tokens_of(document, fitted.language, fitted.splits_hyphens) for document in documents]
    for sentences, _ in to_sentences(texts, tokens).runs(MAP_WORDS):
        chain, names = fitted.tagger.chain(sentences), fitted.tagger_names
        spans = decode(chain)
        spans = spans[np.array(list(map(bool, names)))[spans.labels]]
        first = forward_backward(chain, count_moves=False).marginals[spans.starts]
        if len(spans):
            logs = np.log(np.column_stack([first[:, 1::2] + first[:, 2::2], first[:, 0]]) + 1e-9)
            logs -= logs.mean(1, keepdims=True)
            logs -= logs.mean(0)
            places = logs @ np.linalg.eigh(logs.T @ logs).eigenvectors[:, :-3:-1]
            entities = (e for found in to_entities(spans, names, texts, tokens) for e in found)
            return [
                (entity, x, y) for entity, (x, y) in zip(entities, places.tolist(), strict=True)
            ]
    return []

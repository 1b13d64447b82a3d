"""Between entities at character offsets and spans of words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from probner.corpus.documents import Document, Entity, Tokens
from probner.corpus.ragged import bounds_of
from probner.corpus.segmentation import to_sentences, tokens_of
from probner.corpus.sentences import Sentences
from probner.corpus.spans import Spans


def to_entities(
    spans: Spans, labels: Sequence[str], texts: Sequence[str], tokens: Sequence[Tokens]
) -> list[list[Entity]]:
    """Each document's entities, for spans over `to_sentences(texts, tokens)`."""
    bounds = bounds_of([len(each.starts) for each in tokens])
    owners = np.searchsorted(bounds, spans.starts, "right") - 1
    columns = owners, spans.starts - bounds[owners], spans.ends - bounds[owners] - 1, spans.labels
    entities: list[list[Entity]] = [[] for _ in texts]
    rows = zip(*(column.tolist() for column in (*columns, spans.scores)), strict=True)
    for owner, first, last, label, score in rows:
        start, end = tokens[owner].starts[first], tokens[owner].ends[last]
        entities[owner].append(Entity(start, end, texts[owner][start:end], labels[label], score))
    return entities


def word_ranges(entities: Sequence[Entity], tokens: Tokens) -> list[tuple[int, int]]:
    """The words that each entity touches."""
    return [
        (bisect_right(tokens.ends, e.start), bisect_left(tokens.starts, e.end)) for e in entities
    ]


def fitted_to(tokens: Tokens, entities: Sequence[Entity]) -> Tokens:
    """The same tokens, with words cut at entities' edges and no sentence ending inside one."""
    starts, ends = set(tokens.starts), set(tokens.ends)
    for edge in {edge for entity in entities for edge in entity[:2]}:
        word = bisect_left(tokens.starts, edge) - 1
        if word >= 0 and edge < tokens.ends[word]:
            starts.add(edge)
            ends.add(edge)
    cut = tokens._replace(starts=sorted(starts), ends=sorted(ends))
    firsts = list(accumulate(tokens.sentence_lengths, initial=0))[:-1]
    breaks = {bisect_left(cut.starts, tokens.starts[first]) for first in firsts}
    breaks -= {word for first, end in word_ranges(entities, cut) for word in range(first + 1, end)}
    lengths = [b - a for a, b in pairwise(sorted(breaks | {len(starts)}))]
    return cut._replace(sentence_lengths=lengths)


def to_labelled(documents: Sequence[Document], language: str) -> tuple[Sentences, Spans, list[str]]:
    """Labelled documents as sentences, their spans, and the labels that the spans number."""
    tokens = [fitted_to(tokens_of(document, language), document.entities) for document in documents]
    labels = sorted({entity.label for document in documents for entity in document.entities})
    rows, offset = [], 0
    for document, each in zip(documents, tokens, strict=True):
        found = zip(document.entities, word_ranges(document.entities, each), strict=True)
        rows += [(offset + a, offset + b, labels.index(e.label)) for e, (a, b) in found if a < b]
        offset += len(each.starts)
    starts, ends, numbers = np.array(rows, np.int64).reshape(-1, 3).T
    sentences = to_sentences([document.text for document in documents], tokens)
    tags = Spans(starts, ends, numbers, np.ones(len(rows))).to_tags(offset)
    return sentences, Spans.from_tags(tags, sentences.bounds), labels  # parted where sentences are

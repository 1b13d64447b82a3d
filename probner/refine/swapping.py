"""More training text, made by exchanging mentions."""

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import bounds_of


def swapped(sentences: Sentences, spans: Spans, seed: int) -> tuple[Sentences, Spans]:
    """The sentences with each mention replaced by one of its type; rare ones count equally."""
    rng, labels = np.random.default_rng(seed), spans.labels.tolist()
    places = list(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True))
    distinct: dict[int, set[tuple[str, ...]]] = {label: set() for label in labels}
    for (start, end), label in zip(places, labels, strict=True):
        distinct[label].add(tuple(sentences.words[start:end]))
    pools = {label: sorted(mentions) for label, mentions in distinct.items()}

    words: list[str] = []
    sizes, position = np.ones(len(sentences.words), np.int64), 0  # what each old word becomes
    for (start, end), label in zip(places, labels, strict=True):
        mention = pools[label][rng.integers(len(pools[label]))]
        words += [*sentences.words[position:start], *mention]
        sizes[start:end], sizes[start], position = 0, len(mention), end
    moved = bounds_of(sizes)
    return (
        Sentences(words + sentences.words[position:], moved[sentences.bounds], sentences.documents),
        Spans(moved[spans.starts], moved[spans.ends], spans.labels, spans.scores),
    )

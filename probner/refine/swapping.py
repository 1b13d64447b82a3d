"""More training text, in which a small tagger must read the context to tell a mention's type."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import bounds_of, ranges

# For each copy in turn: whether its mentions are exchanged, and the share of names respelled.
VARIATIONS = (True, 0.2), (False, 0.7), (True, 0.5), (False, 0.0)


def varied_copies(
    sentences: Sentences, spans: Spans, count: int, seed: int
) -> Iterator[tuple[Sentences, Spans]]:
    for copy in range(count):
        exchanges, share = VARIATIONS[copy % len(VARIATIONS)]
        made, moved = swapped(sentences, spans, seed + copy) if exchanges else (sentences, spans)
        yield respelled(made, moved, share, seed + copy), moved


def respelled(sentences: Sentences, spans: Spans, share: float, seed: int) -> Sentences:
    """In a share of the names' words, the first half is another's: a name that nobody has seen.

    Words that are also written in lower case, such as "Bank", are kept.
    """
    rng, words = np.random.default_rng(seed), sentences.words.copy()
    written = set(sentences.vocabulary[0])
    places = [at for at in ranges(spans.starts, spans.ends)[0].tolist() if words[at].istitle()]
    donors = sorted({words[at] for at in places})
    for at in places:
        word = words[at]
        if word.lower() not in written and rng.random() < share:
            donor = donors[rng.integers(len(donors))]
            words[at] = donor[: max(2, len(donor) // 2)] + word[len(word) // 2 :].lower()
    return replace(sentences, words=words)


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

"""IdentiFinder against a direct reading of its generative story, with dictionaries."""

from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from probner.corpus import Sentences, Spans
from probner.corpus.shapes import WordFeature, word_feature
from probner.kernels.chain import forward_backward, path_scores, viterbi
from probner.models import IdentiFinder

TRAINING = [
    ("Ann Lee saw Lima .", [1, 2, 0, 3, 0]),
    ("Lima Peru", [3, 3]),
    ("In 1990 Ann saw IBM", [0, 0, 1, 0, 3]),
    ("Bo saw Ann Ray .", [1, 0, 1, 2, 0]),
    ("Lima", [3]),
    ("we saw New Lima .", [0, 0, 3, 4, 0]),
]
END = ("+end+", WordFeature.OTHER)


def events(words, tags, known):
    """Each event's outcome, its contexts, narrowest first, and whether its words are known."""
    features = [word_feature(word) for word in words]
    features[0] = min(features[0], WordFeature.FIRST_WORD)
    words = [word.lower() for word in words]
    pairs = [(word if word in known else None, f) for word, f in zip(words, features, strict=True)]
    before, last = "edge", ("+end+", None)
    for pair, tag in [*zip(pairs, tags, strict=True), (("edge", None), None)]:
        name = "edge" if tag is None else (tag + 1) // 2
        seen = pair[0] is not None and last[0] is not None
        if name == before and tag % 2 == 0:
            yield pair, [("bigram", last, name), ("unigram", name)], seen
        else:
            if before != "edge":
                yield END, [("bigram", last, before), ("unigram", before)], seen
            yield name, [("class", before, last[0]), ("class", before), ("class",)], seen
            if tag is not None:
                yield (
                    pair,
                    [("first", name, before), ("bigram", "+begin+", name), ("unigram", name)],
                    seen,
                )
        before, last = name, pair


def counted(known):
    counts = defaultdict(Counter)
    for text, tags in TRAINING:
        for outcome, contexts, _ in events(text.split(), tags, known):
            for context in contexts:
                counts[context][outcome] += 1
            if contexts[-1][0] == "unigram":
                counts["word", contexts[-1][1]][outcome[0]] += 1
                counts["feature", contexts[-1][1]][outcome[1]] += 1
    return counts


def smoothed(outcome, tables, last):
    total, rest, old = 0, 1, 0
    for seen in tables:
        if count := seen.total():
            weight = (1 - old / count) / (1 + len(seen) / count)
            total, rest, old = (
                total + rest * weight * seen[outcome] / count,
                rest * (1 - weight),
                count,
            )
    return total + rest * last


def probability(counts, outcome, contexts, vocabulary):
    last = 1 / 4
    if contexts[-1][0] == "unigram":
        last = smoothed(outcome[0], [counts["word", contexts[-1][1]]], 1 / vocabulary)
        last *= smoothed(outcome[1], [counts["feature", contexts[-1][1]]], 1 / 14)
    return smoothed(outcome, [counts[context] for context in contexts], last)


@pytest.mark.parametrize("text", ["Ann saw Lima", "Zed", "Lima Zed Ray saw", "Bo 77 ."])
def test_every_path_scores_as_the_story_says(text):
    sentences = Sentences.from_lists(words.split() for words, _ in TRAINING)
    spans = Spans.from_tags(np.concatenate([tags for _, tags in TRAINING]), sentences.bounds)
    model = IdentiFinder.from_state(IdentiFinder.estimate(sentences, spans, ["PER", "LOC"]).state())
    known = {word.lower() for word in sentences.words}
    halves = [
        {word for words, _ in half for word in words.lower().split()}
        for half in (TRAINING[:3], TRAINING[3:])
    ]
    tables = {True: counted(known), False: counted(halves[0] & halves[1])}
    words = text.split()
    chain = model.chain(Sentences.from_lists([words]))
    expected = {}
    for path in product(range(5), repeat=len(words)):
        if tuple(Spans.from_tags(np.array(path), chain.bounds).to_tags(len(words))) == path:
            story = events(words, path, known)
            expected[path] = sum(
                np.log(probability(tables[seen], *event, len(known) + 1)) for *event, seen in story
            )
            assert path_scores(chain, np.array(path))[0] == pytest.approx(expected[path])
    assert tuple(viterbi(chain)) == max(expected, key=expected.get)
    assert forward_backward(chain).log_partition[0] == pytest.approx(
        np.logaddexp.reduce(list(expected.values()))
    )

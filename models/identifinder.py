"""IdentiFinder (Bikel, Schwartz and Weischedel): a bigram language model for each name class.

Class 0 is NOT-A-NAME and class c + 1 is label c; one more number stands for the sentence's edge.
Words are numbered from 1, whatever their case, which their feature tells; 0 is the unknown word.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints
from probner.corpus.shapes import WordFeature, word_feature
from probner.corpus.spans import allowed_moves
from probner.kernels.chain import Chain, Floats
from probner.models.backoff import Counts, Level, backed_off
from probner.state import State

FEATURES = len(WordFeature)
UNKNOWN = 0
# Pairs <word, feature> are numbers too. These two cannot be any real pair's.
END, BEGIN = 0, 1


def _pairs(words: Ints, features: Ints) -> Ints:
    return 2 + words * FEATURES + features


def _by_first_use(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and each key's row. In this order the kernel reads memory mostly ahead."""
    distinct, rows = np.unique(keys, return_inverse=True)
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, rows, np.arange(len(keys)))
    is_first = firsts[rows] == np.arange(len(keys))
    return keys[is_first], (is_first.cumsum() - 1)[firsts[rows]]


def _is_known(pairs: Ints) -> np.ndarray:
    known: np.ndarray = (pairs - 2) // FEATURES != UNKNOWN
    return known


class Bigrams:
    """The three distributions and their back-off chains, from one set of counted events."""

    def __init__(self, tables: dict[str, Counts], classes: int, vocabulary: int) -> None:
        self.tables, self.classes, self.vocabulary = tables, classes, vocabulary

    @classmethod
    def count(
        cls, words: Ints, features: Ints, tags: Ints, bounds: Ints, classes: int, vocabulary: int
    ) -> Self:
        """Count the events that generate these tagged words."""
        names, pairs, edge = (tags + 1) // 2, _pairs(words, features), classes
        before, last_word, last_pair = np.roll(names, 1), np.roll(words, 1), np.roll(pairs, 1)
        before[bounds[:-1]], last_word[bounds[:-1]] = edge, vocabulary
        opens = (names != before) | (tags % 2 == 1)
        closes, finals = np.roll(opens, -1), bounds[1:] - 1

        def join(*parts: Ints | int) -> Ints:
            return np.concatenate([np.asarray(part) for part in parts])

        chosen = join(names[opens], np.full(len(finals), edge))
        after, after_word = (
            join(before[opens], names[finals]),
            join(last_word[opens], words[finals]),
        )
        ends = np.full(closes.sum(), END)
        emitted, emitter = join(pairs, ends), join(names, names[closes])
        previous = join(np.where(opens, BEGIN, last_pair), pairs[closes])
        emitted_word, emitted_feature = _parts(emitted, vocabulary)
        span = classes + 1
        tables = {
            "class_after_word": Counts.of(after_word * span + after, chosen),
            "class_after_class": Counts.of(after, chosen),
            "class": Counts.of(after * 0, chosen),
            "first": Counts.of(before[opens] * span + names[opens], pairs[opens]),
            "bigram": Counts.of(previous * span + emitter, emitted),
            "unigram": Counts.of(emitter, emitted),
            "word": Counts.of(emitter, emitted_word),
            "feature": Counts.of(emitter, emitted_feature),
        }
        return cls(tables, classes, vocabulary)

    def next_class(self, last_word: Ints, before: Ints, name: Ints) -> Floats:
        """P(NC | NC-1, w-1). In these three methods the arguments broadcast."""
        levels = [
            self.tables["class_after_word"].level(last_word * (self.classes + 1) + before, name),
            self.tables["class_after_class"].level(before, name),
            self.tables["class"].level(np.zeros(1, np.int64), name),
        ]
        return backed_off(levels, 1 / (self.classes + 1))

    def first_word(self, pair: Ints, before: Ints, name: Ints) -> Floats:
        """P(<w, f> | NC, NC-1)"""
        top = self.tables["first"].level(before * (self.classes + 1) + name, pair)
        return self._generate([top], pair, np.array(BEGIN), name)

    def later_word(self, pair: Ints, last_pair: Ints, name: Ints) -> Floats:
        """P(<w, f> | <w, f>-1, NC)"""
        return self._generate([], pair, last_pair, name)

    def _generate(self, above: list[Level], pair: Ints, last_pair: Ints, name: Ints) -> Floats:
        word, feature = _parts(pair, self.vocabulary)
        by_word, by_feature = self._factors
        bigram = self.tables["bigram"].level(last_pair * (self.classes + 1) + name, pair)
        return backed_off(
            [*above, bigram, self.tables["unigram"].level(name, pair)],
            by_word[word, name] * by_feature[feature, name],
        )

    @cached_property
    def _factors(self) -> list[Floats]:
        """P(w | NC) [V + 1, C] and P(f | NC) [FEATURES + 1, C].

        Each backs off by itself. As one level, with the count of the level above it, their product
        would get no weight.
        """
        return [
            backed_off(
                [self.tables[key].level(np.arange(self.classes), np.arange(size + 1)[:, None])],
                1 / size,
            )
            for key, size in [("word", self.vocabulary), ("feature", FEATURES)]
        ]

    def closing(self, pair: Ints) -> Floats:
        """[B] -> [B, C, C + 1]: each class ends after `pair`, before each class or the edge."""
        names, pair = np.arange(self.classes + 1), pair[:, None, None]
        ended = self.later_word(np.array(END), pair, names[:-1, None])
        return ended * self.next_class(_parts(pair, self.vocabulary)[0], names[:-1, None], names)

    def opening(self, pair: Ints) -> Floats:
        """[B] -> [B, C + 1, C]: `pair` opens each class, after each class or the edge."""
        names = np.arange(self.classes + 1)
        return self.first_word(pair[:, None, None], names[:, None], names[:-1])

    def continuing(self, bigram: Ints) -> Floats:
        """[B] two pairs in one number -> [B, C]: the second follows the first within each class."""
        return self.later_word(
            bigram[:, None] & 0xFFFFFFFF, bigram[:, None] >> 32, np.arange(self.classes)
        )


def _parts(pairs: Ints, vocabulary: int) -> tuple[Ints, Ints]:
    """Each pair's word and feature. The end of a class is <+end+, other>."""
    words, features = np.divmod(pairs - 2, FEATURES)
    return np.where(pairs == END, vocabulary, words), np.where(
        pairs == END, WordFeature.OTHER, features
    )


@dataclass(frozen=True, eq=False, repr=False)
class IdentiFinder:
    """A tagger that uses the `unseen` model wherever either word of a bigram is unknown."""

    labels: Sequence[str]
    words: list[str]
    seen: Bigrams
    unseen: Bigrams
    use_features: bool = True

    kind = "identifinder"

    @classmethod
    def estimate(
        cls, sentences: Sentences, spans: Spans, labels: Sequence[str], use_features: bool = True
    ) -> Self:
        """Count events in labelled sentences. Without `use_features`, every word's is OTHER."""
        distinct, rows = sentences.folded_vocabulary
        words, tags = rows + 1, spans.to_tags(len(rows))
        # Each half of the corpus, as seen with the other half's vocabulary.
        middle = sentences.bounds[len(sentences) // 2]
        in_both = np.isin(words, np.intersect1d(words[:middle], words[middle:]))
        features = _features(sentences, use_features)
        seen, unseen = (
            Bigrams.count(
                each, features, tags, sentences.bounds, len(labels) + 1, len(distinct) + 1
            )
            for each in (words, np.where(in_both, words, UNKNOWN))
        )
        return cls(list(labels), distinct, seen, unseen, use_features)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, 1)}

    def chain(self, sentences: Sentences) -> Chain:
        distinct, rows = sentences.vocabulary
        words = np.array([self._numbers.get(word.lower(), UNKNOWN) for word in distinct])[rows]
        pairs = _pairs(words, _features(sentences, self.use_features))
        lasts, is_final = np.roll(pairs, 1), np.zeros(len(pairs), bool)
        lasts[sentences.bounds[:-1]], is_final[sentences.bounds[1:] - 1] = BEGIN, True
        # All scores are computed once for each distinct bigram.
        keys, rows = _by_first_use((lasts << 32 | pairs) << 1 | is_final)
        bigrams, finals, edge = keys >> 1, np.flatnonzero(keys & 1), len(self.labels) + 1
        lasts, pairs = bigrams >> 32, bigrams & 0xFFFFFFFF
        firsts, known = np.flatnonzero(lasts == BEGIN), _is_known(pairs)
        both_known = known & _is_known(lasts)
        closing = self._either(Bigrams.closing, lasts, both_known)
        opening = self._either(Bigrams.opening, pairs, both_known)
        continuing = self._either(Bigrams.continuing, bigrams, both_known)
        ending = self._either(Bigrams.closing, pairs[finals], known[finals])

        tags, (opens, follows) = np.arange(2 * edge - 1), allowed_moves(len(self.labels))
        of_tag = (tags + 1) // 2
        # Each move is a change of class, or goes on in one; the last column is for forbidden moves.
        changes = (closing[:, :, :edge] + opening[:, :edge]).reshape(len(keys), -1)
        columns = np.column_stack([changes, continuing, np.full(len(keys), -np.inf)])
        is_change = (tags % 2 == 1) | (of_tag[:, None] != of_tag)
        chosen = np.where(is_change, of_tag[:, None] * edge + of_tag, edge * edge + of_tag)
        moves = columns.take(np.where(follows, chosen, -1), 1)

        edges = np.zeros((len(keys), len(tags)))
        edges[firsts] += opening[firsts, edge][:, of_tag]
        edges[finals] += ending[:, :, edge][:, of_tag]
        initial = np.log(
            self.seen.next_class(np.array(self.seen.vocabulary), np.array(edge), of_tag)
        )
        initial = np.where(opens, initial, -np.inf)
        return Chain(edges, moves, initial, np.zeros(len(tags)), sentences.bounds, rows)

    def _either(
        self, step: Callable[[Bigrams, Ints], Floats], keys: Ints, known: np.ndarray
    ) -> Floats:
        """A step's log-probabilities for each key, computed once for each distinct one."""
        distinct, rows = np.unique(np.where(known, -1 - keys, keys), return_inverse=True)
        parts = (
            step(self.seen, -1 - distinct[distinct < 0]),
            step(self.unseen, distinct[distinct >= 0]),
        )
        logs: Floats = np.log(np.concatenate(parts)).take(rows, 0)
        return logs

    def state(self) -> State:
        config = {
            "labels": list(self.labels),
            "words": self.words,
            "use_features": self.use_features,
        }
        arrays = {
            f"{name}/{key}": np.stack([table.events, table.counts])
            for name, model in [("seen", self.seen), ("unseen", self.unseen)]
            for key, table in model.tables.items()
        }
        return State(config | {"seen": {}, "unseen": {}}, arrays)

    @classmethod
    def from_state(cls, state: State, device: str | None = None) -> Self:
        labels, words = state.config["labels"], state.config["words"]
        seen, unseen = (
            Bigrams(
                {key: Counts(*rows) for key, rows in state.part(name).arrays.items()},
                len(labels) + 1,
                len(words) + 1,
            )
            for name in ("seen", "unseen")
        )
        return cls(labels, words, seen, unseen, state.config["use_features"])


def _features(sentences: Sentences, enabled: bool) -> Ints:
    distinct, rows = sentences.vocabulary
    if not enabled:
        return np.full(len(rows), WordFeature.OTHER)
    features: Ints = np.fromiter(map(word_feature, distinct), np.int64, len(distinct))[rows]
    firsts = sentences.bounds[:-1]
    features[firsts] = np.minimum(features[firsts], WordFeature.FIRST_WORD)
    return features

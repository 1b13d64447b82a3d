"""Restoring the case of headlines, and of text that is all in one case."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from probner.corpus.ragged import Ints, owners
from probner.corpus.sentences import Sentences
from probner.state import State

# In mixed-case text, a word in capitals up to this length is taken for an acronym.
ACRONYM_LETTERS = 4
# After these, a capital may only mark a beginning.
OPENERS = frozenset(['"', "“", "«", "„", ":", "-", "--", "–", "—", "¿", "¡", "``"])


def word_flags(
    sentences: Sentences, test: Callable[[str], bool], among: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """[N] whether each word passes a test, which runs once for each distinct word.

    With `among` [N], the other words fail it untested.
    """
    words, rows = sentences.vocabulary
    if among is None:
        return np.fromiter(map(test, words), bool, len(words))[rows]
    flags = np.zeros(len(words), bool)
    flags[rows[among]] = True
    flags[flags] = list(map(test, compress(words, flags.tolist())))
    return flags[rows] & among


def has_capital(word: str) -> bool:
    return word != word.lower()


def has_letter(word: str) -> bool:
    return word.lower() != word.upper()


def opening_words(sentences: Sentences) -> NDArray[np.bool_]:
    """[N] whether each word stands where any word would be capitalised."""
    is_word = word_flags(sentences, lambda word: any(map(str.isalnum, word)))
    earlier: NDArray[np.int64] = np.cumsum(is_word) - is_word
    first = earlier == earlier[sentences.bounds[:-1]][owners(sentences.bounds)]
    opening: NDArray[np.bool_] = first | np.roll(word_flags(sentences, OPENERS.__contains__), 1)
    return opening


def single_case(sentences: Sentences) -> NDArray[np.bool_]:
    """[N] whether each word's sentence lacks either capitals or small letters."""
    capitals, smalls = (
        _counts(sentences, word_flags(sentences, test))
        for test in (has_capital, lambda word: word != word.upper())
    )
    single: NDArray[np.bool_] = (capitals == 0) | (smalls == 0)
    return single


def shouted(sentences: Sentences) -> NDArray[np.bool_]:
    """[N] whether each word is in a run of capitals that holds a word too long for an acronym."""
    capitals = word_flags(sentences, str.isalpha, word_flags(sentences, str.isupper))
    long = word_flags(sentences, lambda word: len(word) > ACRONYM_LETTERS, capitals)
    runs = np.cumsum(~capitals)
    found: NDArray[np.bool_] = capitals & (np.bincount(runs, long)[runs] > 0)
    return found


def _counts(sentences: Sentences, flags: NDArray[np.bool_]) -> Ints:
    """[N] how many words are flagged in each word's sentence."""
    return np.add.reduceat(flags, sentences.bounds[:-1], dtype=np.int64).repeat(sentences.lengths)


def is_caseless(sentences: Sentences) -> bool:
    """Whether the text has too few capitals in mid-sentence to learn names from."""
    mixed = ~single_case(sentences)
    telling = mixed & ~opening_words(sentences) & word_flags(sentences, has_capital)
    return bool(mixed.mean() < 0.25 or telling.mean() < 0.002)


@dataclass(frozen=True, eq=False, repr=False)
class Casing:
    """The usual form of each word, and of pairs such as "New York" that differ from their words'.

    Both are keyed by their lower-case form. A word that is not known is taken for a name.

    Attributes:
        names: the keys, such as "chicago", that get their usual form in any sentence, because the
            vocabulary has them only with a capital.
    """

    forms: dict[str, str]
    names: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, sentences: Sentences, vocabulary: Iterable[str] = ()) -> Self:
        """From words in mid-sentence, then from a `vocabulary` listed from common to rare."""
        telling = ~opening_words(sentences) & ~single_case(sentences)
        telling &= word_flags(sentences, has_letter) & ~shouted(sentences)
        words = [
            word if kept else ""
            for word, kept in zip(sentences.words, telling.tolist(), strict=True)
        ]
        forms: dict[str, str] = {}
        for word in [
            *(word for word, _ in Counter(filter(None, words)).most_common()),
            *vocabulary,
        ]:
            if not (word.isupper() and len(word) > ACRONYM_LETTERS):
                forms.setdefault(word.lower(), word)
        pairs: dict[str, str] = {}
        for (first, second), _ in Counter(
            pair for pair in pairwise(words) if all(pair)
        ).most_common():
            pairs.setdefault(f"{first} {second}".lower(), f"{first} {second}")
        for key, pair in pairs.items():
            usual = [forms.get(word, word) for word in key.split(" ")]
            if all(word[:1].isupper() for word in pair.split(" ")) and any(map(str.islower, usual)):
                forms[key] = pair
        return cls(forms)

    def with_names(self, vocabulary: Iterable[str]) -> Self:
        """A copy that always raises the words that a `vocabulary` has only with a capital."""
        listed = set(vocabulary)
        keys = (key for key, form in self.forms.items() if form in listed and key not in listed)
        return replace(self, names=frozenset(key for key in keys if len(key) >= ACRONYM_LETTERS))

    def doubtful(self, sentences: Sentences) -> NDArray[np.bool_]:
        """[N] whether each word's case says nothing: in one case, or in A Title Like This."""
        short = _counts(sentences, word_flags(sentences, lambda w: len(w) > 3 and w.islower())) == 0
        raised = word_flags(
            sentences, lambda w: w.istitle() and self.forms.get(w.lower(), "").islower(), short
        )
        doubtful = (_counts(sentences, raised) >= 3) | single_case(sentences) | shouted(sentences)
        return word_flags(sentences, has_letter, doubtful)

    def restore(self, sentences: Sentences) -> Sentences:
        """The same sentences, with each doubtful word in its usual form."""
        doubtful = self.doubtful(sentences)
        if self.names:
            doubtful |= word_flags(sentences, self.names.__contains__)
        positions = np.flatnonzero(doubtful).tolist()
        if not positions:
            return sentences
        words, firsts = sentences.words.copy(), set(sentences.bounds.tolist())
        for at in positions:
            word = words[at]
            words[at] = self.forms.get(word.lower()) or _as_name(word)
        for before, at in pairwise(positions):
            if at == before + 1 and at not in firsts:
                pair = self.forms.get(f"{words[before]} {words[at]}".lower(), "").split(" ")
                if len(pair) == 2:
                    words[before : at + 1] = pair
        return replace(sentences, words=words)

    def state(self) -> State:
        flags = [key in self.names for key in self.forms]
        return State({"forms": list(self.forms.values())}, {"names": np.array(flags, bool)})

    @classmethod
    def from_state(cls, state: State) -> Self:
        forms = state.config["forms"]
        names = map(str.lower, compress(forms, state.arrays.get("names", ())))
        return cls({form.lower(): form for form in forms}, frozenset(names))


def _as_name(word: str) -> str:
    is_code = not word.replace("-", "").replace("'", "").isalpha()
    return word if is_code or (word.isupper() and len(word) < ACRONYM_LETTERS) else word.title()

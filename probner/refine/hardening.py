"""Damaged copies of labelled text, from which a tagger learns not to lean on capitals."""

import random
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import bounds_of

Tagged = list[tuple[str, int]]  # a sentence's words, each with its tag
Damage = Callable[[Tagged, random.Random], Tagged]

FRAGMENT_WORDS = 7
SYMBOLS = ("✨", "🙂", "🇳🇴", "→", "•", "™", "*", "|", "…")


def damaged(sentences: Sentences, spans: Spans, seed: int) -> tuple[Sentences, Spans]:
    """A copy with missing, excess or Title Case capitals, and careless punctuation.

    Half of the documents are damaged in one way throughout, and the others sentence by sentence.
    """
    rng, made = random.Random(seed), []
    kinds, weights = list(CASE_DAMAGE), list(CASE_DAMAGE.values())
    numbered = zip(_tagged(sentences, spans), sentences.documents.tolist(), strict=True)
    for _, document in groupby(numbered, lambda pair: pair[1]):
        throughout = rng.choices(kinds, weights) if rng.random() < 0.5 else None
        for sentence, _ in document:
            (damage,) = throughout or rng.choices(kinds, weights)
            if rng.random() < 0.2:
                sentence = _without_marks(sentence, between_names=False)
            made.append(_with_symbols(damage(sentence, rng), rng))
    return _joined(made, sentences.documents)


def shuffled(sentences: Sentences, spans: Spans, seed: int) -> tuple[Sentences, Spans]:
    """The sentences in random order and in short documents, so that no genre gives a clue."""
    rng, made = random.Random(seed), list(_tagged(sentences, spans))
    rng.shuffle(made)
    return _joined(made, np.cumsum([rng.random() < 0.5 for _ in made]))


def fragments(sentences: Sentences, spans: Spans, seed: int) -> tuple[Sentences, Spans]:
    """Short lines in random order, as in forms, lists and tables.

    They are the distinct mentions on their own, and the short sentences, also in Title Case. With
    them come the sentences that list names, without the commas between those.
    """
    rng, tags = random.Random(seed), spans.to_tags(len(sentences.words)).tolist()
    places = zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
    distinct = {tuple(zip(sentences.words[a:b], tags[a:b], strict=True)): None for a, b in places}
    made = list(map(list, distinct))
    for sentence in _tagged(sentences, spans):
        if len(sentence) <= FRAGMENT_WORDS:
            made += [sentence, _title_case(sentence, rng)]
        elif (joined := _without_marks(sentence, between_names=True)) != sentence:
            made.append(joined)
    return shuffled(*_joined(made, np.arange(len(made))), seed)


def _tagged(sentences: Sentences, spans: Spans) -> Iterable[Tagged]:
    tags = iter(spans.to_tags(len(sentences.words)).tolist())
    return ([(word, next(tags)) for word in sentence] for sentence in sentences)


def _joined(made: list[Tagged], documents: np.ndarray) -> tuple[Sentences, Spans]:
    bounds = bounds_of(list(map(len, made)))
    words = [word for sentence in made for word, _ in sentence]
    tags = np.array([tag for sentence in made for _, tag in sentence], np.int64)
    return Sentences(words, bounds, documents), Spans.from_tags(tags, bounds)


def _without_marks(sentence: Tagged, between_names: bool) -> Tagged:
    tags = [0, *(tag for _, tag in sentence), 0]
    return [
        (word, tag)
        for (word, tag), before, after in zip(sentence, tags, tags[2:], strict=False)
        if tag or word not in ',.:;"' or (between_names and not (before and after))
    ] or sentence


def _with_symbols(sentence: Tagged, rng: random.Random) -> Tagged:
    """A few names get a hash sign before them, or a symbol after them."""
    made = []
    for (word, tag), (_, after) in pairwise([*sentence, ("", 0)]):
        if tag % 2 and not after and rng.random() < 0.03:
            made.append(("#", 0))
        made.append((word, tag))
        if tag and not after and rng.random() < 0.02:
            made.append((rng.choice(SYMBOLS), 0))
    return made


def _raised(word: str) -> str:
    return word[0].upper() + word[1:]


def _lower_case(sentence: Tagged, rng: random.Random) -> Tagged:
    return [(word.lower(), tag) for word, tag in sentence]


def _upper_case(sentence: Tagged, rng: random.Random) -> Tagged:
    return [(word.upper(), tag) for word, tag in sentence]


def _title_case(sentence: Tagged, rng: random.Random) -> Tagged:
    shortest = rng.choice([1, 4])
    return [(_raised(word) if len(word) >= shortest else word, tag) for word, tag in sentence]


def _careless_names(sentence: Tagged, rng: random.Random) -> Tagged:
    """Most names in lower case or in capitals, and the rest of the sentence as it was."""
    spellings: list[Callable[[str], str]] = [str.lower, str.lower, str.lower, str.upper, str]
    made, spell = [], spellings[-1]
    for word, tag in sentence:
        if tag % 2:
            spell = rng.choice(spellings)
        made.append((spell(word) if tag else word, tag))
    return made


def _excess_capitals(sentence: Tagged, rng: random.Random) -> Tagged:
    """Short runs of ordinary words raised, above all just before a name, as titles are."""
    made, chance = [], 0.0
    for word, tag in reversed(sentence):
        if not tag and len(word) > 3 and rng.random() < max(chance, 0.15):
            word, chance = word.upper() if rng.random() < 0.2 else _raised(word), 0.5
        else:
            chance = 0.7 if tag else 0.0
        made.append((word, tag))
    return made[::-1]


# Each kind of damage, and its share of the sentences.
CASE_DAMAGE: dict[Damage, float] = {
    _lower_case: 0.25,
    _upper_case: 0.1,
    _title_case: 0.2,
    _careless_names: 0.2,
    _excess_capitals: 0.25,
}

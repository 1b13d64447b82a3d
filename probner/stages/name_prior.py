"""Each word's evidence of being part of a name: the GHMM's cluster, 0.5 where it says nothing."""

from typing import Any

import numpy as np
from torch import Tensor

from probner.corpus import Sentences
from probner.corpus.casing import has_capital, has_letter, opening_words, word_flags
from probner.embeddings.pieces import split_words
from probner.kernels.chain import Floats
from probner.language import Language
from probner.stages.fitting import either, sharpened

CAPITALISED = 0.98
LOWER_CASE = 0.003
NAME_SHARE = 0.2  # of words, roughly


def from_capitals(sentences: Sentences, doubtful: np.ndarray, language: Language) -> Floats:
    """[N] by case in mid-sentence; where that is `doubtful` or forced, by case elsewhere."""
    capital = word_flags(sentences, lambda word: has_capital(word) and not word[0].isdigit())
    opening, rows = opening_words(sentences) | doubtful, sentences.folded_vocabulary[1]
    seen, raised = (np.bincount(rows, ~opening & flags)[rows] for flags in (True, capital))
    prior = np.where(opening, (raised + 0.25) / (seen + 0.5), 1.0) * capital
    if language.capitalised_nouns:
        prior *= _unlike_a_noun(sentences, language, capital, rows)
    return prior.clip(LOWER_CASE, CAPITALISED)


def from_vocabulary(sentences: Sentences, tokenizer: Any) -> Floats:
    """[N] for text without case, by how a cased tokenizer splits each word's spellings."""
    words, rows = sentences.vocabulary
    spellings = ([spell(word) for word in words] for spell in (str.lower, str.title, str.upper))
    splits = zip(
        *(split_words(tokenizer.backend_tokenizer, each) for each in spellings), strict=True
    )
    odds = [
        _spelling_evidence(lower, min(title, upper, key=lambda ids: (len(ids), ids[0])))
        if has_letter(word[0])
        else LOWER_CASE
        for word, (lower, title, upper) in zip(words, splits, strict=True)
    ]
    return np.array(odds)[rows]


def ordinary_words(sentences: Sentences, tokenizer: Any) -> np.ndarray:
    """[N] whether each word's lower-case form is in the text, or whole in a cased vocabulary."""
    words, rows = sentences.vocabulary
    lower, written = [word.lower() for word in words], set(words)
    splits = zip(words, lower, split_words(tokenizer.backend_tokenizer, lower), strict=True)
    flags = [
        len(word) > 2 and not word.isupper() and (len(pieces) == 1 or form in written)
        for word, form, pieces in splits
    ]
    return np.array(flags)[rows]


def firmed(guess: Floats, components: Tensor) -> Floats:
    """A guessed prior [N], made firm by a mixture over the words' vectors [N, D]."""
    prior = NAME_SHARE * guess / (NAME_SHARE * guess + (1 - NAME_SHARE) * (1 - guess))
    is_name = sharpened(components, either(prior), temperature=3)[:, 1].numpy() > 0.5
    return np.where(is_name, CAPITALISED, LOWER_CASE)


def _spelling_evidence(lower: list[int], raised: list[int]) -> float:
    if len(lower) == len(raised) == 1:
        return 0.6 if raised[0] < lower[0] else 0.1
    if len(lower) == 1:
        return 0.03
    return 0.97 if len(raised) < len(lower) else 0.9 if len(raised) == len(lower) else 0.5


def _unlike_a_noun(sentences: Sentences, language: Language, capital: Any, rows: Any) -> Floats:
    """Where all nouns have capitals, a name is a word that seldom follows an article."""
    article = article_flags(sentences, language)
    adjective = ~capital & word_flags(sentences, has_letter)
    introduced = np.roll(article, 1) | (np.roll(article, 2) & np.roll(adjective, 1))
    share = np.bincount(rows, introduced)[rows] / np.bincount(rows)[rows]
    return np.where(share > 0.2, 0.15, 0.85)


def article_flags(sentences: Sentences, language: Language) -> np.ndarray:
    articles = set(language.articles.lower().split())
    return word_flags(sentences, lambda word: word.lower() in articles)

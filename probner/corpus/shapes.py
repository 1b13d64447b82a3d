"""The 14 word features of IdentiFinder (Bikel et al.), for any script."""

from enum import IntEnum


class WordFeature(IntEnum):
    """In order of precedence."""

    TWO_DIGIT_NUMBER = 0
    FOUR_DIGIT_NUMBER = 1
    DIGIT_AND_LETTER = 2
    DIGIT_AND_DASH = 3
    DIGIT_AND_SLASH = 4
    DIGIT_AND_COMMA = 5
    DIGIT_AND_PERIOD = 6
    OTHER_NUMBER = 7
    ALL_CAPITALS = 8
    CAPITAL_AND_PERIOD = 9
    FIRST_WORD = 10
    INITIAL_CAPITAL = 11
    LOWER_CASE = 12
    OTHER = 13


_BESIDE_DIGITS = (
    ("-‐‑‒–—−", WordFeature.DIGIT_AND_DASH),
    ("/⁄", WordFeature.DIGIT_AND_SLASH),
    (",", WordFeature.DIGIT_AND_COMMA),
    (".", WordFeature.DIGIT_AND_PERIOD),
)


def word_feature(word: str) -> WordFeature:
    """The feature of a word that does not open its sentence.

    In one that does, FIRST_WORD takes the place of every feature after it.
    """
    if word.isalpha():
        if word.islower() and word.isascii():  # the commonest case, quickly
            return WordFeature.LOWER_CASE
    elif any(map(str.isdecimal, word)):
        return _number_feature(word)
    if word.isupper():
        if len(word) == 2 and word[1] == ".":
            return WordFeature.CAPITAL_AND_PERIOD
        if word.isalpha():
            return WordFeature.ALL_CAPITALS
    if word[:1].istitle():
        return WordFeature.INITIAL_CAPITAL
    return WordFeature.LOWER_CASE if word[:1].islower() else WordFeature.OTHER


def _number_feature(word: str) -> WordFeature:
    if word.isdecimal() and len(word) in {2, 4}:
        return WordFeature.TWO_DIGIT_NUMBER if len(word) == 2 else WordFeature.FOUR_DIGIT_NUMBER
    if any(map(str.isalpha, word)):
        return WordFeature.DIGIT_AND_LETTER
    for marks, feature in _BESIDE_DIGITS:
        if any(mark in word for mark in marks):
            return feature
    return WordFeature.OTHER_NUMBER

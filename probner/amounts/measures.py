"""Money, percentages and quantities: a number, and what stands beside it."""

import re
from collections.abc import Iterator

from probner.amounts.cldr import Cldr
from probner.amounts.expressions import END, GAP, START, any_of, any_word, before, compiled
from probner.amounts.lexicon import listed
from probner.amounts.numbers import Number, Numbers
from probner.amounts.overlay import Match
from probner.language import load_language

CURRENCY_SYMBOL = r"[$¢£¥฿\u20a0-\u20c0]"
_SPACE = rf"(?:-|{GAP})?"


class Measures:
    """Finds the money, percentages and quantities of one language."""

    def __init__(self, language: str, cldr: Cldr) -> None:
        def words(key: str) -> str:
            return any_word(listed(language, key))

        self._numbers = Numbers(language, cldr)
        of = rf"(?:{words('numbers.of')}{GAP}?)?"

        never = set(listed(language, "money.never"))
        signs = any_of([*cldr.currency_codes() - never, *listed(language, "money.signs")])
        sign = rf"(?-i:(?:[A-Z]{{1,3}}|U\.S\.)?{CURRENCY_SYMBOL}|{signs})"
        letter = rf"(?:{words('money.letters')}(?![^\W\d]))?"
        self._sign_before = compiled(rf"(?:{START}{sign}|{CURRENCY_SYMBOL})(?P<gap>{GAP})?\Z")
        self._letter = compiled(letter)
        self._sign_after = compiled(rf"(?:{GAP}?{letter}{GAP}?){sign}(?!\w|\.\d)")
        self._currency = compiled(rf"{_SPACE}{of}{_currency_name(language, cldr)}{END}")
        self._doubtful = {word.lower() for word in listed(language, "money.doubtful")}
        self._weighing = compiled(START + words("money.weighing") + END)
        self._of = compiled(rf"{GAP}{words('numbers.of')}{END}")

        percent = {*listed(language, "percent.words"), *cldr.percent_words()}
        self._percent = compiled(rf"{_SPACE}{any_word(percent)}(?:(?<!\w)|{END})")
        self._fraction = compiled(rf"{START}(?:\w{{3,5}}-)?{words('numbers.fractions')}{GAP}{of}\Z")

        no_units = set(listed(language, "quantity.never"))
        names = any_word({*cldr.units("long"), *listed(language, "quantity.words")} - no_units)
        symbols = {*cldr.units("short"), *listed(language, "quantity.symbols")} - no_units
        self._unit_name = compiled(rf"{_SPACE}{of}{names}{END}")
        self._unit_symbol = compiled(rf"{_SPACE}(?-i:{any_of(symbols)})(?![\w'’])")
        self._to = compiled(rf"{GAP}{words('numbers.to')}{GAP}")

    def find(self, text: str) -> Iterator[Match]:
        bare = None
        for number in self._numbers.find(text):
            match = self._with_sign(text, number) or self._with_unit(text, number)
            if match is None:
                bare = None if number.is_like_year else number
                continue
            yield match
            # The first number of "5 to 10 percent" shares the unit of the second.
            shares_unit = bare and bare.in_digits and match.start == number.start
            if bare and shares_unit and self._to.fullmatch(text, bare.end, number.start):
                yield Match(bare.start, bare.end, match.kind, is_firm=False)
            bare = None

    def _with_sign(self, text: str, number: Number) -> Match | None:
        """Money with a symbol or a code, such as "$5m" or "5 EUR"."""
        if not number.in_digits:
            return None
        if sign := self._sign_after.match(text, number.end):
            return None if _is_in_word(text, number) else Match(number.start, sign.end(), "money")
        sign = before(self._sign_before, text, number.start)
        if sign is None or (number.is_like_year and sign["gap"] and sign[0].strip().isalpha()):
            return None
        letter = self._letter.match(text, number.end)
        return Match(sign.start(), letter.end() if letter else number.end, "money")

    def _with_unit(self, text: str, number: Number) -> Match | None:
        if _is_in_word(text, number):
            return None
        if percent := self._percent.match(text, number.end):
            fraction = before(self._fraction, text, number.start)
            return Match(fraction.start() if fraction else number.start, percent.end(), "percent")
        unit = self._unit_name.match(text, number.end)
        if unit is None and number.in_digits:
            unit = self._unit_symbol.match(text, number.end)
        currency = self._currency.match(text, number.end)
        if not number.is_elaborate and self._of.match(text, number.end):
            return None  # "millions of dollars" is an amount, but "line 10 of the metro" is not
        if currency and self._is_money(text, number, currency, unit):
            return Match(number.start, currency.end(), "money")
        return unit and Match(number.start, unit.end(), "quantity")

    def _is_money(
        self, text: str, number: Number, currency: re.Match[str], unit: re.Match[str] | None
    ) -> bool:
        """Whether a currency's name is meant as one, since "won" is a verb and "pound" a weight."""
        if currency[0].strip().lstrip("-").lower() in self._doubtful and not number.is_elaborate:
            return False
        if unit and unit.end() >= currency.end():
            is_weight = (
                unit.end() > currency.end()
                or (unit[0].startswith("-") and not number.is_elaborate)
                or self._of.match(text, unit.end())
                or before(self._weighing, text, number.start)
            )
            return not is_weight
        return True


def _is_in_word(text: str, number: Number) -> bool:
    return text[number.start - 1 : number.start].isalpha()


def _currency_name(language: str, cldr: Cldr) -> str:
    """An expression for a currency's noun, with or without its country."""
    is_noun_first = load_language(language, any_code=True).head_first
    nouns, countries = (
        set(listed(language, "money.nouns")),
        set(listed(language, "money.countries")),
    )
    for name in cldr.currency_names():
        if is_noun_first:
            noun, _, country = name.partition(" ")
        else:
            country, _, noun = name.replace("-", " ").rpartition(" ")
        nouns.add(noun)
        countries.add(country)
    never = {word.lower() for word in listed(language, "money.never") if not word.isupper()}
    nouns = {noun for noun in nouns - cldr.currency_codes() if noun.lower() not in never}
    noun, country = any_word(nouns), any_word(countries)
    return rf"{noun}(?:{GAP}{country})?" if is_noun_first else rf"(?:{country}(?:-|{GAP}))?{noun}"

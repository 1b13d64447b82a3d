"""A language's words for numbers, days, currencies and units, from the Unicode CLDR."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from babel import Locale, UnknownLocaleError
from babel.dates import get_relative_name
from babel.numbers import format_compact_decimal, get_currency_name, list_currencies
from babel.units import format_unit
from unicode_rbnf import FormatPurpose, RbnfEngine

from probner.amounts.lexicon import listed

MEASURED = set(
    "area digital electric energy frequency length mass power pressure speed temperature "
    "volume".split()
)
# Units whose names are far more often ordinary words.
RARE_UNITS = re.compile(
    r"-(point|rod|chain|rin|sun|ken|cho|sai|fun|slug|stone|grain|drop|dram|pinch|jigger|gray|henry"
    r"|siemens|pascal|atmosphere|generic|beaufort|light-speed|\w+-jp)$"
)


class Cldr:
    """The words of a language's locales. A language that CLDR lacks has those of English."""

    def __init__(self, language: str) -> None:
        self.locales = [Locale("en")]
        with suppress(UnknownLocaleError, ValueError):
            codes = language, *listed(language, "locales")
            self.locales = [Locale.parse(code, sep="-") for code in codes]

    def spelled(self, numbers: Iterable[int], ordinal: bool = False) -> set[str]:
        """Every form of the numbers in words."""
        language = self.locales[0].language
        if language not in RbnfEngine.get_supported_languages():
            return set()
        engine, forms = RbnfEngine.for_language(language), set[str]()
        purpose = FormatPurpose.ORDINAL if ordinal else FormatPurpose.CARDINAL
        for number in numbers:
            with suppress(ValueError):  # some languages have no rules for ordinals
                forms.update(engine.format_number(number, purpose).text_by_ruleset.values())
        return forms

    def scales(self) -> set[str]:
        """Words such as "million" and "Mrd.", but no single letters."""
        return {
            word
            for locale in self.locales
            for number in (count * 1000**power for count in (1, 2) for power in range(1, 5))
            for style in ("short", "long")
            for word in format_compact_decimal(number, format_type=style, locale=locale).split()
            if word[0].isalpha() and len(word) > 1
        }

    def months(self, width: str) -> set[str]:
        return {name for each in self.locales for name in each.months["format"][width].values()}

    def weekdays(self, width: str) -> set[str]:
        return {name for each in self.locales for name in each.days["format"][width].values()}

    def quarters(self) -> set[str]:
        """Such as "Q1", "1st quarter" and "first quarter"."""
        names = set()
        for locale in self.locales:
            for number, name in locale.quarters["format"]["wide"].items():
                noun = name.split()[-1]
                names |= {name, locale.quarters["format"]["abbreviated"][number]}
                names |= {f"{ordinal} {noun}" for ordinal in self.spelled([number], ordinal=True)}
        return names

    def eras(self) -> set[str]:
        return {name for each in self.locales for name in each.eras["abbreviated"].values()}

    def relative_days(self) -> set[str]:
        """From the day before yesterday to the day after tomorrow."""
        names = (get_relative_name("day", days, locale=self.locales[0]) for days in range(-2, 3))
        return set(filter(None, names))

    def parts_of_day(self) -> set[str]:
        """Such as "in the morning"."""
        periods = self.locales[0].day_periods["format"]["wide"]
        return {name for key, name in periods.items() if key[-1].isdigit()}

    def currency_codes(self) -> set[str]:
        """ISO codes, without those of metals and units of account, which begin with X."""
        return {code for code in list_currencies() if not code.startswith("X")}

    def currency_names(self) -> set[str]:
        """Such as "Swiss franc" and "Swiss francs"."""
        return {
            get_currency_name(code, count, locale).partition("(")[0].strip()
            for locale in self.locales
            for code in self.currency_codes()
            for count in (1, 2)
        }

    def percent_words(self) -> set[str]:
        return self._unit_forms("concentr-percent", "long")

    def units(self, length: Literal["long", "short"]) -> set[str]:
        """Units in the singular and plural: "long" gives their names, and "short" their symbols."""
        return {
            form
            for unit in map(str, self.locales[0].unit_display_names)
            if unit.partition("-")[0] in MEASURED and not RARE_UNITS.search(unit)
            for form in self._unit_forms(unit, length)
        }

    def _unit_forms(self, unit: str, length: Literal["long", "short"]) -> set[str]:
        return {
            format_unit(count, unit, length, locale=locale).removeprefix(str(count)).strip()
            for locale in self.locales
            for count in (1, 2)
        }

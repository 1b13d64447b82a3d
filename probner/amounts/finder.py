"""All the patterns of a language, applied together."""

from collections.abc import Callable, Iterator
from functools import cache

from probner.amounts.overlay import Match, without_overlaps


def find_amounts(text: str, language: str) -> list[Match]:
    """The matches of every kind, in order and without overlaps.

    The kinds are found together because they explain each other: "1999 euros" holds no year.
    """
    return without_overlaps(match for find in _finders(language) for match in find(text))


@cache
def _finders(language: str) -> list[Callable[[str], Iterator[Match]]]:
    # A model without such types never pays for these imports.
    from probner.amounts.addresses import find_addresses
    from probner.amounts.cldr import Cldr
    from probner.amounts.dates import Dates
    from probner.amounts.measures import Measures
    from probner.amounts.times import Times

    cldr = Cldr(language)
    return [find_addresses, *(kind(language, cldr).find for kind in (Measures, Dates, Times))]

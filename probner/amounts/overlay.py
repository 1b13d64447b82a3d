"""Laying the matches of patterns and a tagger's entities over each other."""

from collections.abc import Iterable
from typing import NamedTuple

from probner.corpus import Entity

# A pattern has no probability, so these scores only rank its matches.
FIRM_SCORE = 0.95
TENTATIVE_SCORE = 0.7


class Match(NamedTuple):
    """A stretch of text of some kind. If it is not firm, it gives way to whatever it overlaps."""

    start: int
    end: int
    kind: str
    is_firm: bool = True


def without_overlaps(matches: Iterable[Match]) -> list[Match]:
    """The matches that win, in reading order: firm ones, then longer ones, then the first given."""
    ranked = sorted(matches, key=lambda match: (not match.is_firm, match.start - match.end))
    taken, kept = bytearray(max((match.end for match in ranked), default=0)), []
    for match in ranked:
        if taken.find(1, match.start, match.end) < 0:
            taken[match.start : match.end] = b"\1" * (match.end - match.start)
            kept.append(match)
    return sorted(kept)


def overlay(text: str, entities: list[Entity], matches: list[Match]) -> list[Entity]:
    """A tagger's entities together with matches, each of which takes its kind as its label.

    The entities count as firm, and lose only a tie. So "Sunday Times" stays a name, while the
    "U.S." of "5 U.S. dollars" does not.
    """
    if not matches:
        return entities
    tagged = {Match(entity.start, entity.end, entity.label): entity for entity in entities}
    return [
        tagged.get(match) or _as_entity(text, match)
        for match in without_overlaps([*matches, *tagged])
    ]


def _as_entity(text: str, match: Match) -> Entity:
    score = FIRM_SCORE if match.is_firm else TENTATIVE_SCORE
    return Entity(match.start, match.end, text[match.start : match.end], match.kind, score)

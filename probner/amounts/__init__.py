"""Dates, times, amounts and addresses, found by patterns over a text's characters."""

from probner.amounts.finder import find_amounts
from probner.amounts.kinds import KINDS, kinds_of
from probner.amounts.overlay import Match, overlay

__all__ = ["KINDS", "Match", "find_amounts", "kinds_of", "overlay"]

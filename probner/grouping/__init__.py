"""From mentions to the distinct entities that they name."""

from probner.grouping.tally import DistinctEntity, Tally, group_entities

__all__ = ["DistinctEntity", "Tally", "group_entities"]

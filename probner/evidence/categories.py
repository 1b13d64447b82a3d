"""What a candidate can turn out to be: a type that was asked for, or something to leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from probner.language import EntityType, Language

REJECTED = -1
OTHER_NAME, OTHER_PHRASE = "other name", "other phrase"


class Category(NamedTuple):
    """One component of the type model.

    Attributes:
        name: its type's label, or the name of what is left out, such as "dates".
        label: its type's number, or `REJECTED`.
        family: the language's own type that it is, or is a part of, such as "ORG".
        plurals: the language's nouns for it. A user's own type has none here.
    """

    name: str
    label: int = REJECTED
    family: str | None = None
    plurals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Categories:
    """The K categories for some `types`. A broad type has several, such as companies and teams."""

    types: Sequence[EntityType]
    members: Sequence[Category]

    @classmethod
    def of(cls, types: Sequence[EntityType], language: Language) -> Self:
        """The types, then the language's other types and background, then all that remains."""

        def groups(name: str, label: int, family: str | None, words: str) -> list[Category]:
            return [Category(name, label, family, tuple(part.split())) for part in words.split(";")]

        members = []
        for label, each in enumerate(types):
            if each.family is None:
                members.append(Category(each.label, label))
            else:
                members += groups(each.label, label, each.family, ";".join(each.words))
        asked = {each.family for each in types}
        for family, table in language.types.items():
            if family not in asked:
                members += groups(family, REJECTED, family, table["words"])
        for name, words in language.background.items():
            members += groups(name, REJECTED, None, words)
        return cls(types, [*members, Category(OTHER_NAME), Category(OTHER_PHRASE)])

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Category]:
        return iter(self.members)

    @property
    def labels(self) -> Tensor:
        """[K] each category's type, by number, or `REJECTED`."""
        return torch.tensor([each.label for each in self])

    @property
    def all_general(self) -> bool:
        """Whether every type is one of the language's own, which are always proper names."""
        return all(each.family for each in self.types)

    def named(self, name: str) -> Tensor:
        """[K] flags for the categories of one type."""
        return torch.tensor([each.name == name for each in self])

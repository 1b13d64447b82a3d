"""From the words that name a type to the pieces that the language model can predict."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import torch

from probner.embeddings.prompter import Prompter
from probner.language import EntityType, Language

STAND_INS = 3


class Kind(NamedTuple):
    """A type that was asked for, or a background kind that keeps other things out of those.

    Attributes:
        groups: the ids of its plural nouns, for each of its components.
        modifiers: the ids of the other words in its names, such as "rock" in "rock band".
    """

    label: str
    groups: list[list[int]]
    modifiers: list[int]

    @property
    def pieces(self) -> list[int]:
        return [piece for group in self.groups for piece in group]


def kinds_of(types: Sequence[EntityType], language: Language, prompter: Prompter) -> list[Kind]:
    """The types, then the language's other types and its background, less the words taken."""
    own = {each.label: _specific(each, language, prompter) for each in types if not each.general}
    taken = {piece for kind in own.values() for piece in kind.pieces}
    kinds = [
        own.get(each.label) or general_kind(each.label, each.words, prompter, taken)
        for each in types
    ]
    taken |= {piece for kind in kinds for piece in kind.pieces}
    others = {
        label: table["words"] for label, table in language.types.items()
    } | language.background
    background = (
        general_kind(label, words.split(";"), prompter, taken) for label, words in others.items()
    )
    return kinds + [kind for kind in background if kind.pieces]


def general_kind(
    label: str, groups: Iterable[str], prompter: Prompter, taken: Container[int] = ()
) -> Kind:
    """The words of each group that are in the vocabulary, and not `taken`."""
    found = (map(prompter.piece_of, group.split()) for group in groups)
    return Kind(
        label, [[p for p in pieces if p is not None and p not in taken] for pieces in found], []
    )


def _specific(entity_type: EntityType, language: Language, prompter: Prompter) -> Kind:
    pieces: list[int] = []
    modifiers: list[int | None] = []
    for name in entity_type.words:
        words = name.split()
        at = 0 if language.head_first or "of" in words[1:2] else len(words) - 1
        head = words[at].capitalize() if language.capitalised_nouns else words[at].lower()
        pieces += _plural(head, language, prompter)
        others = words[:at] + words[at + 1 :]
        modifiers += [
            prompter.piece_of(spell(word)) for word in others for spell in (str.lower, str.title)
        ]
    if not pieces:
        things = sorted(entity_type.examples or entity_type.words)
        pieces = _stand_ins([text.split() for text in things], language, prompter)
    return Kind(entity_type.label, [sorted(set(pieces))], sorted(set(filter(None, modifiers))))


def _plural(noun: str, language: Language, prompter: Prompter) -> list[int]:
    """The noun's plural, or else the noun itself, which may be one already."""
    for form in [*language.plurals_of(noun), noun]:
        if (piece := prompter.piece_of(form)) is not None:
            return [piece]
    return []


def _stand_ins(names: list[list[str]], language: Language, prompter: Prompter) -> list[int]:
    """For a noun that is not in the vocabulary: the model's own words for such things."""
    states = prompter.states([[*language.fill(words, [None]), "."] for words in names])
    likeliest = torch.cat(list(prompter.distributions(states))).mean(0).topk(30).indices.tolist()
    return [piece for piece in likeliest if prompter.word_of(piece)][:STAND_INS]

"""From the words that name a type to the pieces that the language model can predict."""

from collections.abc import Container, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from probner.embeddings.prompter import Prompter
from probner.language import EntityType, Language

STAND_INS = 3
LIKELIEST = 200  # words, among which they are chosen
PREDICTED_RANK = 100
LIKENESS_WEIGHT = 40.0  # a stand-in's log-odds for each unit of cosine with the singular noun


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
    found = (_whole(group.split(), prompter) for group in groups)
    return Kind(label, [[piece for piece in pieces if piece not in taken] for pieces in found], [])


def own_nouns(types: Sequence[EntityType], language: Language) -> set[str]:
    """The nouns that name the types, singular and plural, in lower case."""
    names = (name for each in types if not each.general for name in each.words)
    nouns = {_parts(name, language)[0].lower() for name in names}
    return nouns.union(*map(language.plurals_of, nouns))


def _parts(name: str, language: Language) -> tuple[str, list[str]]:
    """A name's head noun, and its other words."""
    words = name.split()
    head = words.pop(0 if language.head_first or "of" in words[1:2] else -1)
    return head.capitalize() if language.capitalised_nouns else head.lower(), words


def _specific(entity_type: EntityType, language: Language, prompter: Prompter) -> Kind:
    heads, others = zip(*(_parts(name, language) for name in entity_type.words), strict=True)
    modifiers = [
        prompter.piece_of(spell(word))
        for words in others
        for word in words
        for spell in (str.lower, str.title)
    ]
    pieces = [piece for head in heads for piece in _plural(head, language, prompter)]
    if not pieces:
        pieces = _stand_ins(entity_type, heads, language, prompter)
    return Kind(entity_type.label, [sorted(set(pieces))], sorted(set(filter(None, modifiers))))


def _plural(noun: str, language: Language, prompter: Prompter) -> list[int]:
    """The noun's plural, which may be the noun itself."""
    forms = language.plurals_of(noun)
    if language.looks_plural(noun) or not forms:
        forms.append(noun)
    return _whole(forms, prompter)[:1]


def _whole(words: Iterable[str], prompter: Prompter) -> list[int]:
    return [piece for piece in map(prompter.piece_of, words) if piece is not None]


def _stand_ins(
    entity_type: EntityType, nouns: Sequence[str], language: Language, prompter: Prompter
) -> list[int]:
    """For nouns whose plural is not in the vocabulary: the model's own words for such things.

    Where it has the singular, words of like meaning are preferred. A noun that it predicts for
    those words, as it does "software" or "teeth", needs no plural and no stand-in.
    """
    things = sorted(entity_type.examples or entity_type.words)
    chances, likeliest = _predictions(things, language, prompter).mean(0).sort(descending=True)
    chances, likeliest = chances[:LIKELIEST], likeliest[:LIKELIEST]
    stems = (noun[:-n] for noun in nouns for n in (1, 2) if noun in language.plurals_of(noun[:-n]))
    given = _whole(nouns, prompter)
    if singulars := given or _whole(stems, prompter)[:1]:
        likeness = prompter.word_vectors(likeliest) @ prompter.word_vectors(singulars).mean(0)
        likeliest = likeliest[(chances.log() + LIKENESS_WEIGHT * likeness).argsort(descending=True)]
    others = (prompter.word_of(piece) for piece in likeliest.tolist() if piece not in singulars)
    words = list(islice(filter(None, others), STAND_INS))
    if given and words:
        predictions = _predictions(words, language, prompter)
        ranks = (predictions > predictions[:, given].amax(1, keepdim=True)).sum(1)
        if ranks.min() < PREDICTED_RANK:
            return given
    return given + _whole(words, prompter)


def _predictions(things: list[str], language: Language, prompter: Prompter) -> Tensor:
    """[len(things), V] what each is said to be one of."""
    states = prompter.states([[*language.fill(text.split(), [None]), "."] for text in things])
    return torch.cat(list(prompter.distributions(states)))

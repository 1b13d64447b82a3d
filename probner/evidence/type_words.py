"""From the words that name a type to the pieces that the language model can predict."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from probner.embeddings.prompter import Prompter
from probner.evidence.categories import Categories
from probner.language import EntityType, Language

STAND_INS = 3
LIKELIEST = 200  # words, among which they are chosen
PREDICTED_RANK = 100
LIKENESS_WEIGHT = 40.0  # a stand-in's log-odds for each unit of cosine with the singular noun


class TypeWords(NamedTuple):
    """A category's words, as ids in the encoder's vocabulary.

    Attributes:
        plurals: its plural nouns.
        modifiers: the other words in its names, such as "rock" in "rock band".
    """

    plurals: list[int]
    modifiers: list[int]


def type_words_of(
    categories: Categories, language: Language, prompter: Prompter
) -> list[TypeWords]:
    """Each category's words. The language's own categories give up those that a user's type has."""
    own = {
        label: _specific(each, language, prompter)
        for label, each in enumerate(categories.types)
        if each.family is None
    }
    taken = {piece for words in own.values() for piece in words.plurals}
    return [
        own.get(each.label)
        or TypeWords([p for p in whole_pieces(each.plurals, prompter) if p not in taken], [])
        for each in categories
    ]


def own_nouns(types: Sequence[EntityType], language: Language) -> set[str]:
    """The nouns that name the types, singular and plural, in lower case."""
    names = (name for each in types if not each.family for name in each.words)
    nouns = {_parts(name, language)[0].lower() for name in names}
    return nouns.union(*map(language.plurals_of, nouns))


def _parts(name: str, language: Language) -> tuple[str, list[str]]:
    """A name's head noun, and its other words."""
    words = name.split()
    head = words.pop(0 if language.head_first or "of" in words[1:2] else -1)
    return head.capitalize() if language.capitalised_nouns else head.lower(), words


def _specific(entity_type: EntityType, language: Language, prompter: Prompter) -> TypeWords:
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
    return TypeWords(sorted(set(pieces)), sorted(set(filter(None, modifiers))))


def _plural(noun: str, language: Language, prompter: Prompter) -> list[int]:
    """The noun's plural, which may be the noun itself."""
    forms = language.plurals_of(noun)
    if language.looks_plural(noun) or not forms:
        forms.append(noun)
    return whole_pieces(forms, prompter)[:1]


def whole_pieces(words: Iterable[str], prompter: Prompter) -> list[int]:
    """The ids of those words that the vocabulary has whole."""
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
    given = whole_pieces(nouns, prompter)
    if singulars := given or whole_pieces(stems, prompter)[:1]:
        likeness = prompter.word_vectors(likeliest) @ prompter.word_vectors(singulars).mean(0)
        likeliest = likeliest[(chances.log() + LIKENESS_WEIGHT * likeness).argsort(descending=True)]
    others = (prompter.word_of(piece) for piece in likeliest.tolist() if piece not in singulars)
    words = list(islice(filter(None, others), STAND_INS))
    if given and words:
        predictions = _predictions(words, language, prompter)
        ranks = (predictions > predictions[:, given].amax(1, keepdim=True)).sum(1)
        if ranks.min() < PREDICTED_RANK:
            return given
    return given + whole_pieces(words, prompter)


def _predictions(things: list[str], language: Language, prompter: Prompter) -> Tensor:
    """[len(things), V] what each is said to be one of."""
    states = prompter.states([[*language.fill(text.split(), [None]), "."] for text in things])
    return torch.cat(list(prompter.distributions(states)))

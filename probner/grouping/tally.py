"""Counting each distinct entity's mentions and documents, as the documents stream by."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from probner.corpus import Document, Entity
from probner.corpus.schemes import canonical
from probner.grouping import abbreviations, people
from probner.grouping.spellings import Words, without_legal_form, words_of
from probner.grouping.titles import title_before


class DistinctEntity(NamedTuple):
    """An entity, with its numbers of mentions and documents, and its other spellings."""

    name: str
    label: str
    mentions: int
    documents: int
    aliases: list[str]


class Key(NamedTuple):
    """What the mentions of one entity have in common, in any document."""

    label: str
    words: Words
    title: str = ""


class Form(NamedTuple):
    """A mention's label, its spelling on one line, and a person's title before it, such as Mrs."""

    label: str
    spelling: str
    title: str = ""


@dataclass(slots=True)
class _Group:
    """`spellings` counts all mentions, and `names` those that are not short forms."""

    spellings: Counter[str] = field(default_factory=Counter)
    names: Counter[str] = field(default_factory=Counter)
    documents: int = 0


class Tally:
    """Groups the mentions of documents. It keeps each distinct spelling, and no document.

    Args:
        people: labels of personal names, besides those that are words for people.
    """

    def __init__(self, people: Iterable[str] = ()) -> None:
        self._people = set(map(canonical, people))
        self._is_person: dict[str, bool] = {}
        self._groups: defaultdict[Key, _Group] = defaultdict(_Group)
        self._long_forms: defaultdict[Key, set[Key]] = defaultdict(set)

    def add(self, document: Document) -> list[Key]:
        """Count a document's mentions. Returns each one's key, as that document alone tells it."""
        forms = self._forms(document)
        counts = Counter(forms)
        own, keys = self._keys(counts)
        long_forms = self._find_long_forms(keys)
        for (long, short), pair in zip(pairwise(document.entities), pairwise(forms), strict=True):
            if abbreviations.is_defined_by(document.text, long, short):
                long_forms[keys[pair[1]]] = keys[pair[0]]
        keys = {form: long_forms.get(key, key) for form, key in keys.items()}
        for form, count in counts.items():
            group = self._groups[keys[form]]
            group.spellings[form.spelling] += count
            if own[form] == keys[form][1]:
                group.names[f"{form.title * bool(keys[form].title)} {form.spelling}".lstrip()] += (
                    count
                )
        for key in set(keys.values()):
            self._groups[key].documents += 1
        return [keys[form] for form in forms]

    def _forms(self, document: Document) -> list[Form]:
        forms, usual = [], _usual_labels(document.entities)
        for start, _, text, label, _ in document.entities:
            if text.isupper() and len(labels := usual.get(_plain_words(text), set())) == 1:
                (label,) = labels  # a headline in capitals is typed less surely than its story
            if label not in self._is_person:
                is_chosen = canonical(label) in self._people
                self._is_person[label] = is_chosen or people.is_person_label(label)
            title = title_before(document.text, start) if self._is_person[label] else ""
            forms.append(Form(label, " ".join(text.split()), title))
        return forms

    def _keys(self, forms: Iterable[Form]) -> tuple[dict[Form, Words], dict[Form, Key]]:
        """Each form's own words, and its key, which for a person is that of the full name."""
        own, keys = {}, {}
        names: defaultdict[str, dict[Form, people.PersonalName]] = defaultdict(dict)
        for form in forms:
            if self._is_person[form.label]:
                name = people.personal_name(f"{form.title} {form.spelling}".lstrip())
                names[form.label][form], own[form] = name, name.words
            else:
                own[form] = _plain_words(form.spelling)
                keys[form] = Key(form.label, own[form])
        for label, found in names.items():
            full_names = people.full_names(found.values())
            namesakes = Counter(full.words for full in set(full_names.values()))
            for form, name in found.items():
                words, title, _ = full_names[name]
                keys[form] = Key(label, words, title * (len(words) == 1 or namesakes[words] > 1))
        return own, keys

    def _find_long_forms(self, keys: dict[Form, Key]) -> dict[Key, Key]:
        """Each abbreviation that is the initials of just one other name in the document."""
        shorts = {
            (form.label, letters): key
            for form, key in keys.items()
            if (letters := abbreviations.letters_of(form.spelling)) and len(key.words) == 1
        }
        found: defaultdict[Key, set[Key]] = defaultdict(set)
        for form, key in keys.items() if shorts else ():
            for initials in abbreviations.initials_of(form.spelling) if len(key.words) > 1 else ():
                if (form.label, initials) in shorts:
                    found[shorts[form.label, initials]].add(key)
        for short, longs in found.items():
            self._long_forms[short] |= longs
        return {short: min(longs) for short, longs in found.items() if len(longs) == 1}

    def entities(self) -> list[DistinctEntity]:
        """The most mentioned first. An abbreviation joins its long form, if it has just one."""
        parts: defaultdict[Key, list[_Group]] = defaultdict(list)
        for key, group in self._groups.items():
            longs = self._long_forms.get(key, ())
            if len(longs) == 1:
                parts[min(longs)].append(_Group(group.spellings, Counter(), group.documents))
            else:
                parts[key].append(group)
        found = (_entity(key.label, groups) for key, groups in parts.items())
        return sorted(found, key=lambda entity: (-entity.mentions, entity.name, entity.label))


@lru_cache(maxsize=1 << 16)
def _plain_words(spelling: str) -> Words:
    return without_legal_form(words_of(spelling))


def _usual_labels(entities: Iterable[Entity]) -> dict[Words, set[str]]:
    """The labels that each name has where it is not in capitals."""
    labels: defaultdict[Words, set[str]] = defaultdict(set)
    for entity in entities:
        if not entity.text.isupper():
            labels[_plain_words(entity.text)].add(entity.label)
    return labels


def _entity(label: str, groups: list[_Group]) -> DistinctEntity:
    spellings, names = groups[0].spellings, groups[0].names
    for group in groups[1:]:
        spellings, names = spellings + group.spellings, names + group.names
    names = names or spellings
    name = max(names, key=lambda name: (not name.isupper(), names[name], len(name)))
    aliases = [spelling for spelling, _ in spellings.most_common() if spelling != name]
    return DistinctEntity(name, label, spellings.total(), sum(g.documents for g in groups), aliases)


def group_entities(
    documents: Iterable[Document], people: Iterable[str] = ()
) -> list[DistinctEntity]:
    """The distinct entities of documents that are tagged or labelled, as `Tally` finds them."""
    tally = Tally(people)
    for document in documents:
        tally.add(document)
    return tally.entities()

"""The types of a fit that patterns find, such as dates. No recipe sees them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from probner.amounts import find_amounts, kinds_of, overlay
from probner.corpus import Document, Entity
from probner.errors import ProbnerError
from probner.language import EntityType, detect_language, load_language
from probner.language.types import parse_types
from probner.pipeline.fitted import Fitted, FoundType
from probner.pipeline.sampling import Excerpt, Sample
from probner.pipeline.settings import Settings
from probner.progress import log

COUNTED_WORDS = 270_000


def split_types(types: list[EntityType], language: str) -> tuple[list[EntityType], list[FoundType]]:
    """The types that a tagger must learn, and those that patterns find, as yet uncounted."""
    learned, matched, labels = [], [], dict[str, str]()
    for each in types:
        kinds = kinds_of(each, language)
        for kind in kinds:
            if labels.setdefault(kind, each.label) != each.label:
                raise ProbnerError(
                    f"the types {labels[kind]!r} and {each.label!r} both mean {kind}: keep one"
                )
        if kinds:
            matched.append(FoundType(each.label, 0, [], kinds))
        else:
            learned.append(each)
    return learned, matched


def with_matches(
    text: str, entities: list[Entity], types: Sequence[FoundType], language: str
) -> list[Entity]:
    """A tagger's entities with the matches of the types' patterns. A dropped type's label is ""."""
    labels = {kind: t.name or "" for t in types for kind in t.patterns}
    if not labels:
        return entities
    matches = (match for match in find_amounts(text, language) if match.kind in labels)
    return overlay(text, entities, [match._replace(kind=labels[match.kind]) for match in matches])


def counted_types(types: list[FoundType], tagged: list[Document], language: str) -> list[FoundType]:
    """The types, counted in documents that have a tagger's entities and gain the matches."""
    mentions = {each.name: Counter[str]() for each in types}
    for document in tagged:
        for entity in with_matches(document.text, document.entities, types, language):
            mentions[entity.label][" ".join(entity.text.split())] += 1
    for each in types:
        if each.patterns and not mentions[each.name]:
            log.warning("No mention of %r was found in the corpus", each.name)
    return [replace(FoundType.of(t.name, mentions[t.name]), patterns=t.patterns) for t in types]


def needs_no_tagger(settings: Settings) -> bool:
    """Whether patterns find every type, as far as can be told before the corpus is read."""
    if settings.types is None or settings.discovers_types:
        return False
    code = load_language(settings.language or "en", any_code=True).code
    return not split_types(parse_types(settings.types), code)[0]


def fit_patterns(documents: Iterable[Document], settings: Settings) -> Fitted:
    """A model without a tagger. It needs no encoder, and works in any language."""
    sample = Sample.draw(documents, COUNTED_WORDS, settings.seed)
    choice = settings.language or detect_language(piece.text for piece in sample.pieces)
    code = load_language(choice, any_code=True).code
    excerpt = checked_excerpt(sample, code, COUNTED_WORDS, at_hyphens=False)
    return pattern_model(excerpt, split_types(parse_types(settings.types), code)[1], code)


def checked_excerpt(sample: Sample, language: str, words: int, at_hyphens: bool) -> Excerpt:
    """An excerpt of the sample, which is refused if it is empty."""
    excerpt = sample.excerpt(language, words, at_hyphens)
    if not len(excerpt):
        raise ProbnerError("the corpus has no words: check the input, and --text-column")
    return excerpt


def pattern_model(excerpt: Excerpt, types: list[FoundType], language: str) -> Fitted:
    """The model for types that all have patterns, with their counts in the excerpt."""
    documents = [Document(piece.text) for piece in excerpt.pieces]
    return Fitted(None, counted_types(types, documents, language), language, len(excerpt), {})

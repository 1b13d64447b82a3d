"""Training a tagger on labelled documents."""

from typing import TYPE_CHECKING

from probner.corpus import Document, Sentences, Spans
from probner.corpus.alignment import to_labelled
from probner.errors import ProbnerError
from probner.formats.records import checked_entities
from probner.language import Language, detect_language, load_language
from probner.language.types import MAX_TYPES
from probner.models.identifinder import IdentiFinder
from probner.pipeline.fitted import Fitted, found_types
from probner.pipeline.settings import Settings, choose

if TYPE_CHECKING:
    from probner.refine.tagger import NeuralTagger


def train_labelled(documents: list[Document], settings: Settings) -> Fitted:
    kinds = {kind: kind for kind in ("contextual", "fast", "identifinder")}
    kind = choose("tagger", settings.tagger or "contextual", kinds)
    documents = [_checked(document) for document in documents]
    if not any(document.entities for document in documents):
        raise ProbnerError("no document has an entity: `train` needs labels, and `fit` needs none")
    choice = settings.language or detect_language(document.text for document in documents)
    language = load_language(choice, any_code=True)
    code = language.code
    sentences, spans, labels = to_labelled(documents, code)
    if len(labels) > MAX_TYPES:
        raise ProbnerError(f"{len(labels)} labels are over the limit of {MAX_TYPES}: merge some")
    types = found_types(labels, sentences, spans)
    if kind == "identifinder":
        return Fitted(
            IdentiFinder.estimate(sentences, spans, labels), types, code, len(sentences.words), {}
        )
    tagger, history, name = _train_neural(kind, sentences, spans, labels, language, settings)
    return Fitted(tagger, types, code, len(sentences.words), {"tagger": history}, name)


def _checked(document: Document) -> Document:
    entities = checked_entities(document.text, [entity._asdict() for entity in document.entities])
    return Document(document.text, entities, tokens=document.tokens)


def _train_neural(
    kind: str,
    sentences: Sentences,
    spans: Spans,
    labels: list[str],
    language: Language,
    settings: Settings,
) -> tuple["NeuralTagger", list[float], str]:
    from probner.pipeline import taggers
    from probner.pipeline.sources import Sources
    from probner.refine.tagger import Inputs

    sources = Sources(sentences, language, settings)
    regimen = taggers.Regimen.chosen(settings, taggers.SUPERVISED_TRAINING)
    if kind == "fast":
        inputs, vectors = Inputs(sources.tagger_table(), casing=sources.casing), []
    else:
        table = sources.tagger_table() if sources.is_static or settings.tagger_embeddings else None
        inputs = Inputs(table, sources.encoder, sources.casing)
        vectors = [sources.encoder.encode(sources.restored, cache=True)]
    return *regimen.run(labels, inputs, inputs.features(sentences, vectors), spans), sources.name

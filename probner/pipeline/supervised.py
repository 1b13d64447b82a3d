"""Training a tagger on labelled documents."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from probner.corpus import Document, Sentences, Spans
from probner.corpus.alignment import to_labelled
from probner.errors import ProbnerError
from probner.formats.labels import checked_entities
from probner.language import Language, detect_language, load_language
from probner.language.types import MAX_TYPES
from probner.models.identifinder import IdentiFinder
from probner.pipeline.fitted import Fitted, found_types
from probner.pipeline.settings import Settings, choose

if TYPE_CHECKING:
    from probner.refine.tagger import NeuralTagger

# Training holds every word at once, and the contextual tagger holds its vectors too.
MAX_WORDS = {"contextual": 2_000_000, "fast": 10_000_000, "identifinder": 10_000_000}


def train_labelled(labelled: Iterable[Document], settings: Settings) -> Fitted:
    kinds = {kind: kind for kind in MAX_WORDS}
    kind = choose("tagger", settings.tagger or "contextual", kinds)
    documents = list(map(_checked, within_limit(labelled, kind)))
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


def within_limit(documents: Iterable[Document], kind: str) -> Iterator[Document]:
    """The documents, which are refused as soon as they pass the tagger's limit."""
    words = 0
    for document in documents:
        words += len(document.text.split())
        if words > MAX_WORDS[kind]:
            other = ", or on all of it with --tagger fast" * (MAX_WORDS[kind] < MAX_WORDS["fast"])
            raise ProbnerError(
                f"the labelled text is over the limit of {MAX_WORDS[kind]:,} words for the {kind} "
                f"tagger: train on a sample of it{other}"
            )
        yield document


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
    from probner.pipeline.provider import EmbeddingProvider
    from probner.pipeline.trainer import SUPERVISED_TRAINING, TaggerTrainer
    from probner.refine.tagger import Inputs, NeuralTagger

    provider = EmbeddingProvider(sentences, language, settings)
    trainer = TaggerTrainer(SUPERVISED_TRAINING).configured(settings)
    if kind == "fast":
        inputs, vectors = Inputs(provider.tagger_table(), casing=provider.casing), []
    else:
        table = (
            provider.tagger_table() if provider.is_static or settings.tagger_embeddings else None
        )
        inputs = Inputs(table, provider.encoder, provider.casing)
        vectors = [provider.encoder.encode(provider.restored, cache=True)]
    untrained = NeuralTagger.untrained(labels, inputs, settings.seed, settings.device)
    return *trainer.run(untrained, [(sentences, spans)], vectors), provider.name

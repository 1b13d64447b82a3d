"""Making the reference models from the reference text, without labels.

`python -m probner.pipeline.reference_recipe` rebuilds those that come with probner.
"""

import logging
from collections.abc import Iterable, Mapping

import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from probner import reference
from probner.corpus import Sentences, Spans
from probner.corpus.casing import Casing
from probner.corpus.spans import joined_text
from probner.embeddings.cache import cached
from probner.embeddings.encoder import Encoder
from probner.embeddings.pieces import whole_words
from probner.evidence import (
    Capitals,
    Categories,
    EncodedText,
    NoNames,
    PromptEvidence,
    ReferenceEvidence,
)
from probner.evidence.connectors import Connectors
from probner.evidence.templates import ALONE, BLANK_FIRST, IN_CONTEXT
from probner.language import Language, load_language, resolve_types
from probner.language.languages import built_in_codes
from probner.pipeline import ready_made, storage
from probner.pipeline.fitted import Fitted, found_types
from probner.pipeline.settings import Settings
from probner.pipeline.trainer import TaggerTrainer, Trained
from probner.progress import log
from probner.reference.texts import has_text, read_text
from probner.refine.hardening import damaged, fragments, shuffled
from probner.refine.swapping import swapped
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import Training
from probner.stages.combination import gather_candidates, type_evidence, word_evidence
from probner.stages.conventions import ConventionStage, split_compounds
from probner.stages.fitting import Fitter
from probner.stages.resolution import Labelling
from probner.stages.spans import SpanStage
from probner.stages.types import TemperedMixture, TypeStage

LABELS = ["LOC", "MISC", "ORG", "PER"]
# This text is labelled once, so every name can be asked about, and in three ways.
PROMPTS = PromptEvidence((IN_CONTEXT, ALONE, BLANK_FIRST), max_prompts=100_000, misc_weight=1.0)
TYPE_STAGE = TypeStage(TemperedMixture(anchor=1.0))
TRAINER = TaggerTrainer(Training(epochs=1, min_steps=300, batch_words=768))


def label_reference(code: str, encoder: Encoder, teacher: NeuralTagger | None = None) -> Labelling:
    """Label a language's reference text by its capitals and by prompts.

    A `teacher` that was trained in another language adds its evidence. It also knows which words
    connect the parts of a name, and in German which capitals are only a noun's.
    """
    log.info("Labelling the reference text in %s", code)
    language, (sentences, no_names) = load_language(code), read_text(code, at_hyphens=False)
    text = EncodedText(sentences, None, language, encoder, no_names, teacher)
    sources = [NoNames(), PROMPTS, ReferenceEvidence()]
    if teacher is None or not language.capitalised_nouns:
        sources.append(Capitals())
    names = SpanStage().run(text, word_evidence(text, sources), Fitter()).spans
    names = Connectors().run(text, names)
    categories = Categories.of(resolve_types(LABELS, language), language)
    mentions = gather_candidates(text, names, categories, sources)
    typing = TYPE_STAGE.run(type_evidence(mentions, categories, sources), Fitter())
    return ConventionStage().run(text, typing.spans, LABELS)


def train_reference(labellings: Mapping[str, Labelling], encoder: Encoder) -> Trained:
    """A tagger for the labelled texts of some languages, hardened against careless capitals."""
    texts = []
    for code, labelling in labellings.items():
        # Damaged English would teach the others that "francese", like "french", is a name.
        is_guest = code == "en" and len(labellings) > 1
        texts += _copies(labelling, code)[: 1 if is_guest else None]
    casing = None
    if encoder.is_cased:
        sentences, language = _joined(labellings.values())[0], load_language([*labellings][-1])
        casing = learn_casing(sentences, whole_words(encoder.tokenizer), language)
    inputs = Inputs(None, encoder, casing, written_shapes=True)
    return TRAINER.run(NeuralTagger.untrained(LABELS, inputs, device="cpu"), texts)


def learn_casing(sentences: Sentences, vocabulary: list[str], language: Language) -> Casing:
    """Each word's usual case, for a reference model and for the fits that start from it.

    In a vocabulary that many languages share, "rossi" is not a name just because "Rossi" is.
    """
    casing = Casing.learn(sentences, vocabulary)
    return casing if language.encoder == Language.encoder else casing.with_names(vocabulary)


def reference_tagger(language: Language, encoder: Encoder) -> NeuralTagger | None:
    """The reference model that reads this encoder.

    For an encoder of the user's own it is built on first use, and kept in the cache. Without
    reference text in the language, there is then none.
    """
    inputs = Inputs(None, encoder, written_shapes=True)
    tagger = NeuralTagger.untrained(LABELS, inputs, device=str(encoder.device))
    assert isinstance(tagger.network, torch.nn.Module)
    if (weights := ready_made.weights_for(encoder.state().config)) is not None:
        tagger.network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        return tagger
    if not has_text(code := language.code):
        return None

    def build() -> torch.Tensor:
        log.info("Building a reference model for %s, which is needed only once", encoder.name)
        network = train_reference({code: label_reference(code, encoder)}, encoder).tagger.network
        assert isinstance(network, torch.nn.Module)
        return parameters_to_vector(network.parameters()).detach().cpu()

    key = [f"reference {encoder.fingerprint} {encoder.layers}", *read_text(code).sentences.words]
    vector_to_parameters(cached(key, build).to(encoder.device), tagger.network.parameters())
    return tagger


def rebuild() -> None:
    """Write the models that come with probner. English teaches the other languages."""
    english, other = load_language("en"), load_language("es")
    labellings = {"en": label_reference("en", Encoder(english.encoder))}
    _save("english", labellings, english.encoder)
    _save("english-uncased", labellings, english.uncased_encoder)

    encoder, texts = Encoder(other.encoder), [_joined(labellings.values())]
    untrained = NeuralTagger.untrained(LABELS, Inputs(None, encoder, written_shapes=True))
    teacher = TRAINER.run(untrained, texts).tagger
    others = [code for code in built_in_codes() if code != "en"]
    labellings |= {code: label_reference(code, encoder, teacher) for code in others}
    _save("multilingual", labellings, other.encoder)
    _save("multilingual-uncased", labellings, other.uncased_encoder)


def _copies(labelling: Labelling, code: str) -> list[tuple[Sentences, Spans]]:
    """The text as it is, with its compounds whole; then with them split, and varied."""
    split = split_compounds(labelling, code)
    sentences, spans = split.sentences, split.spans
    return [
        (labelling.sentences, labelling.spans),
        swapped(sentences, spans, seed=0),
        damaged(sentences, spans, seed=0),
        damaged(*shuffled(*swapped(sentences, spans, seed=1), seed=1), seed=1),
        fragments(sentences, spans, seed=0),
        damaged(*fragments(sentences, spans, seed=1), seed=2),
    ]


def _joined(labellings: Iterable[Labelling]) -> tuple[Sentences, Spans]:
    return joined_text((each.sentences, each.spans) for each in labellings)


def _save(name: str, labellings: Mapping[str, Labelling], encoder: str) -> None:
    log.info("Training the %s model", name)
    tagger, history = train_reference(labellings, Encoder(encoder))
    sentences, spans = _joined(labellings.values())
    types, words = found_types(LABELS, sentences, spans), len(sentences.words)
    fitted = Fitted(tagger, types, "en", words, {"tagger": history}, encoder, splits_hyphens=True)
    storage.save(reference.MODELS / name, fitted, Settings().recorded())


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    rebuild()

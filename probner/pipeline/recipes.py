"""A fit without labels: sample the corpus, label it by a recipe, and train a tagger on that."""

from collections.abc import Iterable
from dataclasses import replace

from probner.corpus import Document, Spans
from probner.corpus.spans import concatenated
from probner.errors import ProbnerError
from probner.language import EntityType, detect_language, load_language, resolve_types
from probner.language.types import parse_types
from probner.pipeline import taggers
from probner.pipeline.default_recipe import DefaultRecipe
from probner.pipeline.fitted import Fitted, found_types
from probner.pipeline.labelling import Labelling, Parts, require_matches
from probner.pipeline.paper_recipe import label_as_in_paper
from probner.pipeline.prediction import tag_sentences
from probner.pipeline.sampling import Sample
from probner.pipeline.settings import Settings, choose
from probner.pipeline.sources import Sources
from probner.progress import log
from probner.refine.swapping import varied_copies
from probner.refine.tagger import Inputs, NeuralTagger
from probner.stages import name_prior
from probner.tagging import decode

# The stages hold each word's contextual vectors, at 3 kB a word. Distilling holds none.
STAGE_WORDS = 270_000
DISTILLED_WORDS = 1_000_000
# The fast tagger also reads varied copies of the text, up to about this many words.
PRACTICE_WORDS = 2_300_000
MOST_COPIES = 11
MIN_WORDS = 200


def fit_unlabelled(documents: Iterable[Document], settings: Settings) -> Fitted:
    is_paper = choose("recipe", settings.recipe, {"default": False, "paper": True})
    kind = settings.tagger or ("fast" if is_paper else "contextual")
    is_fast = choose("tagger for `fit`", kind, {"contextual": False, "fast": True})
    parts = Parts.chosen(settings, "dagmm" if is_paper else "mixture")
    if is_paper:
        regimen = taggers.Regimen.chosen(settings, taggers.FAST_TRAINING, "policy")
    else:
        regimen = taggers.Regimen.chosen(settings, taggers.CONTEXTUAL_TRAINING)
    asked = None if settings.types is None else parse_types(settings.types)
    language = None if settings.language is None else load_language(settings.language)

    distils = is_fast and not is_paper
    sample = Sample.draw(documents, DISTILLED_WORDS if distils else STAGE_WORDS, settings.seed)
    sample.require(MIN_WORDS)
    language = language or load_language(detect_language(piece.text for piece in sample.pieces))
    sentences, share = sample.sentences(language.code, STAGE_WORDS)
    log.info(
        "Fitting on %s words, %s, in %s",
        f"{len(sentences.words):,}",
        _portion(share),
        language.code,
    )

    sources = Sources(sentences, language, settings)
    if is_paper:
        found = label_as_in_paper(sources, parts, settings.discover or 4)
        inputs = Inputs(sources.tagger_table(), None if is_fast else sources.encoder)
    else:
        found = _label_by_default(sources, parts, asked, settings.discover)
        inputs = Inputs(encoder=sources.encoder)
    tagger, history, spans = _refine(found, inputs, regimen)
    tagger = replace(tagger, inputs=replace(inputs, casing=sources.casing))
    histories = {name: found.stages[name].result.history for name in ("spans", "types")}
    histories["tagger"] = history
    stages = found.stages | {"sentences": found.sentences, "labelled": found.spans}

    if distils:
        if share < 1:
            # The sample's vectors make way for the longer text.
            del stages["mentions"], found.stages["mentions"]
            found.vectors = None
            sentences, share = sample.sentences(language.code, DISTILLED_WORDS)
            spans = tag_sentences(tagger, sentences)
        log.info("Distilling over %s words, %s", f"{len(sentences.words):,}", _portion(share))
        restored = sources.casing.restore(sentences)
        count = min(MOST_COPIES, max(2, PRACTICE_WORDS // len(restored.words)))
        extra = [*found.extra, *varied_copies(restored, spans, count, settings.seed)]
        taught = Labelling(restored, spans, found.labels, extra=extra)
        regimen = taggers.Regimen.chosen(replace(settings, selector=None), taggers.DISTILLATION)
        inputs = Inputs(sources.tagger_table())
        tagger, histories["distillation"], spans = _refine(taught, inputs, regimen)
        tagger = replace(tagger, inputs=replace(inputs, casing=sources.casing), pools=True)

    require_matches(spans, found.labels)
    types = found_types(found.labels, sentences, spans)
    for each in types:
        if not each.count:
            log.warning(
                "No mention of %r was found: try another noun for it, or give examples", each.name
            )
    return Fitted(
        tagger, types, language.code, len(sentences.words), histories, sources.name, stages
    )


def _label_by_default(
    sources: Sources, parts: Parts, asked: list[EntityType] | None, discover: int | str | None
) -> Labelling:
    if sources.is_static:
        raise ProbnerError(
            "static vectors cannot answer prompts: use --recipe paper, or an encoder"
        )
    sentences, language = sources.restored, sources.language
    if sources.caseless:
        prior = name_prior.from_vocabulary(sentences, sources.cased_tokenizer)
    else:
        prior = name_prior.from_capitals(
            sentences, sources.casing.doubtful(sources.sentences), language
        )
    ordinary = name_prior.ordinary_words(sentences, sources.cased_tokenizer)
    recipe = DefaultRecipe(sentences, ordinary, language, sources.encoder, parts)
    names = recipe.names(prior, guessed=sources.caseless or language.capitalised_nouns)
    if discover is not None:
        return recipe.discovered(names, discover)
    return recipe.typed(names, resolve_types(asked, language))


def _refine(
    found: Labelling, inputs: Inputs, regimen: taggers.Regimen
) -> tuple[NeuralTagger, list[float], Spans]:
    """A tagger trained on the labels, its history, and its own spans for the same sentences."""
    log.info("Training the tagger on %d mentions", len(found.spans))
    sentences, spans = found.sentences, found.spans
    vectors = [] if found.vectors is None else [found.vectors]
    for made, theirs in found.extra:
        sentences, spans = (
            sentences + made,
            concatenated(spans, theirs.shifted(len(sentences.words))),
        )
        if inputs.encoder is not None and vectors:
            vectors.append(inputs.encoder.encode(made))
    features = inputs.features(sentences, vectors)
    tagger, history = regimen.run(found.labels, inputs, features, spans)
    if inputs.encoder is None:
        return tagger, history, tag_sentences(tagger, found.sentences)
    spans = decode(tagger.network.chain(features))
    return tagger, history, spans[spans.ends <= len(found.sentences.words)]


def _portion(share: float) -> str:
    return "the whole corpus" if share >= 1 else f"a sample of {share:.1%} of the corpus"

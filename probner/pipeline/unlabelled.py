"""A fit without labels: sample the corpus, label it by a recipe, train a tagger, and distil it."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from probner.corpus import Document, Sentences, Spans
from probner.errors import ProbnerError
from probner.evidence.examples import example_sentences
from probner.language import detect_language, load_language
from probner.language.types import parse_types
from probner.pipeline.default_recipe import DefaultRecipe
from probner.pipeline.fitted import Fitted, FoundType, found_types
from probner.pipeline.paper_recipe import PaperRecipe
from probner.pipeline.patterns import checked_excerpt, counted_types, pattern_model, split_types
from probner.pipeline.prediction import tag_sentences
from probner.pipeline.run import Recipe, Run, Task
from probner.pipeline.sampling import Excerpt, Sample
from probner.pipeline.settings import Settings, choose
from probner.pipeline.trainer import TaggerTrainer, Trained
from probner.progress import log
from probner.refine.swapping import varied_copies
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import Training
from probner.tagging import decode

RECIPES: dict[str, Recipe] = {"default": DefaultRecipe(), "paper": PaperRecipe()}
# The stages hold each word's contextual vectors, at 3 kB a word. Distilling holds none.
STAGE_WORDS = 270_000
DISTILLED_WORDS = 1_000_000
# The fast tagger also reads varied copies of the text, up to about this many words.
PRACTICE_WORDS = 2_300_000
MOST_COPIES = 11
DISTILLATION = Training(epochs=1, min_steps=300, batch_words=768, dropout=0.25)


class Start(NamedTuple):
    """A run for the types that a tagger learns, the sample that it reads, and the other types."""

    run: Run
    sample: Sample
    pattern_types: list[FoundType]


def fit_unlabelled(documents: Iterable[Document], settings: Settings) -> Fitted:
    run, sample, pattern_types = start_run(documents, settings)
    excerpt, code = run.task.excerpt, run.task.language.code
    if run.task.types == []:
        return pattern_model(excerpt, pattern_types, code)
    log.info("Fitting on %s in %s", _described(excerpt), code)
    tagger, history = run["tagger"]
    histories = {name: run[name].result.history for name in ("spans", "types")}
    histories["tagger"] = history
    spans = _own_spans(tagger, run)

    if _wants_fast(run.recipe, settings) and tagger.kind != "fast":
        sentences = run["resolution"].sentences
        if excerpt.share < 1:
            del vars(run["text"])["vectors"]  # they make way for the longer text
            excerpt = sample.excerpt(code, DISTILLED_WORDS, run.recipe.splits_hyphens)
            sentences, spans = excerpt.sentences, tag_sentences(tagger, excerpt.sentences)
        log.info("Distilling over %s", _described(excerpt))
        tagger, histories["distillation"] = _distil(tagger, sentences, spans, run)
        spans = tag_sentences(tagger, excerpt.sentences)

    types = found_types(tagger.labels, excerpt.sentences, spans[spans.ends <= len(excerpt)])
    for name in (each.name for each in types if not each.count and settings.types):
        log.warning("No mention of %r was found: try another noun for it, or give examples", name)
    if pattern_types:
        types = counted_types(types + pattern_types, excerpt.documents(spans, tagger.labels), code)
    embeddings, splits_hyphens = run.task.embeddings.name, run.recipe.splits_hyphens
    return Fitted(tagger, types, code, len(excerpt), histories, embeddings, run, splits_hyphens)


def start_run(documents: Iterable[Document], settings: Settings) -> Start:
    """Check the settings, and read a sample of the corpus. No stage has run yet."""
    recipe = choose("recipe", settings.recipe, RECIPES)
    if not isinstance(recipe, Recipe):
        raise ProbnerError(f"a recipe is {' or '.join(RECIPES)} or a Recipe, not {recipe!r}")
    if recipe.discovers and settings.types is not None:
        raise ProbnerError("the paper recipe discovers its types: use --discover, not --types")
    recipe = recipe.configured(settings)
    words = DISTILLED_WORDS if _wants_fast(recipe, settings) else STAGE_WORDS
    types = None if settings.types is None else parse_types(settings.types)
    language = None if settings.language is None else load_language(settings.language)

    sample = Sample.draw(documents, words, settings.seed)
    language = language or load_language(detect_language(piece.text for piece in sample.pieces))
    excerpt = checked_excerpt(sample, language.code, STAGE_WORDS, recipe.splits_hyphens)
    learned, pattern_types = (None, []) if types is None else split_types(types, language.code)
    run = Run(recipe, Task(excerpt, language, learned, copy(settings)))
    return Start(run, sample, pattern_types)


def _wants_fast(recipe: Recipe, settings: Settings) -> bool:
    kind = settings.tagger or recipe.default_tagger
    return choose("tagger for `fit`", kind, {"contextual": False, "fast": True})


def _own_spans(tagger: NeuralTagger, run: Run) -> Spans:
    """What the tagger finds in the text that it was trained on, without encoding that again."""
    sentences = run["resolution"].sentences
    if tagger.inputs.encoder is None:
        return tag_sentences(tagger, sentences)
    return decode(tagger.network.chain(tagger.inputs.features(sentences, [run["text"].vectors])))


def _distil(teacher: NeuralTagger, sentences: Sentences, spans: Spans, run: Run) -> Trained:
    """A fast tagger, taught by the contextual one's spans."""
    settings, restored = run.task.settings, teacher.inputs.restored(sentences)
    count = min(MOST_COPIES, max(2, PRACTICE_WORDS // len(restored.words)))
    texts = [
        (restored, spans),
        *example_sentences(
            run["hints"].categories.types, run.task.language, restored, spans, settings.seed
        ),
        *varied_copies(restored, spans, count, settings.seed),
    ]
    inputs = Inputs(run.task.embeddings.tagger_table())
    trainer = replace(TaggerTrainer(DISTILLATION).configured(settings), selector=None)
    untrained = NeuralTagger.untrained(teacher.labels, inputs, settings.seed, settings.device)
    tagger, history = trainer.run(untrained, texts)
    inputs = replace(inputs, casing=teacher.inputs.casing)
    return Trained(replace(tagger, inputs=inputs, pools=True), history)


def _described(excerpt: Excerpt) -> str:
    portion = "the whole corpus" if excerpt.share >= 1 else f"a sample of {excerpt.share:.1%} of it"
    return f"{len(excerpt):,} words ({portion})"

"""The default recipe's accuracy without labels: the tables of docs/accuracy.md."""

import time
from contextlib import nullcontext
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from common import (
    CROSSNER,
    DISEASE,
    ENGLISH,
    NO_TAGGER,
    SEEDS,
    SPANISH,
    Corpus,
    cache_every_encoding,
    header,
    row,
    run_sections,
    spread,
)

from probner.corpus.schemes import canonical
from probner.evaluation import evaluate
from probner.models import GaussianMixture
from probner.pipeline import default_recipe
from probner.stages import hints, mentions, terms, types
from probner.stages.fitting import Fitter

EXAMPLES = Path(__file__).with_name("types")


def conll(data: Path) -> None:
    header("Corpus", "F1", "Span F1", "LOC", "MISC", "ORG", "PER")
    first = {}
    for name in ENGLISH, SPANISH:
        corpus, results = Corpus(data / name), []
        for seed in SEEDS:
            recognizer = corpus.fit(seed=seed)
            results.append(corpus.test(recognizer))
            if not seed:
                first[name] = recognizer.predict(corpus.split("test"))
        by_type = [mean(r.by_type[label].f1 for r in results) for label in results[0].by_type]
        row(
            name, spread(r.overall.f1 for r in results), mean(r.spans.f1 for r in results), *by_type
        )
    for name, predicted in first.items():
        _reliability(name, Corpus(data / name).split("test"), predicted)


def _reliability(name: str, gold: list, predicted: list) -> None:
    outcomes = []
    for ours, theirs in zip(predicted, gold, strict=True):
        truth = {entity[:4] for entity in theirs.entities}
        outcomes += [(entity.score, entity[:4] in truth) for entity in ours.entities]
    total = sum(len(document.entities) for document in gold)
    print(f"\n{name}\n")
    header("Score", "Entities", "Right", "Precision from here up", "Recall from here up")
    for low, high in pairwise([0, 0.5, 0.7, 0.9, 0.97, 0.99, 1.01]):
        within = [right for score, right in outcomes if low <= score < high]
        above = [right for score, right in outcomes if low <= score]
        shares = mean(within or [0]), mean(above or [0]), sum(above) / total
        row(f"{low} to {min(high, 1)}", len(within), *(100.0 * share for share in shares))


def _first_sentences(corpus: Corpus, limit: int) -> list:
    train = corpus.split("train")
    counts = accumulate(len(document.tokens.sentence_lengths) for document in train)
    return [document for document, count in zip(train, counts, strict=True) if count <= limit]


def settings(data: Path) -> None:
    header("Corpus and setting", "F1", "Span F1")
    english = Corpus(data / ENGLISH)
    for name, corpus, options in [
        ("English, `--discover 4`", english, {"discover": 4}),
        ("Spanish, `--discover 4`", Corpus(data / SPANISH), {"discover": 4}),
        ("NCBI disease", Corpus(data / DISEASE), {}),
        ("English in lower case", Corpus(data / ENGLISH, str.lower), {}),
        ("English in upper case", Corpus(data / ENGLISH, str.upper), {}),
        (
            "English, the first 500 sentences",
            english,
            {"documents": _first_sentences(english, 500)},
        ),
    ]:
        result = corpus.test(corpus.fit(**options))
        row(name, result.overall.f1, result.spans.f1)


def examples(data: Path) -> None:
    header("Corpus", "Type names", "Span F1", "With five examples of each")
    for name in *CROSSNER, ENGLISH:
        corpus = Corpus(data / name)
        plain, guided = (
            corpus.test(corpus.fit(**o)) for o in ({}, {"types": EXAMPLES / f"{name}.toml"})
        )
        row(name, plain.overall.f1, plain.spans.f1, guided.overall.f1)


def subsets(data: Path) -> None:
    """Some of a corpus's types: is what is found of those, of its other types, or neither?"""
    header("Corpus", "`--types`", "F1", "Found", "Of other types")
    for name, asked in [
        ("crossner-politics", "country"),
        ("crossner-politics", "political party"),
        ("crossner-music", "music genre"),
        ("crossner-ai", "university"),
    ]:
        corpus = Corpus(data / name)
        recognizer, gold = corpus.fit(types=asked), corpus.split("test")
        predicted = recognizer.predict(gold)
        others = {
            e.label for d in gold for e in d.entities if canonical(e.label) != canonical(asked)
        }
        strays = sum(
            len(
                {e[:2] for e in ours.entities}
                & {e[:2] for e in theirs.entities if e.label in others}
            )
            for ours, theirs in zip(predicted, gold, strict=True)
        )
        found = sum(len(document.entities) for document in predicted)
        row(name, asked, evaluate(gold, predicted, ignore=others).overall.f1, found, strays)


def methods(data: Path) -> None:
    """F1 on English test, and the seconds spent fitting the span and type models."""
    header("Inference", "Type model", "Prior", "F1", "Seconds")
    corpus, fit, seconds = Corpus(data / ENGLISH), Fitter.fit, []
    few = _first_sentences(corpus, 3000)

    def timed(*arguments):
        start = time.perf_counter()
        result = fit(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    choices = [(method, "mixture", "type-words") for method in ("em", "svi", "enumeration")]
    choices += [
        ("em", "mixture", p)
        for p in ("dirichlet", "dirichlet-process", "pitman-yor", "logistic-normal")
    ]
    for inference, model, prior in [*choices, (None, "dagmm", "type-words")]:
        seconds.clear()
        with patch.object(Fitter, "fit", timed):
            recognizer = corpus.fit(few, inference=inference, type_model=model, prior=prior)
        row(
            inference or "em, then svi",
            model,
            prior,
            corpus.test(recognizer).overall.f1,
            sum(seconds),
        )


def ablation(data: Path) -> None:
    """The labels that the tagger would learn from, fitted and scored on dev."""
    names = ENGLISH, *CROSSNER, DISEASE
    header("Without", *names)
    for title, change in {
        "nothing": nullcontext(),
        "joining connectors": patch.object(
            default_recipe, "join_connectors", lambda s, names, *_: names
        ),
        "the mixture (hints alone)": patch.dict(
            types.TYPE_MODELS, mixture=lambda *a: GaussianMixture(*a, temperature=1e6)
        ),
        "the context in the mixture": patch.object(mentions, "CONTEXT_WEIGHT", 0.0),
        "its temperature (T = 1)": patch.object(types, "TEMPERATURE", 1.0),
        "pooling hints by spelling": patch.object(hints, "OWN_SHARE", 1.0),
        "pooling like neighbours": patch.object(mentions, "NEIGHBOURS", 0),
        "narrow types before general": patch.object(hints, "GENERAL_WEIGHT", 1.0),
        "cutting titles": patch.object(default_recipe, "without_titles", lambda s, names, _: names),
        "noun phrases": patch.object(hints, "COMMON_RATIO", 1e9),
        "terms within phrases": patch.object(terms, "within_phrases", lambda _, phrases: phrases),
        "rejecting generic phrases": patch.object(terms, "without_generic", lambda *a: a[2]),
        "abbreviations": patch.object(terms, "with_abbreviations", lambda _, names, *rest: names),
    }.items():
        scores = []
        for corpus in (Corpus(data / name) for name in names):
            dev = corpus.split("dev")
            with change:
                model = corpus.fit(dev, training=NO_TAGGER).model_
            scores.append(
                corpus.score_spans(dev, model.stages["labelled"], model.tagger.labels).overall.f1
            )
        row(title, *scores)


if __name__ == "__main__":
    cache_every_encoding()
    run_sections(__doc__, [conll, settings, examples, subsets, methods, ablation])

"""Both papers, beside their published figures: the tables of docs/papers.md."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from common import (
    ENGLISH,
    SEEDS,
    SPANISH,
    Corpus,
    cache_every_encoding,
    header,
    row,
    run_sections,
    spread,
    unlabelled,
)

from probner import Document, Recognizer
from probner.corpus import Sentences, Spans
from probner.corpus.alignment import to_labelled
from probner.corpus.ragged import numbered, owners
from probner.evaluation import Evaluation, evaluate
from probner.models import DAGMM, AnchoredDAGMM, IdentiFinder
from probner.pipeline.prediction import tag_sentences
from probner.pipeline.run import Run
from probner.refine.selector import Evidence, PolicySelector, Selector
from probner.stages.types import labelled_by

PUBLISHED = {
    "clustering, spans": (47, 39),
    "GHMM, spans": (76, 63),
    "basic": (60.76, 49.05),
    "with the tagger": (65.94, 53.16),
    "with the selector": (68.64, 54.31),
    "LOC": (68, ""),
    "MISC": (45, ""),
    "ORG": (60, ""),
    "PER": (83, ""),
}
# The name list is compiled from this share of the mentions, and selectors keep this many sentences.
COMPILED_FROM, KEPT = 0.3, 0.7


@dataclass
class RandomSelector:
    keep: float = PolicySelector.keep

    def select(self, evidence: Evidence, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(evidence.lengths)) < self.keep


@dataclass
class Recorded:
    """A selector that reports each round's choice."""

    selector: Selector
    report: Callable[[np.ndarray], None]

    def select(self, evidence: Evidence, rng: np.random.Generator) -> np.ndarray:
        chosen = self.selector.select(evidence, rng)
        self.report(chosen)
        return chosen


@cache
def _run(folder: Path, seed: int, embeddings: Path | None = None) -> Run:
    texts = unlabelled(Corpus(folder).split("train"))
    return Recognizer(recipe="paper", seed=seed, embeddings=embeddings).stages(texts)


def _with_selector(run: Run, selector: Selector | None) -> Run:
    return run.with_stages(tagger=replace(run.recipe.tagger, selector=selector))


def _tagger_scores(run: Run, gold: list[Document]) -> Evaluation:
    """Score the run's tagger on other documents."""
    excerpt = Recognizer(recipe="paper").stages(unlabelled(gold)).task.excerpt
    tagger = run["tagger"].tagger
    found = excerpt.documents(tag_sentences(tagger, excerpt.sentences), tagger.labels)
    return evaluate(excerpt.cut_alike(gold), found, match=True)


def _recipe_scores(run: Run, corpus: Corpus, selectors: dict) -> dict[str, float]:
    """The stages before the tagger label only the text that they are fitted on, which is train."""
    train, test, typing = corpus.split("train"), corpus.split("test"), run["types"]
    start = labelled_by(typing.spans, typing.data.hints, typing.components)
    started = run.with_result("types", typing._replace(spans=start))
    scores = {
        "clustering, spans": run.evaluate(train, "dictionary").spans.f1,
        "GHMM, spans": run.evaluate(train, "spans").spans.f1,
        "filter and merge, spans": run.evaluate(train, "phrases").spans.f1,
        "the DAGMM's start": started.evaluate(train).overall.f1,
        "basic": run.evaluate(train).overall.f1,
    }
    for name, selector in selectors.items():
        scores[name] = _tagger_scores(_with_selector(run, selector), test).overall.f1
    result = _tagger_scores(run, test)
    by_type = {label: score.f1 for label, score in result.by_type.items()}
    return scores | {"with the selector": result.overall.f1} | by_type


def _recipe_table(folder: Path, published: int, selectors: dict, *embeddings: Path) -> None:
    scores = [
        _recipe_scores(_run(folder, s, *embeddings), Corpus(folder), selectors) for s in SEEDS
    ]
    header("Stage", "Published", "F1")
    for stage in scores[0]:
        figure = PUBLISHED.get(stage, ("", ""))[published]
        row(stage, str(figure), spread(each[stage] for each in scores))


def english(data: Path) -> None:
    _recipe_table(
        data / ENGLISH, 0, {"with the tagger": None, "random selection": RandomSelector()}
    )


def spanish(data: Path) -> None:
    _recipe_table(data / SPANISH, 1, {"with the tagger": None})


def glove(data: Path) -> None:
    _recipe_table(data / ENGLISH, 0, {}, min((data / "vectors").glob("glove*")))


def _from_name_list(run: Run, seed: int) -> tuple[Run, np.ndarray]:
    """The run with only the names of some mentions listed, and which sentences [S] lose a name."""
    labelling = run["resolution"]
    sentences, spans = labelling.sentences, labelling.spans
    rows = numbered(map(str.lower, spans.texts(sentences.words)))[1]
    listed = np.isin(rows, rows[np.random.default_rng(seed).random(len(rows)) < COMPILED_FROM])
    noisy = np.isin(np.arange(len(sentences)), owners(sentences.bounds)[spans.starts[~listed]])
    return run.with_result("resolution", replace(labelling, spans=spans[listed])), noisy


def name_list(data: Path) -> None:
    """The selector on labels from an incomplete list of the names that the recipe found."""
    test = Corpus(data / ENGLISH).split("test")
    selectors = {"none": None, "random": RandomSelector(KEPT), "policy": PolicySelector(KEPT)}
    header("Selector", "Rejected sentences that lack a name, %", "Precision", "Recall", "F1")
    for name, selector in selectors.items():
        rows = []
        for seed in SEEDS:
            run, noisy = _from_name_list(_run(data / ENGLISH, seed), seed)
            rounds: list[np.ndarray] = []
            recorded = selector and Recorded(selector, lambda kept, to=rounds: to.append(kept))
            score = _tagger_scores(_with_selector(run, recorded), test).overall
            rows.append([100 * noisy[~rounds[0]].mean() if rounds else None, *score[:3]])
        row(name, *("" if None in each else spread(each) for each in zip(*rows, strict=True)))


def stability(data: Path) -> None:
    """Whether the DAGMM's result depends on how long it is fitted, with its anchor and without."""
    run, train = _run(data / ENGLISH, 0), Corpus(data / ENGLISH).split("train")
    stage = run.recipe.types
    header("DAGMM", "Steps", "Converged", "F1 on train")
    for model, times in (AnchoredDAGMM, 1), (AnchoredDAGMM, 3), (DAGMM, 1):
        method = replace(stage.method, steps=times * stage.method.steps)
        other = run.with_stages(types=replace(stage, model=model, method=method))
        converged = other["types"].result.converged
        row(model.__name__, method.steps, converged, other.evaluate(train).overall.f1)


def _speech_form(sentences: Sentences, spans: Spans) -> tuple[Sentences, Spans]:
    """No case and no punctuation."""
    spoken = np.array([any(map(str.isalnum, word)) for word in sentences.words])
    kept = Sentences.from_lists(
        [
            "".join(filter(str.isalnum, word)).upper()
            for word in words
            if any(map(str.isalnum, word))
        ]
        for words in sentences
    )
    before = np.append(0, np.cumsum(spoken))
    moved = replace(spans, starts=before[spans.starts], ends=before[spans.ends])
    return kept, moved[moved.ends > moved.starts]


def _f1(found: Spans, gold: Spans) -> float:
    ours, theirs = (set(zip(s.starts, s.ends, s.labels, strict=True)) for s in (found, gold))
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


def identifinder(data: Path) -> None:
    def upper(sentences, spans):
        return replace(sentences, words=[word.upper() for word in sentences.words]), spans

    def score(name, change=lambda *text: text, words=10**9, use_features=True):
        (train, spans, labels), (test, gold, _) = labelled[name]
        (train, spans), (test, gold) = change(train, spans), change(test, gold)
        train, _ = next(train.runs(words))
        model = IdentiFinder.estimate(
            train, spans[spans.ends <= len(train.words)], labels, use_features
        )
        return _f1(tag_sentences(model, test), gold)

    labelled = {
        name: [to_labelled(Corpus(data / name).split(split), "en") for split in ("train", "test")]
        for name in (ENGLISH, SPANISH)
    }
    header("Text", "English", "Spanish")
    rows = {
        "mixed case": {},
        "upper case": {"change": upper},
        "speech form": {"change": _speech_form},
    }
    rows["without word features"] = {"use_features": False}
    rows |= {
        f"the first {words:,} words": {"words": words}
        for words in (12_500, 25_000, 50_000, 100_000)
    }
    for title, options in rows.items():
        row(title, *(score(name, **options) for name in labelled))
    start = time.perf_counter()
    Recognizer(tagger="identifinder").train(Corpus(data / ENGLISH).split("train"))
    print(f"\nReading English train and training on it takes {time.perf_counter() - start:.1f} s")


def supervised(data: Path) -> None:
    corpus = Corpus(data / ENGLISH)
    train: list[Document] = corpus.split("train")
    scores = (corpus.test(Recognizer(seed=seed).train(train)).overall.f1 for seed in SEEDS)
    print(f"The `contextual` tagger, trained on English labels: {spread(scores)}")


if __name__ == "__main__":
    cache_every_encoding()
    run_sections(__doc__, [identifinder, english, name_list, stability, spanish, glove, supervised])

"""Both papers, beside their published figures: the tables of docs/papers.md."""

import time
from collections import defaultdict
from dataclasses import replace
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
)
from probner.pipeline.taggers import FAST_TRAINING, Regimen

from probner import Document, Recognizer
from probner.corpus import Sentences, Spans
from probner.corpus.alignment import to_labelled
from probner.inference import SVI
from probner.models import DAGMM, IdentiFinder, Points
from probner.pipeline.prediction import tag_sentences
from probner.refine import PolicySelector
from probner.refine.selector import Evidence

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


class RandomSelector:
    def select(self, evidence: Evidence, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(evidence.lengths)) < PolicySelector.keep


class ThresholdSelector:
    def select(self, evidence: Evidence, rng: np.random.Generator) -> np.ndarray:
        confidence = evidence.log_likelihoods / evidence.lengths
        return confidence >= np.quantile(confidence, 1 - PolicySelector.keep)


def _recipe_scores(
    corpus: Corpus, seed: int, selectors: dict, **settings: object
) -> dict[str, float]:
    """The stages before the tagger label only the text that they are fitted on, which is train."""
    recognizer = corpus.fit(recipe="paper", seed=seed, **settings)
    stages, tagger, train = (
        recognizer.model_.stages,
        recognizer.model_.tagger,
        corpus.split("train"),
    )

    def on_train(spans: Spans):
        return corpus.score_spans(train, spans, tagger.labels, match=True)

    start = replace(stages["names"], labels=stages["types"].data.hints.argmax(1).numpy())
    scores = {
        "clustering, spans": on_train(stages["dictionary"]).spans.f1,
        "GHMM, spans": on_train(stages["spans"].spans).spans.f1,
        "filter and merge, spans": on_train(stages["names"]).spans.f1,
        "the DAGMM's start": on_train(start).overall.f1,
        "basic": on_train(stages["labelled"]).overall.f1,
    }
    result = corpus.test(recognizer)
    features = replace(tagger.inputs, casing=None).features(stages["sentences"])
    for name, selector in selectors.items():
        regimen = Regimen(FAST_TRAINING, selector, seed, None)
        other, _ = regimen.run(tagger.labels, tagger.inputs, features, stages["labelled"])
        recognizer.model_ = replace(recognizer.model_, tagger=other)
        scores[name] = corpus.test(recognizer).overall.f1
    by_type = {label: score.f1 for label, score in result.by_type.items()}
    return scores | {"with the selector": result.overall.f1} | by_type


def _recipe_table(corpus: Corpus, published: int, selectors: dict, **settings: object) -> None:
    scores = defaultdict(list)
    for seed in SEEDS:
        for stage, score in _recipe_scores(corpus, seed, selectors, **settings).items():
            scores[stage].append(score)
    header("Stage", "Published", "F1")
    for stage, values in scores.items():
        row(stage, str(PUBLISHED.get(stage, ("", ""))[published]), spread(values))


def english(data: Path) -> None:
    others = {"random selection": RandomSelector(), "a confidence threshold": ThresholdSelector()}
    _recipe_table(Corpus(data / ENGLISH), 0, {"with the tagger": None} | others)


def spanish(data: Path) -> None:
    _recipe_table(Corpus(data / SPANISH), 1, {"with the tagger": None})


def glove(data: Path) -> None:
    _recipe_table(Corpus(data / ENGLISH), 0, {}, embeddings=min((data / "vectors").glob("glove*")))


def stability(data: Path) -> None:
    """The DAGMM on the recipe's mentions, from k-means alone. A failed Cholesky would raise."""
    corpus = Corpus(data / ENGLISH)
    vectors = (
        corpus.fit(corpus.split("dev"), recipe="paper", selector="none")
        .model_.stages["types"]
        .data.vectors
    )
    points, smallest = Points(vectors), []
    for seed in range(20):
        model = SVI(steps=100, learning_rate=0.001).fit(DAGMM(4), points, seed).model
        smallest.append(100 * np.bincount(model.decode(points), minlength=4).min() / len(points))
    print(f"The smallest component's share of the mentions, over 20 seeds: {spread(smallest)}%")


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
    run_sections(__doc__, [identifinder, english, spanish, supervised, glove, stability])

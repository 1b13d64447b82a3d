"""The default recipe's accuracy on test, beyond the wide table: for docs/accuracy.md."""

from itertools import accumulate, pairwise
from pathlib import Path
from statistics import mean

from common import (
    CROSSNER,
    ENGLISH,
    SPANISH,
    Corpus,
    cache_every_encoding,
    header,
    row,
    run_sections,
    spread,
)

from probner import Document
from probner.corpus.schemes import canonical
from probner.evaluation import evaluate

EXAMPLES = Path(__file__).with_name("types")
SMALL_CORPUS = Path(__file__).parents[1] / "examples" / "corpus.txt"


def settings(data: Path) -> None:
    header("Corpus and setting", "F1", "Span F1")
    for name, corpus, options in [
        ("English, `--discover 4`", Corpus(data / ENGLISH), {"discover": 4}),
        ("Spanish, `--discover 4`", Corpus(data / SPANISH), {"discover": 4}),
        ("English in lower case", Corpus(data / ENGLISH, str.lower), {}),
        ("English in upper case", Corpus(data / ENGLISH, str.upper), {}),
    ]:
        result = corpus.test(corpus.fit(**options))
        row(name, result.overall.f1, result.spans.f1)


def small(data: Path) -> None:
    """Fits on little text, and on text with a line that is all names or capitals."""
    corpus = Corpus(data / ENGLISH)
    train = corpus.split("train")
    counts = list(accumulate(len(document.tokens.sentence_lengths) for document in train))
    slices = [[d for d, n in zip(train, counts, strict=True) if n // 1000 == k] for k in range(10)]
    bundled = list(map(Document, SMALL_CORPUS.read_text(encoding="utf-8").split("\n\n")))
    names = dict.fromkeys(e.text for d in train for e in d.entities if e.label == "PER")
    words = dict.fromkeys(w for d in train for w in d.text.split() if w.isalpha() and w.islower())
    header("Fitted on", "F1 on English test")
    for title, variants in {
        "one sentence": [[Document("Ann left Peru.")]],
        "ten disjoint slices of 1,000 sentences": slices,
        "`examples/corpus.txt`": [bundled],
        "that, with a line of 300 names": [[*bundled, Document(" ".join([*names][:300]))]],
        "that, with a line of 900 capitalised words": [
            [*bundled, Document(" ".join([*words][:900]).title())]
        ],
    }.items():
        fits = (corpus.fit(each, language="en") for each in variants)
        row(title, spread(corpus.test(fit).overall.f1 for fit in fits))


def scores(data: Path) -> None:
    corpus = Corpus(data / ENGLISH)
    gold = corpus.split("test")
    _reliability(ENGLISH, gold, corpus.fit().predict(gold))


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


def examples(data: Path) -> None:
    header("Corpus", "Type names", "Span F1", "With five examples of each")
    for name in CROSSNER:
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


if __name__ == "__main__":
    cache_every_encoding()
    run_sections(__doc__, [settings, small, scores, examples, subsets])

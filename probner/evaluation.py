"""Exact-span precision, recall and F1, by seqeval."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment
from seqeval.metrics.sequence_labeling import precision_recall_fscore_support

from probner.corpus import Document
from probner.corpus.schemes import LabelledRange, canonical, write_tags
from probner.errors import ProbnerError

Ranges = list[list[LabelledRange]]  # for each document


class Score(NamedTuple):
    """Percentages, and the number of gold entities."""

    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Evaluation:
    """Scores for each gold type, for spans whatever their type, and overall (micro-averaged)."""

    by_type: dict[str, Score]
    spans: Score
    overall: Score

    def __str__(self) -> str:
        rows = [*self.by_type.items(), ("spans", self.spans), ("overall", self.overall)]
        width = max(len(name) for name, _ in rows)
        lines = [f"{name:{width}} {p:9.2f} {r:7.2f} {f:7.2f} {n:8d}" for name, (p, r, f, n) in rows]
        return "\n".join([f"{'type':{width}} precision  recall      F1  support", *lines])


def evaluate(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    match: bool = False,
    ignore: Iterable[str] = (),
) -> Evaluation:
    """Compare entities. Labels are compared without case, spaces or other separators.

    Args:
        match: first give each predicted type its best gold type, one to one.
        ignore: labels to leave out on both sides.
    """
    if [document.text for document in gold] != [document.text for document in predicted]:
        raise ProbnerError("the gold and the predicted documents do not hold the same texts")
    ignored = set(map(canonical, ignore))
    truth, found = _ranges(gold, ignored), _ranges(predicted, ignored)
    if not any(truth):
        raise ProbnerError("the labelled data holds no entities to score")
    if match:
        found = _matched(found, truth)
    spellings = {canonical(e.label): e.label for document in gold for e in document.entities}
    labels = sorted({label for ranges in truth + found for *_, label in ranges})
    tags = _tags(truth, found)
    scores = zip(*precision_recall_fscore_support(*tags, zero_division=0), strict=True)
    by_type = {
        spellings[label]: _percent(*score)
        for label, score in zip(labels, scores, strict=True)
        if score[3]
    }
    untyped = [[[tag[:2] + "X" * (tag != "O") for tag in row] for row in side] for side in tags]
    spans, overall = (
        _percent(*precision_recall_fscore_support(*sides, average="micro", zero_division=0))
        for sides in (untyped, tags)
    )
    return Evaluation(by_type, spans, overall)


def _percent(precision: float, recall: float, f1: float, support: int) -> Score:
    return Score(100 * float(precision), 100 * float(recall), 100 * float(f1), int(support))


def _ranges(documents: Sequence[Document], ignored: set[str]) -> Ranges:
    every = ([(e.start, e.end, canonical(e.label)) for e in each.entities] for each in documents)
    return [[item for item in ranges if item[2] not in ignored] for ranges in every]


def _tags(truth: Ranges, found: Ranges) -> tuple[list[list[str]], list[list[str]]]:
    """Both sides as tags over the stretches between any entity's edges, so no tokens are needed."""
    sides: tuple[list[list[str]], list[list[str]]] = [[]], [[]]
    for pair in zip(truth, found, strict=True):
        edges = sorted({edge for ranges in pair for item in ranges for edge in item[:2]})
        index = {edge: number for number, edge in enumerate(edges)}
        for side, ranges in zip(sides, pair, strict=True):
            side[0] += write_tags(
                [(index[a], index[b], label) for a, b, label in ranges], len(edges)
            )
    return sides


def _matched(found: Ranges, truth: Ranges) -> Ranges:
    """Rename predicted types to agree best with the gold ones. A type left over is wrong."""
    hits: Counter[tuple[str, str | None]] = Counter()
    for ours, theirs in zip(found, truth, strict=True):
        gold = {(start, end): label for start, end, label in theirs}
        hits.update((label, gold.get((start, end))) for start, end, label in ours)
    if not hits:
        return found
    rows = sorted({label for label, _ in hits})
    columns = sorted({label for ranges in truth for *_, label in ranges})
    chosen = linear_sum_assignment([[hits[a, b] for b in columns] for a in rows], maximize=True)
    names = {rows[row]: columns[column] for row, column in zip(*chosen, strict=True)}
    return [[(a, b, names.get(label, f"?{label}")) for a, b, label in ranges] for ranges in found]

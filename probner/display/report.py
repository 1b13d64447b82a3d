"""One self-contained HTML page about a model's entities in a corpus."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from pathlib import Path
from string import Template

import numpy as np

from probner.corpus import Document, Entity
from probner.corpus.markup import highlighted, hues
from probner.files import replacing
from probner.formats.html import article
from probner.grouping import DistinctEntity, Tally

SHOWN_DOCUMENTS = 300
SHOWN_CHARACTERS = 200_000
DOUBTFUL = 30
CONTEXT_CHARACTERS = 60
TOP_ENTITIES = 10
LISTED_ENTITIES = 5000

Placed = Sequence[tuple[Entity, float, float]]


@dataclass
class Summary:
    """A whole corpus's entities and counts, its first documents, and its least certain mentions."""

    counts: Counter[str]
    entities: list[DistinctEntity] = field(default_factory=list)
    documents: int = 0
    shown: list[Document] = field(default_factory=list)
    doubtful: list[tuple[float, int, Document]] = field(default_factory=list)  # a heap

    @classmethod
    def of(
        cls, documents: Iterable[Document], labels: Iterable[str], people: Iterable[str] = ()
    ) -> "Summary":
        summary, tally = cls(Counter(dict.fromkeys(labels, 0))), Tally(people)
        room = SHOWN_CHARACTERS
        for document in documents:
            summary.documents += 1
            tally.add(document)
            if room > 0 and len(summary.shown) < SHOWN_DOCUMENTS:
                summary.shown.append(
                    document if len(document.text) <= room else _excerpt(document, room)
                )
                room -= len(document.text)
            for entity in document.entities:
                summary._add(entity, document.text)
        summary.entities = tally.entities()
        return summary

    def _add(self, entity: Entity, text: str) -> None:
        self.counts[entity.label] += 1
        if len(self.doubtful) < DOUBTFUL or entity.score < -self.doubtful[0][0]:
            left = max(0, entity.start - CONTEXT_CHARACTERS)
            around = text[left : entity.end + CONTEXT_CHARACTERS].replace("\n", " ")
            moved = entity._replace(start=entity.start - left, end=entity.end - left)
            add = heapq.heappush if len(self.doubtful) < DOUBTFUL else heapq.heapreplace
            add(self.doubtful, (-entity.score, self.counts.total(), Document(around, [moved])))


def _excerpt(document: Document, length: int) -> Document:
    entities = [entity for entity in document.entities if entity.end <= length]
    return Document(document.text[:length] + " …", entities, document.fields)


def write_report(
    path: Path, summary: Summary, placed: Placed, histories: Mapping[str, Sequence[float]]
) -> None:
    palette, listed = hues(summary.counts), summary.entities[:LISTED_ENTITIES]
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        mentions=f"{summary.counts.total():,}",
        entities=f"{len(summary.entities):,}",
        listed=f"{len(listed):,}",
        rows="".join(_entity_row(entity, palette[entity.label]) for entity in listed),
        documents=f"{summary.documents:,} document{'s' * (summary.documents != 1)}",
        shown=len(summary.shown),
        types="".join(_type_row(label, summary, palette[label]) for label in summary.counts),
        filters="".join(
            f'<label><input type="checkbox" checked value="{escape(label)}"> '
            f"{escape(label)}</label>"
            for label in summary.counts
        ),
        map=_map(placed, palette),
        articles="".join(article(document, palette) for document in summary.shown),
        doubtful="".join(
            f"<tr><td>{-score:.2f}<td>{highlighted(document, palette)}"
            for score, _, document in sorted(summary.doubtful, reverse=True)
        ),
        curves="".join(_curve(*item) for item in histories.items() if item[1])
        or "<p>This model is estimated by counting, so it has none.",
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def _type_row(label: str, summary: Summary, hue: int) -> str:
    entities = (entity for entity in summary.entities if entity.label == label)
    top = ", ".join(
        f"{escape(entity.name)}&nbsp;<small>{entity.mentions:,}</small>"
        for entity in islice(entities, TOP_ENTITIES)
    )
    return f"<tr><th>{_swatch(hue)}{escape(label)}<td>{summary.counts[label]:,}<td>{top}"


def _entity_row(entity: DistinctEntity, hue: int) -> str:
    return (
        f'<tr data-label="{escape(entity.label)}"><td class="name">{escape(entity.name)}'
        f"<td>{_swatch(hue)}{escape(entity.label)}<td>{entity.mentions:,}<td>{entity.documents:,}"
        f'<td class="name">{escape("; ".join(entity.aliases))}'
    )


def _swatch(hue: int) -> str:
    return f'<span class="swatch" style="background:hsl({hue} 65% 50%)"></span>'


def _spread(values: Sequence[float], low: float, high: float) -> list[float]:
    """The values, stretched to run from `low` to `high`."""
    scaled = (np.array(values) - min(values)) / (np.ptp(values) or 1)
    return list(low + (high - low) * scaled)


def _map(placed: Placed, palette: dict[str, int]) -> str:
    if not placed:
        return "<p>The map shows the tagger's entities, and there are none."
    entities, xs, ys = zip(*placed, strict=True)
    dots = (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="hsl({palette[e.label]} 65% 50%)" '
        f'data-label="{escape(e.label)}" data-score="{e.score:.3f}">'
        f"<title>{escape(e.text)} ({escape(e.label)}, {e.score:.2f})</title></circle>"
        for e, x, y in zip(entities, _spread(xs, 8, 492), _spread(ys, 312, 8), strict=True)
    )
    return f'<svg id="map" viewBox="0 0 500 320" aria-label="Mentions">{"".join(dots)}</svg>'


def _curve(name: str, history: Sequence[float]) -> str:
    xs, ys = _spread(range(len(history)), 5, 235), _spread(history, 95, 5)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return (
        f'<figure><svg viewBox="0 0 240 100"><polyline points="{points}"/></svg><figcaption>'
        f"{escape(name)}: {history[0]:.3f} to {history[-1]:.3f} "
        f"in {len(history)} steps</figcaption></figure>"
    )

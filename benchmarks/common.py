"""What the benchmarks share: the corpora, scoring, and tables in Markdown."""

import argparse
import gc
import statistics
import timeit
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from probner import Document, Recognizer, read_labelled
from probner.corpus import Spans
from probner.corpus.alignment import to_entities
from probner.embeddings.encoder import Encoder
from probner.evaluation import Evaluation, evaluate
from probner.refine import Training

ENGLISH, SPANISH, DISEASE = "conll2003-en", "conll2002-es", "ncbi-disease"
CROSSNER = ("crossner-ai", "crossner-music", "crossner-politics")
SEEDS = (0, 1, 2)
COMPARISON = "Work", "Peer", "Its figure", "Ours", "Ratio"
NO_TAGGER = Training(epochs=0, min_steps=0)
GOLD_SPELLINGS = {"programlang": "programming language"}


@dataclass(frozen=True)
class Corpus:
    """A folder with train.conll, dev.conll, test.conll and perhaps types.txt."""

    folder: Path
    case: Callable[[str], str] = str

    def split(self, *names: str) -> list[Document]:
        documents = list(read_labelled(self.folder / f"{name}.conll" for name in names))
        for document in documents:
            document.text = text = self.case(document.text)
            document.entities = [
                e._replace(text=text[e.start : e.end], label=GOLD_SPELLINGS.get(e.label, e.label))
                for e in document.entities
            ]
        return documents

    @property
    def is_crossner(self) -> bool:
        return self.folder.name in CROSSNER

    @property
    def ignored(self) -> list[str]:
        return ["misc"] if self.is_crossner else []

    def fit(self, documents: Sequence[Document] | None = None, **settings: object) -> Recognizer:
        """Fit on tokens alone: by default train's, and for CrossNER dev's too."""
        documents = documents or self.split("train", *(["dev"] if self.is_crossner else []))
        types = self.folder / "types.txt"
        settings = {"types": types.read_text() if types.exists() else None} | settings
        return Recognizer(**settings).fit(Document(d.text, tokens=d.tokens) for d in documents)

    def test(self, recognizer: Recognizer) -> Evaluation:
        return recognizer.evaluate(self.split("test"), ignore=self.ignored)

    def score_spans(
        self, gold: Sequence[Document], spans: Spans, labels: Sequence[str], match: bool = False
    ) -> Evaluation:
        """Score spans over the words of `gold`."""
        texts = [document.text for document in gold]
        entities = to_entities(spans, labels, texts, [document.tokens for document in gold])
        return evaluate(gold, list(map(Document, texts, entities)), match, self.ignored)


def cache_every_encoding() -> None:
    """Tagging does not use the disk cache, but the same test text is tagged many times here."""
    encode = Encoder.encode
    Encoder.encode = lambda self, sentences, cache=True: encode(self, sentences, True)


def run_sections(description: str, sections: Iterable[Callable[[Path], None]]) -> None:
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--only", nargs="+", choices=named, default=named)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"\n## {name}\n")
        named[name](arguments.data)


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def spread(values: Iterable[float]) -> str:
    """The mean, and the range if there are several."""
    values = list(values)
    extent = f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{extent}"


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, "gc.enable()", number=1, repeat=repeats, globals={"gc": gc}))


def in_turn(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each work's best seconds. They take turns, since a shared machine's speed drifts."""
    seconds = [[best_seconds(work, 1) for work in works] for _ in range(rounds)]
    return list(map(min, zip(*seconds, strict=True)))


def compare(work: str, peer: str, theirs: float, ours: float, words: int | None = None) -> None:
    """A row under `COMPARISON`, from both sides' seconds: as times, or as words a second."""

    def shown(seconds: float) -> str:
        if words:
            return f"{words / seconds:,.0f} words/s"
        return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    row(work, peer, shown(theirs), shown(ours), f"{theirs / ours:.1f}×")

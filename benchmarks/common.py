"""What the benchmarks share: the corpora, scoring, and tables in Markdown."""

import argparse
import gc
import statistics
import timeit
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from probner import Document, Recognizer, read_labelled
from probner.embeddings.encoder import Encoder
from probner.embeddings.prompter import Prompter
from probner.evaluation import Evaluation
from probner.language import load_language, resolve_types

ENGLISH, SPANISH, DISEASE = "conll2003-en", "conll2002-es", "ncbi-disease"
CROSSNER = ("crossner-ai", "crossner-music", "crossner-politics")
WIKINEURAL = tuple(f"wikineural-{code}" for code in ("de", "fr", "it", "nl", "pt"))
# The corpora whose types a ready-made model has, and those with types of their own.
GENERAL = (ENGLISH, SPANISH, "tweebank", "litbank", *WIKINEURAL)
SPECIAL = (*CROSSNER, DISEASE, "bc5cdr", "mit-restaurant", "ieer")
SEEDS = (0, 1, 2)
COMPARISON = "Work", "Peer", "Its figure", "Ours", "Ratio"
GOLD_SPELLINGS = {"programlang": "programming language"}


@dataclass(frozen=True)
class Corpus:
    """A folder with dev and test files in CoNLL or JSON Lines, and perhaps train and types.txt."""

    folder: Path
    case: Callable[[str], str] = str

    def split(self, *names: str) -> list[Document]:
        documents = list(read_labelled(min(self.folder.glob(f"{name}.*")) for name in names))
        for document in documents:
            document.text = text = self.case(document.text)
            document.entities = [
                e._replace(text=text[e.start : e.end], label=GOLD_SPELLINGS.get(e.label, e.label))
                for e in document.entities
            ]
        return documents

    @property
    def language(self) -> str:
        code = self.folder.name[-3:]
        return code[1:] if code[0] == "-" and code != "-ai" else "en"

    @property
    def types(self) -> str | None:
        path = self.folder / "types.txt"
        return path.read_text() if path.exists() else None

    @property
    def ignored(self) -> list[str]:
        return ["misc"] if self.folder.name in {*CROSSNER, "tweebank"} else []

    def fitted_text(self) -> list[Document]:
        """Train; with dev where train is tiny; or dev and test where there is no train."""
        if not any(self.folder.glob("train.*")):
            return self.split("dev", "test")
        return self.split("train", *(["dev"] if self.folder.name in CROSSNER else []))

    def fit(self, documents: Sequence[Document] | None = None, **settings: object) -> Recognizer:
        """Fit on tokens alone, by default those of `fitted_text`."""
        recognizer = Recognizer(**{"types": self.types} | settings)
        return recognizer.fit(unlabelled(documents or self.fitted_text()))

    def ready_made(self) -> Recognizer:
        """The language's ready-made model, with the corpus's names for its types."""
        recognizer = Recognizer.load(self.language)
        if self.types is None:
            return recognizer
        names = {t.family: t.label for t in resolve_types(self.types, load_language(self.language))}
        return recognizer.relabel({label: names.get(label) for label in recognizer.types_})

    def test(self, recognizer: Recognizer, split: str = "test") -> Evaluation:
        return recognizer.evaluate(self.split(split), ignore=self.ignored)


def unlabelled(documents: Iterable[Document]) -> list[Document]:
    return [Document(each.text, tokens=each.tokens) for each in documents]


def cache_every_encoding() -> None:
    """Tagging does not use the disk cache, but the same test text is tagged many times here."""
    encode = Encoder.encode
    Encoder.encode = lambda self, sentences, cache=True: encode(self, sentences, True)


def remember_every_prompt() -> None:
    """Variants of one fit share most of their prompts, but the disk cache holds only whole sets."""
    states, known = Prompter.states, {}

    def remembered(self: Prompter, prompts: Sequence) -> torch.Tensor:
        keys = [(self.transformer.fingerprint, *prompt) for prompt in prompts]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, states(self, [key[1:] for key in new]), strict=True))
        return torch.stack([known[key] for key in keys])

    Prompter.states = remembered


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

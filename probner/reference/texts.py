"""Reading the reference text.

Each language has a folder of files, whose documents are separated by a line of "===". Nothing in
them is labelled, but a file called `*.no-names.txt` is known to hold no names.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from probner.corpus import Sentences, Tokens
from probner.corpus.ragged import Flags, bounds_of, owners
from probner.corpus.segmentation import split, to_sentences
from probner.reference import FOLDER


class ReferenceText(NamedTuple):
    """Sentences, and whether each word [N] is in a passage without names."""

    sentences: Sentences
    no_names: Flags

    def sample(self, words: int) -> "ReferenceText":
        """Whole documents from all genres, up to about `words` words. Always the same ones."""
        sizes = np.bincount(self.sentences.documents, self.sentences.lengths)
        order = np.random.default_rng(0).permutation(len(sizes))
        chosen = order[np.cumsum(sizes[order]) - sizes[order] < words]
        rows = np.flatnonzero(np.isin(self.sentences.documents, chosen))
        sentences, positions = self.sentences.select(rows)
        return ReferenceText(sentences, self.no_names[positions])


def has_text(language: str) -> bool:
    return (FOLDER / "text" / language).is_dir()


@cache
def read_text(language: str, at_hyphens: bool = True) -> ReferenceText:
    """All of a built-in language's reference text.

    Without `at_hyphens`, every hyphenated compound is one word, as in "Port-au-Prince".
    """
    documents = [
        (text, path.name.endswith(".no-names.txt"))
        for path in sorted((FOLDER / "text" / language).glob("*.txt"))
        for text in path.read_text(encoding="utf-8").split("\n===\n")
    ]
    texts, marks = zip(*documents, strict=True)
    tokens = [split(text, language, at_hyphens=True) for text in texts]
    if not at_hyphens:
        tokens = list(map(_compounds_joined, texts, tokens))
    sentences = to_sentences(texts, tokens)
    return ReferenceText(sentences, np.array(marks)[sentences.documents[owners(sentences.bounds)]])


def _compounds_joined(text: str, tokens: Tokens) -> Tokens:
    joints = {edge for match in re.finditer(r"(?<=[\w.])-(?=\w)", text) for edge in match.span()}
    opens = np.array([start not in joints for start in tokens.starts])
    firsts = bounds_of(tokens.sentence_lengths)[:-1]
    opens[firsts] = True
    starts, ends = np.array(tokens.starts)[opens], np.array(tokens.ends)[np.roll(opens, -1)]
    return Tokens(
        starts.tolist(), ends.tolist(), np.add.reduceat(opens.astype(int), firsts).tolist()
    )

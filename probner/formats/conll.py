"""CoNLL files: a word on each line, and a blank line between sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, islice
from typing import IO

from probner.corpus import Document, Entity, Tokens
from probner.corpus.alignment import fitted_to, word_ranges
from probner.corpus.schemes import TAG, read_tags, write_tags
from probner.corpus.segmentation import tokens_of
from probner.errors import ProbnerError

MARKER = "-DOCSTART-"
LAYOUT_LINES = 5000
# A longer stretch without a document marker is cut, so that such files stream too.
MAX_SENTENCES = 1000

Row = tuple[str, str]  # a word and its tag


@dataclass(frozen=True)
class _Layout:
    """Where the word and the tag stand. `tag` is None where no column holds tags."""

    tabs: bool
    width: int
    word: int
    tag: int | None

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.tabs)

    def is_comment(self, line: str) -> bool:
        """Whether a line that starts with # is a comment, and not a word such as # or #tag."""
        cells = self.cells(line)
        if self.word or len(cells) != self.width or (" " in cells[0] and cells[0][1] == " "):
            return True
        return cells[2:3] == ["="] if self.tag is None else not TAG.fullmatch(cells[self.tag])


def _cells(line: str, tabs: bool) -> list[str]:
    if tabs and "\t" in line:
        return [cell.strip(" ") for cell in line.split("\t")]
    cells = line.replace("\t", " ").split(" ")
    return list(filter(None, cells)) if "" in cells else cells


def _lines(stream: IO[str]) -> Iterator[str]:
    return (line.strip(" \t\r\n") for line in stream)


def _find_layout(lines: list[str]) -> _Layout:
    lines = [line for line in lines if not line.startswith(("#", MARKER))]
    tabs = all("\t" in line for line in lines if line)
    runs = groupby(lines, bool)
    sentences = [[_cells(line, tabs) for line in run] for filled, run in runs if filled]
    rows = [row for sentence in sentences for row in sentence]
    widths = sorted(map(len, rows))
    width = widths[len(widths) // 2] if rows else 1
    rows = [row for row in rows if len(row) >= width]
    tagged = [
        column
        for column in range(1, width)
        if sum(bool(TAG.fullmatch(row[column])) for row in rows) > 0.9 * len(rows)
    ]
    numbered = sum(row[0].isdigit() for row in rows) > 0.9 * len(rows)
    if width > 1 and numbered and 1 not in tagged:  # as in Universal NER, whose tag comes first
        return _Layout(tabs, width, 1, tagged[0] if tagged else None)
    return _Layout(tabs, width, 0, tagged[-1] if tagged else None)


def read(stream: IO[str], labelled: bool) -> Iterator[Document]:
    """Documents whose text is their words, with a line for each sentence."""
    layout = _find_layout(list(islice(_lines(stream), LAYOUT_LINES)))
    if labelled and layout.tag is None:
        raise ProbnerError("no column holds tags such as O, B-PER and I-PER")
    stream.seek(0)
    sentences: list[list[Row]] = [[]]
    marked = False
    for number, line in enumerate(_lines(stream), 1):
        opens = line.startswith((MARKER, "# newdoc"))
        if opens or (not line and len(sentences) >= MAX_SENTENCES):
            if marked or any(sentences):
                yield _document(sentences, marked, labelled)
            sentences, marked = [[]], opens
        elif not line:
            sentences += [[]] if sentences[-1] else []
        elif line[0] != "#" or not layout.is_comment(line):
            sentences[-1].append(_row(line, number, layout, labelled))
    if marked or any(sentences):
        yield _document(sentences, marked, labelled)


def _row(line: str, number: int, layout: _Layout, labelled: bool) -> Row:
    cells = layout.cells(line)
    if len(cells) <= layout.word:
        raise ProbnerError(f"line {number} has a number but no word")
    if not labelled or layout.tag is None:
        return cells[layout.word], "O"
    tag = cells[layout.tag] if len(cells) > layout.tag else ""
    if tag != "O" and not TAG.fullmatch(tag):
        raise ProbnerError(f"line {number} has no tag such as O or B-PER: {line[:60]!r}")
    return cells[layout.word], tag


def _document(sentences: list[list[Row]], marked: bool, labelled: bool) -> Document:
    sentences = [sentence for sentence in sentences if sentence]
    text = "\n".join(" ".join([word for word, _ in sentence]) for sentence in sentences)
    sizes = [len(word) + 1 for sentence in sentences for word, _ in sentence]
    *starts, _ = edges = list(accumulate(sizes, initial=0))
    ends = [edge - 1 for edge in edges[1:]]
    entities, offset = [], 0
    for sentence in sentences if labelled else []:
        for first, after, label in read_tags([tag for _, tag in sentence]):
            start, end = starts[offset + first], ends[offset + after - 1]
            entities.append(Entity(start, end, text[start:end], label))
        offset += len(sentence)
    return Document(text, entities, {}, Tokens(starts, ends, list(map(len, sentences)), marked))


def write(documents: Iterable[Document], stream: IO[str]) -> None:
    """Each word, a tab, and its IOB2 tag."""
    for document in documents:
        tokens = fitted_to(tokens_of(document, "en"), document.entities)
        found = zip(word_ranges(document.entities, tokens), document.entities, strict=True)
        tags = write_tags([(*words, entity.label) for words, entity in found], len(tokens.starts))
        rows = zip(tokens.starts, tokens.ends, tags, strict=True)
        lines = (f"{document.text[start:end]}\t{tag}\n" for start, end, tag in rows)
        stream.write(f"{MARKER}\tO\n\n" if tokens.marked else "")
        stream.writelines("".join(islice(lines, count)) + "\n" for count in tokens.sentence_lengths)

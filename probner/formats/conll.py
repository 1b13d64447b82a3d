"""CoNLL and CoNLL-U files: a word on each line, and a blank line between sentences."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import IO

from probner.corpus import Document, Entity, Tokens
from probner.corpus.alignment import fitted_to, word_ranges
from probner.corpus.schemes import read_tags, write_tags
from probner.corpus.segmentation import tokens_of
from probner.errors import ProbnerError
from probner.formats.conll_columns import Layout, find_layout
from probner.formats.options import Reading

MARKER = "-DOCSTART-"
LAYOUT_LINES = 5000
# A longer stretch without a document marker is cut, so that such files stream too.
MAX_SENTENCES = 1000
TAG_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity"}

Row = tuple[str, str]  # a word and its tag
Line = tuple[int, str]  # after its number


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """Documents whose text is their words, with a line for each sentence."""
    with reading.open_records(path) as stream:
        head = list(islice(_lines(stream), LAYOUT_LINES))
        words = [line for _, line in head if line and not line.startswith(("#", MARKER))]
        has_header = bool(words) and words[0].split()[-1].lower() in TAG_HEADINGS
        has_header = has_header and words[0] == head[0][1] and len(words[0].split()) > 1
        layout = find_layout(words[has_header:], reading.labelled, reading.options.tag_column)
        stream.seek(0)
        sentences: list[list[Row]] = []
        marked = False
        for lines in _sentences(islice(_lines(stream), has_header, None), layout):
            if lines is None or len(sentences) >= MAX_SENTENCES:
                if marked or sentences:
                    yield _document(sentences, marked, reading.labelled)
                sentences, marked = [], lines is None
            if lines:
                with reading.record(f"the sentence at line {lines[0][0]}"):
                    sentences.append(_rows(lines, layout, reading))
        if marked or sentences:
            yield _document(sentences, marked, reading.labelled)


def _lines(stream: IO[str]) -> Iterator[Line]:
    return enumerate((line.rstrip(" \t\r\n") for line in stream), 1)


def _sentences(lines: Iterable[Line], layout: Layout) -> Iterator[list[Line] | None]:
    """Each sentence's lines without comments, and None where a marker opens a document."""
    sentence: list[Line] = []
    for number, line in lines:
        opens = line.startswith((MARKER, "# newdoc"))
        if opens or not line:
            yield from [sentence] * bool(sentence) + [None] * opens
            sentence = []
        elif line[0] != "#" or not layout.is_comment(line):
            sentence.append((number, line))
    if sentence:
        yield sentence


def _rows(lines: list[Line], layout: Layout, reading: Reading) -> list[Row]:
    rows: list[Row] = []
    contractions = []
    for number, line in lines:
        reading.check_decoded(line)
        cells = layout.cells(line)
        if len(cells) <= layout.word:
            raise ProbnerError(f"line {number} has a number but no word")
        word = cells[layout.word].strip()
        if layout.word and not cells[0].isdigit():  # CoNLL-U's 1-2 spans words, and 1.1 is unspoken
            first, dash, last = cells[0].partition("-")
            if dash and first.isdecimal() and last.isdecimal():
                contractions.append((len(rows), int(last) - int(first) + 1, word))
                continue
            if first.replace(".", "", 1).isdigit():
                continue
        tag = layout.tag_in(cells)
        if tag is None and reading.labelled:
            raise ProbnerError(f"line {number} has no tag such as O or B-PER: {line[:60]!r}")
        rows.append((word, tag or "O"))
    for at, count, written in contractions:
        rows[at : at + count] = _contracted(rows[at : at + count], written)
    return rows


def _contracted(parts: list[Row], written: str) -> list[Row]:
    """The words "de el" as they were written, "del", unless an entity's edge lies between them."""
    tags = [tag for _, tag in parts]
    is_whole = [(0, len(tags))] == [found[:2] for found in read_tags(tags)] or not read_tags(tags)
    if not parts or not is_whole or "".join(word for word, _ in parts) == written:
        return parts
    return [(written, tags[0]), *(("", tag) for tag in tags[1:])]


def _document(sentences: list[list[Row]], marked: bool, labelled: bool) -> Document:
    """Empty words take part in their sentence's tags, and are then left out."""
    words = [[word for word, _ in sentence if word] for sentence in sentences]
    text = "\n".join(" ".join(sentence) for sentence in words if sentence)
    sizes = [len(word) + 1 for sentence in words for word in sentence]
    *starts, _ = edges = list(accumulate(sizes, initial=0))
    ends = [edge - 1 for edge in edges[1:]]
    entities, offset = [], 0
    for sentence in sentences if labelled else []:
        places = list(accumulate((bool(word) for word, _ in sentence), initial=offset))
        for first, after, label in read_tags([tag for _, tag in sentence]):
            if places[first] < places[after]:
                start, end = starts[places[first]], ends[places[after] - 1]
                entities.append(Entity(start, end, text[start:end], label))
        offset = places[-1]
    lengths = [len(sentence) for sentence in words if sentence]
    return Document(text, entities, {}, Tokens(starts, ends, lengths, marked))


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

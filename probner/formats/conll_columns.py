"""Which columns of a CoNLL file hold the word and the tag."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from probner.corpus.schemes import TAG
from probner.errors import ProbnerError

CHUNK_LABELS = set("NP VP PP ADJP ADVP SBAR PRT CONJP INTJ LST UCP NC VC PC".split())
OUTSIDE = {"O", "o"}
UNTYPED_LABEL = "ENTITY"  # for files whose tags are only B, I and O
CONLLU_WIDTH = 10
_INDEX = re.compile(r"\d+([-.]\d+)?")
_MISC_TAG = re.compile(r"(?:^|\|)(?:tag|ner?|name|entity)=([^|()]+)(?:\||$)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where the word and the tag stand. `tag` is None where no column holds tags.

    Attributes:
        tabs: whether only tabs part the cells, which may then hold spaces.
        prefixed: whether tags are as in B-PER, and not as in PER.
        in_misc: whether the tag is an attribute in CoNLL-U's last column, as in NER=B-PER.
    """

    tabs: bool
    width: int
    word: int
    tag: int | None = None
    prefixed: bool = True
    in_misc: bool = False

    def cells(self, line: str) -> list[str]:
        """A line's cells. One that has lost its word, which was a space, gets an empty one."""
        cells = _split(line, self.tabs)
        if len(cells) == self.width or self.tag is None:
            return cells
        extra = len(cells) - self.width
        aligned = cells[self.tag + extra] if self.tag + extra >= 0 else ""
        if extra == -1 and (self.word or line[0].isspace()) and self._is_tag(aligned):
            return [*cells[: self.word], "", *cells[self.word :]]
        if extra > 0 and not self.tabs:  # either the word or the label has spaces
            is_last = self.prefixed and self.tag == self.width - 1
            at = self.word if self._is_tag(aligned) or not is_last else self.tag
            if at != self.word or self._is_tag(aligned):
                return [*cells[:at], " ".join(cells[at : at + extra + 1]), *cells[at + extra + 1 :]]
        return cells

    def _is_tag(self, cell: str) -> bool:
        return bool(TAG.fullmatch(cell)) if self.prefixed else cell.isupper()

    def tag_in(self, cells: Sequence[str]) -> str | None:
        """The tag with a prefix, or None if the line has no valid one."""
        if self.tag is None or self.tag >= len(cells) or not cells[self.tag]:
            return None
        tag = _misc_tag(cells[self.tag]) if self.in_misc else cells[self.tag]
        if self.prefixed:
            return tag if TAG.fullmatch(tag) else None
        if len(cells) != self.width:
            return None
        if tag in OUTSIDE:
            return tag
        return f"{tag}-{UNTYPED_LABEL}" if tag in ("B", "I") else f"I-{tag}"

    def is_comment(self, line: str) -> bool:
        """Whether a line that starts with # is a comment, and not a word such as # or #tag."""
        cells = _split(line, self.tabs)
        if self.word or len(cells) != self.width or cells[0].startswith("# "):
            return True
        if self.tag is None:
            return cells[2:3] == ["="]
        return self.tag_in(cells) is None or (cells[0] == "#" and not self._is_tag(cells[self.tag]))


def _split(line: str, tabs: bool) -> list[str]:
    if tabs and "\t" in line:
        return [cell.strip(" ") for cell in line.split("\t")]
    cells = line.replace("\t", " ").split(" ")
    return list(filter(None, cells)) if "" in cells else cells


def _misc_tag(cell: str) -> str:
    found = _MISC_TAG.search(cell)
    return found[1] if found else cell if TAG.fullmatch(cell) else "O"


def find_layout(lines: Sequence[str], labelled: bool, tag_column: int | None) -> Layout:
    """The layout of some lines of words. `tag_column` counts from 1."""
    tabs = all("\t" in line for line in lines if not line[0].isspace())
    rows = [_split(line, tabs) for line in lines]
    # A label with spaces widens a row, so the rows outside any entity tell the width.
    widths = sorted([len(row) for row in rows if row[-1] == "O"] or map(len, rows))
    width = widths[len(widths) // 2] if rows else 1
    rows = [row for row in rows if len(row) >= width]
    numbered = width > 1 and sum(bool(_INDEX.fullmatch(row[0])) for row in rows) > 0.9 * len(rows)
    are_only_numbers = numbered and width < CONLLU_WIDTH and all(TAG.fullmatch(r[1]) for r in rows)
    word = int(numbered and not are_only_numbers)
    plain = Layout(tabs, width, word)
    if tag_column is not None and not word + 1 < tag_column <= width:
        raise ProbnerError(f"--tag-column must be after the word's, and at most {width}")
    columns = range(word + 1, width) if tag_column is None else [tag_column - 1]
    found = dict(filter(None, (_as_tags(plain, rows, at, bool(tag_column)) for at in columns)))
    if tag_column is None:
        found = {layout: labels for layout, labels in found.items() if not _are_chunks(labels)}
    candidates = [layout for layout, labels in found.items() if labels] or list(found)[-1:]
    if labelled and len(candidates) != 1:
        places = " and ".join(str((layout.tag or 0) + 1) for layout in candidates)
        raise ProbnerError(
            f"columns {places} hold tags: choose one with --tag-column"
            if candidates
            else "no column holds tags such as O, B-PER and I-PER: if one does, set --tag-column"
        )
    return candidates[-1] if candidates else plain


def _as_tags(
    layout: Layout, rows: Sequence[Sequence[str]], column: int, chosen: bool
) -> tuple[Layout, set[str]] | None:
    """The layout with its tags in `column`, and their labels, if that column looks like tags."""
    # In a row that is too wide, the word or the label has spaces.
    placed = ((row[column], row[column - layout.width]) for row in rows)
    cells = [
        left if TAG.fullmatch(left) and not TAG.fullmatch(right) else right
        for left, right in placed
    ]
    in_misc = bool(layout.word) and column == CONLLU_WIDTH - 1 and any(map(_MISC_TAG.search, cells))
    tags = Counter(map(_misc_tag, cells) if in_misc else cells)
    inside = {tag: count for tag, count in tags.items() if tag not in OUTSIDE}
    layout = replace(layout, tag=column, in_misc=in_misc)
    valid = {tag: count for tag, count in inside.items() if TAG.fullmatch(tag)}
    outside, invalid = (
        tags.total() - sum(inside.values()),
        sum(inside.values()) - sum(valid.values()),
    )
    if (valid or not inside) and invalid <= 0.1 * tags.total() and invalid <= sum(valid.values()):
        return (layout, {tag[2:] for tag in valid}) if tags else None
    are_words = all(tag[:1].isalpha() for tag in inside)
    if chosen or (are_words and not valid and outside >= 0.2 * tags.total()):
        return replace(layout, prefixed=False), set(inside)
    return None


def _are_chunks(labels: set[str]) -> bool:
    """Whether a column's labels are those of phrases, as in the third column of CoNLL-2003."""
    return len(labels & CHUNK_LABELS) > len(labels) / 2

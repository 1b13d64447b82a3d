"""From the placed words of a PDF's page to blocks, such as paragraphs and cells."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

# Lengths are in units of a line's height.
CELL_GAP = 1.0  # a wider space in a line parts two cells
PARAGRAPH_GAP = 0.5  # how much wider than the page's usual gap the one between two blocks is
WIDEST_LINE_GAP = 1.5
HEIGHT_CHANGE = 0.15
CELL_WORDS = 3  # a stack of lines with no more words is a column of cells, and not wrapped prose


class Placed(NamedTuple):
    """A word or a line, and its box. The y axis points up."""

    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom


def blocks_of(words: Iterable[Placed]) -> Iterator[str]:
    """The blocks, for words in the order in which the page draws them."""
    lines = list(_lines(words))
    gaps = sorted(
        above.bottom - line.top for above, line in pairwise(lines) if _is_below(above, line)
    )
    usual_gap = gaps[len(gaps) // 4] if gaps else 0.0
    stack = lines[:1]
    for above, line in pairwise(lines):
        is_near = above.bottom - line.top < usual_gap + PARAGRAPH_GAP * line.height
        if not (is_near and _is_below(above, line)):
            yield from _paragraphs(stack)
            stack = []
        stack.append(line)
    yield from _paragraphs(stack)


def _lines(words: Iterable[Placed]) -> Iterator[Placed]:
    """Runs of words side by side. Each cell of a table's row is a line of its own."""
    run: list[Placed] = []
    for word in words:
        if run and not _is_beside(run[-1], word):
            yield _joined(run)
            run = []
        run.append(word)
    if run:
        yield _joined(run)


def _is_beside(before: Placed, word: Placed) -> bool:
    gap = max(word.left - before.right, before.left - word.right)
    return abs(word.bottom - before.bottom) < word.height / 2 and gap < CELL_GAP * word.height


def _joined(run: list[Placed]) -> Placed:
    texts, lefts, _, rights, _ = zip(*run, strict=True)
    middle = run[len(run) // 2]
    return Placed(" ".join(texts), min(lefts), middle.bottom, max(rights), middle.top)


def _is_below(above: Placed, line: Placed) -> bool:
    """Whether `line` could be the next one of the same paragraph."""
    return (
        -line.height / 2 < above.bottom - line.top < WIDEST_LINE_GAP * line.height
        and line.left < above.right
        and above.left < line.right
        and abs(above.height - line.height) <= HEIGHT_CHANGE * line.height
    )


def _paragraphs(stack: list[Placed]) -> list[str]:
    """Lines are joined where they were wrapped: where the next word would not have fitted."""
    if all(len(line.text.split()) <= CELL_WORDS for line in stack):
        return [line.text for line in stack]
    parts, margin = [stack[0].text], max(line.right for line in stack)
    for above, line in pairwise(stack):
        needed = (line.right - line.left) * (len(line.text.split()[0]) + 2) / len(line.text)
        if above.right + 1.5 * needed < margin:
            parts.append("\n")
        elif above.text[-1] == "-" and above.text[-2:-1].isalpha():
            parts[-1] = above.text[:-1] if line.text[0].islower() else above.text
        else:
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts).split("\n")

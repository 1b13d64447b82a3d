"""Which line breaks end a sentence, and which only wrap prose.

A line was wrapped if the next word would not have fitted on it, and the lines so joined read as
prose. Every other line break ends a sentence, as do blank lines and the edges of table cells.
"""

import re
from itertools import accumulate, pairwise

import regex

FULL_SHARE = 0.7  # of the width, which a line and the next word pass even in ragged prose
PAGE_WIDTHS = range(50, 133)  # in characters, the widths at which text is usually wrapped
NEARBY_LINES = 5  # on each side of a line, among which the longest gives the width
PROSE_WORDS = 3  # the fewest on the first line of a wrapped sentence
TELLING_LINES = 4  # so many unfinished lines show whether a paragraph is wrapped at all

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r\r|\u2029")
_CELL_EDGE = regex.compile(r"\||\t(?<=\S *\t)")  # a tab that only indents is none
_BULLET = re.compile(r"(?:[-*+–—]|\(?(?:\d{1,2}|[a-z])[.)])\s|[•◦▪‣·●■►✓✔]")
# A Markdown heading, a rule, a table row or the header of an e-mail.
_WHOLE_LINE = re.compile(
    r"#{1,6}\s|[-=_*~]{3,}$|\||```|(?:Subject|From|To|Cc|CC|Bcc|Date|Sent|Re|RE|Fwd|Title|Betreff|Von"
    r"|An|Objet|De|À|Asunto|Assunto|Para|Oggetto|Da|Onderwerp|Van|Aan) ?:\s"
)
_MARKUP = re.compile(f"{_WHOLE_LINE.pattern}|{_BULLET.pattern}")
_LABEL = re.compile(r"[^\s:]+(?: [^\s:]+)?: ")  # of a speaker or a field
_FINISHED = re.compile(r"[.!?…。！？][\s\"'”’“»«)\]*_]*(?:\[\d+\])?$")
_INNER_STOP = re.compile(r"\w\w[.!?]\s+\S")
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)[\p{Ll}\p{Lo}]")
_LOWER_CASE_LETTERS = regex.compile(r"(?<![&\p{Ll}])\p{Ll}{2}")  # but not those of "&lt;"


def block_starts(text: str, abbreviation: regex.Pattern[str]) -> list[int]:
    """The offsets, in order from 0 to the text's length, that no sentence runs across."""
    starts = [0, *(match.end() for match in _PARAGRAPH_BREAK.finditer(text)), len(text)]
    for start, end in pairwise(starts.copy()):
        lines = text[start:end].rstrip().splitlines(keepends=True)
        if len(lines) > 1:
            wrapped = _wrapped_lines(lines, abbreviation)
            line_ends = enumerate(accumulate(map(len, lines[:-1])))
            starts += [start + offset for at, offset in line_ends if at not in wrapped]
    if "\t" in text or "|" in text:
        starts += [match.end() for match in _CELL_EDGE.finditer(text)]
    return sorted(set(starts))


def _wrapped_lines(written: list[str], abbreviation: regex.Pattern[str]) -> set[int]:
    """The numbers of a paragraph's lines that run on into the next."""
    lines = [line.strip().lstrip("> ") for line in written]
    lengths = list(map(len, lines))
    surely_full = FULL_SHARE * min(max(lengths), PAGE_WIDTHS.stop)
    wrapped: set[int] = set()
    first = 0  # the line on which the passage at hand began
    full_lines = short_lines = lower_case_starts = 0
    for at, (line, following) in enumerate(pairwise([*lines, ""])):
        lead = at == first == 1 and _has_wire_lead(written)
        if following and _may_run_on(line, following, at == first and not lead, abbreviation):
            full = lead or lengths[at] > surely_full or _is_full(lines, lengths, at)
            full = full and lengths[at] < PAGE_WIDTHS.stop
            continued = following[0].islower()
            full_lines += full
            short_lines += not full
            lower_case_starts += continued or line.isupper()
            if full or continued:
                continue
        if at > first and _reads_as_prose(lines[first : at + 1]):
            wrapped.update(range(first, at))
        first = at + 1
    # Among many posts or items, a few look wrapped by chance.
    unfinished = full_lines + short_lines
    if unfinished >= TELLING_LINES and (full_lines < 2 * short_lines or not lower_case_starts):
        return set()
    return wrapped


def _is_full(lines: list[str], lengths: list[int], at: int) -> bool:
    """Whether a line has no room for the next word, to judge by the lines near it."""
    width = max(lengths[max(at - NEARBY_LINES, 0) : at + NEARBY_LINES + 1])
    needed = _length_with_next_word(lines[at], lines[at + 1])
    return needed > FULL_SHARE * min(width, PAGE_WIDTHS.stop)


def _has_wire_lead(written: list[str]) -> bool:
    """Whether prose is indented under a headline. Its first line is short by a lost dateline."""
    return (
        len(written) > 2
        and written[1][0] == written[2][0] == " "
        and len(written[2]) >= FULL_SHARE * PAGE_WIDTHS.start
        and not _LOWER_CASE_LETTERS.search(written[0])
    )


def _may_run_on(line: str, following: str, opens: bool, abbreviation: regex.Pattern[str]) -> bool:
    """Whether a line's content lets it run on. It `opens` a passage if none ran on into it."""
    if not line or _MARKUP.match(following) or "\t" in following:
        return False
    finished = not following[0].islower() and _is_finished(line)
    if finished and not abbreviation.match(line, len(line) - 1):
        return False
    return not opens or not _is_heading(line, following)


def _is_heading(line: str, following: str) -> bool:
    """Whether a line stands alone, as a heading, a table row or a line of an address does."""
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :].lstrip()
    if _WHOLE_LINE.match(line) or "\t" in line or (_LABEL.match(line) and _LABEL.match(following)):
        return True
    if len(line.split(maxsplit=PROSE_WORDS)) < PROSE_WORDS:
        return not following[0].islower()
    if _LOWER_CASE_WORD.search(line) or following[0].islower():
        return False
    if not _LOWER_CASE_LETTERS.search(line):
        return _LOWER_CASE_LETTERS.search(following) is not None
    return len(line) < PAGE_WIDTHS.start


def _reads_as_prose(lines: list[str]) -> bool:
    """Whether lines make a finished sentence, or else were plainly wrapped at a page's width."""
    if _is_finished(lines[-1]):
        return True
    width = max(map(len, lines))
    filled = all(_length_with_next_word(*pair) > FULL_SHARE * width for pair in pairwise(lines))
    if not filled or lines[0][0].islower():
        return False
    return bool(_BULLET.match(lines[0]) or lines[-1][-1] in ":;,") or (
        width in PAGE_WIDTHS
        and any(line[0].islower() or _INNER_STOP.search(line) for line in lines)
    )


def _is_finished(line: str) -> bool:
    return not line[-1].isalnum() and _FINISHED.search(line[-12:]) is not None


def _length_with_next_word(line: str, following: str) -> int:
    return len(line) + 1 + len(following.partition(" ")[0])

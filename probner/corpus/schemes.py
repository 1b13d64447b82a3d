"""Tags as files spell them."""

import re
from collections.abc import Iterable, Sequence

TAG = re.compile(r"[Oo]|[BIESLUbieslu][-_]\S.*")

LabelledRange = tuple[int, int, str]


def read_tags(tags: Sequence[str]) -> list[LabelledRange]:
    """One sentence's IOB1, IOB2, IOBES or BILOU tags as word ranges with labels."""
    found: list[LabelledRange] = []
    open_label = None
    for position, tag in enumerate(tags):
        prefix, label = tag[0].upper(), tag[2:]
        if prefix in "IEL" and label == open_label:
            found[-1] = (found[-1][0], position + 1, label)
        elif prefix != "O":
            found.append((position, position + 1, label))
        open_label = label if prefix in "BI" else None
    return found


def write_tags(ranges: Iterable[LabelledRange], length: int) -> list[str]:
    """IOB2 tags. Spaces in a label become underscores."""
    tags = ["O"] * length
    for start, end, label in ranges:
        name = "_".join(label.split())
        tags[start:end] = [f"{'I' if word > start else 'B'}-{name}" for word in range(start, end)]
    return tags


def canonical(label: str) -> str:
    """A label without case or separators, for comparing. Symbols stay, as in C# and C++."""
    return re.sub(r"[\s_\-–—.,:;/'’()]", "", label.lower())

"""The text of a document that is laid out in blocks, such as paragraphs and cells."""

from collections.abc import Iterable

# Stands where code was left out of a sentence, so that the words on either side stay apart.
OMISSION = " … "


def join_blocks(blocks: Iterable[str]) -> str:
    """A blank line between blocks ends any sentence, so no entity spans two."""
    lines = (" ".join(block.split()) for block in blocks)
    return "\n\n".join(line for line in lines if line.strip(OMISSION))

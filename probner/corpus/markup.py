"""A document as HTML, with its entities highlighted."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING
from zlib import crc32

if TYPE_CHECKING:
    from probner.corpus.documents import Document


def hues(labels: Iterable[str]) -> dict[str, int]:
    """Well-separated hues in degrees, one for each label."""
    ordered = sorted(set(labels))
    return {label: (200 + 360 * i // len(ordered)) % 360 for i, label in enumerate(ordered)}


def highlighted(document: "Document", palette: dict[str, int] | None = None) -> str:
    """An HTML fragment in which all the document's text is escaped."""
    parts, position = [], 0
    for start, end, text, label, score in document.entities:
        hue = palette[label] if palette else crc32(label.encode(errors="replace")) % 360
        parts += [
            escape(document.text[position:start]),
            f'<mark data-label="{escape(label)}" data-score="{score:.3f}" title="{score:.2f}" '
            f'style="background:hsl({hue} 75% 85%);color:#111;'
            'padding:.1em .3em;border-radius:.3em">'
            f'{escape(text)}<small style="margin-left:.4em">{escape(label)}</small></mark>',
        ]
        position = end
    body = "".join([*parts, escape(document.text[position:])])
    # The classes stop a notebook from reading dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">{body}</div>'

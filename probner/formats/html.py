"""A plain page of highlighted documents."""

from collections.abc import Iterable
from html import escape
from typing import IO

from probner.corpus import Document
from probner.corpus.markup import highlighted

HEAD = """<!doctype html>
<meta charset="utf-8">
<title>Entities</title>
<style>
body { font: 16px/1.9 system-ui, sans-serif; max-width: 55rem; margin: 2rem auto; padding: 0 1rem }
article { border-top: 1px solid #ddd; padding: .6rem 0 }
header { color: #666; font-size: .8rem }
</style>
"""


def article(document: Document, palette: dict[str, int] | None = None) -> str:
    """A document under a line of its other fields."""
    fields = [
        f"{name}: {value}" for name, value in document.fields.items() if value != document.text
    ]
    header = f"<header>{escape(' · '.join(fields))}</header>" if fields else ""
    return f"<article>{header}{highlighted(document, palette)}</article>\n"


def write(documents: Iterable[Document], stream: IO[str]) -> None:
    stream.write(HEAD)
    stream.writelines(map(article, documents))

"""The text of Markdown, by markdown-it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from probner.corpus import Document
from probner.formats.options import Reading
from probner.formats.plain_text import whole_text
from probner.formats.web_page import visible_text


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """What the rendered page shows, without front matter, links' addresses or code."""
    yield Document(visible_text(_parser().render(whole_text(path, reading))))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin)
    parser.add_render_rule("footnote_anchor", lambda *_: "")  # the arrow back to the text
    return parser

"""The text that a browser shows of HTML, by selectolax."""

import re
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.files import ENCODING_REMEDY
from probner.formats.blocks import OMISSION, join_blocks
from probner.formats.options import Reading
from probner.formats.plain_text import whole_bytes, whole_text

UNREAD = set("script style noscript template iframe object svg canvas pre xmp rt rp".split())
CODE = set("code kbd samp tt var math".split())
# Any other element is a block of its own.
INLINE = set(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q ruby s small span "
    "strike strong sub sup time u wbr".split()
)
BREAK = "\0"  # the parser leaves none in the text
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """Unless an encoding is chosen, the page is in the one that it declares, or else in UTF-8."""
    if reading.options.encoding:
        yield Document(visible_text(whole_text(path, reading)))
        return
    content = whole_bytes(path)
    text = visible_text(content)
    if "\ufffd" in text and "\ufffd".encode() not in content:
        raise ProbnerError(f"the page does not declare its true encoding: {ENCODING_REMEDY}")
    yield Document(text)


def visible_text(page: str | bytes) -> str:
    """The title and each block, without markup, scripts or code."""
    root = LexborHTMLParser(page, encoding=True, scripting=True).root
    return join_blocks("".join(_pieces(root)).split(BREAK)) if root else ""


def _pieces(root: LexborNode) -> Iterator[str]:
    """Text and breaks in order. A stack stands in for recursion, since pages may nest deeply."""
    waiting: list[LexborNode | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield node.text_content or ""
        elif node.tag in CODE:
            yield OMISSION
        elif node.is_element_node and not _is_hidden(node):
            edge = _edge(node)
            children = [] if node.tag in UNREAD else list(node.iter(include_text=True))
            waiting += [edge, *reversed(children), edge]


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return "hidden" in attributes or bool(_HIDDEN.search(attributes.get("style") or ""))


def _edge(node: LexborNode) -> str:
    """What parts an element's text from its neighbours'."""
    tag = node.tag or ""
    if tag == "a" and node.next is not None and node.next.tag == "a":  # links in a menu
        return BREAK
    if tag == "sup" and not node.text(deep=False).isalpha():  # the mark of a footnote
        return " "
    # Office and XBRL wrap words in elements such as <st1:place>.
    return "" if tag in INLINE or tag in {"rt", "rp", "script"} or ":" in tag else BREAK

"""The text of a Word document, by python-docx."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from probner.corpus import Document
from probner.errors import needing_extra, refusing
from probner.formats.blocks import OMISSION, join_blocks
from probner.formats.office import open_archive
from probner.formats.options import Reading

with needing_extra("office"):
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn

OTHER_PARTS = ("header", "footer", "footnotes", "endnotes")
PARAGRAPH, RUN, BREAK = qn("w:p"), qn("w:r"), qn("w:br")
RUN_CONTENT = [qn(f"w:{name}") for name in ("t", "tab", "ptab", "br", "cr", "noBreakHyphen")]
# Deleted or moved text under tracked changes, and the second copy of a text box.
UNSHOWN = (
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_CODE_STYLE = re.compile("(?<![a-z])code|(?<![Pp]ost)(?<!Zip)Code|Verbatim|Preformatted|MacroText")


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """The body with its tables and text boxes, then headers, footers and notes."""
    with open_archive(path) as raw, refusing("this is not a Word document, or it is damaged"):
        document = docx.Document(raw)
        others = [
            parse_xml(link.target_part.blob)
            for kind in OTHER_PARTS
            for link in document.part.rels.values()
            if link.reltype.endswith(f"/{kind}")
        ]
        text = join_blocks(block for root in (document.element, *others) for block in _blocks(root))
    yield Document(text)


def _blocks(root: Any) -> Iterator[str]:
    for element in list(root.iter(*UNSHOWN)):
        element.clear()
    for paragraph in root.iter(PARAGRAPH):
        if not _is_code(paragraph.style):
            runs = (r for r in paragraph.iter(RUN) if next(r.iterancestors(PARAGRAPH)) is paragraph)
            # Tabs and line breaks part the columns and lines of an address or a signature.
            yield from re.split("[\t\n]", "".join(map(_run_text, runs)))


def _run_text(run: Any) -> str:
    if (properties := run.rPr) is not None:
        if properties.vanish is not None and properties.vanish.val:
            return ""
        if _is_code(properties.style):
            return OMISSION
    return "".join(
        "\n" if child.tag == BREAK else str(child) for child in run.iterchildren(*RUN_CONTENT)
    )


def _is_code(style: str | None) -> bool:
    return bool(style and _CODE_STYLE.search(style))

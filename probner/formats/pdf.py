"""The text layer of a PDF, by PDFium."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import IO, Any

from probner.corpus import Document
from probner.errors import ProbnerError, needing_extra, refusing
from probner.files import open_bytes
from probner.formats.blocks import join_blocks
from probner.formats.options import Reading
from probner.formats.pdf_layout import Placed, blocks_of
from probner.progress import log

with needing_extra("pdf"):
    import pypdfium2
    import pypdfium2.raw as pdfium

STAMP_CHARACTERS = 40  # a scanned page may still have this much text, such as its number
LINE_END_HYPHENS = str.maketrans("\x02\xad\ufffe", "---")
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")  # PDFium puts no space after such a hyphen
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNKNOWN_GLYPH = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")

_one_at_a_time = Lock()  # PDFium is not safe in several threads


def read(path: Path, reading: Reading) -> Iterator[Document]:
    pages, scanned = [], []
    with (
        open_bytes(path) as raw,
        _one_at_a_time,
        refusing("this is not a PDF, or it is damaged"),
        closing(_open(raw)) as document,
    ):
        for number, page in enumerate(document, 1):
            with closing(page):
                pages.append(join_blocks(blocks_of(_words(page.get_textpage()))))
                if len(pages[-1]) < STAMP_CHARACTERS and _is_mostly_image(page):
                    scanned.append(number)
    text, unknown = _UNKNOWN_GLYPH.subn("\ufffd", "\n\n".join(filter(None, pages)))
    if len(scanned) == len(pages) or unknown >= len(text) / 3:
        raise ProbnerError("it has no readable text layer, as in a scan: run OCR on it first")
    if scanned:
        log.warning("%s: left out the scanned pages %s, which need OCR", reading.name, scanned)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # pairs come apart
    yield Document(_LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text))


def _open(raw: IO[bytes]) -> Any:
    try:
        return pypdfium2.PdfDocument(raw)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise ProbnerError("it is encrypted: save a copy without a password") from error
        raise


def _words(text_page: Any) -> Iterator[Placed]:
    """Each word with its box, turned so that the page's text runs from left to right."""
    handle, count, box = text_page.raw, text_page.count_chars(), pdfium.FS_RECTF()
    text = "".join([chr(pdfium.FPDFText_GetUnicode(handle, at)) for at in range(count)])
    spans = [match.span() for match in _WORD.finditer(text)]
    angle = pdfium.FPDFText_GetCharAngle(handle, spans[len(spans) // 2][0]) if spans else 0
    turn = 1j ** round(angle / (math.pi / 2))

    def corners(at: int) -> tuple[complex, complex]:
        pdfium.FPDFText_GetLooseCharBox(handle, at, box)
        return complex(box.left, box.bottom) * turn, complex(box.right, box.top) * turn

    for start, end in spans:
        points = *corners(start), *corners(end - 1)
        xs, ys = [point.real for point in points], [point.imag for point in points]
        yield Placed(
            text[start:end].translate(LINE_END_HYPHENS), min(xs), min(ys), max(xs), max(ys)
        )


def _is_mostly_image(page: Any) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > math.prod(page.get_size()) / 2)

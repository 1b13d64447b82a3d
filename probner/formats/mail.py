"""An e-mail message (.eml), by the standard library."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from probner.corpus import Document
from probner.errors import ProbnerError, refusing
from probner.formats.options import Reading
from probner.formats.plain_text import whole_bytes
from probner.formats.web_page import visible_text
from probner.progress import log

KEPT_HEADERS = ("from", "to", "cc", "date")
ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """One document of the subject and the body. Other headers are its fields."""
    content = whole_bytes(path).removeprefix(codecs.BOM_UTF8)
    with refusing("this e-mail is damaged"):
        message = email.message_from_bytes(content, policy=email.policy.default)
        if not any(name in message for name in (*KEPT_HEADERS, "subject", "content-type")):
            raise ProbnerError(
                "it has no e-mail headers: to read it as text, set --input-format txt"
            )
        fields = {name: str(message[name]) for name in KEPT_HEADERS if name in message}
        texts = [text.strip() for text in _texts(message, reading)]
    yield Document("\n\n".join(filter(None, texts)), fields=fields)


def _texts(part: Any, reading: Reading) -> Iterator[str]:
    """The subject and text of a message or one of its parts, forwarded messages included."""
    kind = part.get_content_type()
    yield str(part.get("subject", ""))
    if kind in ENCRYPTED:
        raise ProbnerError("it is encrypted or sealed: save it again from your mail program")
    if kind == "multipart/alternative":  # the plainest comes first
        versions = (list(_texts(each, reading)) for each in part.get_payload())
        yield from next((texts for texts in versions if any(map(str.strip, texts))), [])
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _texts(each, reading)
    elif kind in {"text/plain", "text/html"} and not part.is_attachment():
        charset = reading.options.encoding or part.get_content_charset("utf-8")
        with refusing(f"its text is not in {charset}", "name its encoding with --encoding"):
            text = part.get_payload(decode=True).decode(charset).replace("\r\n", "\n")
        yield visible_text(text) if kind == "text/html" else _QUOTE_MARKS.sub("", text)
    elif part.is_attachment():
        log.warning("%s: left out the attachment %r", reading.name, part.get_filename(kind))

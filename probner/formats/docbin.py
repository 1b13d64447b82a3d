"""spaCy's DocBin files."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import IO

from probner.corpus import Document
from probner.corpus.alignment import fitted_to
from probner.corpus.segmentation import tokens_of
from probner.errors import needing_extra, refusing
from probner.files import check_expansion, open_bytes
from probner.formats.labels import checked_entities
from probner.formats.options import Reading
from probner.formats.records import portable
from probner.progress import log

with needing_extra("spacy"):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

FIELDS_KEY = "probner_fields"
PACKED_CHUNK_BYTES = 1 << 14


def read(path: Path, reading: Reading) -> Iterator[Document]:
    """With labels, a doc is left out unless each of its words is marked as in or outside them."""
    unannotated = 0
    for number, doc in enumerate(_docs(path), 1):
        if reading.labelled and not doc.has_annotation("ENT_IOB", require_complete=True):
            unannotated += 1
            continue
        with reading.record(f"doc {number}"):
            text = doc.text  # spaCy builds it anew each time
            items = [(e.start_char, e.end_char, e.label_) for e in doc.ents if reading.labelled]
            yield Document(text, checked_entities(text, items), doc.user_data.get(FIELDS_KEY, {}))
    if unannotated:
        log.warning("%s: left out %d docs whose `ents` are not set", reading.name, unannotated)


def _docs(path: Path) -> Iterator[Doc]:
    with (
        open_bytes(path) as raw,
        refusing("this is not a spaCy DocBin", "save one with DocBin.to_disk"),
    ):
        content, archive, size = raw.read(), zlib.decompressobj(), 0
        for start in range(0, len(content), PACKED_CHUNK_BYTES):
            size += len(archive.decompress(content[start : start + PACKED_CHUNK_BYTES]))
            check_expansion(len(content), size)
        yield from DocBin(store_user_data=True).from_bytes(content).get_docs(Vocab())


def write(documents: Iterable[Document], raw: IO[bytes]) -> None:
    """Docs with the exact text, its sentences and `ents`. Other fields go in `user_data`."""
    vocab, docs = Vocab(), DocBin(store_user_data=True)
    for document in documents:
        doc = _to_doc(document, vocab)
        doc.set_ents([doc.char_span(e.start, e.end, portable(e.label)) for e in document.entities])  # type: ignore[misc]
        doc.user_data[FIELDS_KEY] = portable(document.fields)
        docs.add(doc)
    raw.write(docs.to_bytes())


def _to_doc(document: Document, vocab: Vocab) -> Doc:
    """spaCy keeps one space after a word; any other gap is a token of its own."""
    text, tokens = document.text, fitted_to(tokens_of(document, "en"), document.entities)
    firsts = set(accumulate(tokens.sentence_lengths))
    words, spaces, opens, position = [], [], [], 0
    for word, (start, end) in enumerate(
        [*zip(tokens.starts, tokens.ends, strict=True), (len(text),) * 2]
    ):
        for piece, first in (text[position:start], False), (text[start:end], word in firsts):
            if piece:
                words.append(portable(piece))
                spaces.append(False)
                opens.append(first or len(words) == 1)
        position = end
        if text[end : end + 1] == " ":
            spaces[-1], position = True, end + 1
    return Doc(vocab, words, spaces, sent_starts=list(opens))

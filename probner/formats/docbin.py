"""spaCy's DocBin files."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from probner.corpus import Document, Entity
from probner.corpus.alignment import fitted_to
from probner.corpus.segmentation import tokens_of
from probner.errors import ProbnerError, needing_extra
from probner.formats.records import checked_entities

with needing_extra("spacy"):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

FIELDS_KEY = "probner_fields"


def read(path: Path, labelled: bool) -> Iterator[Document]:
    try:
        docs = DocBin(store_user_data=True).from_disk(path)
    except (ValueError, KeyError, TypeError) as error:
        raise ProbnerError("this is not a spaCy DocBin: save one with DocBin.to_disk") from error
    for doc in docs.get_docs(Vocab()):
        items = [{"start": e.start_char, "end": e.end_char, "label": e.label_} for e in doc.ents]
        text = doc.text  # spaCy builds it anew each time
        entities: list[Entity] = checked_entities(text, items) if labelled else []
        yield Document(text, entities, doc.user_data.get(FIELDS_KEY, {}))


def write(documents: Iterable[Document], path: Path) -> None:
    """Docs with the exact text, its sentences and `ents`. Other fields go in `user_data`."""
    vocab, docs = Vocab(), DocBin(store_user_data=True)
    for document in documents:
        doc = _to_doc(document, vocab)
        doc.set_ents([doc.char_span(e.start, e.end, e.label) for e in document.entities])  # type: ignore[misc]
        doc.user_data[FIELDS_KEY] = document.fields
        docs.add(doc)
    docs.to_disk(path)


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
                words.append(piece)
                spaces.append(False)
                opens.append(first or len(words) == 1)
        position = end
        if text[end : end + 1] == " ":
            spaces[-1], position = True, end + 1
    return Doc(vocab, words, spaces, sent_starts=list(opens))

"""Two models that were trained on entity labels, on three of the English test sets.

Both read the gold words, and their labels are mapped to each corpus's.
"""

import argparse
from itertools import accumulate, pairwise
from pathlib import Path

import spacy
import torch
from common import ENGLISH, Corpus, header, row
from spacy.tokens import Doc
from transformers import AutoModelForTokenClassification, AutoTokenizer

from probner import Document, Entity
from probner.corpus.schemes import read_tags
from probner.corpus.segmentation import tokens_of
from probner.evaluation import evaluate

BERT = "dslim/bert-base-NER"
SPACY_LABELS = {"PERSON": "PER", "ORG": "ORG"}
SPACY_LABELS |= dict.fromkeys(["GPE", "LOC", "FAC"], "LOC")
SPACY_LABELS |= dict.fromkeys("NORP EVENT WORK_OF_ART PRODUCT LANGUAGE LAW".split(), "MISC")
LITBANK_LABELS = {"PER": "person", "LOC": "place"}


def by_spacy(sentences: list[list[str]]) -> list[list[tuple[int, int, str]]]:
    nlp = spacy.load("en_core_web_sm", enable=["ner"])
    return [
        [(e.start, e.end, SPACY_LABELS[e.label_]) for e in doc.ents if e.label_ in SPACY_LABELS]
        for doc in nlp.pipe(Doc(nlp.vocab, words) for words in sentences)
    ]


@torch.no_grad()
def by_bert(sentences: list[list[str]]) -> list[list[tuple[int, int, str]]]:
    """Each word takes the tag of its first piece."""
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    model = AutoModelForTokenClassification.from_pretrained(BERT, dtype=torch.bfloat16)
    order, found = sorted(range(len(sentences)), key=lambda n: len(sentences[n])), {}
    for first in range(0, len(order), 16):
        chosen = order[first : first + 16]
        words = [sentences[n] for n in chosen]
        options = {"padding": True, "truncation": True, "return_tensors": "pt"}
        batch = tokenizer(words, is_split_into_words=True, **options)
        for place, tags in enumerate(model(**batch).logits.argmax(2).tolist()):
            firsts = dict(zip(batch.word_ids(place)[::-1], tags[::-1], strict=True))
            names = [model.config.id2label[firsts.get(n, 0)] for n in range(len(words[place]))]
            found[chosen[place]] = read_tags(names)
    return [found[n] for n in range(len(sentences))]


def score(corpus: Corpus, tagger) -> float:
    gold, places = corpus.split("test"), []
    for number, document in enumerate(gold):
        tokens = tokens_of(document, "en")
        edges = list(zip(tokens.starts, tokens.ends, strict=True))
        bounds = accumulate(tokens.sentence_lengths, initial=0)
        places += [(number, edges[a:b]) for a, b in pairwise(bounds)]
    found = tagger([[gold[n].text[a:b] for a, b in edges] for n, edges in places])
    predicted = [Document(document.text) for document in gold]
    for (number, edges), spans in zip(places, found, strict=True):
        for first, after, label in spans:
            start, end = edges[first][0], edges[after - 1][1]
            if name := LITBANK_LABELS.get(label) if corpus.folder.name == "litbank" else label:
                entity = Entity(start, end, gold[number].text[start:end], name)
                predicted[number].entities.append(entity)
    return evaluate(gold, predicted, ignore=corpus.ignored).overall.f1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    data = parser.parse_args().data
    header("Corpus", "spaCy small", "bert-base-NER")
    for name in ENGLISH, "tweebank", "litbank":
        row(name, *(score(Corpus(data / name), tagger) for tagger in (by_spacy, by_bert)))

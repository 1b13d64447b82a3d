"""Where names begin and end, in text that is labelled by its capitals alone.

Capitals run a title or a nationality into a name, and miss the "'s" of "Moody's". The reference
text is corrected here once, and its model passes the conventions on to every fit.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.casing import has_capital, opening_words, word_flags
from probner.corpus.ragged import Flags, bounds_of
from probner.corpus.segmentation import split
from probner.evidence import EncodedText
from probner.evidence.capitals import common_capitals
from probner.evidence.categories import REJECTED
from probner.stages.resolution import Labelling
from probner.tagging import partial_labels

Row = tuple[int, int, int]  # a span's start, end and label


@dataclass(frozen=True)
class ConventionStage:
    """Corrects the typed names' edges, and leaves what is doubtful unlabelled.

    Attributes:
        least_score: below this posterior, a name's type is left unknown.
    """

    least_score: float = 0.7

    def run(self, text: EncodedText, typed: Spans, labels: list[str]) -> Labelling:
        """Labels that may be `partial_labels`, from names whose labels may be `REJECTED`."""
        untyped, unknown = partial_labels(len(labels))
        words, common = text.sentences.words, common_capitals(text)
        typed = typed[typed.labels != REJECTED]
        known, person = usual_labels(words, typed), labels.index("PER")
        counts = Counter(words)
        is_title = common | word_flags(text.sentences, lambda word: _may_be_title(word, counts))
        possessive = _always_possessive(words, typed)
        rows: list[Row] = []
        for (start, end, label), score in zip(_rows(typed), typed.scores, strict=True):
            if label == person:
                first = _person_start(words, start, end, is_title, known, person)
                rows += _known_names(words, start, first, known, person)
                start = first
            elif " ".join(words[start:end]) in possessive and labels[label] == "ORG":
                end += 1
            rows.append((start, end, label if score >= self.least_score else untyped))
        tags = _spans(rows).to_tags(len(text))
        unexplained = word_flags(text.sentences, has_capital) & ~opening_words(text.sentences)
        if not text.language.capitalised_nouns:
            tags[(tags == 0) & unexplained & ~is_title & ~text.no_names] = 2 * unknown + 1
        return Labelling(text.written, Spans.from_tags(tags, text.sentences.bounds), labels)


def usual_labels(words: list[str], spans: Spans) -> dict[str, int]:
    """Each spelling's commonest label."""
    votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for text, label in zip(spans.texts(words), spans.labels.tolist(), strict=True):
        votes[text][label] += 1
    return {text: counts.most_common(1)[0][0] for text, counts in votes.items()}


def split_compounds(labelling: Labelling, language: str) -> Labelling:
    """The same labels, with hyphenated words split as raw text is at tagging time.

    "Rolls-Royce" stays one name, "London-Paris" becomes two, and "London-based" keeps "London".
    """
    sentences, labels = labelling.sentences, labelling.labels
    known, in_text = usual_labels(sentences.words, labelling.spans), set(sentences.words)
    place, (untyped, _) = labels.index("LOC"), partial_labels(len(labels))
    parts = [_parts(word, language) for word in sentences.words]
    words, moved = [part for each in parts for part in each], bounds_of(list(map(len, parts)))
    rows: list[Row] = []
    for first, after, label in _rows(labelling.spans):
        start, end = int(moved[first]), int(moved[after])
        sides = " ".join(words[start:end]).split(" - ")
        if len(sides) > 1 and all(known.get(side) == place for side in sides):
            rows += _known_names(words, start, end, known, REJECTED)
            continue
        while end - start > 2 and words[end - 2] == "-" and _is_affix(words[end - 1], in_text):
            end -= 2
        while end - start > 2 and words[start + 1] == "-" and _is_affix(words[start], in_text):
            start += 2
        if end - start < moved[after] - moved[first]:
            label = known.get(" ".join(words[start:end]), untyped)
        rows.append((start, end, label))
    split_sentences = Sentences(words, moved[sentences.bounds], sentences.documents)
    return replace(labelling, sentences=split_sentences, spans=_spans(rows))


def _parts(word: str, language: str) -> list[str]:
    if "-" not in word:
        return [word]
    tokens = split(word, language, at_hyphens=True)
    return [word[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def _is_affix(part: str, in_text: set[str]) -> bool:
    """Like "based" and "anti", and unlike the "sen" of "Yat-sen" and the "al" of "al-Rashid"."""
    return part.islower() and (len(part) > 3 or (len(part) == 3 and part in in_text))


def _may_be_title(word: str, counts: Counter[str]) -> bool:
    """Whether a word is abbreviated like "Gov.", or is mostly written without its capital."""
    is_abbreviation = len(word) > 2 and word[-1] == "." and word[1:-1].islower()
    return is_abbreviation or (word.istitle() and counts[word.lower()] > counts[word])


def _person_start(
    words: list[str], start: int, end: int, is_title: Flags, known: dict[str, int], person: int
) -> int:
    """Where a person's name starts: after any title, and after a nationality before a full name."""
    for at in range(end - 2, start - 1, -1):
        if is_title[at] and len(words[at].rstrip(".")) > 1 and words[at + 1][0].isupper():
            return at + 1
    for at in range(end - 2, start, -1):
        if known.get(" ".join(words[start:at]), person) != person and words[at].istitle():
            return at
    return start


def _known_names(
    words: list[str], start: int, end: int, known: dict[str, int], excluded: int
) -> list[Row]:
    """The longest names in a stretch that also stand alone, without the `excluded` label."""
    rows = []
    while start < end:
        labels = (known.get(" ".join(words[start:at]), excluded) for at in range(end, start, -1))
        found = ((end - n, label) for n, label in enumerate(labels) if label != excluded)
        after, label = next(found, (start + 1, excluded))
        if label != excluded:
            rows.append((start, after, label))
        start = after
    return rows


def _always_possessive(words: list[str], spans: Spans) -> set[str]:
    """The spellings that are repeated, and never without "'s"."""
    texts = spans.texts(words)
    marked = Counter(
        text for text, end in zip(texts, spans.ends, strict=True) if words[end : end + 1] == ["'s"]
    )
    return {text for text, count in Counter(texts).items() if 1 < count == marked[text]}


def _rows(spans: Spans) -> list[Row]:
    return list(zip(spans.starts.tolist(), spans.ends.tolist(), spans.labels.tolist(), strict=True))


def _spans(rows: list[Row]) -> Spans:
    starts, ends, labels = np.array(rows, np.int64).reshape(-1, 3).T
    return Spans(starts, ends, labels, np.ones(len(rows)))

"""Making the typed phrases consistent across the corpus, and laying them over the names."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Flags
from probner.evidence.categories import REJECTED

LONGEST_TERM = 8


def without_generic(words: list[str], phrases: Spans, nouns: set[str]) -> Spans:
    """Reject the types' own `nouns`, as in "the disease", which name nothing."""
    is_generic = [text.lower() in nouns for text in phrases.texts(words)]
    return replace(phrases, labels=np.where(is_generic, REJECTED, phrases.labels))


def rare_terms(sentences: Sentences, typed: Spans, common: set[int], is_rare: Flags) -> Spans:
    """Every use of each rare word that is mostly accepted, with a `common` label, on its own.

    This finds "ketamine" in "ketamine sedation". `is_rare` [N] flags the words that may be terms.
    """
    words, rows = sentences.folded_vocabulary
    alone = typed[(typed.ends - typed.starts == 1) & is_rare[typed.starts]]
    votes = np.zeros((len(words), typed.labels.max(initial=0) + 2))
    np.add.at(votes, (rows[alone.starts], alone.labels - REJECTED), 1)
    labels = votes.argmax(1)[rows] + REJECTED
    places = np.flatnonzero(np.isin(labels, list(common - {REJECTED})))
    return Spans(places, places + 1, labels[places], np.zeros(len(places)))


def within_phrases(words: list[str], phrases: Spans) -> Spans:
    """Narrow phrases to a known term: "breast cancer patients" to "breast cancer".

    A term is a phrase of several words that is mostly accepted on its own. An accepted phrase is
    narrowed only if its last word ends no repeated term.
    """
    texts = [tuple(text.lower().split(" ")) for text in phrases.texts(words)]
    votes: defaultdict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
    for text, label in zip(texts, phrases.labels.tolist(), strict=True):
        votes[text][label] += 1
    terms = {
        text: label for text in votes if (label := votes[text].most_common(1)[0][0]) != REJECTED
    }
    endings = Counter(text[-1] for text in terms if votes[text].total() > 1)
    starts, ends, labels = phrases.starts.copy(), phrases.ends.copy(), phrases.labels.copy()
    for row, text in enumerate(texts):
        accepted = labels[row] != REJECTED
        if accepted and endings[text[-1]] > (text in terms and votes[text].total() > 1):
            continue
        parts = (
            (first, first + size)
            for size in range(min(len(text) - 1, LONGEST_TERM), 1, -1)
            for first in range(len(text) - size + (not accepted))
        )
        if part := next((part for part in parts if text[slice(*part)] in terms), None):
            starts[row], ends[row] = phrases.starts[row] + part
            labels[row] = terms[text[slice(*part)]]
    return Spans(starts, ends, labels, phrases.scores)


def with_abbreviations(words: list[str], names: Spans, phrases: Spans) -> Spans:
    """Type each name that is defined as in "myotonic dystrophy (DM)" like what it stands for.

    A rejected phrase takes away only the labels that other phrases have. A name before the bracket
    must have the very initials, or "Madrid (EFE)" would make the agency a place.
    """
    phrase_before = {end + 1: row for row, end in enumerate(phrases.ends.tolist())}
    texts, votes = names.texts(words), defaultdict(list)
    places = zip(texts, names.starts.tolist(), names.ends.tolist(), strict=True)
    for row, (text, start, end) in enumerate(places):
        bracketed = words[start - 1] == "(" and words[end : end + 1] == [")"]
        if not bracketed or len(text) >= 10 or sum(map(str.isupper, text)) < 2:
            continue
        if start in phrase_before:
            phrase = phrase_before[start]
            if text[0].lower() in " ".join(words[phrases.starts[phrase] : start]).lower():
                votes[text].append(int(phrases.labels[phrase]))
        elif names.ends[row - 1] == start - 1 and _has_initials(texts[row - 1], text):
            votes[text].append(int(names.labels[row - 1]))
    defined = {text: Counter(found).most_common(1)[0][0] for text, found in votes.items()}
    labels, common = names.labels.copy(), set(phrases.labels.tolist())
    for row, text in enumerate(texts):
        if text in defined and (defined[text] != REJECTED or labels[row] in common):
            labels[row] = defined[text]
    return replace(names, labels=labels)


def _has_initials(name: str, abbreviation: str) -> bool:
    initials = (word[0].lower() for word in name.replace("-", " ").split())
    return all(letter in initials for letter in abbreviation.lower() if letter.isalpha())


def resolve_overlaps(candidates: Spans, word_count: int) -> Spans:
    """The accepted candidates, in order. Where they overlap, the longest stays."""
    spans = candidates[candidates.labels != REJECTED]
    taken, kept = bytearray(word_count), []
    for row in np.lexsort([-spans.scores, spans.starts - spans.ends]).tolist():
        start, end = spans.starts[row], spans.ends[row]
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            kept.append(row)
    spans = spans[np.array(kept, np.int64)]
    return spans[np.argsort(spans.starts)]

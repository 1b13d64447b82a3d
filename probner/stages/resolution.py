"""From typed candidates, which may overlap, to the labels that a tagger learns."""

from dataclasses import dataclass

from probner.corpus import Sentences, Spans
from probner.corpus.spans import concatenated
from probner.evidence.type_words import own_nouns
from probner.stages import terms
from probner.stages.combination import TypeEvidence


@dataclass(frozen=True, eq=False)
class Labelling:
    """Noisy labels for some sentences.

    Attributes:
        sentences: as they were written.
        spans: in order, and without overlaps.
        labels: the names of the types that the spans number.
    """

    sentences: Sentences
    spans: Spans
    labels: list[str]


@dataclass(frozen=True)
class ResolutionStage:
    """Makes the typed candidates consistent across the corpus, and resolves their overlaps.

    Attributes:
        abbreviations: whether "DM" takes the type of its definition, "myotonic dystrophy (DM)".
        narrow_terms: whether "breast cancer patients" is narrowed to the known "breast cancer".
        rare_terms: whether a rare word that is a term on its own is one wherever it stands.
    """

    abbreviations: bool = True
    narrow_terms: bool = True
    rare_terms: bool = True

    def run(self, evidence: TypeEvidence, typed: Spans) -> Labelling:
        """Resolve the candidates of `evidence`, which `typed` gives with their labels."""
        text, is_name = evidence.mentions.text, evidence.mentions.is_name
        words, types = text.sentences.words, evidence.categories.types
        names, phrases = typed[is_name], typed[~is_name]
        if self.abbreviations:
            names = terms.with_abbreviations(words, names, phrases)
        if self.narrow_terms:
            phrases = terms.within_phrases(words, phrases)
        phrases = terms.without_generic(words, phrases, own_nouns(types, text.language))
        candidates = concatenated(names, phrases)
        if self.rare_terms and len(phrases):
            common, is_rare = set(phrases.labels.tolist()), ~text.in_vocabulary
            rare = terms.rare_terms(text.sentences, candidates, common, is_rare)
            candidates = concatenated(candidates, rare)
        spans = terms.resolve_overlaps(candidates, len(text))
        return Labelling(text.written, spans, [each.label for each in types])

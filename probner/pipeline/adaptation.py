"""Training the reference model further, on a corpus's own labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from probner.corpus import Sentences, Spans
from probner.evidence import EncodedText
from probner.evidence.corpus_rates import capital_reliability
from probner.evidence.examples import example_sentences
from probner.language import EntityType
from probner.pipeline.settings import Settings
from probner.pipeline.trainer import TaggerTrainer, Trained
from probner.progress import log
from probner.refine.hardening import damaged
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import Training
from probner.stages.resolution import Labelling
from probner.stages.spans import FoundSpans
from probner.tagging import partial_labels


@dataclass(frozen=True)
class AdaptationStage:
    """Trains a contextual tagger that starts from the reference model's weights.

    Attributes:
        known_types: trains it where the reference has every type, and needs only adjusting.
        new_types: trains it otherwise.
        damaged_words: how much of the text it also reads with damaged capitals, so that it stays as
            robust as the reference. Not for new types, which case alone may mark.
        doubt: for known types, a word outside any name is left unlabelled if the span model gives
            it this probability of being in one. Otherwise a tagger learns its teacher's misses.
            Where capitals are reliable there are few, so it rises to the cube of their reliability.
    """

    known_types: TaggerTrainer = TaggerTrainer(
        Training(epochs=1, min_steps=200, batch_words=384, learning_rate=0.0007, dropout=0.4)
    )
    new_types: TaggerTrainer = TaggerTrainer(
        Training(epochs=1, min_steps=400, batch_words=384, dropout=0.4)
    )
    damaged_words: int = 6000
    doubt: float = 0.02

    def configured(self, settings: Settings) -> Self:
        """A copy with the settings' choices, where they make any."""
        known, new = (each.configured(settings) for each in (self.known_types, self.new_types))
        return replace(self, known_types=known, new_types=new)

    def run(
        self,
        text: EncodedText,
        found: FoundSpans,
        labelling: Labelling,
        types: Sequence[EntityType],
    ) -> Trained:
        log.info("Training the tagger on %d mentions", len(labelling.spans))
        is_known = text.reference is not None and all(each.family for each in types)
        trainer, labels = self.known_types if is_known else self.new_types, labelling.labels
        inputs = Inputs(None, text.encoder, text.casing, written_shapes=True)
        if text.reference is None:
            start = NeuralTagger.untrained(labels, inputs, trainer.seed, trainer.device)
        else:
            families = [each.family for each in types]
            start = text.reference.adapted(labels, families, inputs, trainer.device)
        spans = self._with_doubts(text, labelling, found) if is_known else labelling.spans
        texts = [(labelling.sentences, spans)]
        texts += example_sentences(types, text.language, *texts[0], trainer.seed)
        if self.damaged_words and is_known:
            texts.append(damaged(*_some_sentences(*texts[0], self.damaged_words), seed=0))
        return trainer.run(start, texts, [text.vectors])

    def _with_doubts(self, text: EncodedText, labelling: Labelling, found: FoundSpans) -> Spans:
        outside = found.result.model.marginals(found.data)[:, 0].cpu().numpy()
        tags = labelling.spans.to_tags(len(outside))
        is_doubtful = (tags == 0) & (found.spans.to_tags(len(tags)) == 0)
        is_doubtful &= 1 - outside > max(self.doubt, capital_reliability(text) ** 3)
        tags[is_doubtful] = 2 * partial_labels(len(labelling.labels))[1] + 1
        return Spans.from_tags(tags, labelling.sentences.bounds)


def _some_sentences(sentences: Sentences, spans: Spans, words: int) -> tuple[Sentences, Spans]:
    """Evenly spaced sentences with about so many words in all, and their spans."""
    step = max(1, round(len(sentences.words) / words))
    some, positions = sentences.select(np.arange(0, len(sentences), step))
    return some, Spans.from_tags(spans.to_tags(len(sentences.words))[positions], some.bounds)

"""Training the reference model further, on a corpus's own labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from probner.corpus import Sentences, Spans
from probner.evidence import EncodedText
from probner.evidence.examples import example_sentences
from probner.language import EntityType
from probner.pipeline.trainer import TaggerTrainer, Trained
from probner.progress import log
from probner.refine.hardening import damaged
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import Training
from probner.stages.resolution import Labelling


@dataclass(frozen=True)
class AdaptationStage:
    """Trains a contextual tagger that starts from the reference model's weights.

    Attributes:
        damaged_words: how much of the text it also reads with damaged capitals, so that it stays as
            robust as the reference. For a user's own types, case may be all that marks them.
    """

    trainer: TaggerTrainer = TaggerTrainer(
        Training(epochs=1, min_steps=400, batch_words=384, dropout=0.4)
    )
    damaged_words: int = 6000

    def run(self, text: EncodedText, labelling: Labelling, types: Sequence[EntityType]) -> Trained:
        log.info("Training the tagger on %d mentions", len(labelling.spans))
        trainer, labels = self.trainer, labelling.labels
        inputs = Inputs(None, text.encoder, text.casing, written_shapes=True)
        if text.reference is None:
            start = NeuralTagger.untrained(labels, inputs, trainer.seed, trainer.device)
        else:
            families = [each.family for each in types]
            start = text.reference.adapted(labels, families, inputs, trainer.device)
        texts = [(labelling.sentences, labelling.spans)]
        texts += example_sentences(types, text.language, *texts[0], trainer.seed)
        if self.damaged_words and all(each.family for each in types):
            texts.append(damaged(*_some_sentences(*texts[0], self.damaged_words), seed=0))
        return trainer.run(start, texts, [text.vectors])


def _some_sentences(sentences: Sentences, spans: Spans, words: int) -> tuple[Sentences, Spans]:
    """Evenly spaced sentences with about so many words in all, and their spans."""
    step = max(1, round(len(sentences.words) / words))
    some, positions = sentences.select(np.arange(0, len(sentences), step))
    return some, Spans.from_tags(spans.to_tags(len(sentences.words))[positions], some.bounds)

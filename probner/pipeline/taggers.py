"""Training the BiLSTM-CRF that the settings ask for."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from probner.corpus import Spans
from probner.pipeline.settings import Settings, choose
from probner.refine.features import Features
from probner.refine.network import Network
from probner.refine.selector import PolicySelector, Selector
from probner.refine.tagger import Inputs, NeuralTagger
from probner.refine.training import PAPER_TRAINING, Training, train

CONTEXTUAL_TRAINING = Training(epochs=1, min_steps=400, batch_words=384, dropout=0.4)
SUPERVISED_TRAINING = Training(epochs=4, min_steps=300)
FAST_TRAINING = Training(epochs=3, min_steps=300, learning_rate=0.004)
DISTILLATION = Training(epochs=1, min_steps=300, batch_words=768, dropout=0.25)


@dataclass(frozen=True)
class Regimen:
    """How a tagger is trained."""

    training: Training
    selector: Selector | None
    seed: int
    device: str | None

    @classmethod
    def chosen(cls, settings: Settings, training: Training, selector: str = "none") -> "Regimen":
        """The settings' choices, where they make any, and otherwise these."""
        selectors = {"policy": PolicySelector(), "none": None}
        return cls(
            choose("training", settings.training or training, {"paper": PAPER_TRAINING}),
            choose("selector", settings.selector or selector, selectors),
            settings.seed,
            settings.device,
        )

    def run(
        self, labels: Sequence[str], inputs: Inputs, features: Features, spans: Spans
    ) -> tuple[NeuralTagger, list[float]]:
        """A new tagger, and its history."""
        tagger = NeuralTagger.untrained(labels, inputs, self.seed, self.device)
        tags, selector = spans.to_tags(len(features.rows)), deepcopy(self.selector)
        assert isinstance(tagger.network, Network)
        history = train(tagger.network, features, tags, self.training, selector, self.seed)
        return tagger.finished(self.device), history

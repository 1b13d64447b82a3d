"""Training the BiLSTM-CRF that the settings ask for."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.corpus.spans import joined_text
from probner.pipeline.settings import Settings, choose
from probner.refine.network import Network
from probner.refine.selector import PolicySelector, Selector
from probner.refine.tagger import NeuralTagger
from probner.refine.training import PAPER_TRAINING, Training, train

SUPERVISED_TRAINING = Training(epochs=4, min_steps=300)


class Trained(NamedTuple):
    """A tagger, and its mean log-likelihood per word in each epoch."""

    tagger: NeuralTagger
    history: list[float]


@dataclass(frozen=True)
class TaggerTrainer:
    """How a tagger is trained."""

    training: Training
    selector: Selector | None = None
    seed: int = 0
    device: str | None = None

    def configured(self, settings: Settings) -> Self:
        """A copy with the settings' choices, where they make any."""
        selectors = {"policy": PolicySelector(), "none": None}
        return replace(
            self,
            training=choose(
                "training", settings.training or self.training, {"paper": PAPER_TRAINING}
            ),
            selector=choose("selector", settings.selector or self.selector, selectors),
            seed=settings.seed,
            device=settings.device,
        )

    def run(
        self,
        tagger: NeuralTagger,
        texts: Sequence[tuple[Sentences, Spans]],
        vectors: Sequence[Tensor] = (),
    ) -> Trained:
        """Train the tagger in place on labelled texts.

        `vectors` holds the encoder's output [N, layers, H] for the first few texts, if it is known.
        """
        inputs, vectors = tagger.inputs, list(vectors)
        if inputs.encoder is not None:
            for sentences, _ in texts[len(vectors) :]:
                vectors.append(inputs.encoder.encode(inputs.restored(sentences), cache=True))
        sentences, spans = joined_text(texts)
        features, tags = inputs.features(sentences, vectors), spans.to_tags(len(sentences.words))
        assert isinstance(tagger.network, Network)
        selector = deepcopy(self.selector)
        history = train(tagger.network, features, tags, self.training, selector, self.seed)
        return Trained(tagger.finished(self.device), history)

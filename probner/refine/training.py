"""Training the BiLSTM-CRF, with or without an instance selector."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from probner.corpus.ragged import Ints, length_batches, owners
from probner.kernels.chain import forward_backward, path_scores, viterbi
from probner.progress import track
from probner.refine.features import Features
from probner.refine.network import Network
from probner.refine.selector import Evidence, Selector
from probner.seeding import seeded
from probner.tagging import constrained


@dataclass(frozen=True)
class Training:
    """Optimiser settings.

    Attributes:
        epochs: raised on a small corpus until there are `min_steps` steps.
        batch_words: about how many words make a step.
        optimiser: Adam's rate warms up and then falls linearly to zero; SGD's shrinks by `decay`
            after each epoch.
        warm_up: the share of the epochs that passes before a selector has a say.
    """

    epochs: int = 3
    min_steps: int = 150
    batch_words: int = 1024
    optimiser: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 0.003
    decay: float = 0.05
    dropout: float = 0.3
    warm_up: float = 0.3

    def rate(self, epoch: int, progress: float) -> float:
        if self.optimiser == "sgd":
            return self.learning_rate * (1 - self.decay) ** epoch
        return self.learning_rate * min(0.05 + progress * 20, 1 - progress)


# Section 4.1 of the paper. A batch is about ten sentences.
PAPER_TRAINING = Training(15, batch_words=160, optimiser="sgd", learning_rate=0.015, dropout=0.5)


def train(
    network: Network,
    features: Features,
    tags: Ints,
    training: Training,
    selector: Selector | None = None,
    seed: int = 0,
) -> list[float]:
    """Fit the network to tags [N], and return each epoch's mean log-likelihood per word.

    With a selector each epoch is a round: the tagger trains on the sentences selected, and then
    relabels the others, which are candidates again in the next round.
    """
    rng, lengths = np.random.default_rng(seed), np.diff(features.bounds)
    epochs = max(
        training.epochs, math.ceil(training.min_steps / math.ceil(len(tags) / training.batch_words))
    )
    make = torch.optim.Adam if training.optimiser == "adam" else torch.optim.SGD
    optimiser = make(network.parameters(), training.learning_rate, fused=True)
    selected, history = np.ones(len(lengths), bool), []
    with seeded(seed), torch.enable_grad():
        for epoch in track(range(epochs), "Training the tagger"):
            if selector is not None and epoch >= max(1, training.warm_up * epochs):
                tags, evidence = _review(network, features, tags, selected)
                selected = selector.select(evidence, rng)
            network.train()
            batches = list(_batches(lengths, np.flatnonzero(selected), training.batch_words, rng))
            total = 0.0
            for step, chosen in enumerate(batches):
                batch, positions = features.select(chosen, compact=True)
                table = network.word_table(batch, training.dropout)
                _, emissions = network(batch, table, training.dropout)
                loss = network.crf(emissions, tags[positions], batch.bounds).sum()
                optimiser.zero_grad()
                # The same scale for every batch, so that short sentences weigh no more than others.
                (loss * lengths.mean() / training.batch_words).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
                progress = (epoch + step / len(batches)) / epochs
                optimiser.param_groups[0]["lr"] = training.rate(epoch, progress)
                optimiser.step()
                total += loss.item()
            history.append(-total / max(1, int(lengths[selected].sum())))
            network.eval()
    return history


def _batches(lengths: Ints, chosen: Ints, budget: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Batches in random order, each of sentences of similar length."""
    chosen = rng.permutation(chosen)
    batches = length_batches(lengths[chosen], budget)
    return (chosen[batches[number]] for number in rng.permutation(len(batches)))


def _review(
    network: Network, features: Features, tags: Ints, selected: np.ndarray
) -> tuple[Ints, Evidence]:
    """The tags with rejected sentences relabelled, and the selector's view of the result."""
    bounds, lengths = features.bounds, np.diff(features.bounds)
    emissions, states = network.run(features, with_states=True)
    chain = network.crf.chain(emissions, bounds)
    tags = np.where(selected[owners(bounds)], viterbi(constrained(chain, tags)), viterbi(chain))
    given = emissions.log_softmax(1).numpy()[np.arange(len(tags)), tags]
    totals, lowest = np.add.reduceat(given, bounds[:-1]), np.minimum.reduceat(given, bounds[:-1])
    return tags, Evidence(
        states.numpy(),
        np.column_stack([totals / lengths, lowest, totals]),
        path_scores(chain, tags) - forward_backward(chain, count_moves=False).log_partition,
        lengths,
        np.add.reduceat(tags % 2, bounds[:-1]),
    )

"""The policy-gradient instance selector (Luo et al., eqs. 16 to 18)."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from probner.corpus.ragged import Ints
from probner.kernels.chain import Floats


class Evidence(NamedTuple):
    """What the tagger makes of S sentences under their current labels.

    Attributes:
        states: [S, D] the mean BiLSTM state.
        label_scores: [S, 3] the mean, lowest and total log-softmax score of the given tags.
        log_likelihoods: [S] log p(y | x).
        lengths: [S] words.
        entity_counts: [S]
    """

    states: Floats
    label_scores: Floats
    log_likelihoods: Floats
    lengths: Ints
    entity_counts: Ints


class Selector(Protocol):
    def select(self, evidence: Evidence, rng: np.random.Generator) -> NDArray[np.bool_]:
        """Which sentences to train on in this round [S]."""


@dataclass
class PolicySelector:
    """A logistic policy, trained by REINFORCE. It keeps its weights from round to round.

    Attributes:
        keep: the share of sentences selected on average. The bias is set to meet it, since the
            reward alone would have the policy keep only the very best.
        episode: how many selected sentences earn one reward.
        passes: over the corpus, in each round.
    """

    keep: float = 0.95
    episode: int = 10
    learning_rate: float = 0.1
    passes: int = 3
    weights: Floats | None = field(default=None, repr=False)

    def select(self, evidence: Evidence, rng: np.random.Generator) -> NDArray[np.bool_]:
        # Scaled so that the long BiLSTM state does not drown the few label scores.
        hidden = _standardised(evidence.states) / np.sqrt(evidence.states.shape[1])
        sizes = np.column_stack([np.log(evidence.lengths), np.log1p(evidence.entity_counts)])
        scores = -np.log(1e-2 - evidence.label_scores)
        states = np.column_stack([hidden, _standardised(np.column_stack([scores, sizes]))])
        if self.weights is None:
            self.weights = np.zeros(states.shape[1])
        for _ in range(self.passes):
            self._learn(states, advantages(evidence), self.weights, rng)
        logits = states @ self.weights
        chosen: NDArray[np.bool_] = rng.logistic(size=len(states)) < logits + self._bias(logits)
        return chosen

    def _learn(
        self, states: Floats, rewards: Floats, weights: Floats, rng: np.random.Generator
    ) -> None:
        bias = self._bias(states @ weights)
        gradient, earned = np.zeros_like(weights), []
        for sentence, noise in zip(
            rng.permutation(len(states)), rng.random(len(states)), strict=True
        ):
            probability = _sigmoid(states[sentence] @ weights + bias)  # eq. 16
            selected = noise < probability
            gradient += (selected - probability) * states[sentence]
            earned += [rewards[sentence]] if selected else []
            if len(earned) == self.episode:
                weights += self.learning_rate * np.mean(earned) * gradient  # eqs. 17 and 18
                gradient, earned = np.zeros_like(weights), []

    def _bias(self, logits: Floats) -> float:
        low, high = -100.0, 100.0
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if _sigmoid(logits + middle).mean() < self.keep else (low, middle)
            )
        return low


def advantages(evidence: Evidence) -> Floats:
    """Each sentence's reward [S], less a baseline for its length and its number of entities.

    The raw log-likelihood is always negative, and is highest for short sentences without entities.
    """
    rewards = -np.sqrt(np.maximum(-evidence.log_likelihoods, 0))
    sizes = np.sqrt([np.ones(len(rewards)), evidence.lengths, evidence.entity_counts]).T
    return _standardised(rewards - sizes @ np.linalg.lstsq(sizes, rewards)[0])


def _standardised(values: Floats) -> Floats:
    result: Floats = (values - values.mean(0)) / (values.std(0) + 1e-9)
    return result


def _sigmoid(logits: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(logits / 2)
    return result

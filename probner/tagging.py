"""What every tagger offers, and the decoding that they share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Protocol, Self

import numpy as np

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import Ints
from probner.corpus.spans import allowed_moves
from probner.kernels.chain import Chain, Floats, forward_backward, viterbi
from probner.state import State


class Tagger(Protocol):
    """Scores the IOB2 tags of `probner.corpus.spans`. Safe to call from several threads."""

    @property
    def kind(self) -> str:
        """The name under which it is chosen and saved."""

    @property
    def labels(self) -> Sequence[str]:
        """The C labels, in the order of their tags."""

    def chain(self, sentences: Sentences) -> Chain:
        """Scores over K = 2C + 1 tags."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, device: str | None = None) -> Self: ...


@cache
def allowed_scores(label_count: int) -> np.ndarray:
    """[K + 2, K] flags for the moves out of each tag, then the initial and the final scores."""
    opens, follows = allowed_moves(label_count)
    return np.vstack([follows, opens, np.ones_like(opens)])


def tag_chain(emissions: Floats, moves: Floats, bounds: Ints) -> Chain:
    """Emissions [N, K] and moves [K + 2, K], where an I tag can only continue its own label."""
    moves = np.where(allowed_scores(emissions.shape[1] // 2), moves, -np.inf)
    return Chain(emissions, moves[:-2], moves[-2], moves[-1], bounds)


def partial_labels(label_count: int) -> tuple[int, int]:
    """The label of an entity whose type is unknown, and that of words of which nothing is known."""
    return label_count, label_count + 1


def constrained(chain: Chain, tags: Ints) -> Chain:
    """The chain with only the paths that agree with tags [N], which may be of `partial_labels`."""
    states = np.arange(len(chain.initial))
    opens, continues = states % 2 == 1, (states % 2 == 0) & (states > 0)
    allowed = np.vstack([np.eye(len(states)), opens, continues, np.ones((2, len(states)))])
    return chain._replace(emissions=np.where(allowed[tags], chain.emissions, -np.inf))


def decode(chain: Chain, merged: Sequence[int] | None = None) -> Spans:
    """The best path's spans. Each scores the marginal of its least certain decision.

    The decisions are the tag of each word, and that the word after the span does not continue it.
    Labels that share a number in `merged` [C] pool their probability.
    """
    tags = viterbi(chain)
    spans = Spans.from_tags(tags, chain.bounds)
    if not len(spans):
        return spans
    marginals = forward_backward(chain, count_moves=False).marginals
    if merged is not None and len(set(merged)) < len(merged):
        groups = np.array([0, *(2 * label + side for label in merged for side in (1, 2))])
        marginals = marginals @ (groups[:, None] == groups)
    certainty = np.where(tags > 0, marginals[np.arange(len(tags)), tags], 1.0)
    inside = np.minimum.reduceat(certainty, spans.starts)
    continued = marginals[spans.ends % len(tags), 2 * spans.labels + 2]  # 0 at a sentence start
    return replace(spans, scores=np.minimum(inside, 1 - continued).clip(0, 1))

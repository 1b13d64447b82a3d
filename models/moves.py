"""The states of a chain, and which may follow which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from probner.corpus.spans import allowed_moves
from probner.errors import ProbnerError
from probner.models.base import Values
from probner.models.data import FORBIDDEN

# At the start of a fit, the log-odds that a span is followed at once by another.
ADJACENT_SPANS = -4.0


@dataclass(frozen=True, eq=False)
class Moves:
    """K named states and their allowed moves.

    The probabilities are the sites "start" and "after_NAME". Each holds only the allowed moves, and
    a state with just one has no site.

    Attributes:
        names: of the states. The first stands for words outside any span.
        opens: [K] whether each state may open a sentence.
        follows: [K from, K to] whether each move is allowed.
    """

    names: Sequence[str]
    opens: ArrayLike
    follows: ArrayLike

    def __post_init__(self) -> None:
        count = len(set(self.names))
        if (len(self), np.shape(self.opens), np.shape(self.follows)) != (
            count,
            (count,),
            (count, count),
        ):
            raise ProbnerError("K distinct names need `opens` of shape [K] and `follows` of [K, K]")
        if not self.allowed.any(1).all():
            raise ProbnerError(
                "some state must open a sentence, and each needs a state to follow it"
            )

    @classmethod
    def bio(cls, labels: Sequence[str] = ()) -> Self:
        """O, then B and I for each label, or once without labels. I continues its own label."""
        suffixes = [f"-{label}" for label in labels] or [""]
        names = ["O", *(tag + suffix for suffix in suffixes for tag in "BI")]
        return cls(names, *allowed_moves(len(suffixes)))

    @classmethod
    def free(cls, count: int) -> Self:
        """States named 0, 1 and so on, with every move allowed."""
        return cls([str(k) for k in range(count)], np.ones(count), np.ones((count, count)))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """[1 + K, K] the allowed moves from the start, and then from each state."""
        return np.vstack([np.asarray(self.opens, bool), np.asarray(self.follows, bool)])

    @cached_property
    def sites(self) -> dict[str, int]:
        """The name of each site, and its row of `allowed`."""
        names = ["start", *(f"after_{name}" for name in self.names)]
        return {name: row for row, name in enumerate(names) if self.allowed[row].sum() > 1}

    def log_table(self, values: Values, like: Tensor) -> Tensor:
        """[1 + K, K] log-probabilities, with the device and type of `like`."""
        rows = [like.new_ones(1)] * len(self.allowed)
        for name, row in self.sites.items():
            rows[row] = values[name]
        logs = torch.cat(rows).log()
        allowed = torch.from_numpy(self.allowed).to(logs.device)
        return logs.new_full(allowed.shape, FORBIDDEN).masked_scatter(allowed, logs)

    def estimate(self, counts: Tensor) -> Values:
        """The best probabilities for counts [1 + K, K] of moves."""
        return {
            name: normalised(counts[row][self.allowed[row]]) for name, row in self.sites.items()
        }

    def guess(self) -> NDArray[np.float64]:
        """[1 + K, K] scores that take a span to continue, so that its states start apart."""
        opens, scores = self.allowed[0], np.where(self.allowed, 0.0, FORBIDDEN)
        can_continue = (self.allowed & ~opens).any(1)
        scores[:, 1:] += ADJACENT_SPANS * np.outer(can_continue, opens[1:])
        return scores


def normalised(counts: Tensor) -> Tensor:
    """Counts [..., K] -> probabilities, none of them quite zero."""
    counts = counts + 1e-6
    return counts / counts.sum(-1, keepdim=True)

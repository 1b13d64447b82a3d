"""What a mixture prior must offer, and what it may.

A prior never applies the points' hints: the model multiplies them into whatever weights it gives.
"""

from typing import Protocol, runtime_checkable

from torch import Tensor

from probner.corpus.ragged import Ints
from probner.models.data import Points
from probner.models.sites import Values


class MixturePrior(Protocol):
    """All that a prior needs: a Pyro program for the weights."""

    def log_weights(self, components: int) -> Tensor:
        """State the unknowns with `pyro.sample` or `pyro.param`.

        Returns:
            Normalised log-weights [K], or any table that the prior's `per_point` reads.
        """


@runtime_checkable
class PerPoint(Protocol):
    """A prior whose weights differ between points."""

    def per_point(self, log_weights: Tensor, points: Points) -> Tensor:
        """The result of `log_weights` -> normalised log-weights [M, K], for any batch of points."""


@runtime_checkable
class Sized(Protocol):
    """A prior whose unknowns depend on the data, as on the number of its documents."""

    def sized_for(self, points: Points) -> MixturePrior:
        """The prior with which to fit these points. It is given all of them, never a minibatch."""


@runtime_checkable
class Conjugate(Protocol):
    """A prior with a closed-form M-step that needs only each component's total."""

    def maximise(self, counts: Tensor, current: Values) -> Values:
        """The best value of each site, on its unconstrained scale, for expected counts [K]."""


@runtime_checkable
class ConjugatePerPoint(Protocol):
    """A prior with a closed-form M-step that needs each point's counts."""

    def maximise_per_point(self, counts: Tensor, points: Points, current: Values) -> Values:
        """The best value of each site, on its unconstrained scale, for expected counts [M, K]."""


@runtime_checkable
class FoldsIn(Protocol):
    """A prior that learns about a group that was not in the fit from that group's own points."""

    def fold_in(self, log_weights: Tensor, scores: Tensor, points: Points) -> Tensor:
        """Revise the points' log-weights [M, K], given their log-likelihoods `scores` [M, K]."""


@runtime_checkable
class Coupled(Protocol):
    """A prior that makes the points of a group depend on each other, over the weights of `base`."""

    @property
    def base(self) -> MixturePrior: ...

    def groups(self, points: Points) -> Ints:
        """Each point's group [M], numbered from 0 without gaps. Minibatches keep groups whole."""

    def couple(self, log_weights: Tensor, scores: Tensor, points: Points) -> Tensor:
        """Sum out what each group shares.

        Args:
            log_weights: [M, K] from `base`.
            scores: [M, K] each point's log-likelihood under each component.
            points: whole groups.

        Returns:
            [M, K] each point's log-weights given the rest of its group. Each row is shifted so that
            `(result + scores).logsumexp(1)` adds up to the log-likelihood of its group.
        """

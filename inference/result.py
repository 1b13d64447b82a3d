"""What a fit gives back, and what its posterior draws say."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError, needing_extra
from probner.models.base import Batchable, Model, Values

if TYPE_CHECKING:
    from arviz import InferenceData

M = TypeVar("M", bound=Model[Any])


@dataclass(frozen=True)
class Result(Generic[M]):
    """A fitted model, and the record of its fit.

    Attributes:
        model: a fitted copy, holding point estimates or posterior means.
        history: the objective per observation, step by step; higher is better.
        converged: whether the fit reached an optimum, or for a sampler whether its chains mixed.
        samples: posterior draws [draws, ...] by site, if the method gives uncertainty.
        chains: how many chains of equal length the draws hold, one after another.
        diverging: [draws] whether each of a sampler's transitions diverged.
    """

    model: M
    history: list[float]
    converged: bool
    samples: Values = field(default_factory=dict, repr=False)
    chains: int = 1
    diverging: Tensor | None = field(default=None, repr=False)

    def models(self, limit: int | None = None) -> Iterator[M]:
        """The model at each posterior draw, or at `limit` evenly spaced ones.

        A result without draws gives its one model.
        """
        count = len(next(iter(self.samples.values()), [None]))
        for draw in np.linspace(0, count - 1, min(count, limit or count)).round().astype(int):
            yield self.model.with_values({name: each[draw] for name, each in self.samples.items()})

    def marginals(self, data: Batchable, limit: int | None = 50) -> Tensor:
        """The posterior over states [N, K] or components [M, K], averaged over `models(limit)`."""
        total, count = torch.zeros(()), 0
        for model in self.models(limit):
            total, count = total + _method(model, "marginals")(data), count + 1
        return total / count

    def sample_paths(self, data: Batchable, count: int, seed: int = 0) -> Ints:
        """A chain's paths [count, N], spread over the draws so that both uncertainties show."""
        models = list(self.models(count))
        shares = np.array_split(np.arange(count), len(models))
        seeds = np.random.SeedSequence(seed).generate_state(len(models))
        parts = zip(models, shares, seeds, strict=True)
        return np.concatenate(
            [_method(model, "sample_paths")(data, len(share), own) for model, share, own in parts]
        )

    def log_likelihoods(self, data: Batchable) -> Tensor:
        """[items] the log of each normalised predictive density, averaged over the draws."""
        table = self._pointwise(data)
        return table.logsumexp(0) - math.log(len(table))

    def to_arviz(self, data: Batchable | None = None) -> "InferenceData":
        """The draws by chain, for ArviZ.

        Args:
            data: what the model was fitted on. It adds the log-likelihoods that `arviz.loo` needs.
        """
        if not self.samples:
            raise ProbnerError('this result has no draws: fit with NUTS, or SVI("mean-field")')
        with needing_extra("arviz"):
            import arviz

        def by_chain(draws: Tensor) -> np.ndarray:
            return draws.cpu().numpy().reshape(self.chains, -1, *draws.shape[1:])

        groups: dict[str, Any] = {
            "posterior": {name: by_chain(draws) for name, draws in self.samples.items()}
        }
        if data is not None:
            groups["log_likelihood"] = {"items": by_chain(self._pointwise(data))}
        if self.diverging is not None:
            groups["sample_stats"] = {"diverging": by_chain(self.diverging)}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups)  # type: ignore[no-any-return]
        return arviz.from_dict(groups)  # type: ignore[no-any-return]

    def _pointwise(self, data: Batchable) -> Tensor:
        """[draws, items]"""
        parts = [_method(model, "log_likelihoods")(data) for model in self.models()]
        return torch.stack(parts).double()


def _method(model: Model[Any], name: str) -> Any:
    if not hasattr(model, name):
        raise ProbnerError(f"{type(model).__name__} has no `{name}`: use a model that does")
    return getattr(model, name)

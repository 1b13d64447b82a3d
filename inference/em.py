"""Closed-form expectation-maximisation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from probner.errors import ProbnerError
from probner.inference.base import ClosedForm, M, Result, settled
from probner.inference.unconstrained import log_prior


@dataclass(frozen=True)
class EM:
    """Takes at most `steps`, until the objective per observation moves less than `tolerance`."""

    steps: int = 100
    tolerance: float = 1e-4

    def fit(self, model: M, data: Any, seed: int = 0) -> Result[M]:
        history: list[float] = []
        observations = int(data.lengths.sum())
        estimates = self.estimates(model.initialised(data, seed), data)
        for model, log_likelihood in islice(estimates, self.steps + 1):
            history.append((log_likelihood + log_prior(model)) / observations)
            if settled(history, self.tolerance):
                break
        return Result(model, history, settled(history, self.tolerance))

    def estimates(self, model: M, data: Any) -> Iterator[tuple[M, float]]:
        """The model and its log-likelihood: as given, and then after each step, without end."""
        while True:
            if not isinstance(model, ClosedForm):
                raise ProbnerError(
                    f"EM needs closed-form updates, which {type(model).__name__} lacks: use svi"
                )
            log_likelihood, counts = model.expect(data)
            yield model, log_likelihood
            model = model.with_values(model.maximise(data, counts))

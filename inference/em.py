"""Expectation-maximisation: a compiled equivalent of maximising the model's Pyro program."""

from dataclasses import dataclass
from typing import Any, cast

from probner.errors import ProbnerError
from probner.inference.base import ClosedForm, M, PartlyOpen, Result, has_updates
from probner.inference.completion import completed, started
from probner.inference.convergence import reported, settled
from probner.inference.unconstrained import log_prior
from probner.models.base import Batchable, Term


@dataclass(frozen=True)
class EM:
    """Closed-form steps, and numerical ones for any prior or emission that has no closed form.

    Attributes:
        steps: the most to take.
        tolerance: it stops once the objective per observation is within this of its limit. With 0
            it takes all the steps.
    """

    steps: int = 100
    tolerance: float = 1e-4

    def fit(self, model: M, data: Batchable, seed: int = 0) -> Result[M]:
        if not has_updates(model):
            raise ProbnerError(
                f"EM needs closed-form updates for the density of {type(model).__name__}, "
                "which has none: use svi"
            )
        model, observations = started(model, data, seed), int(data.lengths.sum())
        history: list[float] = []
        while True:
            log_density, counts = self.expect(cast(ClosedForm, model), data)
            history.append((log_density + log_prior(model)) / observations)
            converged = settled(history, self.tolerance)
            if converged or len(history) > self.steps:
                return reported(Result(model, history, converged), self, "give it more steps")
            terms: list[Term] = (
                model.open_terms(data, counts) if isinstance(model, PartlyOpen) else []
            )
            model = model.with_values(cast(ClosedForm, model).maximise(data, counts))
            model = completed(model, terms, data)

    def expect(self, model: ClosedForm, data: Batchable) -> tuple[float, Any]:
        """The E-step: the log-density of the data, and the statistics for the model's M-step."""
        return model.expect(data)

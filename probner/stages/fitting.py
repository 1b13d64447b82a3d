"""How the stages fit their models."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.inference import EM, SVI, Enumeration, Inference, Result
from probner.inference.base import M, has_state_sites, has_updates
from probner.models.base import Model
from probner.models.dagmm import DAGMM
from probner.progress import log

DAGMM_SVI = SVI(steps=1000, learning_rate=0.01, tolerance=0.01)


@dataclass(frozen=True)
class Fitter:
    """An inference method, with the seed and the device that all stages share.

    Without a method, a model is fitted by EM if it can be, and otherwise by SVI.
    """

    method: Inference | None = None
    seed: int = 0
    device: str = "cpu"

    def fit(self, model: M, data: Any) -> Result[M]:
        method = self.method
        if method is None:
            method = (
                DAGMM_SVI if isinstance(model, DAGMM) else EM() if has_updates(model) else SVI()
            )
        return method.fit(model, data, self.seed)

    def suited_to(self, model: Model[Any]) -> "Fitter":
        """This fitter, or with a warning one that uses SVI if its method cannot fit the model."""
        lacks_updates = isinstance(self.method, EM) and not has_updates(model)
        if lacks_updates or (isinstance(self.method, Enumeration) and not has_state_sites(model)):
            names = type(self.method).__name__, type(model).__name__
            log.warning("%s cannot fit the %s, so SVI does", *names)
            return replace(self, method=None)
        return self

    def decode(self, model: Any, data: Any) -> Ints:
        """The most probable states, by the method's own decoder if it has one."""
        if isinstance(self.method, Enumeration):
            return self.method.decode(model, data)
        states: Ints = model.decode(data)
        return states

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

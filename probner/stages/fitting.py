"""How the stages fit their models."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.inference import EM, SVI, Enumeration, Inference, Result
from probner.inference.base import ClosedForm, M
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import TypeWordPrior

GENTLE_SVI = SVI(steps=200, learning_rate=0.0002)


@dataclass(frozen=True)
class Fitter:
    """An inference method, with the seed and the device that all stages share.

    Without a method, a model is fitted by EM if it can be, and otherwise by SVI.
    """

    method: Inference | None = None
    seed: int = 0
    device: str = "cpu"

    def fit(self, model: M, data: Any) -> Result[M]:
        has_updates = isinstance(model, ClosedForm)
        if has_updates and isinstance(model, GaussianMixture):
            has_updates = model._update_name() is not None
        return (self.method or (EM(30) if has_updates else GENTLE_SVI)).fit(model, data, self.seed)

    def decode(self, model: Any, data: Any) -> Ints:
        """The most probable states, by the method's own decoder if it has one."""
        if isinstance(self.method, Enumeration):
            return self.method.decode(model, data)
        states: Ints = model.decode(data)
        return states

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)


def sharpened(vectors: Tensor, hints: Tensor, temperature: float, steps: int = 10) -> Tensor:
    """Posteriors [M, K] from noisy hints [M, K], by a tied mixture over vectors [M, D]."""
    points = Points(vectors, hints.to(vectors))
    model = GaussianMixture(hints.shape[1], TypeWordPrior(), "tied", temperature)
    return EM(steps).fit(model, points).model.marginals(points)


def either(probability: Any) -> Tensor:
    """[M] -> hints [M, 2] for no and yes."""
    yes = torch.as_tensor(probability).float()
    return torch.stack([1 - yes, yes], 1)

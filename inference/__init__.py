"""Inference methods. Each fits any model that offers what it needs."""

from probner.inference.base import Inference, Result
from probner.inference.convergence import ConvergenceWarning
from probner.inference.em import EM
from probner.inference.enumeration import Enumeration
from probner.inference.nuts import NUTS
from probner.inference.pomegranate import Pomegranate
from probner.inference.svi import SVI

METHODS: dict[str, Inference] = {
    "em": EM(),
    "enumeration": Enumeration(),
    "svi": SVI(),
    "nuts": NUTS(),
    "pomegranate": Pomegranate(),
}

__all__ = [
    "EM",
    "METHODS",
    "NUTS",
    "SVI",
    "ConvergenceWarning",
    "Enumeration",
    "Inference",
    "Pomegranate",
    "Result",
]

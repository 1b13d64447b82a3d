"""Telling that a fit has reached an optimum, and saying so when it has not."""

import warnings

from probner.inference.result import M, Result

# A change this far below the tolerance is rounding noise, from which no rate can be read.
NEGLIGIBLE = 0.03


class ConvergenceWarning(UserWarning):
    """A fit ended short of an optimum, or a sampler's chains did not mix."""


def settled(history: list[float], tolerance: float) -> bool:
    """Whether a rising objective is within `tolerance` of its limit.

    Small steps are not enough, since EM can crawl. What is left to gain is estimated from the rate
    at which the steps shrink (Aitken's extrapolation).
    """
    if len(history) < 2:
        return False
    gain = history[-1] - history[-2]
    if abs(gain) >= tolerance:
        return False
    if gain < NEGLIGIBLE * tolerance:
        return True
    earlier = history[-2] - history[-3] if len(history) > 2 else 0.0
    return gain < earlier and gain**2 / (earlier - gain) < tolerance


def reported(result: Result[M], method: object, remedy: str) -> Result[M]:
    """The result, after a warning if it did not converge.

    A method whose `tolerance` is 0 was asked for a number of steps, and does not warn.
    """
    if not result.converged and getattr(method, "tolerance", None) != 0:
        names = type(method).__name__, type(result.model).__name__
        message = "{} did not converge on the {}: {}".format(*names, remedy)
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return result

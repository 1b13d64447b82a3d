"""Running a model inside an outer plate of particles.

`Predictive(parallel=True)` and `vectorize_particles` give each global quantity leading dimensions.
The likelihood is stated for one particle at a time and then stacked, so that no model, prior or
emission has to broadcast.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from pyro.poutine.runtime import get_plates
from pyro.poutine.util import prune_subsample_sites
from torch import Tensor


def particle_shape() -> torch.Size:
    """The batch shape of the plates that enclose the caller: empty outside any."""
    sizes = {frame.dim: frame.size for frame in get_plates() if frame.dim is not None}
    return torch.Size(sizes.get(dim, 1) for dim in range(min(sizes, default=0), 0))


def observe_particles(programs: Sequence[Callable[[], None]], shape: torch.Size) -> bool:
    """State each observed site of the programs once, with the particles as its batch `shape`.

    Returns:
        False, having stated nothing, if the programs have sites that are not observed.
    """
    with poutine.block():
        traces = [prune_subsample_sites(poutine.trace(each).get_trace()) for each in programs]
    sites: list[Any] = [site for site in traces[0].nodes.values() if site["type"] == "sample"]
    if not all(site["is_observed"] for site in sites):
        return False
    frames = {frame.name: frame for site in sites for frame in site["cond_indep_stack"]}
    plates = {name: pyro.plate(name, each.size, dim=each.dim) for name, each in frames.items()}
    for site in sites:
        parts = [trace.nodes[site["name"]]["fn"] for trace in traces]
        with ExitStack() as stack:
            stack.enter_context(poutine.scale(scale=site["scale"]))
            if site["mask"] is not None:
                stack.enter_context(poutine.mask(mask=site["mask"]))
            for frame in site["cond_indep_stack"]:
                stack.enter_context(plates[frame.name])
            pyro.sample(site["name"], Stacked(parts, shape), obs=site["value"], infer=site["infer"])
    return True


class Stacked(dist.TorchDistribution):
    """Distributions of one shape, side by side in the leading dimensions of `shape`."""

    arg_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, parts: Sequence[Any], shape: torch.Size) -> None:
        self.parts, inner = parts, parts[0].batch_shape
        self.outer = shape[: len(shape) - len(inner)]
        super().__init__(self.outer + inner, parts[0].event_shape, validate_args=False)

    @property
    def support(self) -> Any:
        return self.parts[0].support

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return self if tuple(batch_shape) == self.batch_shape else super().expand(batch_shape)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        at = len(sample_shape)
        draws = torch.stack([part.sample(sample_shape) for part in self.parts], at)
        return draws.reshape(*sample_shape, *self.outer, *draws.shape[at + 1 :])

    def log_prob(self, value: Tensor) -> Tensor:
        inner = len(self.parts[0].shape())
        values: Any = [value] * len(self.parts)
        if value.dim() > inner:
            values = value.reshape(len(self.parts), *value.shape[value.dim() - inner :])
        logs = [part.log_prob(each) for part, each in zip(self.parts, values, strict=True)]
        return torch.stack(logs).reshape(self.batch_shape)

"""An `opt_einsum` backend that sums in log space, exactly.

Pyro's own exponentiates each operand and clamps the gradient of the logarithm, which makes
gradients wrong once the emissions favour a forbidden transition by a few dozen nats.
"""

import torch
from torch import Tensor

transpose = torch.permute


def einsum(equation: str, *operands: Tensor) -> Tensor:
    inputs, output = equation.split("->")
    summed = sorted(set(inputs) - set(output) - {","})
    order = [*summed, *output]
    total = operands[0].new_zeros(())
    for dims, operand in zip(inputs.split(","), operands, strict=True):
        aligned = operand.permute([dims.index(dim) for dim in order if dim in dims])
        total = total + aligned[tuple(slice(None) if dim in dims else None for dim in order)]
    return total.logsumexp(list(range(len(summed)))) if summed else total

"""The layers of a network's experts: their named weights, and their compiled arithmetic."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.layers import affine, aligned, in_blocks, last_layers, padded, tanh
from ..model.wide import WIDTH, store

Weights = Mapping[str, Array]

# The shape of each weight, in experts, inputs, outputs, and units u and v. With
# x = (inputs - input_mean) * input_scale, the outputs are hidden @ weights + bias, where hidden is
#   rbf:   exp(-|x - centres|²)
#   lmbp:  tanh(tanh(x @ weights_1 + bias_1) @ weights_2 + bias_2)
_SHARED = {"input_mean": "ei", "input_scale": "ei", "weights": "evo", "bias": "eo"}
SHAPES = {
    "rbf": {**_SHARED, "centres": "evi"},
    "lmbp": {**_SHARED, "weights_1": "eiu", "bias_1": "eu", "weights_2": "euv", "bias_2": "ev"},
}
MOST_VALUES = 32  # in the inputs, in the outputs, or in an LMBP network's first layer


class Experts(NamedTuple):
    tables: Array  # a flat one each: input_mean, input_scale and bias, then the layers
    inputs: int
    outputs: int
    first_units: int  # of an LMBP network's first layer; 0 for RBF


def join(parts: Sequence[Weights]) -> Weights:
    """One stack of experts from several. Smaller ones gain units of no weight."""
    joined = {}
    for name in parts[0]:
        largest = np.max([part[name].shape[1:] for part in parts], axis=0)
        joined[name] = np.concatenate([padded(part[name], *largest) for part in parts])
    return joined


def pack(weights: Weights) -> Experts:
    (_, inputs), (_, outputs) = weights["input_mean"].shape, weights["bias"].shape
    head = np.hstack([weights[name] for name in ("input_mean", "input_scale", "bias")])
    rows = [in_blocks(head[:, None])]
    if "centres" in weights:  # -|x - c|² = -|c|² + 2 c·x - |x|²
        centres, first_units = weights["centres"].swapaxes(1, 2), 0
        last = [-np.square(centres).sum(axis=1, keepdims=True), 2 * centres]
    else:
        first_units = weights["bias_1"].shape[1]
        rows.append(in_blocks(np.hstack([weights["bias_1"][:, None], weights["weights_1"]])))
        last = [weights["bias_2"][:, None], weights["weights_2"]]
    rows.append(in_blocks(np.hstack([*last, weights["weights"].swapaxes(1, 2)])))
    return Experts(aligned(np.hstack(rows)), inputs, outputs, first_units)


@subroutine
def evaluate(experts: Experts, expert: int, inputs: Array, outputs: Array) -> None:
    """Write the start of `outputs`."""
    table, first_units = experts.tables[expert], experts.first_units
    if (experts.inputs, experts.outputs, first_units) == (5, 6, 0):
        _evaluate(table, 5, 6, 0, inputs, outputs)  # the largest kind gains from unrolled loops
    else:
        _evaluate(table, experts.inputs, experts.outputs, first_units, inputs, outputs)


@inlined
def _evaluate(
    table: Array, count: int, output_count: int, first_units: int, inputs: Array, outputs: Array
) -> None:
    x, square = stack_floats(MOST_VALUES)[:count], 0.0
    for i in range(count):
        x[i] = (inputs[i] - table[i]) * table[count + i]
        square += x[i] * x[i]
    row = (2 * count + output_count + WIDTH - 1) // WIDTH
    if first_units:
        first = stack_floats(MOST_VALUES)
        for block in range((first_units + WIDTH - 1) // WIDTH):
            store(first, block, tanh(affine(table, row, x)))
            row += 1 + count
        x = first[:first_units]
    sums = stack_floats(MOST_VALUES)[:output_count]
    last_layers(table[row * WIDTH :], x, not first_units, -square, sums)
    for k in range(output_count):
        outputs[k] = sums[k] + table[2 * count + k]


@kernel
def forward(experts: Experts, inputs: Array) -> Array:
    """(n, experts, outputs): what every expert makes of (n, inputs)."""
    outputs = np.empty((len(inputs), len(experts.tables), experts.outputs))
    for n in range(len(inputs)):
        for expert in range(len(experts.tables)):
            evaluate(experts, expert, inputs[n], outputs[n, expert])
    return outputs

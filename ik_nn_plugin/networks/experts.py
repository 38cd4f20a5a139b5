"""The layers of a network's experts: their named weights, and their compiled arithmetic."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import kernel, stack_floats, subroutine
from ..model.lanes import LANES
from ..model.layers import affine, aligned, in_blocks, last_layers, padded
from ..model.wide import store, tanh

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
_MEAN, _SCALE, _BIAS, _LAYERS = range(4)  # rows of an expert's table


class Experts(NamedTuple):
    tables: Array  # (experts, rows, LANES): a unit a lane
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
    rows = [in_blocks(weights[name][:, None]) for name in ("input_mean", "input_scale", "bias")]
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
    table, x = experts.tables[expert], stack_floats(LANES)
    count, row, square = experts.inputs, _LAYERS, 0.0
    for i in range(count):
        x[i] = (inputs[i] - table[_MEAN, i]) * table[_SCALE, i]
        square += x[i] * x[i]
    if experts.first_units:
        store(x, 0, tanh(affine(table, row, x[:count])))
        count, row = experts.first_units, row + 1 + count
    last_layers(
        table[row:], x[:count], not experts.first_units, -square, outputs[: experts.outputs]
    )
    for k in range(experts.outputs):
        outputs[k] += table[_BIAS, k]


@kernel
def forward(experts: Experts, inputs: Array) -> Array:
    """(n, experts, outputs): what every expert makes of (n, inputs)."""
    outputs = np.empty((len(inputs), len(experts.tables), experts.outputs))
    for n in range(len(inputs)):
        for expert in range(len(experts.tables)):
            evaluate(experts, expert, inputs[n], outputs[n, expert])
    return outputs

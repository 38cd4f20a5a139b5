"""The layers of a network's experts: their named weights, and their compiled arithmetic."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.layers import TO_BASE_2, affine, aligned, in_blocks, last_layers, padded, tanh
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


# A flat table for each expert: three sizes; input_mean, input_scale and bias; then the layers.
# It is one array because Numba takes a microsecond to recognise a tuple.
Experts = Array
_INPUTS, _OUTPUTS, _FIRST_UNITS, MEANS = range(4)  # no first units means RBF


def join(parts: Sequence[Weights]) -> Weights:
    """One stack of experts from several. Smaller ones gain units of no weight."""
    joined = {}
    for name in parts[0]:
        largest = np.max([part[name].shape[1:] for part in parts], axis=0)
        joined[name] = np.concatenate([padded(part[name], *largest) for part in parts])
    return joined


def pack(weights: Weights) -> Experts:
    (count, inputs), (_, outputs) = weights["input_mean"].shape, weights["bias"].shape
    layers = []
    if "centres" in weights:  # -|x - c|² = -|c|² + 2 c·x - |x|²
        centres, first_units = weights["centres"].swapaxes(1, 2), 0
        last = TO_BASE_2 * np.hstack([-np.square(centres).sum(axis=1, keepdims=True), 2 * centres])
    else:
        first_units = weights["bias_1"].shape[1]
        first, last = (
            np.hstack([weights[f"bias_{k}"][:, None], weights[f"weights_{k}"]]) for k in (1, 2)
        )
        layers.append(first)
    layers.append(np.hstack([last, weights["weights"].swapaxes(1, 2)]))
    sizes = np.tile([inputs, outputs, first_units], (count, 1))
    head = np.hstack([sizes, *(weights[name] for name in ("input_mean", "input_scale", "bias"))])
    return aligned(np.hstack([in_blocks(rows) for rows in (head[:, None], *layers)]))


@subroutine
def evaluate(table: Array, inputs: Array, outputs: Array) -> None:
    """Write one expert's answer at the start of `outputs`."""
    sizes = int(table[_INPUTS]), int(table[_OUTPUTS]), int(table[_FIRST_UNITS])
    if sizes == (5, 6, 0):
        _evaluate(table, 5, 6, 0, inputs, outputs)  # the largest kind gains from unrolled loops
    else:
        _evaluate(table, sizes[0], sizes[1], sizes[2], inputs, outputs)


@inlined
def _evaluate(
    table: Array, count: int, output_count: int, first_units: int, inputs: Array, outputs: Array
) -> None:
    x, square = stack_floats(MOST_VALUES)[:count], 0.0
    for i in range(count):
        x[i] = (inputs[i] - table[MEANS + i]) * table[MEANS + count + i]
        square += x[i] * x[i]
    row = (MEANS + 2 * count + output_count + WIDTH - 1) // WIDTH
    if first_units:
        first = stack_floats(MOST_VALUES)
        for block in range((first_units + WIDTH - 1) // WIDTH):
            store(first, block, tanh(affine(table, row, x)))
            row += 1 + count
        x = first[:first_units]
    sums = stack_floats(MOST_VALUES)[:output_count]
    last_layers(table[row * WIDTH :], x, not first_units, -TO_BASE_2 * square, sums)
    for k in range(output_count):
        outputs[k] = sums[k] + table[MEANS + 2 * count + k]


@kernel
def forward(experts: Experts, inputs: Array) -> Array:
    """(n, experts, outputs): what every expert makes of (n, inputs)."""
    outputs = np.empty((len(inputs), len(experts), int(experts[0, _OUTPUTS])))
    for n in range(len(inputs)):
        for expert in range(len(experts)):
            evaluate(experts[expert], inputs[n], outputs[n, expert])
    return outputs

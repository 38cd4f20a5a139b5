"""Neural layers on tables with a unit a lane. A layer is a row of biases, then a row an input."""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, stack_floats
from .arm import MAX_JOINTS
from .trig import polynomial
from .wide import WIDTH, Wide, load, rounded, store, total, two_to_the

_MOST_TOTALS = MAX_JOINTS * WIDTH
_EVEN, _ODD = (np.array([1 / math.factorial(k) for k in range(top, -1, -2)]) for top in (12, 11))
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # exact multiples, and a rest


def padded(values: Array, *last_sizes: int) -> Array:
    missing = np.append(values.shape[: -len(last_sizes)], last_sizes) - values.shape
    return np.pad(values, [(0, int(count)) for count in missing])


def in_blocks(rows: Array) -> Array:
    """From (..., rows, units) to flat tables: the rows of each WIDTH units in turn."""
    blocks = padded(rows, -(-rows.shape[-1] // WIDTH) * WIDTH).reshape(*rows.shape[:-1], -1, WIDTH)
    return blocks.swapaxes(-2, -3).reshape(*rows.shape[:-2], -1)


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, so that no load straddles one."""
    room = np.empty(values.size + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy


@inlined
def exp(x: Wide) -> Wide:
    """Within 1e-15 of its value, from -300 to 700. Below that it stays at exp(-300)."""
    x = max(x, -300.0)
    halvings = rounded(x * (1 / math.log(2)))
    rest = (x - halvings * _LOG_2_HIGH) - halvings * _LOG_2_LOW
    square = rest * rest  # two short chains of products, which the processor runs side by side
    return (polynomial(_EVEN, square) + rest * polynomial(_ODD, square)) * two_to_the(halvings)


@inlined
def tanh(x: Wide) -> Wide:
    return 1.0 - 2.0 / (1.0 + exp(2.0 * min(x, 20.0)))


@inlined
def affine(table: Array, row: int, x: Array) -> Wide:
    """The sums of the layer that starts at `row`."""
    value = load(table, row)
    for i in range(len(x)):
        value += x[i] * load(table, row + 1 + i)
    return value


@inlined
def last_layers(table: Array, x: Array, gaussian: bool, shift: float, outputs: Array) -> None:
    """A hidden layer, exp(sums + shift) or tanh(sums), and the linear one after it.

    `table` has, for each block of units, their layer and then a row of weights for each output.
    """
    totals = stack_floats(_MOST_TOTALS)
    for k in range(len(outputs)):
        store(totals, k, 0.0)
    for row in range(0, len(table) // WIDTH, 1 + len(x) + len(outputs)):
        sums = affine(table, row, x)
        hidden = exp(sums + shift) if gaussian else tanh(sums)
        for k in range(len(outputs)):
            store(totals, k, load(totals, k) + hidden * load(table, row + 1 + len(x) + k))
    for k in range(len(outputs)):
        outputs[k] = total(load(totals, k))

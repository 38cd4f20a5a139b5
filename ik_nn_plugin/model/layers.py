"""Neural layers on tables with a unit a lane. A layer is a row of biases, then a row an input."""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, stack_floats
from .arm import MAX_JOINTS
from .trig import polynomial
from .wide import WIDTH, Wide, load, rounded, store, total, two_to_the

_MOST_TOTALS = MAX_JOINTS * WIDTH
TO_BASE_2 = 1 / math.log(2)  # times an exponent of e
# Highest power first: a Chebyshev fit of 2^x, for |x| <= 1/2.
_POWER = np.array(
    [
        7.072585949269223e-09,
        1.0208690299958306e-07,
        1.321544258792169e-06,
        1.5252657260200837e-05,
        0.0001540353044173605,
        0.0013333558230164974,
        0.009618129107606888,
        0.05550410866444772,
        0.24022650695910097,
        0.69314718055995,
        1.0,
    ]
)
_EVEN, _ODD = _POWER[::2].copy(), _POWER[1::2].copy()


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
def exp2(x: Wide) -> Wide:
    """Within 1e-15 of its value, from -500 to 1000. Below that it stays as it is at -500."""
    x = max(x, -500.0)
    halvings = rounded(x)
    rest = x - halvings
    square = rest * rest  # two short chains of products, which the processor runs side by side
    return (polynomial(_EVEN, square) + rest * polynomial(_ODD, square)) * two_to_the(halvings)


@inlined
def tanh(x: Wide) -> Wide:
    return 1.0 - 2.0 / (1.0 + exp2(2 * TO_BASE_2 * min(x, 20.0)))


@inlined
def affine(table: Array, row: int, x: Array) -> Wide:
    """The sums of the layer that starts at `row`."""
    value = load(table, row)
    for i in range(len(x)):
        value += x[i] * load(table, row + 1 + i)
    return value


@inlined
def last_layers(table: Array, x: Array, gaussian: bool, shift: float, outputs: Array) -> None:
    """A hidden layer, exp2(sums + shift) or tanh(sums), and the linear one after it.

    `table` has, for each block of units, their layer and then a row of weights for each output.
    """
    totals = stack_floats(_MOST_TOTALS)
    for k in range(len(outputs)):
        store(totals, k, 0.0)
    for row in range(0, len(table) // WIDTH, 1 + len(x) + len(outputs)):
        sums = affine(table, row, x)
        hidden = exp2(sums + shift) if gaussian else tanh(sums)
        for k in range(len(outputs)):
            store(totals, k, load(totals, k) + hidden * load(table, row + 1 + len(x) + k))
    for k in range(len(outputs)):
        outputs[k] = total(load(totals, k))

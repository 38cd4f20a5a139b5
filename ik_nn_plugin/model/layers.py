"""Neural layers on tables with a unit a lane. A layer is a row of biases, then a row an input."""

import numpy as np

from ..inputs import Array
from ..jit import inlined, stack_floats
from .lanes import LANES
from .wide import Wide, exp, load, store, tanh, total

_MOST_TOTALS = LANES * LANES


def padded(values: Array, *last_sizes: int) -> Array:
    missing = np.append(values.shape[: -len(last_sizes)], last_sizes) - values.shape
    return np.pad(values, [(0, int(count)) for count in missing])


def in_blocks(rows: Array) -> Array:
    """(..., blocks * rows, LANES) from (..., rows, units): the rows of each LANES units in turn."""
    blocks = -(-rows.shape[-1] // LANES)
    return np.concatenate(np.split(padded(rows, blocks * LANES), blocks, axis=-1), axis=-2)


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, so that no load straddles one."""
    room = np.empty(values.size + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy


@inlined
def affine(table: Array, row: int, x: Array) -> Wide:
    """The sums of the layer that starts at `row`."""
    value = load(table, row)
    for i in range(len(x)):
        value = value + x[i] * load(table, row + 1 + i)
    return value


@inlined
def last_layers(table: Array, x: Array, gaussian: bool, shift: float, outputs: Array) -> None:
    """A hidden layer, exp(sums + shift) or tanh(sums), and the linear one after it.

    `table` has, for each block of units, their layer and then a row of weights for each output.
    """
    totals = stack_floats(_MOST_TOTALS)
    for k in range(len(outputs)):
        store(totals, k, 0.0)
    for row in range(0, len(table), 1 + len(x) + len(outputs)):
        sums = affine(table, row, x)
        hidden = exp(sums + shift) if gaussian else tanh(sums)
        for k in range(len(outputs)):
            store(totals, k, load(totals, k) + hidden * load(table, row + 1 + len(x) + k))
    for k in range(len(outputs)):
        outputs[k] = total(load(totals, k))

"""Scratch space for loops that run many cases side by side in vector lanes.

It is one flat array with a row of LANES values for each quantity. With constant rows the compiler
can see that lanes do not overlap, which it cannot for many separate arrays.
"""

import numpy as np

from ..inputs import Array
from ..jit import inlined
from .vectors import Frame, Vector

LANES = 32


@inlined
def at(row: int, lane: int) -> np.uint64:
    return np.uint64(row * LANES + lane)  # unsigned, so that Numba adds no test for negatives


@inlined
def three(lanes: Array, row: int, lane: int) -> Vector:
    return lanes[at(row, lane)], lanes[at(row + 1, lane)], lanes[at(row + 2, lane)]


@inlined
def put_three(lanes: Array, row: int, lane: int, values: tuple[float, ...]) -> None:
    lanes[at(row, lane)], lanes[at(row + 1, lane)], lanes[at(row + 2, lane)] = values


@inlined
def add_three(lanes: Array, row: int, lane: int, values: Vector) -> None:
    x, y, z = three(lanes, row, lane)
    put_three(lanes, row, lane, (x + values[0], y + values[1], z + values[2]))


@inlined
def frame_in(lanes: Array, lane: int) -> Frame:
    """The frame in the first twelve rows."""
    return (
        three(lanes, 0, lane),
        three(lanes, 3, lane),
        three(lanes, 6, lane),
        three(lanes, 9, lane),
    )


@inlined
def put_frame_in(lanes: Array, lane: int, frame: Frame) -> None:
    put_three(lanes, 0, lane, frame[0])
    put_three(lanes, 3, lane, frame[1])
    put_three(lanes, 6, lane, frame[2])
    put_three(lanes, 9, lane, frame[3])


@inlined
def copy(source: Array, destination: Array) -> None:
    """Onto the start of `destination`. Assigning to a slice may allocate, in case they overlap."""
    for k in range(len(source)):
        destination[k] = source[k]

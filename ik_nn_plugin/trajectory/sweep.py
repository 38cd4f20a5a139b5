"""The fastest timing under `Constraints`, by one sweep backward and one forward."""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel
from ..model.scalars import greater, lesser
from .constraints import Constraints

_ROUNDING = 1 + 1e-9


@kernel
def fastest(constraints: Constraints) -> Array:
    """The squared parameter speed at each node."""
    ceilings, braking, speeding = constraints
    cells = len(ceilings) - 1
    x, reached = np.empty(cells + 1), np.empty(cells)
    x[cells], brake, push = ceilings[cells], 0, 0
    for cell in range(cells - 1, -1, -1):
        x[cell], reached[cell], brake, push = _greatest_pair(
            braking, speeding, cell, ceilings[cell], x[cell + 1], brake, push
        )

    held_back = False
    for cell in range(cells):
        x1 = reached[cell]
        if held_back:
            x1 = _after_push(speeding, cell, push, x[cell], x1)
            for row in range(len(speeding)):
                if speeding[row, 1, cell] * x1 - speeding[row, 0, cell] * x[cell] > _ROUNDING:
                    x1, push = _after_push(speeding, cell, row, x[cell], x1), row
        held_back, x[cell + 1] = x1 < x[cell + 1], x1
    return x


@inlined
def _greatest_pair(
    braking: Array, speeding: Array, cell: int, x0: float, x1: float, brake: int, push: int
) -> tuple[float, float, int, int]:
    """Lower x0 and x1 until every row holds. The rows that bound the last cell are tried first."""
    while True:
        p, r = braking[brake, 0, cell], braking[brake, 1, cell]
        x0 = lesser(x0, (1 + r * x1) / p)
        crossing = p * speeding[push, 1, cell] - r * speeding[push, 0, cell]
        if x0 * crossing > r + speeding[push, 1, cell]:  # past where the two rows meet
            x0 = (r + speeding[push, 1, cell]) / crossing
        x1 = _after_push(speeding, cell, push, x0, x1)

        too_fast, too_keen = _ROUNDING, _ROUNDING
        for row in range(len(braking)):
            use = braking[row, 0, cell] * x0 - braking[row, 1, cell] * x1
            if use > too_fast:
                too_fast, brake = use, row
            use = speeding[row, 1, cell] * x1 - speeding[row, 0, cell] * x0
            if use > too_keen:
                too_keen, push = use, row
        if greater(too_fast, too_keen) < 1 + 1e-6:
            return x0, x1, brake, push


@inlined
def _after_push(speeding: Array, cell: int, row: int, x0: float, x1: float) -> float:
    return lesser(x1, (1 + speeding[row, 0, cell] * x0) / speeding[row, 1, cell])


@kernel
def hardest_stop(braking: Array, x: Array) -> Array:
    """From `x[0]`, the least x that the rows allow, up to its first 0 or the last node."""
    stopping, node = x.copy(), 0
    while stopping[node] > 0 and node < len(x) - 1:
        here, least, last_gasp = stopping[node], 0.0, math.inf
        for row in range(len(braking)):
            if braking[row, 1, node] > 0 and braking[row, 0, node] * here > _ROUNDING:
                least = greater(least, (braking[row, 0, node] * here - 1) / braking[row, 1, node])
        if least > 0 and node < len(x) - 2:  # if the next cell is the last, do not crawl through it
            for row in range(len(braking)):
                last_gasp = lesser(last_gasp, 1 / braking[row, 0, node + 1])
            least = greater(least, lesser(last_gasp, here * lesser(1.0, x[node + 1] / x[node])))
        node += 1
        stopping[node] = lesser(least, x[node])
    return stopping[: node + 1]


@kernel
def node_times(widths: Array, x: Array) -> Array:
    times = np.empty(len(x))
    for cell in range(len(x) - 1):
        times[cell + 1] = 2 * widths[cell] / (math.sqrt(x[cell]) + math.sqrt(x[cell + 1]))
    times[0] = now = 0.0
    for node in range(len(x)):
        now += times[node]
        times[node] = now
    return times

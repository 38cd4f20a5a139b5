"""Cutting a path into cells that take about equal time, finer where the speed changes fast."""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel
from ..model.limits import ACCELERATION, VELOCITY
from ..model.scalars import greater
from .path import Path
from .polynomials import slope_hulls

_SHORTEST_CELL = 2e-4  # seconds; shorter ones turn the rounding of times into acceleration
_CELLS_A_TURN = 4.0  # for each change of the tangent by its own length
_CELLS_BESIDE_A_STOP = 6
_MAX_HALVINGS = 12


class Grid(NamedTuple):
    spans: Indices
    starts: Array  # in the span's parameter
    widths: Array

    def part(self, cells: slice | Indices) -> "Grid":
        return Grid(self.spans[cells], self.starts[cells], self.widths[cells])


@kernel
def make_grid(
    path: Path, limits: Array, least_paces: Array, longest_travel: float, least_cells: int
) -> Grid:
    """A pace is seconds per unit of the parameter; `least_paces` is empty, or one a span.

    No joint moves much more than `longest_travel` in a cell.
    """
    count = len(path.lengths)
    paces, ramps, needed = np.empty(count), np.empty(count), np.empty(count)
    survey, total = _survey(path, limits), 0.0
    for span in range(count):
        length = path.lengths[span]
        cruise, curve, push, slope, change = survey[:, span]
        pace, turn = max(cruise, math.sqrt(curve / length)), change / slope
        pace = max(pace, least_paces[span]) if len(least_paces) else pace
        ramps[span] = push / (2 * pace**2)  # the stretch in which it can reach its pace from rest
        needed[span] = max(_CELLS_A_TURN * turn, slope * length / longest_travel)
        if path.stops[span] or path.stops[span + 1]:
            pace = max(pace, 2 * math.sqrt(push / length))
            needed[span] = max(needed[span], _CELLS_BESIDE_A_STOP)
        paces[span] = pace
        total += pace * length

    plan = np.empty((count, 3), np.int64)  # even cells, and halvings of the first and the last
    cell_time = max(total / least_cells, _SHORTEST_CELL)
    for span in range(count):
        seconds = paces[span] * path.lengths[span]
        cells = math.ceil(max(seconds / cell_time, needed[span]) + 1e-9)
        for end in range(2):
            stop = path.stops[span + end]
            slower = stop or paces[span + 2 * end - 1] > 1.3 * paces[span]
            fineness = 4 * path.lengths[span] / cells / ramps[span] if slower else 1.0
            fineness = min(
                max(fineness, 4.0) if stop else fineness, seconds / cells / _SHORTEST_CELL
            )
            plan[span, 1 + end] = (
                min(int(math.log2(fineness)), _MAX_HALVINGS) if fineness > 2 else 0
            )
        plan[span, 0] = max(cells, 2) if plan[span, 1] and plan[span, 2] else cells
    return _cut(path.lengths, plan)


@kernel
def _survey(path: Path, limits: Array) -> Array:
    """Over all joints, each span's greatest mean |q'| / V, Δq' / A, |q'| / A, |q'| and Δq'."""
    count, degree = len(path.lengths), path.pieces.shape[1] - 1
    survey, hulls = np.zeros((5, count)), np.empty((degree, count))
    spans, origins, own = np.arange(count), np.zeros(count), np.empty((3, count))
    mean, slope, change = own[0], own[1], own[2]
    for j in range(limits.shape[1]):
        slope_hulls(path.pieces, j, spans, origins, path.lengths, hulls)
        own.fill(0.0)
        for i in range(degree):
            hull, before = hulls[i], hulls[max(i - 1, 0)]
            for k in range(count):
                mean[k] += abs(hull[k]) / degree
                slope[k] = greater(slope[k], abs(hull[k]))
                change[k] += abs(hull[k] - before[k])
        _raise_to(survey[0], mean, 1 / limits[VELOCITY, j])
        _raise_to(survey[1], change, 1 / limits[ACCELERATION, j])
        _raise_to(survey[2], slope, 1 / limits[ACCELERATION, j])
        _raise_to(survey[3], slope, 1.0)
        _raise_to(survey[4], change, 1.0)
    return survey


@inlined
def _raise_to(greatest: Array, values: Array, factor: float) -> None:
    for k in range(len(values)):
        greatest[k] = greater(greatest[k], factor * values[k])


@kernel
def _cut(lengths: Array, plan: Indices) -> Grid:
    total = plan.sum()
    grid, cell = Grid(np.empty(total, np.int64), np.empty(total), np.empty(total)), 0
    for span in range(len(lengths)):
        even, opening, closing = plan[span]
        unit, start = lengths[span] / even, 0.0
        cells = even + opening + closing
        for k in range(cells):
            width, left = unit, cells - 1 - k
            if k < opening + (opening > 0):  # ⅛, ⅛, ¼, ½ of the first cell, for three halvings
                width /= 1 << (opening - max(k - 1, 0))
            elif left <= closing:
                width /= 1 << (closing - max(left - 1, 0))
            grid.spans[cell], grid.starts[cell], grid.widths[cell] = span, start, width
            start, cell = start + width, cell + 1
    return grid

"""Velocity, acceleration and tool speed as linear constraints that hold throughout each cell.

The unknown is x, the squared speed of the path's parameter, linear from x0 to x1 in a cell.
Acceleration is then a polynomial in the cell, and bounding its Bernstein coefficients bounds it
everywhere, where bounding samples would not.
"""

from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel
from ..model.chain import tcp_speeds
from ..model.limits import ACCELERATION, VELOCITY
from ..model.scalars import greater, lesser
from .grid import Grid
from .path import Path
from .polynomials import slope_hulls, states_at

# The share of each limit that a timing uses. The rest is for the controller's interpolation.
SPEED_SHARE, FORCE_SHARE = 0.9995, 0.999


class Constraints(NamedTuple):
    """Each row (p, r) of a cell has p, r >= 0, so more speed at one end allows more at the other.

    The fastest timing is then the greatest x at every node at once.
    """

    ceilings: Array  # x at each node is at most this
    braking: Array  # (rows, 2, cells): p x0 - r x1 <= 1
    speeding: Array  # (rows, 2, cells): r x1 - p x0 <= 1


@kernel
def kinematic_constraints(path: Path, grid: Grid, limits: Array) -> Constraints:
    """Every inner loop runs over the cells, so that it uses vector instructions."""
    cells, degree, dof = len(grid.widths), path.pieces.shape[1] - 1, limits.shape[1]
    rows, hulls = np.empty((degree * dof, 2, cells)), np.empty((degree, cells))
    paces, crowding, per_width = np.zeros((2, cells)), np.zeros(cells), 1 / grid.widths
    bulge = np.empty(cells)
    for j in range(dof):
        slope_hulls(path.pieces, j, grid.spans, grid.starts, grid.widths, hulls)
        _raise_paces(hulls, SPEED_SHARE * limits[VELOCITY, j], bulge, paces)
        acceleration = FORCE_SHARE * limits[ACCELERATION, j]
        for i in range(degree):
            _acceleration_row(hulls, i, per_width, acceleration, rows[j * degree + i], crowding)

    ceilings = np.zeros(cells + 1)
    for node in range(1, cells):
        stop = grid.starts[node] == 0 and path.stops[grid.spans[node]]
        ceilings[node] = 0.0 if stop else 1 / greater(crowding[node - 1], crowding[node])
    _lower_ceilings(paces[0], paces[1], grid.widths, ceilings)
    return Constraints(ceilings, rows, rows)


@inlined
def _raise_paces(hulls: Array, velocity: float, bulge: Array, paces: Array) -> None:
    """Raise each cell's line from `paces[0]` to `paces[1]` above |q'| / velocity."""
    last = len(hulls) - 1
    opening, closing = hulls[0], hulls[last]
    bulge.fill(0.0)
    for i in range(1, last):
        inner, share = hulls[i], i / last
        for k in range(len(bulge)):
            chord = (1 - share) * abs(opening[k]) + share * abs(closing[k])
            bulge[k] = greater(bulge[k], abs(inner[k]) - chord)
    weight = 1 - 2 / (1 << last)  # the most that the inner basis functions add up to
    for end in range(2):
        slope, pace = hulls[end * last], paces[end]
        for k in range(len(bulge)):
            pace[k] = greater(pace[k], (abs(slope[k]) + weight * bulge[k]) * (1 / velocity))


@inlined
def _acceleration_row(
    hulls: Array, i: int, per_width: Array, limit: float, row: Array, crowding: Array
) -> None:
    """The Bernstein coefficient `i` of q' (x1 - x0) / (2 width) + q'' x, as a row."""
    last = len(hulls) - 1
    before, here, after = hulls[max(i - 1, 0)], hulls[i], hulls[min(i + 1, last)]
    p, r = row[0], row[1]
    for k in range(len(here)):
        unit = per_width[k] * (1 / limit)
        on_x0 = unit * ((last - i) * (after[k] - here[k]) - here[k] / 2)
        on_x1 = unit * (i * (here[k] - before[k]) + here[k] / 2)
        # Where a joint reverses, both ends add to its acceleration. That takes a ceiling.
        opposed = on_x0 * on_x1 <= 0
        crowding[k] = greater(crowding[k], 0.0 if opposed else abs(on_x0 + on_x1))
        p[k], r[k] = (abs(on_x0), abs(on_x1)) if opposed else (0.0, 0.0)


@inlined
def _ceiling_for_pace(here: float, there: float, width: float) -> float:
    """One end of a tangent to 1 / pace², which lies below it, for a pace linear in the cell."""
    touch = 1 / greater((here + there) / 2 + 1e-9 / width, 0.9 * greater(here, there))
    return (3 - 2 * here * touch) * touch**2


def tool_slopes(chain: Array, path: Path, grid: Grid, share: float) -> Array:
    """Metres that the TCP moves per unit of the parameter, at a share of each cell."""
    q, slope, *_ = states_at(path.pieces, grid.spans, grid.starts + share * grid.widths)
    return tcp_speeds(chain, q, slope)


def limit_tool_speed(chain: Array, path: Path, grid: Grid, speed: float, ceilings: Array) -> None:
    shares = np.linspace(0, 1, 5)
    paces = np.array([tool_slopes(chain, path, grid, s) for s in shares]) / (SPEED_SHARE * speed)
    above_chord = paces - paces[0] - np.outer(shares, paces[-1] - paces[0])
    bulge = 1.25 * above_chord.max(axis=0)  # with room for a peak between the samples
    _lower_ceilings(paces[0] + bulge, paces[-1] + bulge, grid.widths, ceilings)


@kernel
def _lower_ceilings(paces_0: Array, paces_1: Array, widths: Array, ceilings: Array) -> None:
    for end in range(2):
        nodes, here, there = ceilings[end:], (paces_0, paces_1)[end], (paces_1, paces_0)[end]
        for k in range(len(widths)):
            nodes[k] = lesser(nodes[k], _ceiling_for_pace(here[k], there[k], widths[k]))

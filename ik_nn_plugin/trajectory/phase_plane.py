"""Hu Jia's dynamic programme over the phase plane (2009).

Each node of the grid has a ladder of path speeds. Working back from the end, each rung takes the
cheapest rung of the next node that the limits let it reach. As the ladders get finer, the time
converges to that of `sweep`, which finds it far more quickly.
"""

import math

import numpy as np

from ..errors import Error
from ..inputs import Array
from ..jit import kernel
from ..model.limits import EFFORT
from ..model.robot import Robot
from .constraints import Constraints
from .grid import Grid
from .torque import Terms

MAX_STATES = 50_000_000


def cheapest(
    robot: Robot,
    terms: Terms | None,
    grid: Grid,
    constraints: Constraints,
    top: float,
    levels: int,
    energy: float,
) -> Array:
    """x at each node, from `levels` speeds between 0 and the ceiling, or √top if that is less."""
    if levels * len(grid.widths) > MAX_STATES:
        raise Error(
            f"{len(grid.widths):,} cells of {levels:,} levels are over {MAX_STATES:,} states."
        )
    heat = np.empty((len(grid.widths), 0, 4))
    if energy and terms is not None:
        # each joint's share of its torque at the cell's middle, by x', x, √x and 1
        (inertia, bend, gravity), slope = (
            terms.torques[..., terms.firsts + 1],
            terms.slopes[:, terms.firsts + 1],
        )
        _, viscous, forward, backward = robot.drives.T[..., None]
        parts = (
            inertia / 2,
            bend,
            viscous * slope,
            gravity + np.where(slope > 0, forward, -backward),
        )
        heat = np.ascontiguousarray((np.array(parts) / robot.limits.table[EFFORT, :, None]).T)
    x = _programme(
        constraints,
        grid.widths,
        np.sqrt(np.minimum(constraints.ceilings, top)) / (levels - 1),
        levels,
        heat,
        energy,
    )
    if np.isnan(x[0]):
        raise Error(
            f"{levels} levels are too coarse for this path: no sequence of them is feasible."
        )
    return x


@kernel
def _programme(
    constraints: Constraints, widths: Array, rungs: Array, levels: int, heat: Array, energy: float
) -> Array:
    cells, (_, braking, speeding) = len(widths), constraints
    cost, choice = np.zeros(levels), np.zeros((cells, levels), np.int32)
    for cell in range(cells - 1, -1, -1):
        onward, cost, rung = cost, np.full(levels, np.inf), rungs[cell + 1]
        for level in range(levels if rungs[cell] else 1):
            speed = level * rungs[cell]
            least, most = 0.0, math.inf
            for row in range(len(braking)):
                if braking[row, 0, cell] * speed**2 > 1:
                    least = max(
                        least, (braking[row, 0, cell] * speed**2 - 1) / braking[row, 1, cell]
                    )
                most = min(most, (1 + speeding[row, 0, cell] * speed**2) / speeding[row, 1, cell])
            lowest = math.ceil(min(math.sqrt(least) / rung, levels)) if least else 0
            for following in range(
                lowest, int(min(math.sqrt(most) / rung, levels - 1)) + 1 if rung else 1
            ):
                after = following * rung
                x, slope, rate = (
                    (speed**2 + after**2) / 2,
                    (after**2 - speed**2) / widths[cell],
                    1.0,
                )
                for by_slope, by_x, by_root, fixed in heat[cell]:
                    rate += (
                        energy * (by_slope * slope + by_x * x + by_root * math.sqrt(x) + fixed) ** 2
                    )
                total = onward[following] + rate * 2 * widths[cell] / (speed + after)
                if total < cost[level]:
                    cost[level], choice[cell, level] = total, following
    x_at, level = np.full(cells + 1, 0.0 if cost[0] < math.inf else math.nan), 0
    for cell in range(cells):
        level = choice[cell, level]
        x_at[cell + 1] = (level * rungs[cell + 1]) ** 2
    return x_at

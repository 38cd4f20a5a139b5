"""The quickest stop of a motion with continuous acceleration.

The motion itself is taken as the path, with its time as the parameter: x = 1 is the motion as
planned, and a stop is a profile from x = 1 down to 0. For a given length, the solver makes the
starting x as great as it can; the shortest length at which that reaches 1 is the stop.
"""

import numpy as np

from ..inputs import Array
from ..model.lanes import LANES
from ..model.robot import Robot
from .barrier import WEIGHT, solve
from .path import Path
from .profile import Profile, Stretch
from .programme import build_programme, by_cell, row_use, tighten
from .quintic import Nodes, nodes_of, piece_use
from .smooth_grid import SHORTEST_CELL
from .smooth_timing import SHARE

_SHARE, _SLACK = 0.985, 1.0015  # of a limit; and of the plan's own use, where that is more
_CELLS, _END_RATIO, _END_CELL = 50, 1.2, 2e-3  # the last cell's share of the length
_MEASURED_SHARE, _ROUNDS = 0.9995, 3
_START_WEIGHT = 300.0
_SHORTEST, _BISECTIONS = 0.002, 6


def quickest_stop(robot: Robot, tool_speed: float, ahead: Nodes) -> Nodes:
    """A stop from the first of the nodes `ahead`; or those nodes, if nothing is quicker."""
    durations = ahead.durations
    path = Path(ahead.pieces(), durations, np.zeros(len(durations) + 1, bool), ahead.states[0, 0])
    stretch = Stretch(path, 0, ahead.ticks / 1e9)
    failed, length, best = 0.0, _SHORTEST, None
    while length < stretch.knots[-1] and not (
        best := _stop_within(robot, tool_speed, stretch, length)
    ):
        failed, length = length, 2 * length
    length = min(length, stretch.knots[-1])
    for _ in range(_BISECTIONS if failed else 0):
        middle = (failed + length) / 2
        if stop := _stop_within(robot, tool_speed, stretch, middle):
            best, length = stop, middle
        else:
            failed = middle
    return best if best and best.ticks[-1] < ahead.ticks[-1] else ahead


def _stop_within(robot: Robot, tool_speed: float, stretch: Stretch, length: float) -> Nodes | None:
    profile = Profile(stretch, _grid(stretch.knots, length), rolling=True)
    programme = build_programme(robot, profile, tool_speed, 0.0)
    tighten(programme, 1 / np.maximum(_SHARE, _SLACK * row_use(programme, len(profile.widths))))
    programme.samples[0, 0, WEIGHT * LANES] = _START_WEIGHT * length
    left = 1 - (profile.nodes[:-1] + profile.widths / 2) / length
    c = left ** (4 / 3) * (1 + 4 / 3 * (1 - left))
    for _ in range(_ROUNDS):
        c = solve(programme, c, 1e-4)
        if c[0] < 1:
            break
        stop = nodes_of(profile, c / c[0])
        outside, use = piece_use(robot, tool_speed, stop, _MEASURED_SHARE, 16)
        worst = use.max(axis=1)
        if worst.max() <= _MEASURED_SHARE:
            return None if outside.any() else stop
        tighten(programme, by_cell(np.where(worst > _MEASURED_SHARE, (worst / SHARE) ** 2, 1)))
    return None


def _grid(knots: Array, length: float) -> Array:
    """Even cells that shrink toward the end, moved onto the motion's own nodes nearby."""
    even = max(length / _CELLS, SHORTEST_CELL)
    distances = [0.0, max(_END_CELL * length, SHORTEST_CELL / 8)]
    while distances[-1] < length:
        distances.append(
            distances[-1] + np.clip((_END_RATIO - 1) * distances[-1], SHORTEST_CELL / 8, even)
        )
    nodes = length * (1 - np.array(distances[::-1]) / distances[-1])
    inside = knots[(knots > nodes[1] / 3) & (knots < nodes[-3])]
    right = np.searchsorted(nodes, inside)
    nearest = np.maximum(right - (inside - nodes[right - 1] < nodes[right] - inside), 1)
    nodes[nearest] = inside
    return nodes[np.append(True, np.diff(nodes) > SHORTEST_CELL / 16)]

"""Timing with continuous acceleration: under jerk limits, or with a weight on energy.

The limits are imposed at samples. The quintic pieces that result are then measured throughout,
and what they exceed by is taken back: cell by cell if it is much, and by slowing all if little.
"""

from itertools import pairwise

import numpy as np

from ..errors import Error
from ..inputs import Array
from ..model.robot import Robot
from .barrier import solve
from .check import load_use
from .grid import Grid
from .path import Path
from .profile import Profile, Stretch
from .programme import build_programme, by_cell, tighten
from .quintic import Nodes, joined, nodes_of, piece_use
from .smooth_grid import smooth_grid

SHARE = 0.998  # of each limit; the rest is for merging pieces, and for stops
_POWERS = np.array([2, 1, 2 / 3, 1, 2])  # of each share, by which x must fall to remove an excess
_PRECISION, _MAX_SOLVES, _LOAD_STEPS = 4e-3, 12, 6
# After each round, the factor on x that is worth another, and is not spread over the whole motion.
_WORTH_A_ROUND = (1.012, 1.06, np.inf)


def smooth_timing(
    robot: Robot, path: Path, grid: Grid, x: Array, tool_speed: float, energy: float
) -> Nodes:
    """`x` is the fastest timing on `grid` without jerk and torque limits."""
    parts, stops = [], np.flatnonzero(path.stops)
    for (first, beyond), (cell, end) in zip(
        pairwise(stops), pairwise(np.searchsorted(grid.spans, stops))
    ):
        stretch = Stretch(path, int(first), np.append(0, np.cumsum(path.lengths[first:beyond])))
        places = np.append(
            stretch.knots[grid.spans[cell:end] - first] + grid.starts[cell:end], stretch.knots[-1]
        )
        nodes, guess = smooth_grid(stretch, places, x[cell : end + 1], robot.limits)
        parts.append(_time_stretch(robot, Profile(stretch, nodes), guess, tool_speed, energy))
    return joined(parts)


def _time_stretch(
    robot: Robot, profile: Profile, guess: Array, tool_speed: float, energy: float
) -> Nodes:
    programme, c, rounds = build_programme(robot, profile, tool_speed, energy), guess, 0
    for _ in range(_MAX_SOLVES):
        c = solve(programme, c, _PRECISION)
        # Torque is slow to measure, and can wait if the other shares call for another round.
        hopeless = _WORTH_A_ROUND[1] ** 1.5 if rounds == 0 else np.inf
        nodes = nodes_of(profile, c)
        outside, use = piece_use(robot, tool_speed, nodes, SHARE, _LOAD_STEPS, hopeless)
        excess = (np.maximum(use / SHARE, 1) ** _POWERS).max(axis=1)
        if (
            outside.any()
        ):  # a piece strays from a path that touches a limit; shorter ones stray less
            cuts = profile.nodes[:-1][outside] + profile.widths[outside] / 2
            profile, c = (
                Profile(profile.stretch, np.union1d(profile.nodes, cuts)),
                c.repeat(1 + outside),
            )
            programme = build_programme(robot, profile, tool_speed, energy)
        elif excess.max() < _WORTH_A_ROUND[rounds]:
            break
        else:
            tighten(programme, by_cell(excess))
            rounds += 1
    else:
        raise Error("The path rides a position limit too closely to be timed. Keep it 1e-6 inside.")
    # The other shares scale exactly. Torque only falls toward gravity's, so measure it again.
    slowing, heavy = excess.max(), use[:, 3] > SHARE
    for _ in range(12):
        nodes = nodes_of(profile, c := c / (1.0002 * slowing))
        if not heavy.any():
            return nodes
        torque = load_use(robot, nodes.pieces()[heavy], nodes.durations[heavy], False, _LOAD_STEPS)[
            :, 0
        ]
        heavy[heavy] = torque > SHARE
        if not heavy.any():
            return nodes
        slowing = max(slowing, torque.max() / SHARE) ** 2
    raise Error("The arm cannot hold this path against gravity within its effort limits.")

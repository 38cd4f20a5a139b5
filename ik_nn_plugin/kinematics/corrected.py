"""IK for a calibrated arm, whose joints stand a little away from their readings.

The rigid arm is solved for the true joint values, inside limits widened by the largest offsets.
Those become readings, which the real limits then judge.
"""

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.arm import MAX_JOINTS
from ..model.calibration import Calibration
from ..model.chain import DRIVER, MULTIPLIER, OFFSET
from ..model.correction import Correction, fill_offsets, to_readings
from ..model.lanes import copy
from ..model.robot import Robot
from ..model.scalars import clamp
from ..model.vectors import Frame, frame_of_pose
from .answers import deliver, keep, read_request, seed_row
from .bounds import LIMITS, choose_turns, largest_step
from .methods import Method, Problem
from .newton import MISSED, Search, converge, new_search

_MOST_ROUNDS, _SETTLED = 8, 1e-10
_ROUNDING = 1e-7  # radians past a limit, within which a joint keeps its turn
_NUDGE = 0.3  # radians that the other joints may move to bring one back onto its limit


def rigid_arm(robot: Robot) -> Robot:
    """The arm on which to solve for true joint values."""
    if robot.calibration is None:
        return robot
    room, limits = robot.calibration.largest_offsets, robot.limits
    return robot.without_offsets().with_limits(lower=limits.lower - room, upper=limits.upper + room)


class Corrected:
    """A method of the rigid arm, for readings. `problem` has the real limits."""

    def __init__(self, method: Method, calibration: Calibration, problem: Problem) -> None:
        self._method, self._calibration, self._problem = method, calibration, problem
        self.branches, self.complete = method.branches, method.complete

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        self._method.solve(poses, seeds + self._calibration.offsets(seeds), out, counts)
        found = counts.copy()
        _read_answers(self._calibration.correction, *self._problem, poses, seeds, out, counts)
        # An answer that the limits turned down may have crowded out one that they allow.
        rows = np.flatnonzero((counts < found) & (found == out.shape[1]))
        if len(rows) and out.shape[1] < self.branches:
            every, totals = np.empty((len(rows), self.branches, out.shape[2])), counts[rows]
            self.solve(poses[rows], seeds[rows] if len(seeds) > 1 else seeds, every, totals)
            out[rows], counts[rows] = every[:, : out.shape[1]], np.minimum(totals, out.shape[1])


@kernel
def _read_answers(
    correction: Correction,
    chain: Array,
    bounds: Array,
    goal: Array,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> None:
    search = new_search(chain.copy(), bounds, goal)
    for i in range(len(poses)):
        seed, count = seeds[seed_row(seeds, i)], 0
        target = read_request(poses[i], seed)[1]
        for q in out[i, : max(counts[i], 0)]:
            if to_readings(correction, q, search.frames):
                choose_turns(bounds, q, seed, _ROUNDING)
                if _settle(correction, chain, search, target, q, LIMITS):
                    count = keep(search, q, seed, count)
        if counts[i] > 0:
            counts[i] = deliver(search, count, out[i])


@kernel
def read_path(
    correction: Correction,
    chain: Array,
    bounds: Array,
    goal: Array,
    box: int,
    poses: Array,
    q: Array,
) -> int:
    """Turn a path's true joint values into readings, and return how many rows have them."""
    search = new_search(chain.copy(), bounds, goal)
    for i in range(len(q)):
        if not to_readings(correction, q[i], search.frames):
            return i
        if not _settle(correction, chain, search, frame_of_pose(poses[i]), q[i], box):
            return i
    return len(q)


@subroutine
def _settle(
    correction: Correction, chain: Array, search: Search, target: Frame, q: Array, box: int
) -> bool:
    """Whether readings that reach the target are inside the limits, or can be moved onto them.

    Newton steps run on the search's own chain, with the offsets of the round before built in.
    """
    start = stack_floats(MAX_JOINTS)[: len(q)]
    copy(q, start)
    for j in range(len(q)):
        q[j] = clamp(q[j], search.bounds[box, j], search.bounds[box + 1, j])
    if largest_step(q, start) == 0:
        return True
    _build_in_offsets(correction, chain, search, q)
    for _ in range(_MOST_ROUNDS):
        if converge(search, target, q, box, False) == MISSED:
            return False
        if _build_in_offsets(correction, chain, search, q) < _SETTLED:
            return largest_step(q, start) < _NUDGE
    return False


@inlined
def _build_in_offsets(correction: Correction, chain: Array, search: Search, q: Array) -> float:
    """Return by how much that changed the search's chain."""
    offsets, change = stack_floats(MAX_JOINTS)[: len(q)], 0.0
    fill_offsets(correction, q, search.frames, offsets)
    for i in range(len(chain) - 1):
        offset = chain[i, OFFSET] + chain[i, MULTIPLIER] * offsets[int(chain[i, DRIVER])]
        change += abs(offset - search.chain[i, OFFSET])
        search.chain[i, OFFSET] = offset
    return change

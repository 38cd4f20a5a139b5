"""An exact closed form's fast path: branches and poses side by side in vector lanes.

It answers every pose that is clear of singularities, the edge of reach and the limits, and
marks the others as DOUBTFUL for `closed_careful`.
"""

import math

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.lanes import LANES, at, put_three, three
from ..model.scalars import clamp, greater, nearest_turn
from .answers import BAD_REQUEST, read_request, seed_row
from .bounds import HOME, LIMITS, WEIGHT, aim
from .formulas import (
    BOUNDS,
    BRANCHES,
    FIT,
    NO_FREEDOM,
    SIGNS,
    SPHERICAL,
    TOLERANCE,
    ZEROS,
    Branch,
    Six,
    Wrist,
    arm_sway,
    flipped,
    lengths_of,
    parallel_branch,
    sides_of,
    spherical_branch,
    sway,
    wrist_of,
)

DOUBTFUL = -1  # in place of a count of answers

# A lane is one side of the shoulder and the elbow of one pose; it solves both sides of the wrist.
_LANES_A_POSE = 4
_WIDEST_VECTOR = 8  # one pose fills this many lanes, or the loop would not use vectors
# The scratch array has a row of LANES values for each of these. The last two are for each side.
_X, _Z, _CENTRE, _SEED, _DOUBT, _TRAVEL, _JOINTS, _ROWS = 0, 3, 6, 9, 15, 16, 18, 30
_SCRATCH = _ROWS * LANES


@kernel
def solve_one(form: Array, pose: Array, seed: Array, out: Array) -> int:
    """Write the answers, nearest first, into the rows of `out`, and return their count."""
    if pose.shape != (4, 4) or len(seed) != 6:
        return BAD_REQUEST
    lanes = stack_floats(_SCRATCH)
    if not _load(form, pose, seed, lanes, 0, _WIDEST_VECTOR):
        return BAD_REQUEST
    _solve_lanes(form, lanes, _WIDEST_VECTOR)
    return _unload(lanes, 0, out)


@kernel
def solve_unseeded(form: Array, pose: Array, out: Array) -> int:
    """`solve_one` from the default seed. One argument fewer makes a call a tenth quicker."""
    return solve_one(form, pose, form[BOUNDS + HOME, :6], out)


@kernel
def solve_many(form: Array, poses: Array, seeds: Array, out: Array, counts: Indices) -> int:
    """As `solve_one` for each pose. Return how many are DOUBTFUL."""
    lanes, doubtful = stack_floats(_SCRATCH), 0
    for first in range(0, len(poses), LANES // _LANES_A_POSE):
        end = min(first + LANES // _LANES_A_POSE, len(poses))
        for i in range(first, end):
            lane, seed = (i - first) * _LANES_A_POSE, seeds[seed_row(seeds, i)]
            counts[i] = _load(form, poses[i], seed, lanes, lane, _LANES_A_POSE)
        _solve_lanes(form, lanes, (end - first) * _LANES_A_POSE)
        for i in range(first, end):
            lane = (i - first) * _LANES_A_POSE
            counts[i] = _unload(lanes, lane, out[i]) if counts[i] else BAD_REQUEST
            doubtful += counts[i] == DOUBTFUL
    return doubtful


@inlined
def _load(form: Array, pose: Array, seed: Array, lanes: Array, first: int, copies: int) -> bool:
    valid, target = read_request(pose, seed)
    wrist = wrist_of(form, target)
    for k in range(copies):
        put_three(lanes, _X, first + k, wrist.x)
        put_three(lanes, _Z, first + k, wrist.z)
        put_three(lanes, _CENTRE, first + k, wrist.centre)
    for j in range(6):
        value = seed[j]
        for k in range(copies):
            lanes[at(_SEED + j, first + k)] = value
    return valid


@subroutine
def _solve_lanes(form: Array, lanes: Array, used: int) -> None:
    arm = lengths_of(form)
    if form[FIT, SPHERICAL]:
        for lane in range(used):
            branch = spherical_branch(arm, _wrist_in(lanes, lane), sides_of(2 * lane), NO_FREEDOM)
            doubtful = _store(form, branch, branch.angles, lanes, 0, lane)
            doubtful |= _store(form, branch, flipped(branch.angles), lanes, 1, lane)
            lanes[at(_DOUBT, lane)] = doubtful
    else:
        for lane in range(used):
            wrist = _wrist_in(lanes, lane)
            branch = parallel_branch(arm, wrist, sides_of(2 * lane), NO_FREEDOM)
            doubtful = _store(form, branch, branch.angles, lanes, 0, lane)
            branch = parallel_branch(arm, wrist, sides_of(2 * lane + 1), NO_FREEDOM)
            doubtful |= _store(form, branch, branch.angles, lanes, 1, lane)
            lanes[at(_DOUBT, lane)] = doubtful


@inlined
def _wrist_in(lanes: Array, lane: int) -> Wrist:
    return Wrist(three(lanes, _X, lane), three(lanes, _Z, lane), three(lanes, _CENTRE, lane))


@inlined
def _store(form: Array, branch: Branch, angles: Six, lanes: Array, side: int, lane: int) -> bool:
    """Put a branch on its best turns, with an infinite travel if it is no answer.

    Return whether it is doubtful.
    """
    row = _JOINTS + 6 * side
    put_three(lanes, row, lane, angles[:3])
    put_three(lanes, row + 3, lane, angles[3:])
    error = form[FIT, TOLERANCE] / 2 + 1e-8  # of a rounded pose, with room to spare
    travel, excess, band = 0.0, 0.0, sway(branch, error)
    for j in range(6):
        lower, upper = form[BOUNDS + LIMITS, j], form[BOUNDS + LIMITS + 1, j]
        seed = lanes[at(_SEED + j, lane)]
        q = form[SIGNS, j] * (lanes[at(row + j, lane)] - form[ZEROS, j])
        q = nearest_turn(q, aim(seed, lower - band, upper + band))
        lanes[at(row + j, lane)] = q
        travel += (form[BOUNDS + WEIGHT, j] * (q - seed)) ** 2
        excess = greater(excess, abs(q - clamp(q, lower, upper)))
    reached = (branch.shoulder_gap > 0) & (branch.elbow_gap > 0)
    lanes[at(_TRAVEL + side, lane)] = travel if reached & (excess == 0) else math.inf
    return (
        (abs(branch.shoulder_gap) < 8 * error)
        | (abs(branch.elbow_gap) < 8 * error)
        | (branch.wrist_gap < arm_sway(branch, error))
        | (reached & (excess > 0) & (excess <= band))
    )


@inlined
def _unload(lanes: Array, first: int, out: Array) -> int:
    """Copy a pose's branches out in order of travel, as NaN where they are no answers."""
    count, doubts = 0, 0.0
    for slot in range(BRANCHES):
        lane, side = first + slot // 2, slot % 2
        travel, rank = lanes[at(_TRAVEL + side, lane)], 0
        for other in range(BRANCHES):
            rival = lanes[at(_TRAVEL + other % 2, first + other // 2)]
            rank += rival <= travel if other < slot else rival < travel
        blank = 0.0 if travel < math.inf else math.nan
        count += travel < math.inf
        doubts += lanes[at(_DOUBT, lane)]
        if rank < len(out):
            for j in range(6):
                out[np.uint64(rank), j] = lanes[at(_JOINTS + 6 * side + j, lane)] + blank
    return DOUBTFUL if doubts else min(count, len(out))

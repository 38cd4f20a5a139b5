"""Damped Newton steps on the true geometry. Every answer but an exact closed form's ends here."""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.chain import fill_jacobian, place_frames
from ..model.scalars import clamp
from ..model.trig import atan2
from ..model.vectors import Frame, Vector, add, cross, dot, norm, scale, subtract
from .bounds import copy, largest_step
from .goals import CONDITIONS, loosened, release

MAX_ANSWERS = 16

# What `converge` reached: nothing, the pose exactly, or the pose within the tolerance.
MISSED, EXACT, SLACK = 0, 1, 2

_AIM, _PROMISE = 1e-12, 5e-10  # errors in metres and radians
_DAMPING = 0.1  # times the squared error
# The least damping. The gentle one leaves the free joints of a singularity where they are.
_GENTLE, _SHARP = 1e-9, 1e-14
_MAX_STEPS = 40
# A pose is singular if removing an error below the tolerance takes a step longer than this.
_DRIFT = 0.02


class Search(NamedTuple):
    """An arm, and the scratch space to solve one pose at a time."""

    chain: Array
    bounds: Array
    tolerance: float
    free: int
    spins: tuple[float, float]
    frames: Array
    jacobian: Array
    normal: Array  # the damped JJᵀ, then the error as a seventh row
    step: Array
    best: Array
    gentle: Array
    unclamped: Array
    trial: Array
    answers: Array  # nearest the seed first


@kernel
def new_search(chain: Array, bounds: Array, goal: Array) -> Search:
    rows = np.empty((11 + MAX_ANSWERS, bounds.shape[1]))
    frames, normal = np.empty((len(chain), 12)), np.empty((7, 6))
    scratch = (rows[:6], normal, rows[6], rows[7], rows[8], rows[9], rows[10], rows[11:])
    return Search(chain, bounds, goal[0], int(goal[1]), (goal[2], goal[3]), frames, *scratch)


@subroutine
def converge(search: Search, target: Frame, q: Array, box: int, hold: bool) -> int:
    """Move `q` to the target, inside a box of `bounds`.

    The result is SLACK on the edge of the workspace and on a limit; and with `hold`, where a
    singularity's free joints would have to drift from their start to remove the last error.
    """
    error = _descend(search, target, q, box, _GENTLE, max(search.tolerance / 3, _AIM))
    if error <= _AIM:
        return EXACT
    if not error < 1e-2:
        return MISSED
    copy(q, search.gentle)
    sharp_error = _descend(search, target, q, box, _SHARP, _AIM)
    drifted = largest_step(q, search.gentle) > _DRIFT
    if sharp_error <= _PROMISE and not (hold and drifted and error <= search.tolerance):
        return EXACT
    if error <= search.tolerance and (drifted or not sharp_error < error):
        copy(search.gentle, q)
        return SLACK
    return SLACK if sharp_error <= search.tolerance else MISSED


@subroutine
def _descend(
    search: Search, target: Frame, q: Array, box: int, least_damping: float, goal: float
) -> float:
    """Step until the error is below `goal` or stops falling. Keep the best; return its error."""
    best, stalls = math.inf, 0
    for _ in range(_MAX_STEPS):
        frame = place_frames(search.chain, q, search.frames)
        aimed_at, loose = loosened(search.free, search.spins, frame, target)
        shift, turn = subtract(target[3], frame[3]), turn_between(frame, aimed_at)
        error = math.sqrt(dot(shift, shift) + dot(turn, turn))
        if error <= goal:
            return error
        stalls = 0 if error < 0.9 * best else stalls + 1
        if error < best:
            best = error
            copy(q, search.best)
        if stalls == 3:
            break
        fill_jacobian(search.chain, search.frames, search.jacobian)
        if loose:
            release(search.free, frame[2], search.jacobian)
        blocked = True
        while blocked:
            _solve_damped(search, shift + turn, _DAMPING * error**2 + least_damping)
            blocked = _lock_blocked_joints(search, q, box)
        for j in range(len(q)):
            q[j] = clamp(q[j] + search.step[j], search.bounds[box, j], search.bounds[box + 1, j])
    copy(search.best, q)
    return best


@inlined
def is_redundant(search: Search) -> bool:
    """Whether the arm has more joints than the goal has conditions."""
    return len(search.trial) > CONDITIONS[search.free]


@inlined
def pose_distance(a: Frame, b: Frame) -> float:
    """Metres plus radians."""
    return norm(subtract(a[3], b[3])) + norm(turn_between(a, b))


@inlined
def turn_between(frame: Frame, target: Frame) -> Vector:
    """The rotation vector, in the parent's axes, that takes `frame` to `target`."""
    x, y, z, _ = frame
    sine = scale(0.5, add(add(cross(x, target[0]), cross(y, target[1])), cross(z, target[2])))
    cosine = (dot(x, target[0]) + dot(y, target[1]) + dot(z, target[2]) - 1) / 2
    length = norm(sine)
    if length > 1e-8:
        return scale(atan2(length, cosine) / length, sine)
    if cosine > 0:
        return sine
    # Half a turn: each axis plus its image lies along the turn's axis.
    axis = add(x, target[0])
    for k in (1, 2):
        other = add(frame[k], target[k])
        axis = other if norm(other) > norm(axis) else axis
    return scale(math.pi / norm(axis), axis)


@inlined
def _solve_damped(search: Search, error: tuple[float, ...], damping: float) -> None:
    """step = Jᵀ (JJᵀ + damping)⁻¹ error, by elimination on the lower triangle."""
    jacobian, normal = search.jacobian, search.normal
    for row in range(6):
        for column in range(row + 1):
            total = damping if row == column else 0.0
            for j in range(jacobian.shape[1]):
                total += jacobian[row, j] * jacobian[column, j]
            normal[row, column] = total
        normal[6, row] = error[row]
    for pivot in range(6):
        inverse = 1 / max(normal[pivot, pivot], damping)
        for row in range(6, pivot, -1):
            factor = normal[row, pivot] * inverse
            for column in range(pivot + 1, min(row, 5) + 1):
                normal[row, column] -= factor * normal[column, pivot]
            normal[row, pivot] = factor
    for row in range(5, 0, -1):
        for column in range(row):
            normal[6, column] -= normal[row, column] * normal[6, row]
    for j in range(jacobian.shape[1]):
        total = 0.0
        for row in range(6):
            total += jacobian[row, j] * normal[6, row]
        search.step[j] = total


@inlined
def _lock_blocked_joints(search: Search, q: Array, box: int) -> bool:
    """Take the joints that the step pushes against their limits out of the Jacobian."""
    blocked = False
    for j in range(len(q)):
        step = search.step[j]
        if (step < 0 and q[j] <= search.bounds[box, j]) or (
            step > 0 and q[j] >= search.bounds[box + 1, j]
        ):
            for row in range(6):
                search.jacobian[row, j] = 0.0
            blocked = True
    return blocked

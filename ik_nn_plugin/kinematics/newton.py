"""Damped Newton steps on the true geometry. Every answer but an exact closed form's ends here."""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.chain import fill_jacobian, place_frames
from ..model.lanes import copy
from ..model.scalars import clamp, greater
from ..model.trig import atan2
from ..model.vectors import (
    ZERO,
    Frame,
    Vector,
    add,
    cross,
    dot,
    norm,
    rotate,
    scale,
    subtract,
    unrotate,
    vector_at,
)
from .bounds import largest_step
from .goals import CONDITIONS, loosened, release

MAX_ANSWERS = 16
CAPACITY = 64  # of a search, so that near misses cannot crowd out an answer

# What `converge` reached: nothing, the pose exactly, or the pose within the tolerance.
MISSED, EXACT, SLACK = 0, 1, 2

_AIM, _PROMISE = 1e-10, 5e-10  # errors in metres and radians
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
    jacobian: Array  # transposed
    step: Array
    best: Array
    gentle: Array
    unclamped: Array
    trial: Array
    known: Array
    answers: Array  # nearest the seed first


@kernel
def new_search(chain: Array, bounds: Array, goal: Array) -> Search:
    dof = bounds.shape[1]
    rows, frames = np.empty((5 + 2 * CAPACITY, dof)), np.empty((len(chain), 12))
    scratch = (
        np.empty((dof, 6)),
        rows[0],
        rows[1],
        rows[2],
        rows[3],
        rows[4],
        rows[5:-CAPACITY],
        rows[-CAPACITY:],
    )
    return Search(chain, bounds, goal[0], int(goal[1]), (goal[2], goal[3]), frames, *scratch)


@inlined
def converge(search: Search, target: Frame, q: Array, box: int, hold: bool) -> int:
    """Move `q` to the target, inside a box of `bounds`.

    The result is SLACK on the edge of the workspace and on a limit; and with `hold`, where a
    singularity's free joints would have to drift from their start to remove the last error.
    """
    if not hold:
        error = _descend(search, target, q, box, _SHARP, _AIM)
        return EXACT if error <= _PROMISE else SLACK if error <= search.tolerance else MISSED
    error = _descend(search, target, q, box, _GENTLE, max(search.tolerance / 3, _AIM))
    if error <= _AIM:
        return EXACT
    if not error < 1e-2:
        return MISSED
    copy(q, search.gentle)
    sharp_error = _descend(search, target, q, box, _SHARP, _AIM)
    drifted = largest_step(q, search.gentle) > _DRIFT
    if sharp_error <= _PROMISE and not (drifted and error <= search.tolerance):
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
            _solve_damped(search, shift, turn, _DAMPING * error**2 + least_damping)
            blocked = _lock_blocked_joints(search, q, box)
        for j in range(len(q)):
            q[j] = clamp(q[j] + search.step[j], search.bounds[box, j], search.bounds[box + 1, j])
    copy(search.best, q)
    return best


@inlined
def weakest_direction(search: Search, q: Array) -> float:
    """Leave in `search.step` a motion near the one that moves the TCP least; return its length.

    That length is about the reciprocal of the Jacobian's least singular value.
    """
    place_frames(search.chain, q, search.frames)
    fill_jacobian(search.chain, search.frames, search.jacobian)
    _solve_damped(search, (0.6, -0.5, 0.8), (0.3, 0.7, -0.4), _SHARP)
    square = 0.0
    for value in search.step:
        square += value * value
    return math.sqrt(square)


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
def _solve_damped(search: Search, shift: Vector, turn: Vector, damping: float) -> None:
    """step = Jᵀ (JJᵀ + damping)⁻¹ error, with the 6x6 matrix as 3x3 blocks kept in registers."""
    jacobian = search.jacobian
    linear = angular = ((damping, 0.0, 0.0), (0.0, damping, 0.0), (0.0, 0.0, damping), ZERO)
    mixed = (ZERO, ZERO, ZERO, ZERO)
    for j in range(len(jacobian)):
        v, w = vector_at(jacobian, j, 0), vector_at(jacobian, j, 3)
        linear, mixed, angular = _outer(linear, v, v), _outer(mixed, w, v), _outer(angular, w, w)

    # Eliminate the angular block, solve the linear one, and substitute back.
    by_angular = _factor(angular, damping)
    coupling = (
        _divide(by_angular, mixed[0]),
        _divide(by_angular, mixed[1]),
        _divide(by_angular, mixed[2]),
        ZERO,
    )
    reduced = (
        subtract(linear[0], unrotate(mixed, coupling[0])),
        subtract(linear[1], unrotate(mixed, coupling[1])),
        subtract(linear[2], unrotate(mixed, coupling[2])),
        ZERO,
    )
    force = _divide(_factor(reduced, damping), subtract(shift, unrotate(coupling, turn)))
    moment = subtract(_divide(by_angular, turn), rotate(coupling, force))
    for j in range(len(jacobian)):
        search.step[j] = dot(vector_at(jacobian, j, 0), force) + dot(
            vector_at(jacobian, j, 3), moment
        )


@inlined
def _outer(block: Frame, a: Vector, b: Vector) -> Frame:
    """block + a bᵀ, for a block stored by columns."""
    x, y, z, _ = block
    return add(x, scale(b[0], a)), add(y, scale(b[1], a)), add(z, scale(b[2], a)), ZERO


@inlined
def _factor(block: Frame, least: float) -> tuple[Vector, Vector]:
    """LDLᵀ of a symmetric block: L's three entries, and the reciprocals of D."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz), _ = block
    first = 1 / greater(xx, least)
    yz -= xy * xz * first
    second = 1 / greater(yy - xy * xy * first, least)
    third = 1 / greater(zz - xz * xz * first - yz * yz * second, least)
    return (xy * first, xz * first, yz * second), (first, second, third)


@inlined
def _divide(factors: tuple[Vector, Vector], v: Vector) -> Vector:
    (xy, xz, yz), reciprocals = factors
    y = v[1] - xy * v[0]
    z = (v[2] - xz * v[0] - yz * y) * reciprocals[2]
    y = y * reciprocals[1] - yz * z
    return v[0] * reciprocals[0] - xy * y - xz * z, y, z


@inlined
def _lock_blocked_joints(search: Search, q: Array, box: int) -> bool:
    """Take the joints that the step pushes against their limits out of the Jacobian."""
    blocked = False
    for j in range(len(q)):
        step = search.step[j]
        if (step < 0 and q[j] <= search.bounds[box, j]) or (
            step > 0 and q[j] >= search.bounds[box + 1, j]
        ):
            search.jacobian[j].fill(0.0)
            blocked = True
    return blocked

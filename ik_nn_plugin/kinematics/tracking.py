"""Following a path of poses from a given start, without leaving its branch."""

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.lanes import copy
from ..model.scalars import clamp
from ..model.trig import cos_sin
from ..model.vectors import Frame, Vector, add, cross, frame_of_pose, norm, scale, subtract
from .bounds import largest_step
from .newton import (
    EXACT,
    MISSED,
    Search,
    converge,
    is_redundant,
    new_search,
    pose_distance,
    turn_between,
)

_MAX_STEP = 0.35  # radians that a joint may move in one Newton solve
_LEAST_SHARE = 1e-7  # of the way between two poses
_MAX_SOLVES = 2000  # between two poses


@kernel
def track(chain: Array, bounds: Array, goal: Array, box: int, poses: Array, q: Array) -> int:
    """Fill `q` on from its first row, which solves the first pose; return how many are solved."""
    search, exact_run = new_search(chain, bounds, goal), 0
    for i in range(1, len(poses)):
        start, end = frame_of_pose(poses[i - 1]), frame_of_pose(poses[i])
        outcome = MISSED
        # Carry on as before: where branches cross, that is the smooth way.
        if exact_run >= 2 and not is_redundant(search):
            earlier = pose_distance(frame_of_pose(poses[i - 2]), start)
            ratio = min(pose_distance(start, end) / (earlier + 1e-12), 1.0)
            for j in range(q.shape[1]):
                ahead = q[i - 1, j] + ratio * (q[i - 1, j] - q[i - 2, j])
                q[i, j] = clamp(ahead, bounds[box, j], bounds[box + 1, j])
            outcome = converge(search, end, q[i], box, True)
        if outcome == MISSED or largest_step(q[i], q[i - 1]) > _MAX_STEP:
            copy(q[i - 1], q[i])
            outcome = _advance(search, start, end, q[i], box)
        if outcome == MISSED:
            return i
        exact_run = exact_run + 1 if outcome == EXACT else 0
    return len(poses)


@subroutine
def _advance(search: Search, start: Frame, end: Frame, q: Array, box: int) -> int:
    """Move along the straight line, in steps short enough to stay on the branch."""
    done, stride, trial = 0.0, 1.0, search.trial
    for _ in range(_MAX_SOLVES):
        share = min(done + stride, 1.0)
        copy(q, trial)
        outcome = converge(
            search, end if share == 1 else _between(start, end, share), trial, box, True
        )
        if outcome != MISSED and largest_step(trial, q) <= _MAX_STEP:
            copy(trial, q)
            if share == 1:
                return outcome
            done, stride = share, 2 * stride
        else:
            stride = (share - done) / 2
            if stride < _LEAST_SHARE:
                break
    return MISSED


@inlined
def _between(start: Frame, end: Frame, share: float) -> Frame:
    turn = scale(share, turn_between(start, end))
    origin = add(start[3], scale(share, subtract(end[3], start[3])))
    return _turned(start[0], turn), _turned(start[1], turn), _turned(start[2], turn), origin


@inlined
def _turned(v: Vector, turn: Vector) -> Vector:
    """Rodrigues' formula."""
    angle = norm(turn)
    cosine, sine = cos_sin(angle)
    axis = scale(1 / max(angle, 1e-300), turn)
    across = cross(axis, v)
    return add(v, add(scale(sine, across), scale(1 - cosine, cross(axis, across))))

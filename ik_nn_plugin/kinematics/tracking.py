"""Following a path of poses from a given start, without leaving its branch."""

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.trig import cos_sin
from ..model.vectors import Frame, Vector, add, cross, frame_of_pose, norm, scale, subtract
from .bounds import copy, largest_step
from .newton import Search, converge, new_search, turn_between

_MAX_STEP = 0.35  # radians that a joint may move in one Newton solve
_LEAST_SHARE = 1e-7  # of the way between two poses
_MAX_SOLVES = 2000  # between two poses


@kernel
def track(chain: Array, bounds: Array, tolerance: float, box: int, poses: Array, q: Array) -> int:
    """Fill `q` on from its first row, which solves the first pose; return how many are solved."""
    search = new_search(chain, bounds, tolerance)
    for i in range(1, len(poses)):
        copy(q[i - 1], q[i])
        if not _advance(search, frame_of_pose(poses[i - 1]), frame_of_pose(poses[i]), q[i], box):
            return i
    return len(poses)


@subroutine
def _advance(search: Search, start: Frame, end: Frame, q: Array, box: int) -> bool:
    """Move along the straight line, in steps short enough to stay on the branch."""
    done, stride, trial = 0.0, 1.0, search.trial
    for _ in range(_MAX_SOLVES):
        share = min(done + stride, 1.0)
        copy(q, trial)
        target = end if share == 1 else _between(start, end, share)
        if converge(search, target, trial, box) and largest_step(trial, q) <= _MAX_STEP:
            copy(trial, q)
            done, stride = share, 2 * stride
        else:
            stride = (share - done) / 2
        if done == 1 or stride < _LEAST_SHARE:
            break
    return done == 1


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

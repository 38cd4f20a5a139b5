"""Every branch of an arm whose axes 4 and 5 meet, but whose axis 6 misses that point.

Most six-axis arms without a closed form are like this: FANUC CRX, xArm, Kinova Jaco. For a
given joint 6, the pose fixes the meeting point, and the closed form of the first three joints
reaches it. A solution is a joint 6 at which axis 4 then makes the right angle with axis 5. That
residual is swept around the circle on each side of shoulder and elbow, halving every stretch
that could hide a root.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import Array, Indices
from ..jit import inlined, kernel, subroutine
from ..model.chain import AXIS, frame_poses, place_frames
from ..model.layout import Layout, fit_layout
from ..model.robot import Robot
from ..model.trig import atan2, cos_sin
from ..model.vectors import (
    Frame,
    Vector,
    compose,
    cross,
    dot,
    frame_at,
    inverse,
    norm,
    rotate,
    spun,
    transform,
    vector_at,
)
from .answers import (
    BAD_REQUEST,
    deliver,
    drop_near_misses,
    finish,
    keep,
    keep_beside_seed,
    keep_fold_partners,
    read_request,
    seed_row,
)
from .bounds import LIMIT_BAND, TURN, UNLIMITED, WIDEST_BAND, choose_turns
from .formulas import (
    BASE,
    FIT,
    MISFIT,
    SIGNS,
    ZEROS,
    Freedom,
    angle_of,
    lengths_of,
    sides_of,
    solve_elbow,
    solve_shoulder,
    unturn_y,
    unturn_z,
)
from .newton import Search, new_search
from .numeric import restart

_NEAR_FIT = 0.01  # metres or radians
_AXIS_4, _POINT, _AXIS_5, _TWIST = range(4)  # rows of `parts`
_SKIP, _HALVE, _TRY = range(3)
_STRETCHES, _DEPTH, _MAX_PROBES = 24, 20, 4000
# Once the arm turns less than _SMOOTH radians in a stretch, the residual departs from a straight
# line by at most _CURVATURE times the square of that.
_SMOOTH, _CURVATURE = 0.04, 10.0

Stack = NDArray[np.complex128]  # a probe a row


class OffsetWrist(NamedTuple):
    layout: Layout  # of the first three joints
    parts: Array  # axis 4 in the forearm's frame; the point and axis 5 in link 6's; their cosine


class _Probe(NamedTuple):
    """The arm at one value of joint 6."""

    spin: float
    residual: float
    gap: float  # metres inside the reach of shoulder and elbow
    heading: complex
    upper_arm: complex
    bend: complex


def find_offset_wrist(robot: Robot) -> OffsetWrist | None:
    if not robot.six_revolute:
        return None
    frames = frame_poses(robot.chain, np.zeros((1, 6)), 0)[0]
    axes, points = frames[:6, :3, 2], frames[:6, :3, 3]
    normal = np.cross(axes[3], axes[4])
    skew = abs(axes[0] @ axes[1]) + np.linalg.norm(np.cross(axes[1], axes[2]))
    if np.linalg.norm(normal) < 0.1 or skew > _NEAR_FIT:
        return None
    misfit = float(skew + abs(normal @ (points[4] - points[3])) / np.linalg.norm(normal))
    layout = replace(fit_layout(frames, True, slice(3, 5)), misfit=misfit)
    if misfit > _NEAR_FIT or min(layout.upper_arm, layout.forearm) < 10 * misfit + 1e-6:
        return None
    at_point = (
        layout.base
        @ replace(layout, wrist_offset=1).wrist_fk(layout.zeros[None] * (1, 1, 1, 0, 0, 0))[0]
    )
    to_link_6 = np.linalg.inv(frames[5])
    parts = (
        axes[3] @ at_point[:3, :3],
        (to_link_6 @ at_point[:, 3])[:3],
        to_link_6[:3, :3] @ axes[4],
        (axes[3] @ axes[4], 0, 0),
    )
    return OffsetWrist(layout, np.array(parts))


@kernel
def solve_offset_wrist(
    form: Array,
    parts: Array,
    chain: Array,
    bounds: Array,
    goal: Array,
    budget: int,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> None:
    search, pending = new_search(chain, bounds, goal), np.empty((_DEPTH, 6), np.complex128)
    for i in range(len(poses)):
        seed = seeds[seed_row(seeds, i)]
        valid, target = read_request(poses[i], seed)
        count, singular = 0, False
        for slot in range(0, 8 if valid else 0, 2):
            count, stuck = _sweep(form, parts, search, target, seed, slot, pending, count)
            singular |= stuck
        if form[FIT, MISFIT] > search.tolerance:
            count = keep_fold_partners(search, target, seed, count)
        if singular or (valid and count == 0 and form[FIT, MISFIT] > search.tolerance):
            count = restart(search, target, seed, len(search.answers), budget, count)
        if valid:
            count = keep_beside_seed(search, target, seed, drop_near_misses(search, target, count))
        counts[i] = deliver(search, count, out[i]) if valid else BAD_REQUEST


@subroutine
def _sweep(
    form: Array,
    parts: Array,
    search: Search,
    target: Frame,
    seed: Array,
    slot: int,
    pending: Stack,
    count: int,
) -> tuple[int, bool]:
    """Add one side's answers. Also return whether a singularity kept it from seeing them all."""
    link_6 = compose(target, inverse(frame_at(search.chain, 6)))
    local, sides = compose(frame_at(form, BASE), link_6), sides_of(slot)
    slack = 3 * (form[FIT, MISFIT] + search.tolerance) + 1e-7
    lever = norm(vector_at(parts, _POINT, 0)) + abs(lengths_of(form).sideways)
    left, effort = _probe(form, parts, local, sides, 0.1, 0.0), 0
    for stretch in range(1, _STRETCHES + 1):
        right = _probe(form, parts, local, sides, 0.1 + stretch * (TURN / _STRETCHES), 0.0)
        depth = 0
        while depth >= 0:
            verdict, spin = _judge(left, right, lever, slack)
            if verdict == _HALVE:
                if depth == _DEPTH:
                    return count, True  # the arm jumps here: its wrist crosses axis 1
                _push(pending, depth, right)
                right, depth = _probe(form, parts, local, sides, spin, 0.0), depth + 1
            else:
                if verdict == _TRY:
                    at = _probe(form, parts, local, sides, spin, form[FIT, MISFIT] / 4)
                    count = _offer(form, parts, search, target, link_6, seed, at, count)
                left, depth = right, depth - 1
                right = _pop(pending, max(depth, 0))
            effort += 10 if verdict == _TRY else 1
            if effort > _MAX_PROBES:
                return count, True  # the residual stays at zero: the answers form a continuum
    return count, False


@inlined
def _judge(left: _Probe, right: _Probe, lever: float, slack: float) -> tuple[int, float]:
    """What to do with a stretch, and at which value of joint 6."""
    width, middle = right.spin - left.spin, (left.spin + right.spin) / 2
    turned = width + _apart(left, right)
    if width > 0.01 and min(abs(left.gap), abs(right.gap)) < lever * width**2:
        return _HALVE, middle  # at the edge of reach the elbow can swing out and back unseen
    a, b = abs(left.residual), abs(right.residual)
    if max(left.gap, right.gap) < -lever * turned - slack or a + b > 1.5 * turned + 2 * slack:
        return _SKIP, middle
    crossed = (left.residual > 0) != (right.residual > 0)
    near_zero = (max(a, b) if crossed else min(a, b)) < _CURVATURE * turned**2 + slack
    if turned > _SMOOTH or (near_zero and _CURVATURE * turned**2 > slack):
        return _HALVE, middle
    if crossed:
        return _TRY, left.spin + width * a / (a + b)
    return _TRY if near_zero else _SKIP, middle


@subroutine
def _probe(
    form: Array, parts: Array, link_6: Frame, sides: Vector, spin: float, spread: float
) -> _Probe:
    cosine, sine = cos_sin(spin)
    arm, unspun = lengths_of(form), spun(link_6, cosine, -sine)
    free = Freedom(spread, 0.0, 0j, 0.0, 0j)
    point = transform(unspun, vector_at(parts, _POINT, 0))
    heading, end, shoulder_gap = solve_shoulder(arm, point, sides[0], free)
    upper_arm, bend, elbow_gap = solve_elbow(arm, end, sides[1], free)
    axis_5 = unturn_z(heading, rotate(unspun, vector_at(parts, _AXIS_5, 0)))
    cosine = dot(unturn_y(upper_arm * bend, axis_5), vector_at(parts, _AXIS_4, 0))
    gap = min(shoulder_gap, elbow_gap) if arm.sideways**2 > 1e-10 else elbow_gap
    return _Probe(spin, cosine - parts[_TWIST, 0], gap, heading, upper_arm, bend)


@inlined
def _apart(a: _Probe, b: _Probe) -> float:
    """About how many radians the forearm turns between two probes."""
    heading, pitch = a.heading - b.heading, a.upper_arm * a.bend - b.upper_arm * b.bend
    return math.sqrt(heading.real**2 + heading.imag**2 + pitch.real**2 + pitch.imag**2)


@inlined
def _push(pending: Stack, row: int, probe: _Probe) -> None:
    pending[row, 0], pending[row, 1], pending[row, 2] = probe[:3]
    pending[row, 3], pending[row, 4], pending[row, 5] = probe.heading, probe.upper_arm, probe.bend


@inlined
def _pop(pending: Stack, row: int) -> _Probe:
    p = pending[row]
    return _Probe(p[0].real, p[1].real, p[2].real, p[3], p[4], p[5])


@subroutine
def _offer(
    form: Array,
    parts: Array,
    search: Search,
    target: Frame,
    link_6: Frame,
    seed: Array,
    at: _Probe,
    count: int,
) -> int:
    """Turn joints 4 and 5 to line up axes 5 and 6, and finish with Newton steps."""
    q, frames = search.trial, search.frames
    for j, turn in enumerate((at.heading, at.upper_arm, at.bend)):
        q[j] = form[SIGNS, j] * (angle_of(turn) - form[ZEROS, j])
    q[3], q[4], q[5] = 0.0, 0.0, at.spin
    cosine, sine = cos_sin(at.spin)
    axis_5 = rotate(spun(link_6, cosine, -sine), vector_at(parts, _AXIS_5, 0))
    for j in (3, 4):
        place_frames(search.chain, q, frames)
        axis, now = vector_at(frames, j, AXIS), vector_at(frames, j + 1, AXIS)
        wanted = axis_5 if j == 3 else link_6[2]
        q[j] = atan2(dot(axis, cross(now, wanted)), dot(cross(axis, now), cross(axis, wanted)))
    hopeful = choose_turns(search.bounds, q, seed, 0.0) <= WIDEST_BAND + 30 * form[FIT, MISFIT]
    if hopeful and finish(search, target, q, seed, UNLIMITED, False, LIMIT_BAND):
        return keep(search, q, seed, count)
    return count

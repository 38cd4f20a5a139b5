"""Torque limits as constraints on each cell.

Without friction, torque is inertia * x' / 2 + bend * x + gravity along the path. Each term is
fitted by a parabola through the cell's ends and middle, whose Bernstein coefficients are bounded;
`slowed_to_hold` then measures the torque where that fit is worst.
Friction is bounded from the safe side, about the previous pass's speeds.
"""

from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats
from ..model.dynamics import (
    COULOMB_BACKWARD,
    COULOMB_FORWARD,
    VISCOUS,
    Dynamics,
    path_torques,
    torques,
)
from ..model.lanes import LANES, at, copy, put_three, three
from ..model.limits import EFFORT
from ..model.robot import Robot
from ..model.scalars import greater, lesser
from ..model.vectors import Vector, scale
from .constraints import FORCE_SHARE, Constraints
from .grid import Grid
from .path import Path
from .polynomials import states_at
from .sweep import fastest

LONGEST_TRAVEL = 0.8  # radians in a cell, for the parabolas to fit
_VISCOUS_HEADROOMS = (1.0, 1.5, 1.1, 1.02)  # how much x may grow in each pass
_WORST_FIT = (0.211, 0.789)  # shares of a cell at which a cubic is furthest from the parabola
_MEASURED_SHARE = 0.9995
_WORTH_MEASURING = 0.85  # of a limit, at the samples; the fit is far better than the rest of it

# Rows of a block's lanes: each term at the cell's start, middle and end; then the results.
_INERTIA, _BEND, _GRAVITY, _SLOPE, _AT_REST = 0, 3, 6, 9, 12
_BRAKING, _SPEEDING, _CROWDING, _ROOM = 13, 19, 25, 26
_SCRATCH = 27 * LANES


class Terms(NamedTuple):
    """Samples along the path. Cell k's start, middle and end are columns firsts[k] and on."""

    torques: Array  # (3, dof, n), from `path_torques`
    slopes: Array
    firsts: Indices


def fastest_with_torque(
    robot: Robot, path: Path, grid: Grid, kinematic: Constraints, terms: Terms
) -> tuple[Array, Constraints]:
    viscous = robot.drives[:, VISCOUS].any()
    x = fastest(kinematic) if viscous else np.ones(len(kinematic.ceilings))
    for headroom in _VISCOUS_HEADROOMS if viscous else (1.0,):
        constraints = with_torque(robot, path, grid, kinematic, terms, x, headroom)
        x = fastest(constraints)
    return x, constraints


def with_torque(
    robot: Robot,
    path: Path,
    grid: Grid,
    kinematic: Constraints,
    terms: Terms,
    x: Array,
    headroom: float,
) -> Constraints:
    effort, guess = FORCE_SHARE * robot.limits.table[EFFORT], np.maximum(x[:-1], x[1:])
    result, cell, joint = _with_torque(
        kinematic, terms, grid.widths, robot.drives, effort, guess, headroom
    )
    if cell >= 0:
        raise too_heavy(robot, path, grid.spans[cell], grid.starts[cell], joint)
    return result


def slowed_to_hold(robot: Robot, path: Path, grid: Grid, terms: Terms, x: Array) -> Array:
    effort = robot.limits.table[EFFORT]
    for attempt in range(12):
        cells = _near_limits(terms, grid.widths, x, robot.drives, effort)
        near = grid.part(cells)
        use, cell, joint = _worst_use(robot.dynamics, effort, path, near, x[cells], x[cells + 1])
        if use <= _MEASURED_SHARE:
            return x
        x = x / (1 + (use - FORCE_SHARE) * 2.0 ** (attempt + 1))
    raise too_heavy(robot, path, near.spans[cell], near.starts[cell], joint)


@kernel
def _near_limits(terms: Terms, widths: Array, x: Array, drives: Array, effort: Array) -> Indices:
    near = np.zeros(len(widths), np.bool_)
    push, speed = (x[1:] - x[:-1]) / (2 * widths), np.sqrt(np.maximum(x[:-1], x[1:]))
    for j in range(len(effort)):
        inertia, bend, gravity, slope = (
            terms.torques[0, j],
            terms.torques[1, j],
            terms.torques[2, j],
            terms.slopes[j],
        )
        room = _WORTH_MEASURING * effort[j] - max(
            drives[j, COULOMB_FORWARD], drives[j, COULOMB_BACKWARD]
        )
        for k in range(3):
            for cell in range(len(widths)):
                n, here = np.uint64(terms.firsts[cell] + k), x[cell] + k * push[cell] * widths[cell]
                rigid = abs(inertia[n] * push[cell] + bend[n] * here + gravity[n])
                near[cell] |= rigid + drives[j, VISCOUS] * abs(slope[n]) * speed[cell] > room
    return np.flatnonzero(near)


def too_heavy(robot: Robot, path: Path, span: int, place: float, joint: int) -> Error:
    q = states_at(path.pieces, np.array([span]), np.array([place]))[0, :, 0]
    share = (path.lengths[:span].sum() + place) / path.lengths.sum()
    return Error(
        f"{robot.joint_names[joint]} cannot hold the arm against gravity and friction within its "
        f"effort limit of {robot.limits.effort[joint]:g}, {share:.0%} along the path, at joint "
        f"values {q.round(3).tolist()}. Lighten the tool, or keep it closer to the base."
    )


@kernel
def _worst_use(
    model: Dynamics, effort: Array, path: Path, grid: Grid, x0: Array, x1: Array
) -> tuple[float, int, int]:
    worst, push = (0.0, 0, 0), (x1 - x0) / (2 * grid.widths)
    for share in _WORST_FIT:
        states = states_at(path.pieces, grid.spans, grid.starts + share * grid.widths)
        here = x0 + share * (x1 - x0)
        for j in range(len(effort)):
            slope, bend = states[1, j], states[2, j]
            for k in range(len(here)):
                slope[k], bend[k] = (
                    slope[k] * np.sqrt(here[k]),
                    slope[k] * push[k] + bend[k] * here[k],
                )
        torque = torques(model, states[0], states[1], states[2])
        for j in range(len(effort)):
            for k in range(len(here)):
                if abs(torque[j, k]) > worst[0] * effort[j]:
                    worst = abs(torque[j, k]) / effort[j], k, j
    return worst


@kernel
def torque_terms(model: Dynamics, path: Path, grid: Grid) -> Terms:
    """Cells of one span share the sample between them."""
    cells, count = len(grid.widths), 0
    spans, places, firsts = (
        np.empty(3 * cells, np.int64),
        np.empty(3 * cells),
        np.empty(cells, np.int64),
    )
    for cell in range(cells):
        firsts[cell] = count - (cell > 0 and grid.starts[cell] > 0)
        count = firsts[cell] + 3
        for k in range(3):
            spans[firsts[cell] + k] = grid.spans[cell]
            places[firsts[cell] + k] = grid.starts[cell] + k / 2 * grid.widths[cell]
    states = states_at(path.pieces, spans[:count], places[:count])
    return Terms(path_torques(model, states[0], states[1], states[2]), states[1], firsts)


@kernel
def _with_torque(
    kinematic: Constraints,
    terms: Terms,
    widths: Array,
    drives: Array,
    effort: Array,
    guess: Array,
    headroom: float,
) -> tuple[Constraints, int, int]:
    """The constraints with torque's, and the cell and joint that cannot stand still, or -1."""
    given, _, cells = kinematic.braking.shape
    own, lanes = 3 * len(effort), stack_floats(_SCRATCH)
    rows = np.empty((2 * own + given, 2, cells))  # the two kinds share the rows given
    copy(kinematic.braking.ravel(), rows[own:].ravel())
    result = Constraints(kinematic.ceilings.copy(), rows[: own + given], rows[own:])
    for j in range(len(effort)):
        for first in range(0, cells, LANES):
            used = min(LANES, cells - first)
            for term in range(4):
                samples = terms.torques[term, j] if term < 3 else terms.slopes[j]
                for lane in range(used):
                    k = np.uint64(terms.firsts[first + lane])
                    put_three(
                        lanes,
                        3 * term,
                        lane,
                        (samples[k], samples[k + np.uint64(1)], samples[k + np.uint64(2)]),
                    )
            nodes = kinematic.ceilings[first:]
            for lane in range(used):
                lanes[at(_AT_REST, lane)] = nodes[lane] * nodes[lane + 1] == 0
            lanes[_BRAKING * LANES :].fill(0.0)
            for sign in (1.0, -1.0):
                _bound_one_side(
                    lanes, sign, effort[j], drives[j], widths[first:], guess[first:], headroom, used
                )
                for lane in range(used):
                    if not lanes[at(_ROOM, lane)] > 0:
                        return result, first + lane, j
            for part in range(6):
                row, end = 3 * j + part % 3, part // 3
                copy(lanes[at(_BRAKING + part, 0) :][:used], result.braking[row, end, first:])
                copy(
                    lanes[at(_SPEEDING + part, 0) :][:used],
                    result.speeding[given + row, end, first:],
                )
            for end in range(2):
                ceilings = result.ceilings[first + end :]
                for lane in range(used):
                    ceilings[lane] = lesser(ceilings[lane], 1 / lanes[at(_CROWDING, lane)])
    return result, -1, -1


@inlined
def _bound_one_side(
    lanes: Array,
    sign: float,
    effort: float,
    drive: Array,
    widths: Array,
    guess: Array,
    headroom: float,
    used: int,
) -> None:
    """Add the rows of sign * torque <= effort."""
    resisting = drive[COULOMB_FORWARD if sign > 0 else COULOMB_BACKWARD]
    helping, viscous = drive[COULOMB_BACKWARD if sign > 0 else COULOMB_FORWARD], drive[VISCOUS]
    for lane in range(used):
        inertia, gravity, slope = (
            _hull(lanes, _INERTIA, lane, sign),
            _hull(lanes, _GRAVITY, lane, sign),
            _hull(lanes, _SLOPE, lane, sign),
        )
        start, middle, end = scale(sign, three(lanes, _BEND, lane))
        # The joint's greatest speed toward this limit. Near a reversal or a stop both sides count.
        toward = (
            _greatest(slope) + 1e-3 * (abs(slope[2] - slope[1]) + abs(slope[1] - slope[0])) + 1e-12
        )
        room = effort - (resisting if (toward > 0) | (lanes[at(_AT_REST, lane)] > 0) else -helping)
        lanes[at(_ROOM, lane)] = lesser(room, effort) - _greatest(gravity)

        # Viscous friction is drag * √x: below its tangent if it resists, and its chord if it helps.
        drag, fastest_x = viscous * toward, headroom * guess[lane]
        speed = lesser(np.sqrt(guess[lane]), (room - _greatest(gravity)) / abs(drag))
        per_x = drag / (2 * speed if drag > 0 else np.sqrt(fastest_x))
        room -= drag * speed / 2 if drag > 0 else 0.0
        lanes[at(_CROWDING, lane)] = greater(
            lanes[at(_CROWDING, lane)], 1 / fastest_x if drag < 0 else 0.0
        )

        push = scale(0.5 / widths[lane], inertia)
        _add_row(lanes, 0, lane, start - push[0] + per_x, push[0], room - gravity[0])
        middle += per_x / 2
        _add_row(
            lanes,
            1,
            lane,
            middle - start / 2 - push[1],
            middle - end / 2 + push[1],
            room - gravity[1],
        )
        _add_row(lanes, 2, lane, -push[2], end + push[2] + per_x, room - gravity[2])


@inlined
def _hull(lanes: Array, row: int, lane: int, sign: float) -> Vector:
    start, middle, end = scale(sign, three(lanes, row, lane))
    return start, 2 * middle - (start + end) / 2, end


@inlined
def _greatest(values: Vector) -> float:
    return greater(greater(values[0], values[1]), values[2])


@inlined
def _add_row(lanes: Array, i: int, lane: int, a: float, b: float, room: float) -> None:
    """Add a x0 + b x1 <= room. Where it fits neither kind of row, a ceiling holds it."""
    a, b = a / room, b / room
    brakes = (a > 0) & (b <= 0) & (lanes[at(_BRAKING + i, lane)] == 0)
    speeds = (b > 0) & (a <= 0) & (lanes[at(_SPEEDING + 3 + i, lane)] == 0)
    lanes[at(_BRAKING + i, lane)] += abs(a) if brakes else 0.0
    lanes[at(_BRAKING + 3 + i, lane)] += abs(b) if brakes else 0.0
    lanes[at(_SPEEDING + i, lane)] += abs(a) if speeds else 0.0
    lanes[at(_SPEEDING + 3 + i, lane)] += abs(b) if speeds else 0.0
    crowding = 0.0 if brakes | speeds else greater(a, 0.0) + greater(b, 0.0)
    lanes[at(_CROWDING, lane)] = greater(lanes[at(_CROWDING, lane)], crowding)

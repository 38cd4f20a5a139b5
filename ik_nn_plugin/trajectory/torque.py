"""Torque limits as constraints on each cell.

Without friction, torque is inertia * x' / 2 + bend * x + gravity along the path. Each term is
fitted by a parabola through the cell's ends and middle, whose Bernstein coefficients are bounded;
`fastest_with_torque` then measures the torque where that fit is worst.
Friction is bounded from the safe side, about the previous pass's speeds.
"""

import math

import numpy as np

from ..errors import Error
from ..inputs import Array
from ..jit import inlined, kernel
from ..model.chain import place_frames
from ..model.dynamics import (
    COULOMB_BACKWARD,
    COULOMB_FORWARD,
    VISCOUS,
    Dynamics,
    inertial_torque,
    torques,
)
from ..model.limits import EFFORT
from ..model.robot import Robot
from ..model.vectors import ZERO
from .constraints import FORCE_SHARE, Constraints
from .grid import Grid
from .path import Path
from .polynomials import state_at, states_at
from .sweep import fastest

LONGEST_TRAVEL = 0.1  # radians in a cell, for the parabolas to fit
_INERTIA, _BEND, _GRAVITY, _SLOPE = range(4)
_VISCOUS_HEADROOMS = (1.0, 1.5, 1.1, 1.02)  # how much x may grow in each pass
_WORST_FIT = (0.211, 0.789)  # shares of a cell at which a cubic is furthest from the parabola
_MEASURED_SHARE = 0.9995


def fastest_with_torque(
    robot: Robot, path: Path, grid: Grid, kinematic: Constraints
) -> tuple[Array, Constraints]:
    model, effort = robot.dynamics, robot.limits.table[EFFORT]
    terms = _torque_terms(model, path, grid)
    x = fastest(kinematic)
    for headroom in _VISCOUS_HEADROOMS if model.drives[:, VISCOUS].any() else (1.0,):
        guess = np.maximum(x[:-1], x[1:])
        constraints, cell, joint = _with_torque(
            kinematic, terms, grid.widths, model.drives, FORCE_SHARE * effort, guess, headroom
        )
        if cell >= 0:
            raise _too_heavy(robot, path, grid, cell, joint)
        x = fastest(constraints)

    for slowing in 1 - 0.001 * 2.0 ** np.arange(10):
        use = (
            np.maximum(*(np.abs(_torque_at(model, path, grid, x, s)) for s in _WORST_FIT)) / effort
        )
        if use.max() <= _MEASURED_SHARE:
            return x, constraints
        x = x * slowing
    raise _too_heavy(robot, path, grid, *divmod(int(use.argmax()), robot.dof))


def _torque_at(model: Dynamics, path: Path, grid: Grid, x: Array, share: float) -> Array:
    q, slope, bend = states_at(path.pieces, grid.spans, grid.starts + share * grid.widths)
    rise = np.diff(x)[:, None]
    here = x[:-1, None] + share * rise
    qdd = slope * (rise / (2 * grid.widths[:, None])) + bend * here
    return torques(model, q, slope * np.sqrt(here), qdd)


def _too_heavy(robot: Robot, path: Path, grid: Grid, cell: int, joint: int) -> Error:
    q = states_at(path.pieces, grid.spans, grid.starts)[0]
    travelled = np.append(0, np.cumsum(np.linalg.norm(np.diff(q, axis=0), axis=1)))
    return Error(
        f"{robot.joint_names[joint]} cannot hold the arm against gravity and friction within its "
        f"effort limit of {robot.limits.effort[joint]:g}, {travelled[cell] / travelled[-1]:.0%} "
        f"along the path, at joint values {q[cell].round(3).tolist()}. Lighten the tool, or keep "
        "it closer to the base."
    )


@kernel
def _torque_terms(model: Dynamics, path: Path, grid: Grid) -> Array:
    """(cells, 3, 4, dof): the terms at each cell's start, middle and end."""
    dof, rows = path.pieces.shape[2], len(model.chain)
    terms = np.empty((len(grid.widths), 3, 4, dof))
    frames, loads = np.empty((rows, 12)), np.empty((rows, 6))
    q, bend, still = np.empty(dof), np.empty(dof), np.zeros(dof)
    for cell in range(len(terms)):
        for k in range(3):
            out = terms[cell, k]
            if k == 0 and grid.starts[cell] > 0:
                for term in range(4):
                    for j in range(dof):
                        out[term, j] = terms[cell - 1, 2, term, j]
                continue
            at = grid.starts[cell] + k / 2 * grid.widths[cell]
            for j in range(dof):
                q[j], out[_SLOPE, j], bend[j] = state_at(path.pieces, grid.spans[cell], j, at)
            place_frames(model.chain, q, frames)
            inertial_torque(model, frames, still, out[_SLOPE], ZERO, loads, out[_INERTIA])
            inertial_torque(model, frames, out[_SLOPE], bend, ZERO, loads, out[_BEND])
            inertial_torque(model, frames, still, still, model.lift, loads, out[_GRAVITY])
    return terms


@kernel
def _with_torque(
    kinematic: Constraints,
    terms: Array,
    widths: Array,
    drives: Array,
    effort: Array,
    guess: Array,
    headroom: float,
) -> tuple[Constraints, int, int]:
    """The constraints with torque's, and the cell and joint that cannot stand still, or -1."""
    given, _, cells = kinematic.braking.shape
    shape = (given + 3 * len(effort), 2, cells)
    result = Constraints(kinematic.ceilings.copy(), np.zeros(shape), np.zeros(shape))
    for cell in range(cells):
        for row in range(given):
            for end in range(2):
                result.braking[row, end, cell] = kinematic.braking[row, end, cell]
                result.speeding[row, end, cell] = kinematic.speeding[row, end, cell]
        for j in range(len(effort)):
            inertia, gravity = _hull(terms, cell, _INERTIA, j), _hull(terms, cell, _GRAVITY, j)
            slope, per_width = _hull(terms, cell, _SLOPE, j), 0.5 / widths[cell]
            start, middle, end = (
                terms[cell, 0, _BEND, j],
                terms[cell, 1, _BEND, j],
                terms[cell, 2, _BEND, j],
            )
            on_x0, on_x1 = (start, middle - start / 2, 0.0), (0.0, middle - end / 2, end)
            for sign in (1.0, -1.0):
                # The joint's greatest speed toward this limit. Near a reversal both sides count.
                toward = max(sign * slope[0], sign * slope[1], sign * slope[2])
                toward += 1e-3 * (max(slope) - min(slope)) + 1e-12
                resisting = (toward > 0) == (sign > 0)
                coulomb = drives[j, COULOMB_FORWARD if resisting else COULOMB_BACKWARD]
                room = effort[j] - math.copysign(coulomb, toward)
                weight = max(sign * gravity[0], sign * gravity[1], sign * gravity[2])
                least_room = room - weight
                if not (least_room > 0 and weight < effort[j]):
                    return result, cell, j
                drag = drives[j, VISCOUS] * toward
                per_x, fixed = _viscous_bound(drag, guess[cell], headroom, least_room)
                if drag < 0:
                    _cap(result.ceilings, cell, headroom * guess[cell])
                for i in range(3):
                    per_room = 1 / (room - fixed - sign * gravity[i])
                    a = sign * (on_x0[i] - inertia[i] * per_width) + per_x * (1 - i / 2)
                    b = sign * (on_x1[i] + inertia[i] * per_width) + per_x * (i / 2)
                    _add_row(result, cell, given + 3 * j + i, a * per_room, b * per_room)
    return result, -1, -1


@inlined
def _hull(terms: Array, cell: int, term: int, j: int) -> tuple[float, float, float]:
    start, end = terms[cell, 0, term, j], terms[cell, 2, term, j]
    return start, 2 * terms[cell, 1, term, j] - (start + end) / 2, end


@inlined
def _viscous_bound(drag: float, guess: float, headroom: float, room: float) -> tuple[float, float]:
    """A slope and a constant, linear in x and above drag * √x.

    That is a tangent where friction resists, and where it helps, a chord up to headroom * guess.
    """
    if drag > 0:
        speed = min(math.sqrt(guess), room / drag)
        return drag / (2 * speed), drag * speed / 2
    return drag / math.sqrt(headroom * guess), 0.0


@inlined
def _add_row(constraints: Constraints, cell: int, row: int, a: float, b: float) -> None:
    """Add a x0 + b x1 <= 1. Where it fits neither kind of row, a ceiling holds it."""
    if a > 0 >= b and constraints.braking[row, 0, cell] == 0:
        constraints.braking[row, 0, cell], constraints.braking[row, 1, cell] = a, abs(b)
    elif b > 0 >= a and constraints.speeding[row, 1, cell] == 0:
        constraints.speeding[row, 0, cell], constraints.speeding[row, 1, cell] = abs(a), b
    elif a > 0 or b > 0:
        _cap(constraints.ceilings, cell, 1 / (max(a, 0.0) + max(b, 0.0)))


@inlined
def _cap(ceilings: Array, cell: int, ceiling: float) -> None:
    ceilings[cell], ceilings[cell + 1] = (
        min(ceilings[cell], ceiling),
        min(ceilings[cell + 1], ceiling),
    )

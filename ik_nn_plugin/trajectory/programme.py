"""The limits at each sample of a smooth profile, as the rows that `barrier` solves."""

import numpy as np

from ..errors import Error
from ..inputs import Array
from ..jit import inlined, kernel
from ..model.chain import tcp_speeds
from ..model.dynamics import COULOMB_BACKWARD, COULOMB_FORWARD, VISCOUS, path_torques
from ..model.lanes import LANES, at, copy, put_three
from ..model.limits import ACCELERATION, EFFORT, JERK, VELOCITY
from ..model.robot import Robot
from ..model.scalars import greater
from .barrier import ABOVE, BELOW, ROW_FIELDS, SAMPLE_FIELDS, WEIGHT, Programme
from .profile import Profile
from .smooth_grid import SHORTEST_CELL
from .torque import too_heavy

SHARES, _SIMPSON = np.array([0.0, 0.5, 1.0]), np.array([1, 4, 1]) / 6
MAX_CELLS = 1_000_000
_NO_TORQUE = np.empty((3, 0, 0))


def build_programme(robot: Robot, profile: Profile, tool_speed: float, energy: float) -> Programme:
    cells, with_torque = len(profile.widths), "effort" in robot.limits.known
    if cells > MAX_CELLS:
        raise Error(
            f"Between two stops this path needs {cells:,} cells, over the limit of {MAX_CELLS:,}. "
            "Smooth it with a tolerance above its noise."
        )
    maps, places = profile.maps(SHARES)
    inward = np.outer(0.5 - SHARES, 1e-6 * profile.widths).ravel()
    states = profile.stretch.states(places.ravel(), inward)
    paces = np.tile(SHORTEST_CELL / 3 / profile.widths, len(SHARES))
    if tool_speed < np.inf:
        paces = np.maximum(paces, tcp_speeds(robot.chain, states[0], states[1]) / tool_speed)
    terms = path_torques(robot.dynamics, *states[:3]) if with_torque else _NO_TORQUE

    first_jerk = 1 + robot.dof * (1 + with_torque)
    shape = (-(-cells // LANES), len(SHARES))
    rows = np.empty(
        (*shape, first_jerk + robot.dof * ("jerk" in robot.limits.known), ROW_FIELDS * LANES)
    )
    programme = Programme(
        np.empty((*shape, SAMPLE_FIELDS * LANES)), rows, 1 + robot.dof, first_jerk, energy
    )
    weights = profile.weights(_SIMPSON)
    sample, joint = _fill(
        programme, maps, weights, states, paces, terms, robot.limits.table, robot.drives
    )
    if sample >= 0:
        span, place = profile.stretch.locate(places.ravel()[[sample]])
        raise too_heavy(robot, profile.stretch.path, span[0], place[0], joint)
    return programme


@kernel
def _fill(
    programme: Programme,
    maps: Array,
    weights: Array,
    states: Array,
    paces: Array,
    terms: Array,
    limits: Array,
    drives: Array,
) -> tuple[int, int]:
    """Return a sample and a joint that cannot stand still there, or -1."""
    (shares, cells), dof = weights.shape, limits.shape[1]
    for block in range(len(programme.rows)):
        first, used = block * LANES, min(LANES, cells - block * LANES)
        for k in range(shares):
            sample, rows, start = (
                programme.samples[block, k],
                programme.rows[block, k],
                k * cells + first,
            )
            for field in range(9):
                copy(maps[k, field // 3, field % 3, first : first + used], sample[field * LANES :])
            copy(weights[k, first : first + used], sample[WEIGHT * LANES :])
            rows.fill(0.0)
            pace = paces[start : start + used]
            for j in range(dof):
                slope, bend, kink = states[1, j, start:], states[2, j, start:], states[3, j, start:]
                row, unit, per_velocity = (
                    rows[1 + j],
                    1 / limits[ACCELERATION, j],
                    1 / limits[VELOCITY, j],
                )
                for lane in range(used):
                    pace[lane] = greater(pace[lane], abs(slope[lane]) * per_velocity)
                    _put_row(row, lane, unit * bend[lane], unit * slope[lane] / 2, 0.0, 1.0, 1.0)
                if programme.first_jerk < len(rows):
                    row, unit = rows[programme.first_jerk + j], 1 / limits[JERK, j]
                    for lane in range(used):
                        put_three(
                            row,
                            0,
                            lane,
                            (unit * kink[lane], 1.5 * unit * bend[lane], unit * slope[lane] / 2),
                        )
                if programme.first_torque < programme.first_jerk:
                    row = rows[programme.first_torque + j]
                    heavy = _put_torque(
                        row,
                        terms[:, j],
                        states[1, j],
                        cells,
                        k,
                        first,
                        used,
                        limits[EFFORT, j],
                        drives[j],
                    )
                    if heavy >= 0:
                        return start + heavy, j
            for lane in range(used):
                _put_row(rows[0], lane, pace[lane] ** 2, 0.0, 0.0, 1.0, 1.0)
    return -1, -1


@inlined
def _put_row(
    row: Array, lane: int, a: float, b: float, c: float, above: float, below: float
) -> None:
    put_three(row, 0, lane, (a, b, c))
    row[at(ABOVE, lane)], row[at(BELOW, lane)] = above, below


@inlined
def _put_torque(
    row: Array,
    terms: Array,
    slopes: Array,
    cells: int,
    k: int,
    first: int,
    used: int,
    effort: float,
    drive: Array,
) -> int:
    """Where the joint reverses within the cell, Coulomb friction counts both ways."""
    for lane in range(used):
        n, forward, backward = k * cells + first + lane, False, False
        for other in range(first + lane, len(slopes), cells):
            forward, backward = forward or slopes[other] > -1e-12, backward or slopes[other] < 1e-12
        most = drive[COULOMB_FORWARD] if forward else -drive[COULOMB_BACKWARD]
        least = -drive[COULOMB_BACKWARD] if backward else drive[COULOMB_FORWARD]
        above, below = 1 - (terms[2, n] + most) / effort, 1 + (terms[2, n] + least) / effort
        if not min(above, below, 1 - abs(terms[2, n]) / effort) > 2e-3:
            return lane
        drag = drive[VISCOUS] * slopes[n]
        _put_row(
            row, lane, terms[1, n] / effort, terms[0, n] / effort / 2, drag / effort, above, below
        )
    return -1


@kernel
def row_use(programme: Programme, cells: int) -> Array:
    """(blocks, samples, rows, LANES): the share of its room that each row takes at x = 1."""
    blocks, shares, count, _ = programme.rows.shape
    use = np.zeros((blocks, shares, count, LANES))
    for block, k, r in np.ndindex(blocks, shares, count):
        row = programme.rows[block, k, r]
        for lane in range(min(LANES, cells - block * LANES)):
            value = row[at(0, lane)] + (row[at(2, lane)] if r < programme.first_jerk else 0.0)
            room = (
                1.0 if r >= programme.first_jerk else row[at(ABOVE if value > 0 else BELOW, lane)]
            )
            use[block, k, r, lane] = abs(value) / room
    return use


def by_cell(factors: Array) -> Array:
    """One factor a cell, shaped for `tighten`."""
    return np.pad(factors, (0, -len(factors) % LANES), constant_values=1).reshape(-1, 1, 1, LANES)


def tighten(programme: Programme, factors: Array) -> None:
    """Multiply each row by a factor that broadcasts to (blocks, samples, rows, LANES)."""
    fields = programme.rows.reshape(*programme.rows.shape[:3], ROW_FIELDS, LANES)
    fields[..., :3, :] *= factors[..., None, :]
    fields[..., BELOW + 1 :, :] = 0

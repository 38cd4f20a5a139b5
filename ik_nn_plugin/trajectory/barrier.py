"""A primal-dual interior-point method for the best smooth speed profile.

There is one unknown a cell. At each sample of a cell, x and its derivatives x' and x'' are linear
in three neighbouring unknowns, so each Newton system has five bands. It minimises
Σ weight * (1 + energy * Σ torque²) / √x, subject to two-sided rows:

    a force row:  -below <= a x + b x' + c √x  <= above
    a jerk row:   -1/√x  <= a x + b x' + c x'' <= 1/√x

1/√x lies above its tangent, so steps that the tangent allows are feasible.
"""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.lanes import LANES, add_three, at, put_three, three
from ..model.scalars import greater, lesser
from ..model.vectors import Vector, add, dot, scale

# Fields of a sample: its three maps from the unknowns, and its weight. Then those of a row.
WEIGHT, SAMPLE_FIELDS = 9, 10
ABOVE, BELOW, _DUALS, _DUAL_STEPS, ROW_FIELDS = 3, 4, 5, 7, 9

# Rows of the lanes: the state; sums over a sample's rows; and sums over a cell's samples.
_STATE, _MOVE, _ROOT, _PER_ROOT = 0, 3, 6, 7
_CURVE, _PUSH, _PULL = 8, 14, 17  # a symmetric matrix, and the barrier's and the cost's gradients
_BANDS, _PUSHES, _PULLS, _COST, _GAP, _TIGHT, _DUAL_TIGHT = 20, 26, 29, 32, 33, 34, 35
_SCRATCH = 36 * LANES
_MAX_STEPS = 150


class Programme(NamedTuple):
    """Cells lie side by side, in blocks of LANES."""

    samples: Array  # (blocks, samples a cell, SAMPLE_FIELDS * LANES)
    rows: Array  # (blocks, samples a cell, rows, ROW_FIELDS * LANES)
    first_torque: int  # torque rows come after the other force rows, and jerk rows last
    first_jerk: int
    energy: float


@kernel
def solve(programme: Programme, guess: Array, precision: float) -> Array:
    """The unknowns, from a positive `guess`, with a cost within `precision` of the least."""
    cells = len(guess)
    c, step, duals = np.zeros(cells + 2), np.zeros(cells + 2), np.zeros(cells + 2)  # padded
    c[1:-1] = guess
    sums = np.empty((5, cells + 2))  # three bands, and the two gradients
    count = cells * (2 * programme.rows.shape[1] * programme.rows.shape[2] + 1)

    use = _worst_use(programme, c)
    while use > 0.8:  # any profile is feasible once it is slow enough
        c *= max(0.65 * use**-0.67, 0.02)
        use = _worst_use(programme, c)
    floor = _assemble(programme, c, 0.0, 0.0, sums)[0] / count
    length, dual_length, last_cost = 0.5, 0.0, math.inf
    for iteration in range(_MAX_STEPS):
        cost, gap, feasible = _assemble(programme, c, dual_length, floor, sums)
        while not feasible:  # viscous friction that helps is not bounded by its tangent
            length /= 2
            c -= length * step
            cost, gap, feasible = _assemble(programme, c, 0.0, floor, sums)
        for i in range(1, cells + 1):  # each unknown stays positive
            duals[i] = greater(duals[i], floor / c[i])
            sums[0, i], sums[3, i], gap = (
                sums[0, i] + duals[i] / c[i],
                sums[3, i] - 1 / c[i],
                gap + duals[i] * c[i],
            )
        fall, last_cost = (last_cost - cost) if iteration else 0.0, cost
        if gap < precision * cost and fall < precision * cost:
            break
        # Closing the gap faster than the cost falls would jam the iterate against the tangents.
        target = max(gap * max(0.1, (1 - length) ** 2), min(0.5 * fall, gap)) / count
        _solve_bands(sums, target, step)
        tight, dual_tight = _limit_step(programme, c, step, target)
        for i in range(1, cells + 1):
            tight = greater(tight, -1.2 * step[i] / c[i])
        length, dual_length = min(1.0, 0.95 / tight), min(1.0, 0.95 / dual_tight)
        for i in range(1, cells + 1):
            duals[i] += dual_length * ((target - duals[i] * step[i]) / c[i] - duals[i])
            c[i] += length * step[i]
        floor = 1e-3 * target
    return c[1:-1]


@inlined
def _load(sample: Array, values: Array, lanes: Array, row: int, used: int) -> None:
    """x, x' and x'' at a sample of each cell of a block."""
    for lane in range(used):
        near = values[lane], values[lane + 1], values[lane + 2]
        state = (
            dot(three(sample, 0, lane), near),
            dot(three(sample, 3, lane), near),
            dot(three(sample, 6, lane), near),
        )
        put_three(lanes, row, lane, state)


@inlined
def _load_state(sample: Array, c: Array, lanes: Array, used: int) -> None:
    _load(sample, c, lanes, _STATE, used)
    for lane in range(used):
        lanes[at(_ROOT, lane)] = np.sqrt(lanes[at(_STATE, lane)])
        lanes[at(_PER_ROOT, lane)] = 1 / lanes[at(_ROOT, lane)]


@inlined
def _evaluate(
    row: Array, lanes: Array, lane: int, jerk: bool
) -> tuple[float, float, float, Vector, Vector]:
    """A row's value and slacks; and the gradients by x, x' and x'' of what uses each up."""
    (a, b, c), (x, slope, bend) = three(row, 0, lane), three(lanes, _STATE, lane)
    per_root = lanes[at(_PER_ROOT, lane)]
    if jerk:
        value, shrink = a * x + b * slope + c * bend, per_root * per_root * per_root / 2
        return value, per_root - value, per_root + value, (shrink + a, b, c), (shrink - a, -b, -c)
    value, by_x = a * x + b * slope + c * lanes[at(_ROOT, lane)], a + c * per_root / 2
    return (
        value,
        row[at(ABOVE, lane)] - value,
        row[at(BELOW, lane)] + value,
        (by_x, b, 0.0),
        (-by_x, -b, 0.0),
    )


@subroutine
def _worst_use(programme: Programme, c: Array) -> float:
    """The largest share of its room that a row takes."""
    lanes, cells = stack_floats(_SCRATCH), len(c) - 2
    lanes.fill(0.0)
    for block in range(len(programme.rows)):
        used = min(LANES, cells - block * LANES)
        for k in range(programme.rows.shape[1]):
            _load_state(programme.samples[block, k], c[block * LANES :], lanes, used)
            for r in range(programme.rows.shape[2]):
                row, jerk = programme.rows[block, k, r], r >= programme.first_jerk
                for lane in range(used):
                    value, above, below, _, _ = _evaluate(row, lanes, lane, jerk)
                    use = abs(value) / (abs(value) + (above if value > 0 else below))
                    lanes[at(_TIGHT, lane)] = greater(lanes[at(_TIGHT, lane)], use)
    return _greatest(lanes, _TIGHT)


@subroutine
def _assemble(
    programme: Programme, c: Array, dual_length: float, floor: float, sums: Array
) -> tuple[float, float, bool]:
    """Step the duals, and sum the Newton system. Return the cost, the gap, and feasibility."""
    lanes, cells, cost, gap = stack_floats(_SCRATCH), len(c) - 2, 0.0, 0.0
    lanes.fill(0.0)
    sums.fill(0.0)
    for block in range(len(programme.rows)):
        first, used = block * LANES, min(LANES, cells - block * LANES)
        lanes[_BANDS * LANES : _COST * LANES].fill(0.0)
        for k in range(programme.rows.shape[1]):
            sample, rows = programme.samples[block, k], programme.rows[block, k]
            _load_state(sample, c[first:], lanes, used)
            lanes[_CURVE * LANES : _BANDS * LANES].fill(0.0)
            for r in range(programme.first_jerk):
                _add_barrier(rows[r], lanes, False, dual_length, floor, used)
            for r in range(programme.first_jerk, len(rows)):
                _add_barrier(rows[r], lanes, True, dual_length, floor, used)
            for r in range(programme.first_torque, programme.first_jerk if programme.energy else 0):
                _add_energy(rows[r], sample, lanes, programme.energy, used)
            _add_time_and_gather(sample, lanes, used)
        for k in range(12):
            total, part = sums[_SUM_OF[k], first + _OFFSET_OF[k] :], lanes[(_BANDS + k) * LANES :]
            for lane in range(used):
                total[lane] += part[lane]
    for lane in range(LANES):
        cost, gap = cost + lanes[at(_COST, lane)], gap + lanes[at(_GAP, lane)]
    return cost, gap, _greatest(lanes, _TIGHT) == 0


# Where a cell's six entries of the matrix, and its two gradients, go in `sums`.
_SUM_OF = np.array([0, 1, 2, 0, 1, 0, 3, 3, 3, 4, 4, 4])
_OFFSET_OF = np.array([0, 0, 0, 1, 1, 2, 0, 1, 2, 0, 1, 2])


@inlined
def _add_barrier(
    row: Array, lanes: Array, jerk: bool, dual_length: float, floor: float, used: int
) -> None:
    for lane in range(used):
        _, above, below, rising, falling = _evaluate(row, lanes, lane, jerk)
        both = 1 / (above * below)
        per_above, per_below = below * both, above * both
        upper = greater(
            row[at(_DUALS, lane)] + dual_length * row[at(_DUAL_STEPS, lane)], floor * per_above
        )
        lower = greater(
            row[at(_DUALS + 1, lane)] + dual_length * row[at(_DUAL_STEPS + 1, lane)],
            floor * per_below,
        )
        row[at(_DUALS, lane)], row[at(_DUALS + 1, lane)] = upper, lower
        _add_square(lanes, lane, upper * per_above, rising, jerk)
        _add_square(lanes, lane, lower * per_below, falling, jerk)
        add_three(lanes, _PUSH, lane, add(scale(per_above, rising), scale(per_below, falling)))
        lanes[at(_GAP, lane)] += upper * above + lower * below
        lanes[at(_TIGHT, lane)] += 0.0 if lesser(above, below) > 0 else 1.0


@inlined
def _add_square(lanes: Array, lane: int, weight: float, v: Vector, with_bend: bool) -> None:
    """_CURVE += weight v vᵀ, stored as its upper triangle by rows."""
    lanes[at(_CURVE, lane)] += weight * v[0] * v[0]
    lanes[at(_CURVE + 1, lane)] += weight * v[0] * v[1]
    lanes[at(_CURVE + 3, lane)] += weight * v[1] * v[1]
    if with_bend:
        lanes[at(_CURVE + 2, lane)] += weight * v[0] * v[2]
        lanes[at(_CURVE + 4, lane)] += weight * v[1] * v[2]
        lanes[at(_CURVE + 5, lane)] += weight * v[2] * v[2]


@inlined
def _add_energy(row: Array, sample: Array, lanes: Array, energy: float, used: int) -> None:
    """torque² / √x is convex: its Hessian is a square, plus a term in x alone."""
    for lane in range(used):
        _, above, below, rising, _ = _evaluate(row, lanes, lane, False)
        torque, per_x = (below - above) / 2, lanes[at(_PER_ROOT, lane)] ** 2
        weight = energy * sample[at(WEIGHT, lane)] * lanes[at(_PER_ROOT, lane)]
        cost = weight * torque**2
        _add_square(
            lanes, lane, 2 * weight, (rising[0] - torque * per_x / 2, rising[1], 0.0), False
        )
        lanes[at(_CURVE, lane)] += cost * per_x**2 / 4
        add_three(
            lanes,
            _PULL,
            lane,
            add(scale(2 * weight * torque, rising), (-cost * per_x / 2, 0.0, 0.0)),
        )
        lanes[at(_COST, lane)] += cost


@inlined
def _add_time_and_gather(sample: Array, lanes: Array, used: int) -> None:
    """Add the sample's time, and carry its sums from (x, x', x'') over to the three unknowns."""
    for lane in range(used):
        time, per_x = (
            sample[at(WEIGHT, lane)] * lanes[at(_PER_ROOT, lane)],
            lanes[at(_PER_ROOT, lane)] ** 2,
        )
        lanes[at(_COST, lane)] += time
        (xx, xs, xb), (ss, sb, bb) = three(lanes, _CURVE, lane), three(lanes, _CURVE + 3, lane)
        maps = three(sample, 0, lane), three(sample, 3, lane), three(sample, 6, lane)
        by_x = _mix(maps, (xx + 0.75 * time * per_x**2, xs, xb))
        by_slope, by_bend = _mix(maps, (xs, ss, sb)), _mix(maps, (xb, sb, bb))
        add_three(lanes, _BANDS, lane, _mix(maps, (by_x[0], by_slope[0], by_bend[0])))
        middle, last = (
            _mix(maps, (by_x[1], by_slope[1], by_bend[1])),
            _mix(maps, (by_x[2], by_slope[2], by_bend[2])),
        )
        add_three(lanes, _BANDS + 3, lane, (middle[1], middle[2], last[2]))
        add_three(lanes, _PUSHES, lane, _mix(maps, three(lanes, _PUSH, lane)))
        add_three(
            lanes,
            _PULLS,
            lane,
            _mix(maps, add(three(lanes, _PULL, lane), (-time * per_x / 2, 0.0, 0.0))),
        )


@inlined
def _mix(maps: tuple[Vector, Vector, Vector], v: Vector) -> Vector:
    return add(add(scale(v[0], maps[0]), scale(v[1], maps[1])), scale(v[2], maps[2]))


@subroutine
def _limit_step(programme: Programme, c: Array, step: Array, target: float) -> tuple[float, float]:
    """Find the duals' steps. Return the largest share of a slack, and of a dual, used up."""
    lanes, cells = stack_floats(_SCRATCH), len(c) - 2
    lanes.fill(1e-9)
    for block in range(len(programme.rows)):
        first, used = block * LANES, min(LANES, cells - block * LANES)
        for k in range(programme.rows.shape[1]):
            sample, rows = programme.samples[block, k], programme.rows[block, k]
            _load_state(sample, c[first:], lanes, used)
            _load(sample, step[first:], lanes, _MOVE, used)
            for r in range(programme.first_jerk):
                _limit_row(rows[r], lanes, False, target, used)
            for r in range(programme.first_jerk, len(rows)):
                _limit_row(rows[r], lanes, True, target, used)
    return _greatest(lanes, _TIGHT), _greatest(lanes, _DUAL_TIGHT)


@inlined
def _limit_row(row: Array, lanes: Array, jerk: bool, target: float, used: int) -> None:
    for lane in range(used):
        _, above, below, rising, falling = _evaluate(row, lanes, lane, jerk)
        move, upper, lower = (
            three(lanes, _MOVE, lane),
            row[at(_DUALS, lane)],
            row[at(_DUALS + 1, lane)],
        )
        every = 1 / (above * upper * below * lower)
        per_upper, per_lower = below * lower * every, above * upper * every  # 1 / (slack * dual)
        up, down = dot(rising, move) * upper * per_upper, dot(falling, move) * lower * per_lower
        upper_growth, lower_growth = target * per_upper + up - 1, target * per_lower + down - 1
        row[at(_DUAL_STEPS, lane)], row[at(_DUAL_STEPS + 1, lane)] = (
            upper * upper_growth,
            lower * lower_growth,
        )
        lanes[at(_TIGHT, lane)] = greater(lanes[at(_TIGHT, lane)], greater(up, down))
        lanes[at(_DUAL_TIGHT, lane)] = greater(
            lanes[at(_DUAL_TIGHT, lane)], -lesser(upper_growth, lower_growth)
        )


@inlined
def _greatest(lanes: Array, row: int) -> float:
    greatest = 0.0
    for lane in range(LANES):
        greatest = greater(greatest, lanes[at(row, lane)])
    return greatest


@inlined
def _solve_bands(sums: Array, target: float, step: Array) -> None:
    """Newton's step by LDLᵀ, overwriting the bands. The padding at both ends stays zero."""
    diagonal, near, far, size = sums[0], sums[1], sums[2], len(step) - 1
    for i in range(1, size):
        step[i] = -sums[4, i] - target * sums[3, i]
    for i in range(1, size):
        diagonal[i] = 1 / greater(diagonal[i], 1e-300)
        for band, distance in ((near, 1), (far, 2)):
            if i + distance < size:
                diagonal[i + distance] -= band[i] * band[i] * diagonal[i]
                step[i + distance] -= band[i] * diagonal[i] * step[i]
        near[i + 1] -= near[i] * far[i] * diagonal[i]
    for i in range(size - 1, 0, -1):
        step[i] = (step[i] - near[i] * step[i + 1] - far[i] * step[min(i + 2, size)]) * diagonal[i]

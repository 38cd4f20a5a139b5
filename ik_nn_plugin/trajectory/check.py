"""How much of each limit a controller uses to run a list of points, ours or any other tool's."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, Indices, finite
from ..jit import inlined, kernel, stack_floats
from ..model.chain import tcp_speeds
from ..model.dynamics import COULOMB_BACKWARD, COULOMB_FORWARD, torques
from ..model.limits import EFFORT, LOWER, UPPER, VELOCITY
from ..model.robot import Robot
from ..model.scalars import greater, lesser
from .interpolation import pieces_through
from .path import POSITION_SLACK
from .polynomials import BINOMIAL, derivative_ranges, state_at, states_at

# Torque and tool speed are sampled, with a parabola through each peak; the rest is exact.
_STEP_TRAVEL = 0.15  # twice the radians between two samples
_BLOCK = 20_000  # samples in memory at once
_JUMP = 1e-6  # of the acceleration limit; a smaller step between two pieces is rounding

_FALLING = np.array(
    [1.0, 5.0, 20.0, 60.0]
)  # from differences of quintic coefficients to derivatives


class PeakUse(NamedTuple):
    """The largest share of a limit that any joint uses; 0 where the limit is unknown."""

    overtravel: float  # radians or metres past a position limit
    velocity: float
    acceleration: float
    jerk: float  # infinite if acceleration jumps, at the ends too
    torque: float
    tool_speed: float  # the TCP's top speed, in m/s

    @property
    def holds(self) -> bool:
        return self.overtravel <= 2 * POSITION_SLACK and all(share <= 1 for share in self[1:5])


def peak_use(
    robot: Robot,
    times: ArrayLike,
    q: ArrayLike,
    qd: ArrayLike | None = None,
    qdd: ArrayLike | None = None,
) -> PeakUse:
    """The peaks on a controller's curve: linear through `q`, cubic with `qd`, quintic with `qdd`.

    Times are rounded to nanoseconds, as in a ROS message. The arm rests before and after.
    """
    ticks = np.round(finite(times, "The times", (-1,)) * 1e9)
    if not len(ticks) or np.any(np.diff(ticks) <= 0) or (qd is None and qdd is not None):
        raise Error("A trajectory needs points at strictly increasing times, and qd with any qdd.")
    given = {
        name: value for name, value in (("q", q), ("qd", qd), ("qdd", qdd)) if value is not None
    }
    points = tuple(finite(value, name, (len(ticks), robot.dof)) for name, value in given.items())
    if len(ticks) == 1:  # the controller holds the one point
        ticks, points = np.array([0, 1e9]), tuple(np.repeat(p, 2, axis=0) for p in points)
    durations = np.diff(ticks) / 1e9
    pieces = pieces_through(durations, points)
    joints = joint_use(robot, pieces, durations).max(axis=0)
    which = np.arange(len(pieces))
    starts, ends = (states_at(pieces, which, at) for at in (0 * durations, durations))
    for order, limit in ((1, robot.limits.acceleration), (2, robot.limits.jerk)):
        steps = np.pad(starts[order], ((0, 0), (0, 1))) - np.pad(ends[order], ((0, 0), (1, 0)))
        if np.any(np.abs(steps).max(axis=1) > _JUMP * limit):
            joints[order + 1] = np.inf
    return PeakUse(*joints.tolist(), *load_use(robot, pieces, durations, True).max(axis=0).tolist())


def describe(duration: float, use: PeakUse) -> list[tuple[str, str]]:
    """A motion's figures, for people."""
    shares = zip(use._fields[1:5], use[1:5])
    return [
        ("motion time", f"{duration:.3f} s"),
        *((f"peak {name}", f"{share:.2%} of its limit") for name, share in shares if share),
        ("peak tool speed", f"{1000 * use.tool_speed:.1f} mm/s"),
    ]


def joint_use(robot: Robot, pieces: Array, durations: Array, floor: float = 0.0) -> Array:
    """(pieces, 4): overtravel, velocity, acceleration and jerk; below `floor`, upper bounds."""
    return _joint_use(robot.limits.table, pieces, durations, floor)


def load_use(
    robot: Robot, pieces: Array, durations: Array, with_tool: bool, steps: int = 16
) -> Array:
    """(pieces, 2): torque, and tool speed if asked for, from at least `steps` samples a piece."""
    use, with_torque = np.zeros((2, len(pieces))), "effort" in robot.limits.known
    first = 0
    while first < len(pieces) and (with_torque or with_tool):
        which, times = _sample_times(pieces, durations, first, steps)
        q, qd, qdd, _ = states_at(pieces, which, times)
        if with_torque:
            torque = torques(robot.dynamics, q, qd, qdd)
            for j, effort in enumerate(robot.limits.table[EFFORT]):
                forward, backward = robot.drives[j, [COULOMB_FORWARD, COULOMB_BACKWARD]]
                if pieces.shape[1] < 6:
                    _unhelped_at_rest(use[0], which, torque[j], qd[j], forward + backward, effort)
                _raise_to_peaks(use[0], which, torque[j], qd[j], forward + backward, effort)
        if with_tool:
            speeds = tcp_speeds(robot.chain, q, qd)
            _raise_to_peaks(use[1], which, speeds, speeds, 0.0, 1.0)
        first = int(which[-1]) + 1
    return use.T


@kernel
def _joint_use(limits: Array, pieces: Array, durations: Array, floor: float) -> Array:
    use, ranges = np.zeros((len(pieces), 4)), np.empty((4, 2))
    for n in range(len(pieces)):
        for j in range(pieces.shape[2]):
            _quintic_hulls(pieces, n, j, durations[n], ranges)
            for attempt in range(2):
                past = max(limits[LOWER, j] - ranges[0, 0], ranges[0, 1] - limits[UPPER, j])
                velocity, acceleration, jerk = (
                    _share(ranges, limits, 1, j),
                    _share(ranges, limits, 2, j),
                    _share(ranges, limits, 3, j),
                )
                if attempt or (past <= 0 and max(velocity, acceleration, jerk) <= floor):
                    break
                derivative_ranges(pieces, n, j, durations[n], ranges)
            use[n, 0], use[n, 1] = greater(use[n, 0], past), greater(use[n, 1], velocity)
            use[n, 2], use[n, 3] = greater(use[n, 2], acceleration), greater(use[n, 3], jerk)
    return use


@inlined
def _share(ranges: Array, limits: Array, order: int, j: int) -> float:
    return greater(-ranges[order, 0], ranges[order, 1]) / limits[VELOCITY + order - 1, j]


@inlined
def _quintic_hulls(pieces: Array, n: int, j: int, duration: float, ranges: Array) -> None:
    """Bounds on the value and three derivatives, from Bernstein coefficients: quick, but loose."""
    hull, stretch = stack_floats(6), 1.0
    for i in range(6):
        hull[i] = pieces[n, i, j] * stretch / BINOMIAL[5, i] if i < pieces.shape[1] else 0.0
        stretch *= duration
    for order in range(4):  # hull[order:] are the forward differences at the start
        total, least, greatest = stack_floats(6), math.inf, -math.inf
        for i in range(order, 6):
            total[i] = hull[i]
        for done in range(6 - order):
            least, greatest = lesser(least, total[order]), greater(greatest, total[order])
            for i in range(order, 5 - done):
                total[i] += total[i + 1]
        factor = _FALLING[order] / duration**order
        ranges[order, 0], ranges[order, 1] = least * factor, greatest * factor


@kernel
def _sample_times(pieces: Array, durations: Array, first: int, least: int) -> tuple[Indices, Array]:
    """Each sample's piece and time, for about a block's worth of whole pieces."""
    which, times, count = np.empty(2 * _BLOCK, np.int64), np.empty(2 * _BLOCK), 0
    for n in range(first, len(pieces)):
        travel = 0.0
        for j in range(pieces.shape[2]):
            speeds = abs(pieces[n, 1, j]) + abs(state_at(pieces, n, j, durations[n] / 2)[1])
            travel = greater(travel, durations[n] * speeds)
        steps = least + int(min(travel / _STEP_TRAVEL + durations[n] / 0.5, _BLOCK / 2))
        for step in range(steps + 1):
            # Just inside the ends, where a joint that stops there still has its direction.
            which[count], times[count] = n, durations[n] * min(max(step / steps, 1e-4), 1 - 1e-4)
            count += 1
        if count > _BLOCK:
            break
    return which[:count], times[:count]


@kernel
def _unhelped_at_rest(
    use: Array, which: Indices, torque: Array, speeds: Array, jump: float, limit: float
) -> None:
    """A cubic piece can end at rest while it still brakes; friction then has no direction."""
    for k in range(len(torque)):
        first = k == 0 or which[k - 1] != which[k]
        last = k + 1 == len(torque) or which[k + 1] != which[k]
        if (
            jump
            and (first or last)
            and abs(speeds[k]) < 3e-3 * abs(speeds[k + 1 if first else k - 1])
        ):
            reversed_ = abs(torque[k] - math.copysign(jump, speeds[k]))
            use[which[k]] = greater(use[which[k]], reversed_ / limit)


@kernel
def _raise_to_peaks(
    use: Array, which: Indices, values: Array, speeds: Array, jump: float, limit: float
) -> None:
    """`jump` is how far friction steps where `speeds` changes sign."""
    for k in range(len(values)):
        peak = abs(values[k])
        if k and which[k - 1] == which[k]:
            before, here = values[k - 1], values[k]
            if jump and speeds[k - 1] * speeds[k] < 0:
                step, share = (
                    math.copysign(jump, speeds[k]),
                    speeds[k] / (speeds[k] - speeds[k - 1]),
                )
                after = here + share * (before + step - here)
                peak = max(peak, abs(after), abs(after - step))
            elif (
                k + 1 < len(values)
                and which[k + 1] == which[k]
                and (not jump or speeds[k] * speeds[k + 1] > 0)
            ):
                rise, bend = (values[k + 1] - before) / 2, values[k + 1] - 2 * here + before
                if abs(rise) < abs(bend):
                    peak = greater(peak, abs(here - rise * rise / (2 * bend)))
        use[which[k]] = greater(use[which[k]], peak / limit)

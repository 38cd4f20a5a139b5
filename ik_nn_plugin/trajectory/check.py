"""How much of each limit a controller uses to run a list of points, ours or any other tool's."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, finite
from ..jit import kernel
from ..model.chain import place_frames, tcp_speed
from ..model.dynamics import COULOMB_BACKWARD, COULOMB_FORWARD, Dynamics, friction, inertial_torque
from ..model.limits import ACCELERATION, EFFORT, LOWER, UPPER, VELOCITY
from ..model.robot import Robot
from .interpolation import pieces_through
from .path import POSITION_SLACK
from .polynomials import derivative_ranges, state_at

# Torque and tool speed are sampled; the rest is exact.
_LEAST_SAMPLES, _SAMPLE_TRAVEL = 8, 0.002  # in a piece, and radians between two


class PeakUse(NamedTuple):
    """The largest share of a limit that any joint uses; 0 where the limit is unknown."""

    overtravel: float  # radians or metres past a position limit
    velocity: float
    acceleration: float
    torque: float
    tool_speed: float  # the TCP's top speed, in m/s

    @property
    def holds(self) -> bool:
        shares = (self.velocity, self.acceleration, self.torque)
        return self.overtravel <= 2 * POSITION_SLACK and all(share <= 1 for share in shares)


def peak_use(
    robot: Robot, times: ArrayLike, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike | None = None
) -> PeakUse:
    """The peaks on the controller's curve: cubic through these points, or quintic with `qdd`."""
    times = finite(times, "The times", (-1,))
    if not len(times) or np.any(np.diff(times) <= 0):
        raise Error("A trajectory needs at least one point, and times that strictly increase.")
    given = {"q": q, "qd": qd} if qdd is None else {"q": q, "qd": qd, "qdd": qdd}
    points = tuple(finite(value, name, (len(times), robot.dof)) for name, value in given.items())
    if len(times) == 1:  # the controller holds the one point
        times, points = np.array([0.0, 1.0]), tuple(np.repeat(p, 2, axis=0) for p in points)
    pieces, durations = pieces_through(times, points), np.diff(times)
    joints, loads = joint_use(robot, pieces, durations), load_use(robot, pieces, durations)
    return PeakUse(*joints.max(axis=0).tolist(), *loads.max(axis=0).tolist())


def describe(duration: float, use: PeakUse) -> list[tuple[str, str]]:
    """A motion's figures, for people."""
    shares = {"velocity": use.velocity, "acceleration": use.acceleration, "torque": use.torque}
    return [
        ("motion time", f"{duration:.3f} s"),
        *((f"peak {name}", f"{share:.2%} of its limit") for name, share in shares.items() if share),
        ("peak tool speed", f"{1000 * use.tool_speed:.1f} mm/s"),
    ]


def joint_use(robot: Robot, pieces: Array, durations: Array) -> Array:
    """(pieces, 3): overtravel, velocity and acceleration."""
    return _joint_use(robot.limits.table, pieces, durations)


def load_use(robot: Robot, pieces: Array, durations: Array) -> Array:
    """(pieces, 2): torque and tool speed."""
    weightless = Dynamics(robot.chain, np.empty((0, 13)), 0 * robot.drives, (0.0, 0.0, 0.0))
    model = robot.dynamics if "effort" in robot.limits.known else weightless
    return _load_use(model, robot.limits.table[EFFORT], pieces, durations)


@kernel
def _joint_use(limits: Array, pieces: Array, durations: Array) -> Array:
    use, ranges = np.zeros((len(pieces), 3)), np.empty((3, 2))
    for n in range(len(pieces)):
        for j in range(pieces.shape[2]):
            derivative_ranges(pieces, n, j, durations[n], ranges)
            past = max(limits[LOWER, j] - ranges[0, 0], ranges[0, 1] - limits[UPPER, j])
            use[n, 0] = max(use[n, 0], past)
            for order, kind in ((1, VELOCITY), (2, ACCELERATION)):
                peak = max(-ranges[order, 0], ranges[order, 1])
                use[n, order] = max(use[n, order], peak / limits[kind, j])
    return use


@kernel
def _load_use(model: Dynamics, effort: Array, pieces: Array, durations: Array) -> Array:
    dof, rows = pieces.shape[2], len(model.chain)
    frames, loads, ranges = np.empty((rows, 12)), np.empty((rows, 6)), np.empty((2, 2))
    q, qd, qdd, torque, last_qd, last_torque = np.zeros((6, dof))
    use = np.zeros((len(pieces), 2))
    for n in range(len(pieces)):
        travel = 0.0
        for j in range(dof):
            derivative_ranges(pieces, n, j, durations[n], ranges)
            travel = max(travel, durations[n] * max(-ranges[1, 0], ranges[1, 1]))
        steps = _LEAST_SAMPLES + int(min(travel / _SAMPLE_TRAVEL, 1e5))
        steps *= 1 + int(min(math.sqrt(durations[n] / 0.02), 4))  # slow pieces bend more
        for step in range(steps + 1):
            # Just inside the ends, where a joint that stops there still has its direction.
            at = durations[n] * min(max(step / steps, 1e-5), 1 - 1e-5)
            for j in range(dof):
                q[j], qd[j], qdd[j] = state_at(pieces, n, j, at)
            place_frames(model.chain, q, frames)
            inertial_torque(model, frames, qd, qdd, model.lift, loads, torque)
            for j in range(dof):
                peak = abs(torque[j] + friction(model.drives, j, qd[j]))
                if step and qd[j] * last_qd[j] < 0:  # friction jumps where the joint reverses
                    share = qd[j] / (qd[j] - last_qd[j])
                    there = torque[j] + share * (last_torque[j] - torque[j])
                    forward = abs(there + model.drives[j, COULOMB_FORWARD])
                    peak = max(peak, forward, abs(there - model.drives[j, COULOMB_BACKWARD]))
                use[n, 0] = max(use[n, 0], peak / effort[j])
                last_qd[j], last_torque[j] = qd[j], torque[j]
            use[n, 1] = max(use[n, 1], tcp_speed(model.chain, frames, qd))
    return use

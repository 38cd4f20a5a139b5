"""A timed motion."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array, finite, number
from ..model.robot import Robot
from .controller import controller_times
from .grid import Grid
from .path import Path
from .polynomials import states_at
from .sweep import hardest_stop, node_times


class Trajectory:
    """A motion from rest to rest that holds the limits of `robot`. `retime` makes one."""

    def __init__(
        self, robot: Robot, tool_speed: float, path: Path, grid: Grid, x: Array, braking: Array
    ) -> None:
        self.robot, self.tool_speed = robot, tool_speed
        self._path, self._grid, self._x, self._braking = path, grid, x, braking
        self._times = node_times(grid.widths, x)
        self.duration = math.ceil(self._times[-1] * 1e9) / 1e9  # seconds, in whole nanoseconds

    def __repr__(self) -> str:
        return f"<Trajectory of {self.robot.name}: {self.duration:.3f} s>"

    def sample(self, times: ArrayLike) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration: (n, dof) each, or (dof,) for one time.

        Until 0 and from `duration` on, the arm is at rest.
        """
        times = finite(times, "The times", (), (-1,))
        t, shape = times.ravel(), (*times.shape, self.robot.dof)
        if not self.duration:
            return np.broadcast_to(self._path.start, shape).copy(), np.zeros(shape), np.zeros(shape)
        grid, x, nodes = self._grid, self._x, self._times
        cell = np.clip(np.searchsorted(nodes, t, "right") - 1, 0, len(x) - 2)
        elapsed = np.clip(t, 0, nodes[-1]) - nodes[cell]
        first, push = np.sqrt(x[cell]), (x[cell + 1] - x[cell]) / (2 * grid.widths[cell])
        speed = np.where(t < nodes[-1], first + push * elapsed, 0.0)
        at = np.where(t < nodes[-1], elapsed * (first + speed) / 2, grid.widths[cell])
        q, slope, bend = states_at(self._path.pieces, grid.spans[cell], grid.starts[cell] + at)
        push[(t <= 0) | (t >= nodes[-1])] = 0.0
        q = np.clip(q, self.robot.limits.lower, self.robot.limits.upper)  # by rounding alone
        qd, qdd = slope * speed[:, None] + 0.0, slope * push[:, None] + bend * speed[:, None] ** 2
        return q.reshape(shape), qd.reshape(shape), qdd.reshape(shape)

    def controller_points(self, since: float = 0.0) -> tuple[Array, Array, Array, Array | None]:
        """Times, positions, velocities and accelerations, as sent to a trajectory controller.

        The controller's interpolation holds the limits, and stays within 1e-4 rad of `sample`.
        Accelerations are None: they jump, which its cubics can follow and its quintics cannot.
        With `since`, the points begin shortly before that time, to replace a running motion.
        """
        since = number(since, "The time")
        times = controller_times(self.robot, self.tool_speed, self.sample, self._times, since)
        q, qd, _ = self.sample(times)
        return times, q, qd, None

    @cached_property
    def energy(self) -> float:
        """The integral over time of Σ (torque / effort limit)², in seconds."""
        places, weights = np.polynomial.legendre.leggauss(3)
        steps = np.diff(self._times)
        times = self._times[:-1, None] + np.outer(steps, (places + 1) / 2)
        use = self.robot.torque(*self.sample(times.ravel())) / self.robot.limits.effort
        return float(np.sum(use**2, axis=1) @ np.outer(steps, weights / 2).ravel())

    def stopped(self, time: float) -> "Trajectory":
        """The same motion until `time`, then braking along the path as hard as the limits allow."""
        node = int(np.searchsorted(self._times[:-1], number(time, "The time")))
        x = hardest_stop(self._braking, self._x, node)
        return Trajectory(self.robot, self.tool_speed, self._path, self._grid, x, self._braking)

"""A timed motion."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array, Indices, finite, number
from ..model.robot import Robot
from .controller import PointChoice
from .interpolation import State, subdivided


class Curve(NamedTuple):
    """Polynomial pieces of joint values, each on a parameter from 0 to its length."""

    pieces: Array
    lengths: Array


class Trajectory(ABC):
    """A motion from rest to rest that holds the limits of `robot`. `retime` makes one."""

    robot: Robot
    tool_speed: float
    duration: float  # seconds, in whole nanoseconds
    gauge: Callable[[Curve], float] | None = None  # of clearance, from the planner that made it

    @property
    @abstractmethod
    def curve(self) -> Curve:
        """Where the motion goes, whatever its timing."""

    @abstractmethod
    def time_at(self, piece: int, place: float) -> float:
        """When the motion passes a place on its `curve`."""

    @property
    @abstractmethod
    def _nodes(self) -> Indices:
        """The nanoseconds between which the motion is smooth, from 0 to the end."""

    @abstractmethod
    def _state(self, times: Array) -> tuple[Array, Array, Array]: ...

    @abstractmethod
    def _point(self, ticks: Indices) -> State:
        """The fields that a controller gets."""

    @abstractmethod
    def _stopped(self, time: float) -> "Trajectory": ...

    def __repr__(self) -> str:
        return f"<Trajectory of {self.robot.name}: {self.duration:.3f} s>"

    def sample(self, times: ArrayLike) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration: (n, dof) each, or (dof,) for one time.

        Until 0 and from `duration` on, the arm is at rest.
        """
        times = finite(times, "The times", (), (-1,))
        q, qd, qdd = (
            part.reshape(*times.shape, self.robot.dof) for part in self._state(times.ravel())
        )
        return np.clip(q, self.robot.limits.lower, self.robot.limits.upper), qd, qdd  # rounding

    def controller_points(self, since: float = 0.0) -> tuple[Array, Array, Array, Array | None]:
        """Times, positions, velocities and accelerations, as sent to a trajectory controller.

        The controller's interpolation holds the limits, and stays within 1e-4 rad of `sample`.
        Accelerations are None if they jump, which its cubics can follow and its quintics cannot.
        With `since`, the points begin shortly before that time, to replace a running motion.
        """
        first = np.searchsorted(self._nodes, number(since, "The time") * 1e9, "right") - 1
        ticks = PointChoice(
            self.robot, self.tool_speed, self._point, self._nodes[max(first, 0) :]
        ).ticks()
        q, qd, *qdd = self._point(ticks)
        return (
            ticks / 1e9,
            np.clip(q, self.robot.limits.lower, self.robot.limits.upper),
            qd,
            qdd[0] if qdd else None,
        )

    @property
    def end(self) -> Array:
        """The joint values at which it comes to rest."""
        return self.sample(self.duration)[0]

    def fine_times(self) -> Array:
        """Times close enough together to show every detail of the motion."""
        return subdivided(self._nodes / 1e9, 8)

    def stopped(self, time: float) -> "Trajectory":
        """The same motion until `time`, then the quickest stop along the path within the limits."""
        time = max(number(time, "The time"), 0.0)
        return self if time >= self.duration else self._stopped(time)

    @cached_property
    def clearance(self) -> float:
        """The least metres from arm to obstacle, if a Planner made the motion; otherwise NaN."""
        return math.nan if self.gauge is None else self.gauge(self.curve)

    @property
    def energy(self) -> float:
        """The integral over time of Σ (torque / effort limit)², in seconds."""
        return self._integrals[0]

    @property
    def work(self) -> float:
        """The integral over time of Σ |torque * velocity|, in joules: braking returns nothing."""
        return self._integrals[1]

    @cached_property
    def _integrals(self) -> tuple[float, float]:
        places, weights = np.polynomial.legendre.leggauss(4)
        steps = np.diff(self._nodes) / 1e9
        state = self.sample(
            (self._nodes[:-1, None] / 1e9 + np.outer(steps, (places + 1) / 2)).ravel()
        )
        torque, weights = self.robot.torque(*state), np.outer(steps, weights / 2).ravel()
        heat, power = np.square(torque / self.robot.limits.effort), np.abs(torque * state[1])
        return float(heat.sum(axis=1) @ weights), float(power.sum(axis=1) @ weights)

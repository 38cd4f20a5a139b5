"""A trajectory of quintic pieces."""

from functools import cached_property

import numpy as np

from ..inputs import Array, Indices
from ..model.robot import Robot
from .interpolation import State
from .polynomials import states_at
from .quintic import Nodes, joined
from .smooth_grid import SHORTEST_CELL
from .smooth_stop import quickest_stop
from .trajectory import Curve, Trajectory

_FIRST_DELAY = 0.02  # seconds


class SmoothTrajectory(Trajectory):
    def __init__(self, robot: Robot, tool_speed: float, nodes: Nodes) -> None:
        self.robot, self.tool_speed, self._knots = robot, tool_speed, nodes
        self.duration = int(nodes.ticks[-1]) / 1e9

    @property
    def _nodes(self) -> Indices:
        return self._knots.ticks

    @cached_property
    def _pieces(self) -> Array:
        """With one more, for the rest after the end."""
        rest = np.zeros((1, 6, self.robot.dof))
        rest[0, 0] = self._knots.states[0, -1]
        return np.vstack([self._knots.pieces(), rest])

    @property
    def curve(self) -> Curve:
        return Curve(self._pieces, np.append(self._knots.durations, 0.0))

    def time_at(self, piece: int, place: float) -> float:
        return int(self._nodes[piece]) / 1e9 + place

    def _after(self, node: Indices, seconds: Array) -> tuple[Array, Array, Array]:
        q, qd, qdd, _ = states_at(self._pieces, node, seconds)
        return q.T, qd.T, qdd.T

    def _state(self, times: Array) -> tuple[Array, Array, Array]:
        starts, times = self._nodes / 1e9, np.clip(times, 0, self.duration)
        node = np.searchsorted(starts, times, "right") - 1
        return self._after(node, times - starts[node])

    def _point(self, ticks: Indices) -> State:
        node = np.searchsorted(self._nodes, ticks, "right") - 1
        return self._after(node, (ticks - self._nodes[node]) / 1e9)

    def _stopped(self, time: float) -> Trajectory:
        """While the motion rides a limit, a stop may be found only from a little later."""
        delay = 0.0
        while (stopped := self._stopped_from(time + delay)).duration >= self.duration:
            delay = max(2 * delay, _FIRST_DELAY)
            if time + delay >= self.duration:
                break
        return stopped

    def _stopped_from(self, time: float) -> Trajectory:
        ticks, now, sliver = self._nodes, round(time * 1e9), round(SHORTEST_CELL / 2 * 1e9)
        node = int(np.searchsorted(ticks, now))
        if now < ticks[node]:  # a piece shorter than the sliver would be mostly rounding
            now = max(now, ticks[node - 1] + sliver)
            now = ticks[node] if now > ticks[node] - sliver else now
        past, ahead = np.append(ticks[ticks < now], now), np.append(now, ticks[ticks > now])
        before, after = (Nodes(t - t[0], np.array(self._point(t))) for t in (past, ahead))
        if not after.states[1:, 0].any():
            return SmoothTrajectory(self.robot, self.tool_speed, before)
        stop = quickest_stop(self.robot, self.tool_speed, after)
        return SmoothTrajectory(self.robot, self.tool_speed, joined([before, stop]))

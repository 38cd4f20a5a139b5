"""A motion whose squared path speed is linear in each cell, so that acceleration may jump."""

import math
from functools import cached_property

import numpy as np

from ..inputs import Array, Indices
from ..model.robot import Robot
from .constraints import Constraints, kinematic_constraints
from .grid import Grid
from .interpolation import State
from .path import Path
from .polynomials import states_at
from .sweep import hardest_stop, node_times
from .torque import torque_terms, with_torque
from .trajectory import Curve, Trajectory

_BRAKING_CELL = 0.002  # seconds of the motion in each cell of a stop
_SLIVER = 5e-5  # seconds; a stop waits for a node that is nearer than this
_MAX_SPLIT = 2000


class SweptTrajectory(Trajectory):
    def __init__(self, robot: Robot, tool_speed: float, path: Path, grid: Grid, x: Array) -> None:
        self.robot, self.tool_speed = robot, tool_speed
        self._path, self._grid, self._x = path, grid, x
        self._times = node_times(grid.widths, x)
        self.duration = math.ceil(self._times[-1] * 1e9) / 1e9

    @property
    def curve(self) -> Curve:
        spans, starts, widths = self._grid
        if not len(spans):
            return Curve(self._path.pieces[:1], np.zeros(1))
        last = spans[-1]  # a stopped motion ends before its path does
        lengths = np.append(self._path.lengths[:last], starts[-1] + widths[-1])
        return Curve(self._path.pieces[: last + 1], lengths)

    def time_at(self, piece: int, place: float) -> float:
        spans, starts, widths = self._grid
        offsets = np.append(0, np.cumsum(self._path.lengths))
        nodes = np.append(0, offsets[spans] + starts + widths)
        return float(np.interp(offsets[piece] + place, nodes, self._times))

    @cached_property
    def _nodes(self) -> Indices:
        steps, inner = np.diff(self._times), self._times[1:-1] * 1e9
        # Round each so that the sliver of foreign acceleration falls in the longer neighbour.
        inner = np.where(steps[:-1] < steps[1:], np.floor(inner), np.ceil(inner))
        return np.unique(np.append([0, round(self.duration * 1e9)], inner).astype(np.int64))

    def _progress(self, times: Array) -> tuple[Indices, Array, Array, Array]:
        """The cell, and the parameter's distance into it, speed and acceleration."""
        x, nodes, widths = self._x, self._times, self._grid.widths
        cell = np.clip(np.searchsorted(nodes, times, "right") - 1, 0, len(x) - 2)
        elapsed, moving = np.clip(times, 0, nodes[-1]) - nodes[cell], times < nodes[-1]
        first, push = np.sqrt(x[cell]), (x[cell + 1] - x[cell]) / (2 * widths[cell])
        speed = np.where(moving, first + push * elapsed, 0.0)
        distance = np.where(moving, elapsed * (first + speed) / 2, widths[cell])
        return cell, distance, speed, push * (moving & (times > 0))

    def _state(self, times: Array) -> tuple[Array, Array, Array]:
        if not self.duration:
            q = np.tile(self._path.start, (len(times), 1))
            return q, 0 * q, 0 * q
        cell, distance, speed, push = self._progress(times)
        grid = self._grid
        q, slope, bend, _ = states_at(
            self._path.pieces, grid.spans[cell], grid.starts[cell] + distance
        )
        return q.T, (slope * speed).T + 0.0, (slope * push + bend * speed**2).T

    def _point(self, ticks: Indices) -> State:
        return self._state(ticks / 1e9)[:2]

    def _stopped(self, time: float) -> Trajectory:
        """Brake as hard as a finer cut of the cells ahead allows; look further if need be."""
        cell = int(np.searchsorted(self._times, time, "right")) - 1
        for ahead in (4**k for k in range(1, 16)):
            grid, x, node, end = self._refined(time, cell, min(cell + ahead, len(self._x) - 1))
            window = grid.part(slice(node, end))
            rows = kinematic_constraints(self._path, window, self.robot.limits.table)
            braking = self._braking(window, rows, x[node : end + 1])
            if not braking[-1]:
                break
        x = np.append(x[:node], braking)
        return SweptTrajectory(
            self.robot, self.tool_speed, self._path, grid.part(slice(len(x) - 1)), x
        )

    def _braking(self, window: Grid, rows: Constraints, x: Array) -> Array:
        if "effort" not in self.robot.limits.known:
            return hardest_stop(rows.braking, x)
        terms = torque_terms(self.robot.dynamics, self._path, window)
        for _ in range(2):  # friction stops helping at rest, and the first pass finds where that is
            loaded = with_torque(self.robot, self._path, window, rows, terms, x, 1.0)
            braking = hardest_stop(loaded.braking, x)
            rows.ceilings[max(len(braking) - 2, 0) :] = 0
        return braking

    def _refined(self, time: float, cell: int, last: int) -> tuple[Grid, Array, int, int]:
        """The grid and x up to node `last`, finer from `time` on; then those two's nodes."""
        nodes = self._times[cell : last + 1].copy()
        split = nodes[0] < time - _SLIVER and time + _SLIVER < nodes[1]
        nodes = np.append(time, nodes[1:]) if split else nodes[int(time > nodes[0]) :]
        counts = np.append(0, np.cumsum(np.clip(np.diff(nodes) // _BRAKING_CELL, 1, _MAX_SPLIT)))
        times = np.union1d(
            self._times[: cell + 1], np.interp(np.arange(counts[-1] + 1), counts, nodes)
        )
        owner, distance, speed, _ = self._progress(times[:-1])
        on_node = np.searchsorted(self._times, times)
        x = np.where(self._times[on_node] == times, self._x[on_node], np.append(speed, 0) ** 2)
        ends = np.append(distance[1:], 0)
        widths = np.where(ends > 0, ends, self._grid.widths[owner]) - distance
        grid = Grid(self._grid.spans[owner], self._grid.starts[owner] + distance, widths)
        return grid, x, int(np.searchsorted(times, nodes[0])), len(widths)

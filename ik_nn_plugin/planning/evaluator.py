"""Timing and measuring the curves that an optimiser proposes. All the methods share it."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np
from scipy.interpolate import BSpline

from ..errors import Error, OutOfTime
from ..inputs import Array
from ..trajectory.path import bspline_pieces
from ..trajectory.retiming import retime
from ..trajectory.trajectory import Curve, Trajectory
from .options import energy_of, non_dominated, objectives
from .query import Query
from .roadmap import Roadmap

_SEARCHES, _SHORTCUTS = 12, 60
_CELLS = 400
_SPARE_THRIFTS = (0.5, 2.0, 0.1, 6.0, 0.2, 30.0, 0.03, 1.4, 0.7)
_MOST_KEPT = 200  # before the dominated are dropped


class Evaluator:
    """It keeps the motions that it has timed. `timing` is `retime`'s scalings and tool speed."""

    def __init__(
        self, query: Query, roadmap: Callable[[], Roadmap], timing: tuple[float, ...]
    ) -> None:
        self.query, self.checker, self._timing = query, query.checker, timing
        self.motions: list[Trajectory] = []
        self.origins: WeakKeyDictionary[Trajectory, tuple[BSpline, float]] = WeakKeyDictionary()
        self.seeds: list[tuple[BSpline, Trajectory]] = []  # the quickest first
        curves = (BSpline(*curve) for curve in query.curves(_SHORTCUTS))
        try:
            while not self.seeds:
                for curve in islice(curves, _SEARCHES):
                    if motion := self._timed(curve, 0.0):
                        self.seeds.append((curve, motion))
                    if len(curve.c) == 4:  # the straight line, which every search would find
                        break
        except OutOfTime:
            if not self.seeds:
                raise
        query.budget.renew()
        self.seeds.sort(key=lambda seed: seed[1].duration)
        self._roadmap = roadmap
        self.quickest = self.seeds[0][1]
        self.robot = self.quickest.robot  # with the scaled limits

    @cached_property
    def safest(self) -> tuple[BSpline, Trajectory]:
        """The roadmap's route; or, as that cannot keep a tool upright, the roomiest seed."""
        if not len(self.query.rules.cones):
            curve = BSpline(*next(self._roadmap().curves(self.query)))
            if motion := self(curve):
                return curve, motion
        return max(self.seeds, key=lambda seed: seed[1].clearance)

    def __call__(self, curve: BSpline, thrift: float = 0.0) -> Trajectory | None:
        """The motion along a curve, or None if it is not clear or cannot be timed.

        At a `thrift` of 1, a share of the energy counts as much as the same share of the time.
        """
        self.query.budget.spend(0)
        pieces = Curve(*bspline_pieces(curve.t, curve.c, 3))
        if not self.checker.is_clear(pieces, self.query.rules, self.query.slack):
            return None
        try:
            return self._timed(curve, thrift)
        except Error:  # too heavy to hold, or too near a position limit
            return None

    def _timed(self, curve: BSpline, thrift: float) -> Trajectory | None:
        velocity, acceleration, tool_speed = self._timing
        weight = min(thrift * self.seconds_per_energy, 1e6) if thrift else 0.0
        robot = self.checker.robot
        motion = retime(robot, curve, velocity, acceleration, tool_speed, weight, cells=_CELLS)
        if not self.query.accept(motion, proved=True):
            return None
        self.motions.append(motion)
        self.origins[motion] = curve, thrift
        if len(self.motions) % _MOST_KEPT == 0:
            self.motions = self.front()
        return motion

    def fill(self, count: int) -> None:
        """Try more weights on energy along the front's own paths, until it has `count` motions."""
        for thrift in _SPARE_THRIFTS if self.seconds_per_energy else ():
            front = sorted(self.front(), key=lambda motion: motion.duration)
            if len(front) >= count:
                return
            for motion in front:
                self(self.origins[motion][0], thrift)

    def front(self) -> list[Trajectory]:
        return [m for m, kept in zip(self.motions, non_dominated(objectives(self.motions))) if kept]

    @cached_property
    def seconds_per_energy(self) -> float:
        energy = energy_of(self.quickest)
        return self.quickest.duration / energy if energy else 0.0

    def least_time(self, goal: Array) -> float:
        """No motion to `goal` is quicker than its slowest joint would be alone."""
        way, limits = np.abs(goal - self.query.start), self.robot.limits
        peak = np.minimum(np.sqrt(way * limits.acceleration), limits.velocity) + 1e-12
        return float(np.max(way / peak + peak / limits.acceleration))

    def most_clearance(self, goal: Array) -> float:
        """No motion to `goal` has more than its ends have."""
        return float(self.checker.clearances(np.array([self.query.start, goal]), 1.0).min())

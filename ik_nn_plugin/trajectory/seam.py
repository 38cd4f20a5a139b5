"""`time_seam`: a tool path with a speed and a dwell for each row."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline, CubicHermiteSpline, make_interp_spline

from ..errors import Error, NoSolution
from ..inputs import Array, Indices, finite
from ..kinematics.solver import IKSolver
from ..model.chain import tcp_speeds
from ..model.robot import Robot
from .curves import ToolPath, tool_path
from .interpolation import subdivided
from .quintic import Nodes, joined, piece_use
from .smooth_trajectory import SmoothTrajectory
from .tool_paths import ANGLE_TOLERANCE, TOLERANCE, joint_tolerances, line_path

MIN_SPEED, MAX_DWELL, MAX_NODES = 1e-4, 3600.0, 2_000_000  # m/s, seconds
_RAMPS = 0.04 * 1.5 ** np.arange(9)  # seconds for a change of speed, tried in turn
_SAG_SHARE = 0.002  # of the tolerances, as in `trace`
# No speed can be held through a true corner, so each is blended, by this many tolerances. That
# strays by 3/16 of the radius, and leaves the rest of the tolerance for smoothing.
_LEAST_BLEND, _SMOOTHING_SHARE = 3.0, 0.4
_PARTS = 8  # of each span of the joint path, in the table of its length
_SHARE = 0.995  # of the limits, and of the cap on the TCP's speed


class Seam(NamedTuple):
    trajectory: SmoothTrajectory
    leaving: Array  # when the TCP leaves each row, after its dwell

    def row_at(self, time: float) -> int:
        """The row that the TCP is on its way to, or stands at."""
        return min(int(np.searchsorted(self.leaving, time, "right")), len(self.leaving) - 1)


def time_seam(
    solver: IKSolver,
    robot: Robot,
    poses: Array,
    start: Array,
    speeds: ArrayLike,
    dwells: ArrayLike = 0.0,
    *,
    moves: Sequence[str],
    blend: ArrayLike = 0.0,
    tolerance: float = TOLERANCE,
    angle_tolerance: float = ANGLE_TOLERANCE,
    tool_speed: float = np.inf,
) -> Seam:
    """From `start`, at the first pose, within the limits of `robot`. Metres and seconds.

    The TCP goes to each row at that row's speed, and stands there for its dwell. It changes
    speed on the quicker row's side, and stops only for a dwell. Where the arm cannot hold a
    speed, NoSolution names the row: nothing is slowed to fit.
    """
    speed, dwell, radii = (
        finite(values, name, (), (1,), (len(poses),)) + np.zeros(len(poses))
        for name, values in (("speeds", speeds), ("dwells", dwells), ("blend", blend))
    )
    if len(poses) < 2 or len(moves) != len(poses):
        raise Error("A seam needs at least two rows, and one move for each.")
    for row in 1 + np.flatnonzero((speed[1:] < MIN_SPEED) | (speed[1:] > tool_speed))[:1]:
        bound = f"above the cap of {1000 * tool_speed:g} mm/s (max_tool_speed)"
        bound = f"below {1000 * MIN_SPEED:g} mm/s" if speed[row] < MIN_SPEED else bound
        raise Error(f"Row {row} has a speed of {1000 * speed[row]:g} mm/s, {bound}.")
    for row in np.flatnonzero((dwell < 0) | (dwell > MAX_DWELL))[:1]:
        raise Error(f"Row {row} has a dwell of {dwell[row]:g} s. Give 0 to {MAX_DWELL:g}.")
    joint_tolerances(robot, tolerance, angle_tolerance)  # refuses bad ones
    speed = np.minimum(speed, _SHARE * tool_speed)
    radii = np.where(radii == 0, _LEAST_BLEND * tolerance, radii)
    tolerance *= _SMOOTHING_SHARE

    parts, leaving, clock = [_standing(start, dwell[0])], [dwell[:1]], dwell[0]
    stops = np.union1d(np.flatnonzero(dwell), [0, len(poses) - 1]).tolist()
    for first, last in pairwise(stops):
        rows, q = slice(first, last + 1), parts[-1].states[0, -1]
        if moves[last] == "via":
            raise Error(f"Row {last} is an arc's via, so the seam cannot stop there.")
        sag = _SAG_SHARE * tolerance, _SAG_SHARE * angle_tolerance
        path = tool_path(poses[rows], moves[rows], radii[rows], sag)
        try:
            spline = line_path(solver, path.poses[1:], None, tolerance, angle_tolerance, q)
        except NoSolution as error:
            row = first + int(path.rows[1 + (error.index or 0)])
            words = str(error).replace(f"ose {error.index}", f"ose {row}", 1)
            raise NoSolution(words, error.reason, row) from None
        nodes, passing = _run(robot, spline, path, speed[first + 1 : last + 1], tool_speed, first)
        parts += [nodes, _standing(nodes.states[0, -1], dwell[last])]
        leaving.append(clock + passing + dwell[first + 1 : last + 1])
        clock = leaving[-1][-1]
    return Seam(SmoothTrajectory(robot, tool_speed, joined(parts)), np.concatenate(leaving))


def _standing(q: Array, seconds: float) -> Nodes:
    ticks = np.unique([0, round(seconds * 1e9)])
    return Nodes(ticks, np.array([q, 0 * q, 0 * q])[:, None].repeat(len(ticks), axis=1))


def _run(
    robot: Robot, spline: BSpline, path: ToolPath, speeds: Array, tool_speed: float, first: int
) -> tuple[Nodes, Array]:
    """From rest to rest along `spline`; and when the TCP passes each row after the first."""
    ends = path.distances[np.searchsorted(path.rows, np.arange(len(speeds) + 1), "right") - 1]
    if ends[-1] < 1e-6:
        raise NoSolution(
            f"The TCP does not travel from row {first} to the next stop, so it has no speed to "
            "hold. Join the two rows' dwells, and turn the tool on the way.",
            index=first + 1,
        )
    place_at, length = _by_distance(robot, spline)
    ends, worst = ends * length / ends[-1], 0.0
    for ramp in _RAMPS:
        if (law := _SpeedLaw.through(ends, speeds, ramp)) is None:
            break
        times = law.times(place_at.x[:: _PARTS // 2])
        q = spline(place_at(law.distance(times)))
        still = [(1, 0 * q[0]), (2, 0 * q[0])]
        motion = make_interp_spline(times, q, 5, bc_type=(still, still))
        states = np.array([q, motion(times, 1), motion(times, 2)])
        states[1:, [0, -1]] = 0
        nodes = Nodes(np.round(times * 1e9).astype(np.int64), states)
        outside, use = piece_use(robot, tool_speed, nodes, _SHARE, 8)
        shares = np.maximum(use[:, :-1].max(axis=1), _SHARE * use[:, -1]) + outside
        if shares.max() <= _SHARE:
            return nodes, np.interp(ends[1:], law.distance(times), times)
        worst = law.distance(times[[np.argmax(shares)]])[0]
    row = first + int(np.argmin(np.abs(ends - worst)))
    raise NoSolution(
        f"The speed cannot be held near row {row} within the joints' limits. Blend the corner or "
        "dwell there, turn the tool less, keep clear of singularities, or go slower.",
        index=row,
    )


def _by_distance(robot: Robot, spline: BSpline) -> tuple[CubicHermiteSpline, float]:
    """The spline's parameter as a function of the TCP's travel; and the whole travel."""
    places = subdivided(np.unique(spline.t), 2 * _PARTS)
    rates = tcp_speeds(robot.chain, spline(places).T.copy(), spline(places, 1).T.copy())
    rates = np.maximum(rates, 1e-9 * rates.max())
    simpson = (rates[:-2:2] + 4 * rates[1::2] + rates[2::2]) * np.diff(places[::2]) / 6
    travel = np.append(0, np.cumsum(simpson))
    return CubicHermiteSpline(travel, places[::2], 1 / rates[::2]), float(travel[-1])


class _SpeedLaw(NamedTuple):
    """Ramps of the TCP's speed, with steady stretches between them."""

    starts: Array  # seconds, at which each ramp begins
    origins: Array  # metres travelled by then
    levels: Array  # the speed before each ramp, and after the last
    ramp: float

    @classmethod
    def through(cls, ends: Array, speeds: Array, ramp: float) -> "_SpeedLaw | None":
        """None if two changes of speed are too close together for ramps this long."""
        levels = np.pad(speeds, 1)
        changes: Indices = np.flatnonzero(np.diff(levels))
        before, after = levels[changes], levels[changes + 1]
        lengths = (before + after) / 2 * ramp
        origins = ends[changes] - lengths * (after < before)
        steady = np.diff(origins) - lengths[:-1]
        if steady.min() < 0:
            return None
        starts = np.append(0, np.cumsum(ramp + steady / after[:-1]))
        return cls(starts, origins, np.append(0, after), ramp)

    def distance(self, times: Array) -> Array:
        k = np.searchsorted(self.starts, times, "right") - 1
        elapsed = times - self.starts[k]
        u = np.minimum(elapsed / self.ramp, 1)
        gained = self.ramp * u**4 * (2.5 - 3 * u + u * u) + np.maximum(elapsed - self.ramp, 0)
        return self.origins[k] + self.levels[k] * elapsed + np.diff(self.levels)[k] * gained

    def times(self, distances: Array) -> Array:
        """Whole nanoseconds, close together in the ramps and wherever `distances` are."""
        ramps = (self.starts[:, None] + np.linspace(0, self.ramp, 9)).ravel()
        wanted = np.union1d(ramps, np.interp(distances, self.distance(ramps), ramps))
        # Nodes of very different spacing would turn rounding into jerk, so gaps are halved.
        times = ramps[[0, -1]]
        while len(times) <= MAX_NODES:
            gaps = np.diff(times)
            crowded = np.diff(np.searchsorted(wanted, times)) > 1
            beside = np.minimum(np.append(gaps[1:], np.inf), np.append(np.inf, gaps[:-1]))
            split = (crowded & (gaps > 0.004)) | (gaps > 2.5 * beside)
            if not split.any():
                return np.round(times, 9)
            times = np.union1d(times, (times[:-1] + gaps / 2)[split])
        raise Error(f"The seam needs more than {MAX_NODES:,} points. Split it into several jobs.")

"""Motions that are given as a controller's points, such as those of other planners."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from ..inputs import Array
from ..model.robot import Robot
from .grid import Grid
from .interpolation import State, pieces_through
from .path import Path
from .playback import Playback
from .quintic import Nodes
from .smooth_trajectory import SmoothTrajectory
from .swept import SweptTrajectory
from .trajectory import Trajectory

Points = tuple[Array, Array, Array, Array | None]  # as from `Trajectory.controller_points`


def curve_through(points: Points) -> Playback:
    """The curve that a controller draws through `points`. It rests before them and after."""
    times, *fields = points
    states = list(zip(*(field for field in fields if field is not None)))
    if times[0] <= 0:  # a Playback would extend its first piece backward
        times, states = np.append(times[0] - 1, times), [states[0][:1], *states]
    return Playback(times, states, states[0][:1])


def starting_at(points: Points, time: float) -> Points:
    """The same curve from `time` on, with that as its time 0."""
    times, q, qd, qdd = points
    if time <= times[0]:
        return times - time, q, qd, qdd
    later = times > time + 1e-4  # a shorter first piece would be mostly rounding
    first = curve_through(points).sample(np.array([time]))
    if not later.any():
        return np.zeros(1), q[-1:], qd[-1:], None
    return (
        np.append(0, times[later] - time),
        np.vstack([first[0], q[later]]),
        np.vstack([first[1], qd[later]]),
        None if qdd is None else np.vstack([first[2], qdd[later]]),
    )


def completed(robot: Robot, times: Array, fields: State) -> Points:
    """Points from time 0, with the fields without which a limit would have to be broken.

    Positions alone make the velocity jump, and without accelerations the jerk is infinite.
    """
    times, q, rates = times - times[0], fields[0], list(fields[1:])
    if len(times) == 1:
        return times, q, rates[0] if rates else 0 * q, None
    if not rates:
        rates.append(_resting_at_ends(PchipInterpolator(times, q)(times, 1)))
    if len(rates) == 1 and "jerk" in robot.limits.known:
        rates.append(_resting_at_ends(CubicSpline(times, rates[0])(times, 1)))
    return times, q, rates[0], rates[1] if len(rates) > 1 else None


def _resting_at_ends(rates: Array) -> Array:
    rates[[0, -1]] = 0
    return rates


def listed(robot: Robot, tool_speed: float, points: Points) -> Trajectory:
    """The motion through points from time 0, which must hold the limits: see `peak_use`."""
    times, q, qd, qdd = points
    if qdd is not None or len(times) == 1:
        states = np.array([q, qd, 0 * q if qdd is None else qdd])
        return SmoothTrajectory(
            robot, tool_speed, Nodes(np.round(times * 1e9).astype(np.int64), states)
        )
    # Time is the path's parameter, so its speed is 1 throughout.
    steps = np.diff(times)
    path = Path(pieces_through(steps, (q, qd)), steps, np.zeros(len(times), bool), q[0].copy())
    grid = Grid(np.arange(len(steps)), 0 * steps, steps)
    return SweptTrajectory(robot, tool_speed, path, grid, np.ones(len(times)))

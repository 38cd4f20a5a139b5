"""`retime`: the fastest motion along a path."""

import math

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import number, whole
from ..model.robot import Robot
from .constraints import Constraints, kinematic_constraints, limit_tool_speed, tool_slopes
from .grid import Grid, make_grid
from .path import Path, Spline, read_path
from .phase_plane import cheapest
from .quintic import Nodes
from .smooth_timing import smooth_timing
from .smooth_trajectory import SmoothTrajectory
from .sweep import fastest
from .swept import SweptTrajectory
from .torque import LONGEST_TRAVEL, fastest_with_torque, slowed_to_hold, torque_terms
from .trajectory import Trajectory

MIN_SCALING, MIN_TOOL_SPEED = 1e-4, 1e-6
METHODS = ("auto", "dp")
_TOOL_TRAVEL = 0.1  # radians in a cell, for samples to bound the tool speed
_SHORTEST_MOTION = 3e-4  # seconds; whole nanoseconds are too coarse for the points of a shorter one
_NO_PACES = np.empty(0)


def retime(
    robot: Robot,
    path: Spline,
    velocity_scaling: float = 1.0,
    acceleration_scaling: float = 1.0,
    tool_speed: float = math.inf,
    energy_weight: float = 0.0,
    method: str = "auto",
    levels: int = 4000,
    *,
    cells: int = 1000,
) -> Trajectory:
    """The fastest rest-to-rest motion along a SciPy spline of joint values.

    The robot's limits hold at every instant, and so does `tool_speed`, the TCP's top speed in
    m/s. The scalings are the shares of those limits to use. With `energy_weight` it minimises
    duration + energy_weight * energy instead. It stops wherever the path's tangent breaks and,
    under jerk limits or an energy weight, wherever its curvature does.

    `method="dp"` is Hu's dynamic programme, on `levels` speeds at each point; it has no jerk limit.
    With fewer `cells` along the path the limits still hold, but the motion is a little longer.
    """
    require_timing_limits(robot)
    if velocity_scaling != 1 or acceleration_scaling != 1:
        robot = robot.with_limits(
            velocity=robot.limits.velocity * scaling(velocity_scaling, "velocity_scaling"),
            acceleration=robot.limits.acceleration
            * scaling(acceleration_scaling, "acceleration_scaling"),
        )
    known = robot.limits.known
    energy = _energy_weight(robot, energy_weight) if energy_weight != 0 else 0.0
    if method not in METHODS:
        raise UnknownName("timing method", method, METHODS)
    if method == "dp" and "jerk" in known:
        raise Error("The method dp cannot hold jerk limits. Remove them: with_limits(jerk=np.inf).")
    continuous = method == "auto" and ("jerk" in known or energy > 0)
    spans = read_path(path, robot.limits, continuous)
    if tool_speed != math.inf:
        tool_speed = number(tool_speed, "The tool speed", above=MIN_TOOL_SPEED)
    if not len(spans.lengths):
        rest = np.array([spans.start, 0 * spans.start, 0 * spans.start])[:, None]
        return SmoothTrajectory(robot, tool_speed, Nodes(np.zeros(1, np.int64), rest))

    grid, constraints = _kinematic_limits(robot, spans, tool_speed, whole(cells, "cells", 2, 10**6))
    if continuous:
        nodes = smooth_timing(robot, spans, grid, fastest(constraints), tool_speed, energy)
        return SmoothTrajectory(robot, tool_speed, nodes)
    terms = torque_terms(robot.dynamics, spans, grid) if "effort" in known else None
    if terms is not None:
        x, constraints = fastest_with_torque(robot, spans, grid, constraints, terms)
    else:
        x = fastest(constraints)
    if method == "dp":
        x = cheapest(
            robot,
            terms,
            grid,
            constraints,
            1.5 * x.max(),
            whole(levels, "levels", 2, 10**6),
            energy,
        )
    if terms is not None:
        x = slowed_to_hold(robot, spans, grid, terms, x)
    trajectory = SweptTrajectory(robot, tool_speed, spans, grid, x)
    if trajectory.duration < _SHORTEST_MOTION:
        x = x * (trajectory.duration / _SHORTEST_MOTION) ** 2
        return SweptTrajectory(robot, tool_speed, spans, grid, x)
    return trajectory


def _kinematic_limits(
    robot: Robot, path: Path, tool_speed: float, cells: int
) -> tuple[Grid, Constraints]:
    limits, paces, travel = robot.limits.table, _NO_PACES, math.inf
    if "effort" in robot.limits.known:
        travel, cells = LONGEST_TRAVEL, cells // 2
    if tool_speed < math.inf:
        spans = Grid(np.arange(len(path.lengths)), 0 * path.lengths, path.lengths)
        paces, travel = tool_slopes(robot.chain, path, spans, 0.5) / tool_speed, _TOOL_TRAVEL
    grid = make_grid(path, limits, paces, travel, cells)
    constraints = kinematic_constraints(path, grid, limits)
    if tool_speed < math.inf:
        limit_tool_speed(robot.chain, path, grid, tool_speed, constraints.ceilings)
    return grid, constraints


def _energy_weight(robot: Robot, value: float) -> float:
    weight = number(value, "energy_weight", above=0, at_most=1e6)
    if "effort" not in robot.limits.known:
        raise Error("Energy is measured against effort limits, and this robot has none.")
    return weight


def scaling(value: float, name: str) -> float:
    return number(value, name, above=MIN_SCALING, at_most=1)


def require_timing_limits(robot: Robot) -> None:
    """Refuse a robot whose files leave out something that timing needs."""
    limits = robot.limits
    for kind in ("velocity", "acceleration"):
        if kind not in limits.complete:
            names = np.array(limits.joint_names)[np.isinf(getattr(limits, kind))]
            raise Error(
                f"No {kind} limit is known for {', '.join(names)}. Give max_{kind} in a "
                f"joint_limits.yaml, or call robot.with_limits({kind}=...)."
            )
    if "effort" in limits.known:
        _ = robot.moments

"""`retime`: the fastest motion along a path."""

import math

import numpy as np

from ..errors import Error
from ..inputs import number
from ..model.robot import Robot
from .constraints import kinematic_constraints, limit_tool_speed, tool_slopes
from .grid import Grid, make_grid
from .path import Spline, read_path
from .sweep import fastest
from .torque import LONGEST_TRAVEL, fastest_with_torque
from .trajectory import Trajectory

MIN_SCALING, MIN_TOOL_SPEED = 1e-4, 1e-6
_NO_PACES = np.empty(0)


def retime(
    robot: Robot,
    path: Spline,
    velocity_scaling: float = 1.0,
    acceleration_scaling: float = 1.0,
    tool_speed: float = math.inf,
) -> Trajectory:
    """The fastest rest-to-rest motion along a SciPy spline of joint values.

    The robot's velocity, acceleration and effort limits hold at every instant, and so does
    `tool_speed`, the TCP's top speed in m/s. The scalings are the shares of those limits to use.
    It stops wherever the path's tangent breaks.
    """
    require_timing_limits(robot)
    if velocity_scaling != 1 or acceleration_scaling != 1:
        robot = robot.with_limits(
            velocity=robot.limits.velocity * scaling(velocity_scaling, "velocity_scaling"),
            acceleration=robot.limits.acceleration
            * scaling(acceleration_scaling, "acceleration_scaling"),
        )
    spans, limits = read_path(path, robot.limits), robot.limits.table
    with_torque, with_tool = "effort" in robot.limits.known, tool_speed != math.inf

    paces = _NO_PACES
    if with_tool:
        tool_speed = number(tool_speed, "The tool speed", above=MIN_TOOL_SPEED)
        whole = Grid(np.arange(len(spans.lengths)), 0 * spans.lengths, spans.lengths)
        paces = tool_slopes(robot.chain, spans, whole, 0.5) / tool_speed
    grid = make_grid(spans, limits, paces, LONGEST_TRAVEL if with_torque or with_tool else math.inf)
    constraints = kinematic_constraints(spans, grid, limits)
    if with_tool:
        limit_tool_speed(robot.chain, spans, grid, tool_speed, constraints.ceilings)
    if with_torque and len(grid.widths):
        x, constraints = fastest_with_torque(robot, spans, grid, constraints)
    else:
        x = fastest(constraints)
    return Trajectory(robot, tool_speed, spans, grid, x, constraints.braking)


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
    if "jerk" in limits.known:
        raise Error(
            "This robot has jerk limits, which retime cannot hold. To time it without them, set "
            "has_jerk_limits to false in its joint_limits.yaml, or call with_limits(jerk=np.inf)."
        )

"""From a `move` goal to a checked trajectory."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ik_nn_interfaces.action import Move
from scipy.interpolate import BSpline
from trajectory_msgs.msg import JointTrajectory

from ..errors import Error
from ..files.cell import Cell
from ..inputs import Array, finite, number
from ..kinematics.solver import IKSolver
from ..model.robot import Robot
from ..trajectory.check import PeakUse, peak_use
from ..trajectory.process import trace
from ..trajectory.retiming import retime, scaling
from ..trajectory.smoothing import smooth
from ..trajectory.tool_paths import joint_tolerances
from ..trajectory.trajectory import Trajectory
from .messages import base_poses, joint_rows, trajectory_message

MAX_WAYPOINTS = 100_000
MAX_DURATION = 86_400.0  # seconds
_TRACE_FIELDS = ("lead_in", "lead_out", "tolerance", "angle_tolerance", "speed_tolerance")


@dataclass(frozen=True)
class Plan:
    trajectory: Trajectory
    message: JointTrajectory
    use: PeakUse
    energy_and_work: tuple[float, float]  # zero for a robot without effort limits
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


def make_plan(
    goal: Move.Goal,
    cell: Cell,
    solver: IKSolver,
    start: Array,
    most_scaling: float,
    most_speed: float,
) -> Plan:
    """The goal's motion from `start`, no faster than the node's caps."""
    robot = solver.robot
    timing: dict[str, Any] = {
        "velocity_scaling": min(scaling(goal.velocity_scaling, "velocity_scaling"), most_scaling),
        "acceleration_scaling": min(
            scaling(goal.acceleration_scaling, "acceleration_scaling"), most_scaling
        ),
        "tool_speed": min(number(goal.max_tool_speed, "max_tool_speed") or most_speed, most_speed),
        "energy_weight": goal.energy_weight,
    }
    poses = base_poses(goal, cell, MAX_WAYPOINTS)
    if goal.straight and not len(poses):
        raise Error("A straight move needs poses, not joint positions.")
    if goal.straight:
        shape = {name: getattr(goal, name) for name in _TRACE_FIELDS}
        blend = goal.blend[0] if len(goal.blend) == 1 else goal.blend or 0.0
        process: dict[str, Any] = {
            "blend": blend,
            "moves": goal.moves or "line",
            "process_speed": goal.process_speed or None,
        }
        trajectory = trace(solver, poses, start=start, **shape, **process, **timing)
    elif goal.moves or goal.blend or goal.lead_in or goal.lead_out or goal.process_speed:
        raise Error("moves, blend, lead_in, lead_out and process_speed need straight to be true.")
    else:
        trajectory = retime(robot, _joint_path(goal, poses, solver, start), **timing)
    if trajectory.duration > MAX_DURATION:
        raise Error(f"The motion takes {trajectory.duration:.0f} s, over the limit of a day.")
    points = trajectory.controller_points()
    use = peak_use(robot, *points)
    if not use.holds:
        raise RuntimeError(f"the plan failed its last check, and was not sent: {use}")
    spent = (trajectory.energy, trajectory.work) if use.torque else (0.0, 0.0)
    return Plan(trajectory, trajectory_message(robot.joint_names, *points), use, spent)


def _joint_path(goal: Move.Goal, poses: Array, solver: IKSolver, start: Array) -> BSpline:
    robot = solver.robot
    names = (goal.joint_names, robot.joint_names)
    waypoints = joint_rows(goal.positions, *names, "positions", MAX_WAYPOINTS)
    robot.limits.require_inside(finite(waypoints, "positions", (-1, -1)), "Waypoint {}".format)
    path = [start, *waypoints]
    for index, pose in enumerate(poses):
        answer = solver.solve_batch([pose], path[-1])[0]
        if np.isnan(answer[0]):
            raise solver.refusal(pose, index)
        path.append(answer)
    return smooth(path, joint_tolerances(robot, goal.tolerance, goal.angle_tolerance))


def compile_kernels() -> None:
    """Kernels do not depend on the robot, so any that takes each route will do."""
    robot = Robot.load("irb140")
    poses = robot.fk(np.linspace(np.full(6, 0.2), np.full(6, 0.3), 3))
    for arm in (robot, robot.with_limits(jerk=np.inf)):
        stopped = trace(IKSolver(arm), poses, tool_speed=1.0).stopped(0.1)
        peak_use(arm, *stopped.controller_points())

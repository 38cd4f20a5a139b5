"""From a `move` goal to a checked trajectory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ik_nn_interfaces.action import Move
from scipy.interpolate import BSpline

from ..errors import Error
from ..files.cell import Cell
from ..inputs import Array, finite, number
from ..kinematics.solver import IKSolver
from ..model.poses import pose_from
from ..model.robot import Robot
from ..planning.planner import Planner
from ..planning.scene import Scene
from ..planning.upright import Upright
from ..trajectory.check import peak_use
from ..trajectory.listed import curve_through, listed
from ..trajectory.process import trace
from ..trajectory.retiming import retime, scaling
from ..trajectory.smoothing import smooth
from ..trajectory.tool_paths import joint_tolerances
from ..trajectory.trajectory import Trajectory
from .messages import base_poses, joint_rows
from .plans import MAX_PLANNING_TIME, Caps

MAX_WAYPOINTS = 100_000
_TRACE_FIELDS = ("lead_in", "lead_out", "tolerance", "angle_tolerance", "speed_tolerance")


def plan_move(
    goal: Move.Goal,
    cell: Cell,
    solver: IKSolver,
    planner: Planner | None,
    start: Array,
    caps: Caps,
    canceled: Callable[[], bool] = bool,
) -> Trajectory:
    """The goal's motion from `start`, no faster than the node's caps."""
    robot = solver.robot
    timing = caps.timing(
        scaling(goal.velocity_scaling, "velocity_scaling"),
        scaling(goal.acceleration_scaling, "acceleration_scaling"),
        number(goal.max_tool_speed, "max_tool_speed"),
    ) | {"energy_weight": goal.energy_weight}
    poses = base_poses(goal, cell, MAX_WAYPOINTS)
    if goal.straight:
        trajectory = _traced(goal, poses, solver, start, timing)
    elif goal.moves or goal.blend or goal.lead_in or goal.lead_out or goal.process_speed:
        raise Error("moves, blend, lead_in, lead_out and process_speed need straight to be true.")
    else:
        waypoints = _waypoints(goal, poses, solver, start)
        tolerances = joint_tolerances(robot, goal.tolerance, goal.angle_tolerance)
        if planner is not None and len(waypoints) == 1:
            seconds = planning_time(goal.planning_time)
            target = poses[0] if len(poses) else waypoints[0]
            return planner.plan(start, target, timeout=seconds, cancel=canceled, **timing)
        path: BSpline = smooth([start, *waypoints], tolerances)
        trajectory = retime(robot, path, **timing)
    if planner is not None:
        planner.check(trajectory)
    return trajectory


def planning_time(seconds: float) -> float:
    return number(seconds, "planning_time", above=0, at_most=MAX_PLANNING_TIME)


def _traced(
    goal: Move.Goal, poses: Array, solver: IKSolver, start: Array, timing: dict[str, Any]
) -> Trajectory:
    if not len(poses):
        raise Error("A straight move needs poses, not joint positions.")
    if goal.process_speed > timing["tool_speed"]:
        raise Error(
            f"The process speed, {goal.process_speed:g} m/s, is above the cap of "
            f"{timing['tool_speed']:g} m/s (max_tool_speed). It is never scaled down."
        )
    shape = {name: getattr(goal, name) for name in _TRACE_FIELDS}
    blend = goal.blend[0] if len(goal.blend) == 1 else goal.blend or 0.0
    process: dict[str, Any] = {
        "blend": blend,
        "moves": goal.moves or "line",
        "process_speed": goal.process_speed or None,
    }
    return trace(solver, poses, start=start, **shape, **process, **timing)


def _waypoints(goal: Move.Goal, poses: Array, solver: IKSolver, start: Array) -> list[Array]:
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
    return path[1:]


def compile_kernels() -> None:
    """Kernels do not depend on the robot, so any that takes each route will do."""
    robot = Robot.load("irb140")
    poses = robot.fk(np.linspace(np.full(6, 0.2), np.full(6, 0.3), 3))
    for arm in (robot, robot.with_limits(jerk=np.inf)):
        stopped = trace(IKSolver(arm), poses, tool_speed=1.0).stopped(0.1)
        peak_use(arm, *(points := stopped.controller_points()))
        curve_through(points).sample(np.zeros(1))
        listed(arm, 1.0, points).stopped(0.05)
    scene = Scene()
    scene.add_box("post", (0.02, 0.02, 0.02), pose_from((0.45, 0, 0.7)))
    planner, ends = Planner(robot, scene), np.outer([-1, 1], np.eye(6)[0])
    planner.check(planner.plan(*ends, upright=Upright(2.5)))
    planner.contacts(np.zeros(6))
    planner.link_pose(robot.tip, ends[0])

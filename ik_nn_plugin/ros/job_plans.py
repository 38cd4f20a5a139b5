"""From a `run_job` goal to its checked motions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from ik_nn_interfaces.action import RunJob

from ..errors import Cancelled, Collision, Error, NoPlan, NoSolution
from ..files.cell import Cell
from ..inputs import Array, Mask, number
from ..kinematics.solver import IKSolver
from ..model.poses import pose_from
from ..planning.planner import Planner
from ..trajectory.process import trace
from ..trajectory.retiming import retime
from ..trajectory.seam import Seam, time_seam
from ..trajectory.smoothing import smooth
from ..trajectory.trajectory import Trajectory
from .messages import base_poses
from .move_plans import MAX_WAYPOINTS, planning_time
from .plans import Caps

PHASES = ("approach", "entry", "seam", "retreat")


class Job(NamedTuple):
    trajectories: list[Trajectory]  # one for each of PHASES
    seam: Seam
    process: Mask  # by row


class RowError(Error):
    """A refusal, in `__cause__`, that is about one row of the seam."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


def plan_job(
    goal: RunJob.Goal,
    cell: Cell,
    solver: IKSolver,
    planner: Planner | None,
    start: Array,
    caps: Caps,
    canceled: Callable[[], bool] = bool,
) -> Job:
    """On the IK branch nearest the arm that can do it all. A refusal is the nearest branch's."""
    poses, seconds = base_poses(goal, cell, MAX_WAYPOINTS), planning_time(goal.planning_time)
    if len(poses) < 2 or len(goal.process) not in (0, 1, len(poses)):
        raise Error("A seam needs at least two rows, and process needs one value or one for each.")
    process = np.ones(len(poses), bool) & np.array(goal.process or [True])
    back = pose_from((0, 0, -number(goal.standoff, "standoff", above=-1e-12, at_most=2)))
    timing, robot = caps.timing(), solver.robot
    shape = {"tolerance": goal.tolerance, "angle_tolerance": goal.angle_tolerance}

    def line(name: str, q: Array, pose: Array) -> Trajectory:
        try:
            return trace(solver, [pose], start=q, **shape, **timing)
        except NoSolution as error:
            words = f"The {name} cannot be followed. Try a shorter standoff. {error}"
            raise NoSolution(words, error.reason) from None

    def beginning_at(q: Array) -> Job:
        entry = line("entry", q, poses[0])
        seam = time_seam(
            solver,
            caps.slowed(robot),
            poses,
            entry.end,
            goal.speeds,
            goal.dwells or 0.0,
            moves=goal.moves or ["line"] * len(poses),
            blend=goal.blend or 0.0,
            tool_speed=caps.tool_speed,
            **shape,
        )
        rest = [entry, seam.trajectory, line("retreat", seam.trajectory.end, poses[-1] @ back)]
        if planner is None:
            return Job([retime(robot, smooth([start, q]), **timing), *rest], seam, process)
        for name, trajectory in zip(PHASES[1:], rest):
            try:
                planner.check(trajectory)
            except Collision as error:
                row = {"entry": 0, "seam": seam.row_at(error.time)}.get(name, len(poses) - 1)
                raise RowError(f"In the {name}, at row {row}: {error}", row) from error
        approach = planner.plan(start, q, timeout=seconds, cancel=canceled, **timing)
        return Job([approach, *rest], seam, process)

    refusals: list[Error] = []
    for q in _beginnings(solver, poses, poses[0] @ back, start):
        if canceled():
            raise Cancelled("Planning was cancelled.")
        try:
            return beginning_at(q)
        except (NoSolution, NoPlan, RowError) as error:
            refusals.append(error)
    raise refusals[0]


def _beginnings(solver: IKSolver, poses: Array, standoff: Array, start: Array) -> Array:
    """The standoff's answers. The first is on turns from which the joints can follow the seam."""
    seed = solver.solve_path(poses, start)[0]
    if not len(answers := solver.solve_all(standoff, seed)):
        reason = solver.refusal(standoff).reason
        raise NoSolution(f"The standoff before row 0 {reason.value}. Shorten it.", reason, 0)
    return answers

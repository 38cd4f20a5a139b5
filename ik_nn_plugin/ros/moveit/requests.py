"""From MoveIt's planning requests to checked motions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from moveit_msgs.msg import MotionPlanRequest, RobotTrajectory
from moveit_msgs.srv import GetCartesianPath

from ...errors import Cancelled, Error, NoPlan
from ...inputs import Array, number
from ...kinematics.solver import IKSolver
from ...planning.orientation_box import OrientationBox
from ...planning.partial import farthest
from ...planning.planner import Planner
from ...trajectory.check import peak_use
from ...trajectory.listed import completed, listed
from ...trajectory.retiming import MIN_SCALING, retime
from ...trajectory.smoothing import smooth
from ...trajectory.tool_paths import line_path
from ...trajectory.trajectory import Trajectory
from ..messages import read_pose, read_trajectory
from ..motions import Motions
from ..move_plans import MAX_WAYPOINTS
from ..plans import MAX_DURATION, MAX_PLANNING_TIME, Plan, plan_of
from ..solvers import Solvers
from ..world import Snapshot
from .codes import Codes, Refusal
from .constraints import PoseGoal, goal_of, path_boxes

_PILZ = ("PTP", "LIN")
_MAX_GOALS = 100


@dataclass
class Planning:
    """One request, for one thread. The snapshot's joints are the start."""

    motions: Motions
    solvers: Solvers
    snapshot: Snapshot
    canceled: Callable[[], bool]

    def __post_init__(self) -> None:
        self._bare = self.snapshot.cell.robot
        self._planner = self.motions.planner(self.snapshot, self._bare)
        self._robot = self._bare if self._planner is None else self._planner.robot
        self._boxes: list[OrientationBox] = []

    def plan(self, request: MotionPlanRequest) -> Plan:
        """To the first of the goals that can be reached. A refusal is the first goal's."""
        if request.trajectory_constraints.constraints:
            raise Error("trajectory_constraints are not supported.")
        if request.planner_id in ("CIRC", "POLYLINE"):
            raise Error(f"The planner_id {request.planner_id} is not supported. PTP and LIN are.")
        if not 0 < len(request.goal_constraints) <= _MAX_GOALS:
            raise Refusal(Codes.INVALID_GOAL_CONSTRAINTS, f"Give 1 to {_MAX_GOALS} goals.")
        self._read_rules(request)
        if not self._upright(self._start):
            words = "The start is outside the path's orientation_constraints."
            raise Refusal(Codes.START_STATE_VIOLATES_PATH_CONSTRAINTS, words)
        seconds = request.allowed_planning_time
        seconds = min(seconds, MAX_PLANNING_TIME) if seconds > 0 else 1.0
        refusals = []
        for goal in [goal_of(self.snapshot, each) for each in request.goal_constraints]:
            try:
                return self._finished(self._to(goal, request.planner_id, seconds))
            except Cancelled:
                raise
            except Error as error:
                refusals.append(error)
        raise refusals[0]

    def cartesian(self, request: GetCartesianPath.Request) -> tuple[float, Plan, str]:
        """The share of the waypoints that can be reached, that motion, and why it ends early."""
        step = number(request.max_step, "max_step", above=0)
        if not 0 < len(request.waypoints) <= MAX_WAYPOINTS:
            raise Error(f"Give 1 to {MAX_WAYPOINTS:,} waypoints.")
        self._read_rules(request)
        link, frame = request.link_name or self._bare.tip, request.header.frame_id
        solver = self.solvers.for_frame(self.snapshot.on_tip(link))
        poses = np.array(
            [read_pose(each.position, each.orientation, "A waypoint") for each in request.waypoints]
        )
        poses[0] = self.snapshot.pose_of(frame) @ poses[0]
        for k in range(1, len(poses)):  # in the link's own frame, each is relative to the last
            poses[k] = (poses[k - 1] if frame == link else self.snapshot.pose_of(frame)) @ poses[k]
        if not request.avoid_collisions:
            self._planner = None
        fraction, found, cause = farthest(
            lambda part: self._line(solver, part), solver.robot.fk(self._start), poses, step
        )
        standing = found or retime(self._robot, smooth([self._start] * 2))
        return fraction, self._finished(standing), cause

    def adopt(self, message: RobotTrajectory) -> Plan:
        """Points from anywhere, if they hold the limits and the caps. They are never slowed."""
        robot, caps, code = self._robot, self.motions.arm.caps, Codes.INVALID_MOTION_PLAN
        if message.multi_dof_joint_trajectory.points:
            raise Refusal(code, "multi_dof_joint_trajectory is not supported.")
        try:
            times, states = read_trajectory(message.joint_trajectory, robot.joint_names)
        except Error as error:
            raise Refusal(code, str(error)) from None
        if times[-1] - times[0] > MAX_DURATION:
            raise Refusal(code, "The motion takes over the limit of a day.")
        points = completed(robot, times, tuple(map(np.array, zip(*states))))
        slowed = caps.slowed(robot)
        if not (use := peak_use(slowed, *points)).holds or use.tool_speed > caps.tool_speed:
            raise Refusal(code, f"The trajectory was not sent: {_excess(use, caps)}.")
        return Plan(self._bare, robot, listed(slowed, caps.tool_speed, points), points, use)

    def _read_rules(self, request: Any) -> None:
        def share(factor: float) -> float:
            return max(factor, 2 * MIN_SCALING) if 0 < factor <= 1 else 1.0

        speed, link = max(request.max_cartesian_speed, 0.0), request.cartesian_speed_limited_link
        tcp = self._bare.tcp[:3, 3]
        if speed and link and not np.allclose(self.snapshot.on_tip(link)[:3, 3], tcp):
            raise Error("A cartesian_speed_limited_link away from the TCP is not supported.")
        self._timing = self.motions.arm.caps.timing(
            share(request.max_velocity_scaling_factor),
            share(request.max_acceleration_scaling_factor),
            speed,
        )
        self._boxes = path_boxes(self.snapshot, request.path_constraints)
        try:
            self._start = self.motions.arm.inside_limits(self.snapshot.q)
        except Error as error:
            raise Refusal(Codes.START_STATE_INVALID, str(error)) from None

    def _to(self, goal: Array | PoseGoal, planner_id: str, seconds: float) -> Trajectory:
        if isinstance(goal, PoseGoal):
            solver, target = self.solvers.for_frame(goal.tcp, goal.free), goal.pose
        else:
            solver, target = self.solvers.for_frame(None), goal
        if planner_id == "LIN":
            return self._straight(solver, target)
        ends = [target] if target.ndim == 1 else solver.solve_all(target, self._start)
        if not len(ends):
            raise solver.refusal(target)
        if not any(map(self._upright, ends)):
            words = "The goal is outside the path's orientation_constraints."
            raise Refusal(Codes.GOAL_VIOLATES_PATH_CONSTRAINTS, words)
        if planner_id in _PILZ or self._planner is None:
            return self._direct(ends[0])
        planner: Planner = self.snapshot.planner(solver=solver)
        options: dict[str, Any] = {"timeout": seconds, "cancel": self.canceled, **self._timing}
        options["method"] = "roadmap" if planner_id == "roadmap" else "connect"
        try:
            cones = [cone for box in self._boxes for cone in box.cones()]
            return self._kept_upright(planner.plan(self._start, target, upright=cones, **options))
        except NoPlan as error:
            if type(error) is not NoPlan or not self._boxes:
                raise
        # The ends are in the corners of the tolerances, outside the cones.
        return self._kept_upright(planner.plan(self._start, target, **options))

    def _straight(self, solver: IKSolver, target: Array) -> Trajectory:
        line = self._line(solver, [solver.robot.fk(target) if target.ndim == 1 else target])
        if target.ndim == 1 and np.abs(line.end - target).max() > 1e-3:
            raise NoPlan("A straight line ends on another branch or turn than the goal's joints.")
        return line

    def _direct(self, goal: Array) -> Trajectory:
        return self._checked(retime(self._robot, smooth([self._start, goal]), **self._timing))

    def _line(self, solver: IKSolver, poses: Any) -> Trajectory:
        if self.canceled():
            raise Cancelled("Planning was cancelled.")
        path = line_path(solver, poses, start=self._start)
        return self._checked(retime(self._robot, path, **self._timing))

    def _checked(self, trajectory: Trajectory) -> Trajectory:
        if self._planner is not None:
            self._planner.check(trajectory)
        return self._kept_upright(trajectory)

    def _kept_upright(self, trajectory: Trajectory) -> Trajectory:
        if self._boxes and not self._upright(trajectory.sample(trajectory.fine_times())[0]):
            raise NoPlan("No motion was found that keeps the path's orientation_constraints.")
        return trajectory

    def _upright(self, q: Array) -> bool:
        return all(box.holds(self._robot.fk(np.atleast_2d(q))) for box in self._boxes)

    def _finished(self, trajectory: Trajectory) -> Plan:
        return plan_of(self._bare, self._robot, trajectory)


def _excess(use: Any, caps: Any) -> str:
    for kind in ("velocity", "acceleration", "jerk", "torque"):
        if (share := getattr(use, kind)) > 1:
            capped = kind in ("velocity", "acceleration") and caps.scaling < 1
            limit = f"cap of {caps.scaling:.0%} (max_scaling)" if capped else "limit"
            return f"a joint's {kind} reaches {share:.3g} times its {limit}"
    if use.tool_speed > caps.tool_speed:
        return f"the TCP reaches {use.tool_speed:.3g} m/s, over the cap of {caps.tool_speed:g} m/s"
    return f"a joint goes {use.overtravel:.3g} rad past its position limit"

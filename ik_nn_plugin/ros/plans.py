"""A motion that is ready to send."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from trajectory_msgs.msg import JointTrajectory

from ..errors import Error
from ..model.robot import Robot
from ..trajectory.check import PeakUse, peak_use
from ..trajectory.listed import Points
from ..trajectory.trajectory import Trajectory
from .messages import trajectory_message

MAX_DURATION, MAX_PLANNING_TIME = 86_400.0, 3600.0  # seconds


class Caps(NamedTuple):
    scaling: float  # of the joints' velocity and acceleration limits
    tool_speed: float  # m/s

    def timing(
        self, velocity: float = 1.0, acceleration: float = 1.0, tool_speed: float = 0.0
    ) -> dict[str, Any]:
        """`retime`'s keywords for a request's wishes. A tool speed of 0 is no wish."""
        return {
            "velocity_scaling": min(velocity, self.scaling),
            "acceleration_scaling": min(acceleration, self.scaling),
            "tool_speed": min(tool_speed or self.tool_speed, self.tool_speed),
        }

    def slowed(self, robot: Robot) -> Robot:
        limits = robot.limits
        return robot.with_limits(
            velocity=self.scaling * limits.velocity, acceleration=self.scaling * limits.acceleration
        )


@dataclass(frozen=True, eq=False)
class Plan:
    bare_robot: Robot  # with its tool, and its full limits
    robot: Robot  # the same, with the mass of what it holds
    trajectory: Trajectory
    points: Points
    use: PeakUse

    @cached_property
    def message(self) -> JointTrajectory:
        return trajectory_message(self.robot.joint_names, *self.points)

    @cached_property
    def energy_and_work(self) -> tuple[float, float]:
        """Zero for a robot without effort limits."""
        return (self.trajectory.energy, self.trajectory.work) if self.use.torque else (0.0, 0.0)


def plan_of(bare_robot: Robot, robot: Robot, trajectory: Trajectory) -> Plan:
    """Check the limits once more, on the curve that the controller will draw."""
    if trajectory.duration > MAX_DURATION:
        raise Error(f"The motion takes {trajectory.duration:.0f} s, over the limit of a day.")
    points = trajectory.controller_points()
    use = peak_use(robot, *points)
    if not use.holds:
        raise RuntimeError(f"the plan failed its last check, and was not sent: {use}")
    plan = Plan(bare_robot, robot, trajectory, points, use)
    _ = plan.message, plan.energy_and_work  # here, because this thread may take its time
    return plan

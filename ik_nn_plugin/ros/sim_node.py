"""sim_node: a MuJoCo arm that stands where ros2_control's trajectory controller stands."""

from typing import Any

import numpy as np
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ..errors import Error
from ..files.cell import Cell
from ..inputs import Array, finite
from ..model.physics import STEP, SimulatedArm
from ..trajectory.interpolation import State
from ..trajectory.playback import Playback
from .messages import flat, nanoseconds, read_trajectory, stamp_at
from .robot_node import RobotNode, run

_STEP_NS = round(STEP * 1e9)
_MAX_CATCH_UP = 100  # steps between two reports, when the computer has fallen behind


class SimNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("sim_node")
        self._initial = self.setting(
            "initial_positions", None, "Joint values to start from. Unset: nearest to zero."
        )
        self._rate = self.positive("publish_rate", 100.0, 1000, "joint_states a second.")
        scaling = ParameterDescriptor(
            description="The share of its speed at which a motion runs. It may change at any time.",
            floating_point_range=[FloatingPointRange(from_value=0.0, to_value=1.0)],
        )
        self.declare_parameter("speed_scaling", 1.0, scaling)
        self._controller = self.controller_name()
        self._action: Any = None
        self.find_robot()

    def prepare(self, cell: Cell) -> None:
        robot, limits = cell.robot, cell.robot.limits
        q = np.clip(0, limits.lower, limits.upper)
        if self._initial is not None:
            q = finite(self._initial, "initial_positions", (robot.dof,))
            limits.require_inside(q[None], "initial_positions")
        self.joint_names, self._arm = robot.joint_names, SimulatedArm(robot, q)
        self.play(np.zeros(1), [(q,)])
        self._arm.follow(*self._playback.sample(np.zeros(1)))
        self._now = self.get_clock().now().nanoseconds

        self._states = self.create_publisher(JointState, "joint_states", 10)
        topic = f"{self._controller}/joint_trajectory"
        self.create_subscription(JointTrajectory, topic, self._on_trajectory, 10)
        if self.has("control_msgs", "follow_joint_trajectory"):
            from .sim_action import SimAction

            self._action = SimAction(self, self._controller)
        self.create_timer(1 / self._rate, self._report)

    def _advance(self) -> None:
        due = (self.get_clock().now().nanoseconds - self._now) // _STEP_NS
        steps = min(max(due, 0), max(_MAX_CATCH_UP, round(2 / (self._rate * STEP))))
        scaling = self.get_parameter("speed_scaling").value
        q, qd, qdd = self._playback.sample(self._elapsed + scaling * STEP * np.arange(steps))
        self._arm.follow(q, scaling * qd, scaling**2 * qdd)
        self._now += steps * _STEP_NS
        self._elapsed += scaling * STEP * steps

    def _report(self) -> None:
        self._advance()
        arm = self._arm
        message = JointState(
            name=self.joint_names,
            position=flat(arm.q),
            velocity=flat(arm.qd),
            effort=flat(arm.torque),
        )
        message.header.stamp = stamp_at(self._now)
        self._states.publish(message)
        if self._action is not None:
            reference = self._playback.sample(np.array([self._elapsed]))[:, 0]
            self._action.watch(self._now, self._elapsed - self._end, reference, arm.q, arm.qd)

    def read(self, message: JointTrajectory) -> tuple[Array, list[State]]:
        """A trajectory's points, with their times from this moment."""
        self._advance()
        stamp = nanoseconds(message.header.stamp)
        times, points = read_trajectory(message, self.joint_names)
        times += (stamp - self._now) / 1e9 if stamp else 0.0
        if stamp and times[-1] < 0:
            raise Error("It ends in the past.")
        return times, points

    def play(self, times: Array, points: list[State]) -> None:
        measured = (self._arm.q.copy(), self._arm.qd.copy(), np.zeros(len(self.joint_names)))
        self._playback = Playback(times, points, measured)
        self._elapsed, self._end = 0.0, float(times[-1])

    def _on_trajectory(self, message: JointTrajectory) -> None:
        """A new trajectory replaces the old; a rejected one leaves it running."""
        try:
            self.play(*self.read(message))
        except Error as error:
            self.get_logger().error(f"Trajectory rejected: {error}")


def main() -> None:
    run(SimNode)


if __name__ == "__main__":
    main()

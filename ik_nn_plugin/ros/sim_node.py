"""sim_node: a MuJoCo arm that stands where ros2_control's trajectory controller stands."""

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ..errors import Error
from ..files.cell import Cell
from ..inputs import finite
from ..model.physics import STEP, SimulatedArm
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
        self._topic = self.controller_topic()
        self.find_robot()

    def prepare(self, cell: Cell) -> None:
        robot, limits = cell.robot, cell.robot.limits
        q = np.clip(0, limits.lower, limits.upper)
        if self._initial is not None:
            q = finite(self._initial, "initial_positions", (robot.dof,))
            limits.require_inside(q[None], "initial_positions")
        self._names, self._arm = robot.joint_names, SimulatedArm(robot, q)
        self._playback = Playback(np.zeros(1), [(q,)], (q,))
        self._arm.follow(*self._playback.sample(np.zeros(1)))
        self._now = self._accepted = self.get_clock().now().nanoseconds

        self._states = self.create_publisher(JointState, "joint_states", 10)
        self.create_subscription(JointTrajectory, self._topic, self._on_trajectory, 10)
        self.create_timer(1 / self._rate, self._report)

    def _advance(self) -> None:
        due = (self.get_clock().now().nanoseconds - self._now) // _STEP_NS
        steps = min(max(due, 0), max(_MAX_CATCH_UP, round(2 / (self._rate * STEP))))
        times = (self._now - self._accepted) / 1e9 + STEP * np.arange(steps)
        self._arm.follow(*self._playback.sample(times))
        self._now += steps * _STEP_NS

    def _report(self) -> None:
        self._advance()
        arm = self._arm
        message = JointState(
            name=self._names, position=flat(arm.q), velocity=flat(arm.qd), effort=flat(arm.torque)
        )
        message.header.stamp = stamp_at(self._now)
        self._states.publish(message)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        """A new trajectory replaces the old; a rejected one leaves it running."""
        stamp = nanoseconds(message.header.stamp)
        try:
            times, points = read_trajectory(message, self._names)
            times += (stamp - self._now) / 1e9 if stamp else 0.0
            if stamp and times[-1] < 0:
                raise Error("It ends in the past.")
        except Error as error:
            self.get_logger().error(f"Trajectory rejected: {error}")
            return
        measured = (self._arm.q.copy(), self._arm.qd.copy(), np.zeros(len(self._names)))
        self._playback, self._accepted = Playback(times, points, measured), self._now


def main() -> None:
    run(SimNode)


if __name__ == "__main__":
    main()

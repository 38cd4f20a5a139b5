"""Execution through the controller's `joint_trajectory` topic, which needs no control_msgs."""

import numpy as np
from rclpy.publisher import Publisher
from trajectory_msgs.msg import JointTrajectory

from ..trajectory.listed import Points
from .arm_state import ArmState
from .execution import LEAD, Execution, Tolerances
from .messages import stamp_at, trajectory_message
from .plans import Plan

_LEAD_A_POINT = 2e-5  # seconds


class TopicExecution(Execution):
    """The controller reports nothing here, so its clock stands for its progress.

    Trajectories are stamped on the clock of `joint_states`, so that a stop can replace one in
    mid-motion, and a controller whose clock differs from ours starts at the beginning.
    """

    def __init__(self, plan: Plan, tolerances: Tolerances, controller: Publisher) -> None:
        super().__init__(plan, tolerances)
        self._controller, self._start = controller, 0

    def send(self, state: ArmState) -> None:
        lead = LEAD + _LEAD_A_POINT * len(self._plan.message.points)
        self._start = state.now + round(lead * 1e9)
        self._publish(self._plan.message, self._start)

    def time_at(self, stamp: int) -> float:
        return (stamp - self._start) / 1e9

    def hold(self, state: ArmState) -> None:
        q = state.q[None]
        self._publish(trajectory_message(self._names, np.zeros(1), q, 0 * q, None), 0)

    def _follow(self, state: ArmState) -> bool:
        reference = self._trajectory.sample(self.time_at(state.stamp))[0]
        self._compare(state, state.stamp, reference, state.q)
        return True

    def _replace(self, points: Points, state: ArmState) -> None:
        self._publish(trajectory_message(self._names, *points), self._start)

    def _publish(self, message: JointTrajectory, start: int) -> None:
        stamped = JointTrajectory(joint_names=message.joint_names, points=message.points)
        stamped.header.stamp = stamp_at(start)
        self._controller.publish(stamped)

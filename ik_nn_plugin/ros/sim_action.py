"""sim_node's `follow_joint_trajectory` action, with the results of ros2_control's controller."""

from typing import TYPE_CHECKING, Any

import numpy as np
from control_msgs import msg as control_messages
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.parameter import Parameter
from rclpy.task import Future

from ..errors import Error
from ..inputs import Array
from .arm_state import RESTING
from .messages import LATCHED, flat, nanoseconds, stamp_at

if TYPE_CHECKING:
    from .sim_node import SimNode

_FEEDBACK_PERIOD = 50_000_000  # nanoseconds
Result = FollowJointTrajectory.Result


class SimAction:
    def __init__(self, node: "SimNode", controller: str) -> None:
        self._node, self._reported = node, 0
        self._goal: Any = None
        self._endings: dict[bytes, Future] = {}
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            f"{controller}/follow_joint_trajectory",
            self._wait,
            goal_callback=self._judge,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )
        if kind := getattr(control_messages, "SpeedScalingFactor", None):  # from late Jazzy on
            node.create_subscription(
                kind,
                f"{controller}/speed_scaling_input",
                lambda message: node.set_parameters(
                    [Parameter("speed_scaling", value=message.factor)]
                ),
                LATCHED,
            )

    def _judge(self, goal: Any) -> GoalResponse:
        try:
            self._accepted = self._node.read(goal.trajectory)
        except Error as error:
            self._node.get_logger().error(f"Goal rejected: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _begin(self, handle: Any) -> None:
        if self._goal is not None:
            self._end(self._goal.abort, Result.INVALID_GOAL, "A new goal replaced it.")
        self._node.play(*self._accepted)
        self._goal = handle
        self._endings[bytes(handle.goal_id.uuid)] = Future(executor=self._node.executor)
        handle.execute()

    async def _wait(self, handle: Any) -> Any:
        result = await self._endings[key := bytes(handle.goal_id.uuid)]
        del self._endings[key]
        return result

    def _end(self, conclude: Any, code: int, words: str) -> None:
        conclude()
        ending, self._goal = self._endings[bytes(self._goal.goal_id.uuid)], None
        ending.set_result(Result(error_code=code, error_string=words))

    def watch(self, stamp: int, overdue: float, reference: Array, q: Array, qd: Array) -> None:
        """Give feedback, and end the goal if its time has come."""
        if (handle := self._goal) is None:
            return
        goal, errors = handle.request, np.abs(reference[0] - q)
        if stamp - self._reported >= _FEEDBACK_PERIOD:
            self._reported = stamp
            report = FollowJointTrajectory.Feedback(joint_names=self._node.joint_names)
            report.header.stamp = stamp_at(stamp)
            report.desired.positions, report.desired.velocities = map(flat, reference[:2])
            report.actual.positions, report.actual.velocities = flat(q), flat(qd)
            report.error.positions = flat(reference[0] - q)
            handle.publish_feedback(report)
        settled = self._within(goal.goal_tolerance, errors) and np.abs(qd).max() < RESTING
        if handle.is_cancel_requested:
            self._end(handle.canceled, Result.SUCCESSFUL, "")
        elif overdue < 0 and not self._within(goal.path_tolerance, errors):
            self._end(handle.abort, Result.PATH_TOLERANCE_VIOLATED, "It left the path tolerance.")
        elif overdue >= 0 and settled:
            return self._end(handle.succeed, Result.SUCCESSFUL, "")
        elif 0 < nanoseconds(goal.goal_time_tolerance) < overdue * 1e9:
            self._end(handle.abort, Result.GOAL_TOLERANCE_VIOLATED, "It did not arrive in time.")
        else:
            return
        self._node.play(np.zeros(1), [(q.copy(),)])

    def _within(self, tolerances: list[Any], errors: Array) -> bool:
        allowed = {each.name: each.position for each in tolerances if each.position > 0}
        return all(e <= allowed.get(n, np.inf) for n, e in zip(self._node.joint_names, errors))

"""The one way to the controller, for every kind of goal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from ..errors import UnknownName
from ..inputs import Array
from .arm_state import STALE, ArmState, read_state
from .execution import Execution, Tolerances
from .messages import Canceled, ExecutionFailed, NotReady
from .plans import Caps, Plan
from .robot_node import RobotNode
from .topic_execution import TopicExecution
from .waiting import Interruption, Waiter

PATIENCE = 5.0  # seconds that a goal waits for discovery, and for the arm to be at rest
_ACTION_DISCOVERY = 1.0  # seconds by which a controller's action may be found after its topic
_INTERFACES = ("auto", "action", "topic")
_UNCAPPED_SPEED, _DAY = 100.0, 86_400.0

Report = Callable[[Execution, float], None]  # with the seconds that the motion has run


class Arm:
    def __init__(self, node: RobotNode, waiter: Waiter) -> None:
        self._node, self._waiter = node, waiter
        real = not node.switch("simulated", False, "The arm is simulated: lift the default caps.")
        self.caps = Caps(
            node.positive("max_scaling", 0.25 if real else 1.0, 1, "Cap on the joints' limits."),
            node.positive(
                "max_tool_speed",
                0.25 if real else _UNCAPPED_SPEED,
                _UNCAPPED_SPEED,
                "Cap on the TCP's speed, in m/s.",
            ),
        )
        self._tolerances = Tolerances(
            node.positive("start_tolerance", 0.002, 0.05, "Radians from a plan's start."),
            node.positive("tracking_tolerance", 0.1, 1, "Radians from the plan, while moving."),
            node.positive("goal_tolerance", 0.001, 0.1, "Radians from the goal, at rest."),
            node.positive("settling_time", 2.0, 60, "Seconds to come to rest at the goal."),
            node.positive("max_pause", 5.0 if real else _DAY, _DAY, "Seconds at 0% speed."),
        )
        self.controller = node.controller_name()
        self._action_name = f"{self.controller}/follow_joint_trajectory"
        self._connect(node.text("interface", "auto", "To the controller: auto, action or topic."))
        self.state: ArmState | None = None
        self.occupied = self._stop_asked = False
        self.names: list[str] = []
        self.on_joints: Callable[[JointState], None] = lambda _: None
        recent = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(JointState, "joint_states", self._on_state, recent)
        node.create_subscription(String, "trajectory_execution_event", self._on_event, 10)

    def _connect(self, interface: str) -> None:
        if interface not in _INTERFACES:
            raise UnknownName("interface", interface, _INTERFACES)
        self._action: Any = None
        self._topic: Any = None
        if interface != "action":
            topic = f"{self.controller}/joint_trajectory"
            self._topic = self._node.create_publisher(JointTrajectory, topic, 1)
        if interface != "topic" and self._node.has("control_msgs", "follow_joint_trajectory"):
            from control_msgs.action import FollowJointTrajectory

            self._action = ActionClient(self._node, FollowJointTrajectory, self._action_name)

    def _on_state(self, message: JointState, info: dict[str, Any]) -> None:
        queued = max(time.time_ns() - (info["received_timestamp"] or time.time_ns()), 0)
        now, received = self._node.get_clock().now().nanoseconds, time.monotonic() - queued / 1e9
        self.on_joints(message)
        if self.names and (state := read_state(message, self.names, self.state, now, received)):
            self.state = state
            self._waiter.wake()

    def _on_event(self, message: String) -> None:
        self._stop_asked |= message.data == "stop"

    @contextmanager
    def claimed(self, canceled: Interruption) -> Iterator[Interruption]:
        """One goal has the arm at a time. Gives all the causes that interrupt that goal."""
        if self.occupied:
            raise NotReady("Another goal is running. Wait for it, or cancel it.")
        self.occupied, self._stop_asked = True, False
        try:
            yield lambda: canceled() or ("The motion was told to stop." * self._stop_asked)
        finally:
            self.occupied = False

    async def at_rest(self, interruption: Interruption) -> ArmState:
        """A report from after this call, of an arm that stands still."""
        asked = time.monotonic()

        def resting() -> bool:
            state = self.state
            return bool(state and state.received > asked and state.resting and state.age < STALE)

        if await self._waiter.until(resting, PATIENCE, interruption) and self.state:
            return self.state
        if self.state and self.state.age < STALE:
            raise NotReady("The arm is moving. A motion starts only from rest.")
        raise NotReady(f"joint_states does not report {', '.join(self.names)}. Is the arm on?")

    def inside_limits(self, measured: Array) -> Array:
        """Joint values to plan from. An arm that rests on a limit measures a little past it."""
        limits = self._node.cell.robot.limits
        start = np.clip(measured, limits.lower, limits.upper)
        if np.abs(start - measured).max() > self._tolerances.start:
            limits.require_inside(measured[None], "The arm")
        return start

    async def execute(
        self, plan: Plan, interruption: Interruption, report: Report, hazard: Interruption
    ) -> None:
        """Return when the arm has arrived. A `hazard` brakes it too, but as a failure."""
        execution = await self._execution(plan, interruption)
        state = await self.at_rest(interruption)
        offset = np.abs(state.q - plan.points[1][0]).max()
        if offset > self._tolerances.start:
            raise NotReady(f"The arm is {offset:.3g} rad from the start of the plan. Plan again.")
        execution.send(state)
        failure: Exception | None = None
        try:
            while not execution.arrived(state):
                if failure is None and (cause := interruption() or hazard()):
                    kind = Canceled if interruption() else ExecutionFailed
                    failure = kind(f"{cause} The arm braked along its path.")
                    execution.brake(state)
                report(execution, execution.time_at(state.now))
                await self._waiter.pause()
                state = self.state or state
        except ExecutionFailed as error:
            failure = error
        except Exception as error:
            execution.hold(state)
            failure = ExecutionFailed(f"The arm was told to hold, after a fault: {error!r}")
        execution.braking |= failure is not None
        report(execution, execution.time_at(state.now))
        await self._waiter.until(lambda: execution.over, STALE, str)
        if failure is not None:
            raise failure

    async def _execution(self, plan: Plan, interruption: Interruption) -> Execution:
        def action_found() -> bool:
            return self._action is not None and self._action.server_is_ready()

        def topic_found() -> bool:
            return self._topic is not None and self._topic.get_subscription_count() > 0

        until = self._waiter.until
        if not await until(lambda: action_found() or topic_found(), PATIENCE, interruption):
            raise NotReady(f"No controller listens under the name {self.controller}.")
        if self._action is None or not await until(action_found, _ACTION_DISCOVERY, interruption):
            return TopicExecution(plan, self._tolerances, self._topic)
        status = self._node.resolve_topic_name(f"{self._action_name}/_action/status")
        if self._node.count_publishers(status) > 1:
            raise NotReady(
                f"Several controllers are named {self.controller}, and all would move. Give each "
                "arm a namespace. One that was killed is forgotten within half a minute."
            )
        from .action_execution import ActionExecution

        return ActionExecution(plan, self._tolerances, self._action, self._waiter.wake)

"""trajectory_node: the `move` action."""

import concurrent.futures
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from ik_nn_interfaces.action import Move
from ik_nn_interfaces.msg import Outcome
from rclpy.action import ActionServer, CancelResponse
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ..errors import Error
from ..files.cell import Cell
from ..trajectory.retiming import require_timing_limits
from .arm_state import STALE, ArmState, read_state
from .execution import Execution, Tolerances
from .messages import Canceled, NotReady, outcome_of
from .move_plans import Plan, compile_kernels, make_plan
from .robot_node import RobotNode, run
from .solvers import Solvers

KEPT_PLANS = 16
_PATIENCE = 5.0  # seconds that a goal waits for discovery, and for the arm to be at rest
_FEEDBACK_PERIOD = 0.1


class TrajectoryNode(RobotNode):
    """One goal at a time. It is planned on a thread, so that the node keeps answering."""

    def __init__(self) -> None:
        super().__init__("trajectory_node")
        self._solvers = Solvers(self)
        self._caps = (
            self.positive("max_scaling", 0.25, 1, "Cap on a goal's two scalings."),
            self.positive("max_tool_speed", 0.25, 100, "Cap on the TCP's speed, in m/s."),
        )
        self._tolerances = Tolerances(
            self.positive("start_tolerance", 0.002, 0.05, "Radians from a plan's start."),
            self.positive("tracking_tolerance", 0.1, 1, "Radians from the plan, while moving."),
            self.positive("goal_tolerance", 0.001, 0.1, "Radians from the goal, at rest."),
            self.positive("settling_time", 2.0, 60, "Seconds to come to rest at the goal."),
        )
        self._controller = self.create_publisher(JointTrajectory, self.controller_topic(), 1)
        self._names: list[str] = []
        self._state: ArmState | None = None
        self._plans: dict[str, Plan] = {}
        self._occupied = False
        self._waiting: Future | None = None
        self.find_robot()

        latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(JointState, "joint_states", self._on_state, latest)
        self.create_timer(0.05, self._wake, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._server = ActionServer(
            self, Move, "move", self._serve, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    @property
    def busy(self) -> bool:
        return self._occupied

    def prepare(self, cell: Cell) -> None:
        require_timing_limits(cell.robot)
        self._solvers.prepare(cell)
        compile_kernels()
        self._names = cell.robot.joint_names

    def _on_state(self, message: JointState) -> None:
        now = self.get_clock().now().nanoseconds
        if self._names and (state := read_state(message, self._names, self._state, now)):
            self._state = state
            self._wake()

    def _wake(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting is not None:
            waiting.set_result(None)

    async def _pause(self) -> None:
        """Until the next report, or the timer."""
        self._waiting = Future(executor=self.executor)
        await self._waiting

    def _interruption(self, handle: Any) -> str:
        if self.stopping:
            return "The node is shutting down."
        return "The goal was canceled." if handle.is_cancel_requested else ""

    async def _serve(self, handle: Any) -> Move.Result:
        result = Move.Result()
        try:
            if self._occupied:
                raise NotReady("Another goal is running. Wait for it, or cancel it.")
            self._occupied = True
            try:
                await self._move(handle, result)
            finally:
                self._occupied = False
            result.outcome.code = Outcome.OK
            handle.succeed()
        except Exception as error:
            result.outcome = outcome_of(error, self.get_logger())
            self.get_logger().warning(result.outcome.message)
            if isinstance(error, Canceled) and handle.is_cancel_requested:
                handle.canceled()
            else:
                handle.abort()
        return result

    async def _move(self, handle: Any, result: Move.Result) -> None:
        plan = await self._plan(handle)
        result.plan_id, result.trajectory = plan.name, plan.message
        result.duration, result.peak_velocity = plan.trajectory.duration, plan.use.velocity
        result.peak_acceleration, result.peak_torque = plan.use.acceleration, plan.use.torque
        result.peak_jerk, (result.energy, result.work) = plan.use.jerk, plan.energy_and_work
        if handle.request.plan_only:
            return
        execution, last_feedback = Execution(plan, self._controller, self._tolerances), 0.0

        async def next_state() -> ArmState:
            nonlocal last_feedback
            if time.monotonic() - last_feedback > _FEEDBACK_PERIOD:
                last_feedback = time.monotonic()
                figures = {
                    "progress": execution.progress,
                    "tracking_error": execution.tracking_error,
                }
                handle.publish_feedback(Move.Feedback(**figures))
            await self._pause()
            return self._state or state

        deadline = time.monotonic() + _PATIENCE
        while not self._controller.get_subscription_count() and time.monotonic() < deadline:
            await self._pause()
        state = await self._at_rest(handle)
        execution.send(state)
        try:
            await execution.watch(next_state, lambda: self._interruption(handle))
        finally:
            result.tracking_error = execution.tracking_error

    async def _plan(self, handle: Any) -> Plan:
        goal, cell = handle.request, self.cell
        if sum(map(bool, (goal.positions, goal.poses, goal.plan_id))) != 1:
            raise Error("Give exactly one of positions, poses and plan_id.")
        if goal.plan_id:
            if goal.plan_id not in self._plans:
                raise Error(f"Unknown plan_id. The node keeps its last {KEPT_PLANS}: plan again.")
            return self._plans[goal.plan_id]
        solver = self._solvers.get(goal)
        limits, measured = solver.robot.limits, (await self._at_rest(handle)).q
        start = np.clip(measured, limits.lower, limits.upper)
        if np.abs(start - measured).max() > self._tolerances.start:
            limits.require_inside(measured[None], "The arm")

        planning = _in_background(lambda: make_plan(goal, cell, solver, start, *self._caps))
        while not planning.done() and not self.stopping:
            await self._pause()
        if cause := self._interruption(handle):
            raise Canceled(f"{cause} Nothing was sent.")
        plan = planning.result()
        self._plans = dict([*self._plans.items(), (plan.name, plan)][-KEPT_PLANS:])
        return plan

    async def _at_rest(self, handle: Any) -> ArmState:
        """A report from after this call, of an arm that stands still."""
        asked = time.monotonic()
        while time.monotonic() - asked < _PATIENCE:
            await self._pause()
            if cause := self._interruption(handle):
                raise Canceled(f"{cause} Nothing was sent.")
            if self._state and self._state.received > asked and self._state.resting:
                return self._state
        if self._state and self._state.age < STALE:
            raise NotReady("The arm is moving. A motion starts only from rest.")
        raise NotReady(f"joint_states does not report {', '.join(self._names)}. Is the arm on?")


def _in_background(work: Callable[[], Plan]) -> "concurrent.futures.Future[Plan]":
    """On a daemon thread, which unlike a pool's does not hold up the node's exit."""
    future: concurrent.futures.Future[Plan] = concurrent.futures.Future()

    def run_work() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_work, daemon=True).start()
    return future


def main() -> None:
    run(TrajectoryNode)


if __name__ == "__main__":
    main()

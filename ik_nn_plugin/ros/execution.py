"""Sending one motion to the controller, watching the arm follow it, and stopping it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import numpy as np
from rclpy.publisher import Publisher
from trajectory_msgs.msg import JointTrajectory

from .arm_state import STALE, ArmState
from .messages import Canceled, ExecutionFailed, NotReady, stamp_at, trajectory_message
from .move_plans import Plan

# Seconds between a report and the change that it leads to, for the message to arrive in time.
_LEAD, _LEAD_A_POINT = 0.1, 2e-5


@dataclass(frozen=True)
class Tolerances:
    start: float
    tracking: float
    goal: float
    settling_time: float


class Execution:
    """The controller reports no result on its topic, so only the measured arm shows success.

    Trajectories are stamped on the clock of `joint_states`, so that a stop can replace one in
    mid-motion, and a controller whose clock differs from ours starts at the beginning.
    """

    def __init__(self, plan: Plan, controller: Publisher, tolerances: Tolerances) -> None:
        self.tracking_error, self.progress = 0.0, 0.0
        self._message, self._trajectory = plan.message, plan.trajectory
        self._controller, self._tolerances = controller, tolerances
        self._start, self._interruption = 0, ""

    def send(self, state: ArmState) -> None:
        offset = np.abs(state.q - self._trajectory.sample(0.0)[0]).max()
        if offset > self._tolerances.start:
            raise NotReady(f"The arm is {offset:.3g} rad from the start of the plan. Plan again.")
        if not self._controller.get_subscription_count():
            raise NotReady(f"No controller listens on {self._controller.topic_name}.")
        lead = state.age + _LEAD + _LEAD_A_POINT * len(self._message.points)
        self._start = state.stamp + round(lead * 1e9)
        self._publish(self._message, self._start)

    async def watch(
        self, next_state: Callable[[], Awaitable[ArmState]], interruption: Callable[[], str]
    ) -> None:
        """Return when the arm has arrived. Raise when it has stopped anywhere else."""
        stamp, stalled_since = 0, 0.0
        while True:
            state = await next_state()
            if state.stamp != stamp:
                stamp, stalled_since = state.stamp, state.received
            elapsed = (state.stamp - self._start) / 1e9
            silence = state.age + state.received - stalled_since
            if silence > STALE:
                self._brake(elapsed + silence)
                raise ExecutionFailed("joint_states stopped, so the arm was told to brake.")
            error = self._measure(state, elapsed)
            if not self._interruption and (cause := interruption()):
                self._interruption = cause
                self._brake(elapsed + state.age)
            overdue = elapsed - self._trajectory.duration
            if overdue >= 0 and state.resting and error <= self._tolerances.goal:
                break
            if overdue > self._tolerances.settling_time:
                self._hold(state)
                raise ExecutionFailed(
                    f"The arm did not come to rest at the goal: it is {error:.3g} rad away."
                )
        if self._interruption:
            raise Canceled(f"{self._interruption} The arm braked along its path.")

    def _measure(self, state: ArmState, elapsed: float) -> float:
        errors = np.abs(state.q - self._trajectory.sample(elapsed)[0])
        self.tracking_error = max(self.tracking_error, float(errors.max()))
        self.progress = float(np.clip(elapsed / max(self._trajectory.duration, 1e-9), 0, 1))
        if errors.max() > self._tolerances.tracking:
            self._hold(state)
            joint = self._trajectory.robot.joint_names[errors.argmax()]
            raise ExecutionFailed(
                f"{joint} fell {errors.max():.3g} rad "
                "from the plan, so the arm was told to hold. Is it blocked, or the controller off?"
            )
        return float(errors.max())

    def _brake(self, now: float) -> None:
        """A stop that arrived after its own beginning would be a jump, so a late one is redone."""
        began, lead = time.monotonic(), _LEAD
        while True:
            stopped = self._trajectory.stopped(now + lead)
            points = stopped.controller_points(since=now - _LEAD)
            message = trajectory_message(stopped.robot.joint_names, *points)
            spent = time.monotonic() - began
            if spent < lead - _LEAD / 4:
                break
            lead = 2.5 * spent + _LEAD / 2
        self._trajectory = stopped
        self._publish(message, self._start)

    def _hold(self, state: ArmState) -> None:
        """As the controller does on a fault of its own: braking would press on into an obstacle."""
        names, q = self._trajectory.robot.joint_names, state.q[None]
        self._publish(trajectory_message(names, np.zeros(1), q, 0 * q, None), 0)

    def _publish(self, message: JointTrajectory, start: int) -> None:
        stamped = JointTrajectory(joint_names=message.joint_names, points=message.points)
        stamped.header.stamp = stamp_at(start)
        self._controller.publish(stamped)

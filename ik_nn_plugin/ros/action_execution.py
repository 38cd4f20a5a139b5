"""Execution through the controller's `follow_joint_trajectory` action."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient

from ..inputs import Array
from ..trajectory.listed import Points, curve_through, starting_at
from ..trajectory.progress import Progress
from .arm_state import STALE, ArmState
from .execution import LEAD, Execution, Tolerances
from .messages import ExecutionFailed, nanoseconds, stamp_at, trajectory_message
from .plans import Plan

_ACCEPTANCE = 2.0  # seconds for the controller to answer a goal, and to begin its feedback
_DELIVERY = 0.004  # seconds that a short goal usually takes to reach the control loop
_LEAST_LEAD = 0.25
_PAUSE = 0.1  # seconds without progress, which one repeated report does not reach


class ActionExecution(Execution):
    """Progress is read from the controller's feedback, so it may scale its speed or pause."""

    def __init__(
        self, plan: Plan, tolerances: Tolerances, client: ActionClient, wake: Callable[[], None]
    ) -> None:
        super().__init__(plan, tolerances)
        self._client, self._wake = client, wake
        self._goals: list[Any] = []  # futures of goal handles; a stop replaces the first
        self._result: Any = None
        self._feedback: list[Any] = []
        self._quiet_until = 0.0  # time.monotonic(), after which no feedback is a fault
        self._moved = 0  # when the motion last advanced, on the controller's clock
        self._succeeded = self._withdrawn = self._paused = False

    def send(self, state: ArmState) -> None:
        """Unstamped, so that a late goal still starts at its beginning.

        The first point is a little in the future, so the controller eases onto it.
        """
        points = self._plan.points
        self._progress = Progress(curve_through(points), -LEAD, state.stamp / 1e9)
        self._send(starting_at(points, -LEAD), 0)
        self._moved = state.now

    def time_at(self, stamp: int) -> float:
        return self._progress.at(stamp / 1e9)

    def hold(self, state: ArmState) -> None:
        """A canceled controller holds. A goal not yet accepted is canceled once it is."""

        def cancel(sent: Any) -> None:
            if sent.result().accepted:
                sent.result().cancel_goal_async()

        self._withdrawn = True
        for sent in self._goals:
            if sent.done():
                cancel(sent)
            else:
                sent.add_done_callback(cancel)

    def brake(self, state: ArmState) -> None:
        if self._progress.rate and not self._succeeded:
            super().brake(state)
        self.braking = True

    def arrived(self, state: ArmState) -> bool:
        """An arm that its controller has paused needs no braking, and could not do it."""
        if super().arrived(state):
            return True
        if self._progress.rate or not state.resting or self._silence(state):
            return False
        if self.braking:
            if not self._withdrawn:
                self.hold(state)
            return self.over
        if state.stamp - self._moved > self._tolerances.pause * 1e9:
            self.hold(state)
            raise ExecutionFailed(
                f"The controller paused for over {self._tolerances.pause:g} s (max_pause), as in "
                "a protective stop. The motion was withdrawn, so that it cannot resume unasked."
            )
        return False

    @property
    def over(self) -> bool:
        return self._result is not None and self._result.done()

    @property
    def under_way(self) -> bool:
        return super().under_way and not self._paused

    def _lead(self) -> float:
        return max(self._progress.rate, _LEAST_LEAD)

    def _silence(self, state: ArmState) -> str:
        if self._succeeded or time.monotonic() < self._quiet_until:
            return super()._silence(state)
        silence = "The controller went silent"
        return f"{silence} and joint_states stopped" if state.age > STALE else silence

    def _give_up(self, state: ArmState) -> None:
        """Without feedback the place is a guess, and a stop from the wrong place is a jump."""
        if time.monotonic() < self._quiet_until and self._progress.rate:
            self.brake(state)
        else:
            self.hold(state)

    def _replace(self, points: Points, state: ArmState) -> None:
        """A stamp lines the two up at full speed, and its absence at a standstill."""
        self._progress.curve = curve_through(points)
        arrival = state.now + round(_DELIVERY * 1e9)
        place = self.time_at(arrival)
        if self._progress.rate > 0.5:
            self._send(points, arrival - round(place * 1e9))
        else:
            self._send(starting_at(points, place), 0)

    def _send(self, points: Points, stamp: int) -> None:
        """With tolerances, so that the controller guards the arm even if this node dies."""
        limits = self._tolerances
        goal = FollowJointTrajectory.Goal(
            trajectory=trajectory_message(self._names, *points),
            path_tolerance=[JointTolerance(name=n, position=limits.tracking) for n in self._names],
            goal_tolerance=[JointTolerance(name=n, position=limits.goal) for n in self._names],
            goal_time_tolerance=stamp_at(round(limits.settling_time * 1e9), Duration),
        )
        goal.trajectory.header.stamp = stamp_at(stamp)
        self._goals.append(self._client.send_goal_async(goal, self._on_feedback))
        self._result, self._quiet_until = None, time.monotonic() + _ACCEPTANCE

    def _on_feedback(self, message: Any) -> None:
        self._feedback.append(message.feedback)
        self._quiet_until = time.monotonic() + STALE
        self._wake()

    def _follow(self, state: ArmState) -> bool:
        sent = self._goals[-1]
        if self._result is None and sent.done():
            if not sent.result().accepted:
                self.hold(state)
                raise ExecutionFailed(
                    f"The controller rejected the {'stop' if self.braking else 'motion'}. Is it "
                    f"active, with exactly the joints {', '.join(self._names)}?"
                )
            self._result = sent.result().get_result_async()
        feedback, self._feedback = self._feedback, []
        if self._succeeded or self._withdrawn:
            return self._succeeded
        if self.over:
            self._conclude(self._result.result(), state)
            return True
        for report in feedback:
            self._read(report, state)
        return False

    def _conclude(self, reply: Any, state: ArmState) -> None:
        code, words = reply.result.error_code, reply.result.error_string
        if reply.status != GoalStatus.STATUS_SUCCEEDED or code:
            verb = "canceled" if reply.status == GoalStatus.STATUS_CANCELED else "aborted"
            raise ExecutionFailed(f"The controller {verb} the motion, with code {code}. {words}")
        self._succeeded = True
        self._progress = Progress(self._progress.curve, self._trajectory.duration, state.now / 1e9)

    def _read(self, report: Any, state: ArmState) -> None:
        stamp, names = nanoseconds(report.header.stamp) or state.now, report.joint_names
        reference = self._ordered(report.desired.positions, names)
        measured = self._ordered(report.actual.positions, names)
        if reference is None or measured is None:
            self.hold(state)
            raise ExecutionFailed("The controller's feedback lacks desired or actual positions.")
        velocity = self._ordered(report.desired.velocities, names)
        miss = self._progress.update(stamp / 1e9, reference, velocity)
        if not miss <= 5 * self._tolerances.start + self._tolerances.tracking / 10:
            self.hold(state)
            raise ExecutionFailed(
                f"The controller's reference is {miss:.3g} rad off the plan, so it was told to "
                "hold. Is something else commanding it, or its speed scaled above 100%?"
            )
        if self._progress.rate:
            self._moved = stamp
        self._paused = stamp - self._moved > _PAUSE * 1e9
        self._compare(state, stamp, reference, measured)

    def _ordered(self, values: Any, names: list[str]) -> Array | None:
        with suppress(ValueError, IndexError):
            return np.asarray(values)[[names.index(name) for name in self._names]]
        return None

"""Watching the arm follow one motion, and stopping it. Subclasses talk to the controller."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..inputs import Array
from ..trajectory.listed import Points
from .arm_state import STALE, ArmState
from .messages import ExecutionFailed
from .plans import Plan

LEAD = 0.1  # seconds between a report and the change that it leads to, for the message to arrive
_LOOKS = 3  # at a silence, between which the node reads whatever queued up while it was busy
_BLOCKED_TOLERANCES, _BLOCKED_TIME = 10, 0.3  # of the goal tolerance; seconds


@dataclass(frozen=True)
class Tolerances:
    start: float
    tracking: float
    goal: float
    settling_time: float
    pause: float


class Execution(ABC):
    """Call `send`, and then `arrived` with each report until it is true or raises."""

    def __init__(self, plan: Plan, tolerances: Tolerances) -> None:
        self.tracking_error = 0.0
        self.braking = False
        self._plan, self._trajectory, self._tolerances = plan, plan.trajectory, tolerances
        self._names = plan.trajectory.robot.joint_names
        self._silent_looks = 0
        self._standing: tuple[Array, int] | None = None  # where and since when, if left behind

    @abstractmethod
    def send(self, state: ArmState) -> None: ...

    @abstractmethod
    def time_at(self, stamp: int) -> float:
        """Seconds into the motion, at a time on the controller's clock."""

    @abstractmethod
    def hold(self, state: ArmState) -> None:
        """As the controller does on a fault of its own: braking would press on into an obstacle."""

    @abstractmethod
    def _follow(self, state: ArmState) -> bool:
        """Check on the controller, and return whether it has finished."""

    @abstractmethod
    def _replace(self, points: Points, state: ArmState) -> None:
        """Swap the running motion for one that has the same times, and agrees with it for now."""

    @property
    def over(self) -> bool:
        """Whether the controller has let go of the motion, as far as it says."""
        return True

    @property
    def under_way(self) -> bool:
        """Whether the motion runs on: it is neither being stopped nor paused by the controller."""
        return not self.braking

    def _lead(self) -> float:
        """Seconds of the motion to allow for each second that a message may take."""
        return 1.0

    def _silence(self, state: ArmState) -> str:
        return "joint_states stopped" if state.age > STALE else ""

    def _give_up(self, state: ArmState) -> None:
        """Stop an arm whose state is no longer known."""
        self.brake(state)

    def arrived(self, state: ArmState) -> bool:
        """Whether the arm rests at the motion's end. Raises if it has stopped anywhere else."""
        finished = self._follow(state)
        silence = self._silence(state)
        self._silent_looks = self._silent_looks + 1 if silence else 0
        if self._silent_looks >= _LOOKS:
            self._give_up(state)
            raise ExecutionFailed(f"{silence}, so the arm was told to stop.")
        overdue = self.time_at(state.stamp) - self._trajectory.duration
        if silence or overdue < 0:
            return False
        miss = np.abs(state.q - self._trajectory.end).max()
        if finished and state.resting and miss <= self._tolerances.goal:
            return True
        if overdue > self._tolerances.settling_time:
            self.hold(state)
            cause = "The arm did not come to rest at the goal"
            if not finished:
                cause = "The controller did not finish the motion"
            raise ExecutionFailed(f"{cause}: it is {miss:.3g} rad away.")
        return False

    def brake(self, state: ArmState) -> None:
        """A stop that arrived after its own beginning would be a jump, so a late one is redone."""
        if self.braking:
            return
        self.braking, began, lead = True, time.monotonic(), LEAD
        now = self.time_at(state.now)
        while True:
            stopped = self._trajectory.stopped(now + lead * self._lead())
            if stopped.duration >= self._trajectory.duration:  # it is already braking
                return
            points = stopped.controller_points(since=now - LEAD)
            spent = time.monotonic() - began
            if spent < lead - LEAD / 3:
                break
            lead = 2.5 * spent + LEAD / 2
        self._trajectory = stopped
        self._replace(points, state)

    def _compare(self, state: ArmState, stamp: int, reference: Array, measured: Array) -> None:
        """Withdraw the motion from an arm that does not follow, so that it cannot resume."""
        errors, tolerances = np.abs(measured - reference), self._tolerances
        worst, error = int(errors.argmax()), float(errors.max())
        self.tracking_error = max(self.tracking_error, error)
        if error <= _BLOCKED_TOLERANCES * tolerances.goal:
            self._standing = None
        elif not self._standing or abs(measured - self._standing[0])[worst] > tolerances.goal:
            self._standing = measured, stamp
        blocked = self._standing and stamp - self._standing[1] > _BLOCKED_TIME * 1e9
        if blocked or not error <= tolerances.tracking:
            self.hold(state)
            raise ExecutionFailed(
                f"{self._names[worst]} fell {error:.3g} rad from the plan, so the arm "
                "was told to hold. Is it blocked, in a protective stop, or its drives off?"
            )

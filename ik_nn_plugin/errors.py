"""The errors that a user can cause."""

import enum
from collections.abc import Iterable
from typing import NamedTuple


class Error(Exception):
    """Bad input or an impossible request. The message names the cause."""


class UnknownName(Error):
    """A joint, link, frame, tool or key that does not exist."""

    def __init__(self, kind: str, name: object, valid: Iterable[str]) -> None:
        choices = ", ".join(valid)
        advice = f"Choose from: {choices}" if choices else "None is defined"
        super().__init__(f"Unknown {kind} '{name!s:.80}'. {advice}.")


class Reason(enum.Enum):
    """Why a pose has no joint values."""

    OUT_OF_REACH = "is out of reach"
    OUTSIDE_LIMITS = "is reachable only outside the joint limits"
    NOT_FOUND = "has no solution that the search found within its budget"


class NoSolution(Error):
    """Inverse kinematics has no answer. `index` is the pose's place in a path, from 0."""

    def __init__(
        self, message: str, reason: Reason = Reason.NOT_FOUND, index: int | None = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.index = index


class Contact(NamedTuple):
    """Two things that touch, or are nearer than the margin."""

    link: str  # or an attached object, or "tool"
    other: str  # an obstacle, or another link
    distance: float  # metres; 0 if they touch

    def __str__(self) -> str:
        if self.distance < 1e-5:
            return f"{self.link} touches {self.other}"
        gap = f"{1000 * self.distance:.3g} mm"
        return f"{self.link} comes within {gap} of {self.other}, inside the safety margin"


class NoPlan(Error):
    """There is no collision-free motion, or none was found."""


class Collision(NoPlan):
    """A motion is not clear. `time` is the second at which it first is not."""

    def __init__(self, message: str, contact: Contact, time: float = 0.0) -> None:
        super().__init__(message)
        self.contact, self.time = contact, time


class StartCollides(Collision):
    """The arm is in contact before it moves."""


class GoalCollides(Collision):
    """The goal is in contact, or inside the margin; for a pose, on every IK branch."""


class OutOfTime(NoPlan):
    """The search used up its steps, or its seconds."""


class Cancelled(NoPlan):
    """The caller stopped the search."""

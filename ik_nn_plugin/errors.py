"""The errors that a user can cause."""

import enum
from collections.abc import Iterable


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

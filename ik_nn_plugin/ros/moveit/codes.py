"""From the library's errors to MoveIt's codes."""

from typing import Any

from moveit_msgs.msg import MoveItErrorCodes as Codes

from ...errors import Collision, Error, GoalCollides, NoPlan, NoSolution, OutOfTime, StartCollides
from ..messages import Canceled, ExecutionFailed, NotReady, outcome_of
from ..world import UnknownFrame, UnknownLink


class Refusal(Error):
    """An error that has a code of its own."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


_CODES = {  # the more particular first
    StartCollides: Codes.START_STATE_IN_COLLISION,
    GoalCollides: Codes.GOAL_IN_COLLISION,
    Collision: Codes.INVALID_MOTION_PLAN,
    OutOfTime: Codes.TIMED_OUT,
    NoPlan: Codes.PLANNING_FAILED,
    NoSolution: Codes.NO_IK_SOLUTION,
    UnknownFrame: Codes.FRAME_TRANSFORM_FAILURE,
    UnknownLink: Codes.INVALID_LINK_NAME,
    Canceled: Codes.PREEMPTED,
    ExecutionFailed: Codes.CONTROL_FAILED,
}


def fill_code(reply: Any, error: Exception | None, logger: Any, moving: bool = False) -> None:
    code = reply.error_code
    if error is None:
        code.val = Codes.SUCCESS
        return
    code.val = next((v for kind, v in _CODES.items() if isinstance(error, kind)), Codes.FAILURE)
    if isinstance(error, Refusal):
        code.val = error.code
    elif isinstance(error, NotReady) and moving:
        code.val = Codes.CONTROL_FAILED
    code.message, code.source = outcome_of(error, logger).message, "ik_nn_plugin"

"""Saying why a pose has no answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import NoSolution, Reason
from ..inputs import Array
from ..model.robot import Robot
from .goals import MAX_TOLERANCE
from .labels import Wanted


class Reach(NamedTuple):
    """The best method for an arm, on any branch."""

    solves: Callable[[Array], bool]
    complete: bool  # whether its failure is a proof


@dataclass(frozen=True)
class Diagnosis:
    robot: Robot
    limited: Reach
    unlimited: Reach  # with no limits on the revolute joints
    branch: Wanted
    free: str

    def refusal(self, pose: Array, index: int | None) -> NoSolution:
        place = ", ".join(f"{value:.4g}" for value in pose[:3, 3].round(9) + 0.0)
        name = f"{'The pose' if index is None else f'Pose {index}'} at ({place}) m"
        distance = np.linalg.norm(pose[:3, 3] - self.robot.arm.origins[0, :3, 3])
        hint = " Positions are in metres." if distance > 20 * self.robot.reach[0] else ""
        if distance > self.robot.reach[0] + MAX_TOLERANCE:
            reason = Reason.OUT_OF_REACH
        elif self.limited.solves(pose):
            reason = Reason.NOT_FOUND
            if len(self.branch):
                message = f"{name} has answers, but none on the branch {self.branch}."
                return NoSolution(message, Reason.OUTSIDE_LIMITS, index)
        elif self.unlimited.solves(pose):
            reason = Reason.OUTSIDE_LIMITS
        else:
            reason = Reason.OUT_OF_REACH if self.limited.complete else Reason.NOT_FOUND
        if reason is Reason.NOT_FOUND and self.robot.dof < 6 and self.free == "none":
            hint = " With fewer than six joints most poses have none: free the spin or orientation."
        return NoSolution(f"{name} {reason.value}.{hint}", reason, index)

    def broken_path(self, pose: Array, index: int) -> NoSolution:
        """For the first pose of a path that cannot be followed."""
        if not self.limited.solves(pose):
            return self.refusal(pose, index)
        return NoSolution(
            f"Pose {index} cannot be reached without a jump: on the line to it, the arm leaves "
            "its reach, meets a joint limit, or flips at a singularity. Move the work, or turn "
            "the tool.",
            Reason.NOT_FOUND,
            index,
        )

"""Naming a six-axis arm's branches, and answering only on a named one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, Indices, finite
from ..model.layout import find_layout
from ..model.robot import Robot
from .methods import Method

WORDS = (("front", "back"), ("up", "down"), ("noflip", "flip"))
CONFDATA_JOINTS = [0, 3, 5]
_BOUNDARY = 1e-9  # rounding: nearer a singularity than this, a side counts as the first
_EITHER = 2e-5  # nearer than this, an answer serves for both sides
_QUADRANT = np.pi / 2

Wanted = str | Sequence[int]


class Label(NamedTuple):
    shoulder: str  # the wrist is in front of axis 1, or at its back
    elbow: str  # above the line from shoulder to wrist, or below it
    wrist: str  # joint 5 is past its straight position, or (flip) short of it

    def __str__(self) -> str:
        return " ".join(self)


class Sides:
    """Signed measures of the three sides, whatever the URDF's frames and axis signs."""

    def __init__(self, robot: Robot) -> None:
        if robot.dof != 6 or any(joint.kind == "prismatic" for joint in robot.arm.joints):
            raise Error(
                f"Branches are named only for six revolute joints, which {robot.name} lacks."
            )
        self._robot, self._layout = robot, find_layout(robot)
        self._up = self._forward = self._straight = 1.0
        axes, _, wrist = self._skeleton(np.zeros((1, 6)))
        self._up = -1.0 if axes[0, 0, 2] < -1e-6 else 1.0
        forward = np.cross(axes[0, 1], self._up * axes[0, 0])
        ahead = forward @ (wrist[0] - robot.arm.origins[0, :3, 3])
        self._forward = np.copysign(1, ahead if abs(ahead) > 0.1 * robot.reach[0] else forward[0])
        self._straight = -1.0 if axes[0, 3] @ axes[0, -1] < -1e-6 else 1.0

    def _skeleton(self, q: Array) -> tuple[Array, Array, Array]:
        """The axes, a point on each, and where axis 5 passes nearest axis 4, or 6 on a UR."""
        frames = self._robot.body_poses(q)[:, 1:]
        axes, points = frames[:, :, :3, 2], frames[:, :, :3, 3]
        other = 5 if self._layout and not self._layout.spherical else 3
        across = np.cross(axes[:, other], np.cross(axes[:, 4], axes[:, other]))
        along = _dot(points[:, other] - points[:, 4], across) / (_dot(axes[:, 4], across) + 1e-12)
        return axes, points, points[:, 4] + along[:, None] * axes[:, 4]

    def measure(self, q: Array) -> Array:
        """(n, 3): the wrist ahead of axis 1, the wrist ahead of the upper arm, and joint 5."""
        axes, points, wrist = self._skeleton(q)
        sideways = self._forward * axes[:, 1]
        shoulder = _dot(np.cross(sideways, self._up * axes[:, 0]), wrist - points[:, 0])
        end = points[:, 3] if self._layout and not self._layout.spherical else wrist
        elbow = _dot(np.cross(points[:, 2] - points[:, 1], end - points[:, 2]), sideways)
        bend = self._straight * _dot(np.cross(axes[:, 3], axes[:, -1]), axes[:, 4])
        return np.column_stack([shoulder, elbow, bend])

    def labels(self, q: Array) -> list[Label]:
        sides = (self.measure(q) < -_BOUNDARY).tolist()
        return [
            Label(WORDS[0][back], WORDS[1][back != behind], WORDS[2][flip])
            for back, behind, flip in sides
        ]

    def confdata(self, q: Array) -> tuple[int, int, int, int]:
        self._require_spherical()
        cf1, cf4, cf6 = np.floor(q[CONFDATA_JOINTS] / _QUADRANT + _BOUNDARY).astype(int).tolist()
        return cf1, cf4, cf6, int((self.measure(q[None])[0] < -_BOUNDARY) @ np.array([4, 2, 1]))

    def _require_spherical(self) -> None:
        if not (self._layout and self._layout.spherical):
            raise Error(
                f"confdata is for arms with a spherical wrist, which {self._robot.name} lacks."
            )

    def read(self, wanted: Wanted) -> tuple[Array, Robot]:
        """The signs of `measure` that suit a branch, and the robot with limits narrowed to it."""
        codes = np.array([[-1 if code & bit else 1 for bit in (4, 2, 1)] for code in range(8)])
        if isinstance(wanted, Label):
            wanted = str(wanted)
        if isinstance(wanted, str) and not any(map(str.isdigit, wanted)):
            sides = codes * np.column_stack([np.ones(8), codes[:, 0], np.ones(8)])
            suits, known = np.ones(8, bool), [word for pair in WORDS for word in pair]
            for word in wanted.lower().replace(",", " ").split():
                if word not in known:
                    raise UnknownName("branch", word, known)
                suits &= sides[:, known.index(word) // 2] == (-1) ** known.index(word)
            if not suits.any():
                raise Error(f"The branch '{wanted}' names both sides of a joint.")
            return codes[suits], self._robot

        self._require_spherical()
        parts = (
            wanted.strip("[]() ").replace(",", " ").split() if isinstance(wanted, str) else wanted
        )
        numbers = finite(parts, "confdata", (4,))
        if np.any(numbers % 1) or not 0 <= numbers[3] <= 7:
            raise Error("confdata is four whole numbers: cf1, cf4, cf6, and cfx from 0 to 7.")
        lower, upper = self._robot.limits.lower.copy(), self._robot.limits.upper.copy()
        lower[CONFDATA_JOINTS] = np.maximum(lower[CONFDATA_JOINTS], numbers[:3] * _QUADRANT)
        upper[CONFDATA_JOINTS] = np.minimum(upper[CONFDATA_JOINTS], (numbers[:3] + 1) * _QUADRANT)
        if np.any(lower > upper):
            raise Error(f"confdata {wanted} names a quadrant outside the joint limits.")
        return codes[[int(numbers[3])]], self._robot.with_limits(lower=lower, upper=upper)


class OnBranch:
    """A method whose answers on other branches are dropped."""

    def __init__(self, method: Method, sides: Sides, signs: Array) -> None:
        self.inner, self._sides, self._signs = method, sides, signs
        self.branches, self.complete = method.branches, method.complete

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        every = np.full((len(poses), self.branches, 6), np.nan)
        self.inner.solve(poses, seeds, every, counts)
        suits = np.arange(self.branches) < counts[:, None]
        agreement = self._sides.measure(every[suits])[:, None] * self._signs
        suits[suits] = agreement.min(axis=2).max(axis=1) > -_EITHER
        every[~suits] = np.nan
        order = np.argsort(~suits, axis=1, kind="stable")[:, : out.shape[1], None]
        out[:] = np.take_along_axis(every, order, axis=1)
        counts[:] = np.minimum(np.minimum(counts, suits.sum(axis=1)), out.shape[1])


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ni,ni->n", a, b)

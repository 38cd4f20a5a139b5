"""The arm that a network was trained for, and whether another is the same."""

from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..model.chain import AXIS, OFFSET, ORIGIN, frame_poses
from ..model.layout import Layout, find_layout
from ..model.poses import pose_from
from ..model.robot import Robot
from ..model.vectors import packed, unpacked
from .encoding import EULER, WRIST

_SAME_ARM = 0.01  # metres or radians; Newton steps absorb a calibration's worth of difference


class Fingerprint(NamedTuple):
    """The TCP's pose is `base @ (the end of chain) @ tool`."""

    chain: Array  # as in model.chain
    base: Array
    tool: Array

    def chain_poses(self, q: Array) -> Array:
        return frame_poses(self.chain, q, len(self.chain) - 1)[:, 0]


def fingerprint(robot: Robot, encoding: int) -> Fingerprint:
    """The chain runs from the first axis to the last; for EULER, from the base to the TCP."""
    if encoding == WRIST and (layout := find_layout(robot)) and layout.spherical:
        return of_layout(layout)
    chain = robot.chain.copy()
    if encoding != EULER:
        chain[0, :12] = packed(np.eye(4))
        chain[-1, :12] = packed(pose_from((0, 0, _nearest_previous_axis(chain[-2]))))
    return _with_ends(chain, robot)


def of_layout(layout: Layout) -> Fingerprint:
    """For a spherical wrist. It is the same whatever frames the URDF chose."""
    onto_y, back = pose_from(rpy=(-np.pi / 2, 0, 0)), pose_from(rpy=(np.pi / 2, 0, 0))
    origins = [
        np.eye(4),
        pose_from((layout.shoulder, layout.sideways, 0)) @ onto_y,
        back @ pose_from((0, 0, layout.upper_arm)) @ onto_y,
        back @ pose_from((0, 0, layout.forearm), (0, float(np.angle(layout.wrist_offset)), 0)),
        onto_y,
        back,
    ]
    rows = [[*packed(origins[j]), 0, j, layout.signs[j], layout.zeros[j]] for j in range(6)]
    chain = np.array([*rows, [*packed(np.eye(4)), 0, 0, 0, 0]], dtype=np.float64)
    return Fingerprint(chain, layout.base, layout.tool)


def match(trained: Fingerprint, robot: Robot, encoding: int) -> Fingerprint | None:
    """The trained chain between this robot's base and tool, if it is the same arm."""
    own = fingerprint(robot, encoding)
    if own.chain.shape != trained.chain.shape:
        return None
    frames = (own.chain - trained.chain)[1:-1, :12]
    joints = (own.chain - trained.chain)[:-1, 12:OFFSET]
    offsets = np.exp(1j * own.chain[:, OFFSET]) - np.exp(1j * trained.chain[:, OFFSET])
    if max(np.abs(part).max(initial=0) for part in (frames, joints, offsets)) >= _SAME_ARM:
        return None
    return (
        own._replace(chain=trained.chain) if encoding == WRIST else _with_ends(trained.chain, robot)
    )


def _with_ends(chain: Array, robot: Robot) -> Fingerprint:
    own, undone = unpacked(robot.chain), np.linalg.inv(unpacked(chain))
    return Fingerprint(chain, own[0] @ undone[0], undone[-1] @ own[-1])


def _nearest_previous_axis(row: Array) -> float:
    """How far along a joint's axis the one before it passes nearest; 0 if they are parallel."""
    axis, origin = row[AXIS : AXIS + 2], row[ORIGIN : ORIGIN + 2]
    return float(-(axis @ origin) / (axis @ axis)) if axis @ axis > 0.1 else 0.0

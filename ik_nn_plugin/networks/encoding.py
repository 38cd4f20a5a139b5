"""What a network sees of a pose, which is that of the end of its `Fingerprint` chain.

WRIST, for a spherical wrist: the wrist centre's radius and height, and the tool axis in the frame
    that faces the centre. The outputs are θ1 less that frame's heading, θ2, θ3, and the wrist's
    bend as a unit vector, which stays smooth through the singularity and gives both of its sides.
EULER, after Xiong and others: position and Z-Y-X angles. Two experts give three joints each.

The others serve any arm. An expert knows one patch of the joint space, and gives its joints.

ABOUT_BASE: the first joint only turns the problem and the last only spins the tool, so neither is
    learnt. The inputs are those measures of the last axis that a turn about the first leaves alone.
AXIS: the last joint is not learnt. The inputs are a point on its axis, and its direction.
FRAME: every joint is learnt, from the position and two axes.
"""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.chain import ORIGIN
from ..model.trig import atan2
from ..model.vectors import Frame, frame_of_pose, scale

NAMES = ("wrist", "euler", "about-base", "axis", "frame")
WRIST, EULER, ABOUT_BASE, AXIS, FRAME = range(len(NAMES))
INPUTS = (5, 6, 5, 6, 9)
MOST_INPUTS = max(INPUTS)
_LEVER = 0.5  # what a unit vector counts for, beside a position in arm lengths
_SOFTENING = 0.01  # keeps the inputs smooth where the last axis lies on the first


def learnt_joints(encoding: int, dof: int) -> range:
    """The joints that an expert of a patch gives."""
    return range(encoding == ABOUT_BASE, dof - (encoding != FRAME))


def arm_length(chain: Array) -> float:
    return max(float(np.linalg.norm(chain[1:, ORIGIN : ORIGIN + 3], axis=1).sum()), 0.1)


@subroutine
def encode(encoding: int, length: float, pose: Frame, inputs: Array) -> None:
    x, y, z, origin = pose
    if encoding == WRIST:
        heading_x, heading_y, radius = _heading(pose)
        inputs[0], inputs[1], inputs[4] = radius, origin[2], z[2]
        inputs[2] = z[0] * heading_x + z[1] * heading_y
        inputs[3] = z[1] * heading_x - z[0] * heading_y
    elif encoding == EULER:
        inputs[0], inputs[1], inputs[2] = origin
        inputs[3], inputs[5] = atan2(x[1], x[0]), atan2(y[2], z[2])
        inputs[4] = atan2(-x[2], math.hypot(x[0], x[1]))
    elif encoding == ABOUT_BASE:
        (px, py, pz), (ax, ay, az) = scale(1 / length, origin), scale(_LEVER, z)
        shrink = 1 / math.sqrt(px * px + py * py + ax * ax + ay * ay + _SOFTENING)
        inputs[0], inputs[1], inputs[2] = pz, az, (px * px + py * py) * shrink
        inputs[3], inputs[4] = (px * ax + py * ay) * shrink, (px * ay - py * ax) * shrink
    else:
        inputs[0], inputs[1], inputs[2] = scale(1 / length, origin)
        inputs[3], inputs[4], inputs[5] = scale(_LEVER, z)
        inputs[6], inputs[7], inputs[8] = scale(_LEVER, x)


@inlined
def _heading(pose: Frame) -> tuple[float, float, float]:
    """The level unit vector toward the origin of `pose`, and the distance to it."""
    x, y, _ = pose[3]
    radius = math.sqrt(x * x + y * y)
    return (x / radius, y / radius, radius) if radius > 0 else (1.0, 0.0, 0.0)


@inlined
def base_turn(length: float, reached: Frame, target: Frame) -> float:
    """The turn about the first axis that brings the last axis of `reached` nearest the target's."""
    sine = cosine = 0.0
    for k, weight in ((2, _LEVER), (3, 1 / length)):
        a, b = scale(weight, reached[k]), scale(weight, target[k])
        sine += a[0] * b[1] - a[1] * b[0]
        cosine += a[0] * b[0] + a[1] * b[1]
    return atan2(sine, cosine)


@kernel
def encode_all(encoding: int, length: float, poses: Array) -> Array:
    """(n, MOST_INPUTS), of which the first INPUTS[encoding] count."""
    inputs = np.zeros((len(poses), MOST_INPUTS))
    for n in range(len(poses)):
        encode(encoding, length, frame_of_pose(poses[n]), inputs[n])
    return inputs

"""What a network sees and says, chosen so that the map between them is smooth.

Inputs: the wrist centre's radius and height, and the tool axis in the frame that faces the
centre. Joint 1 only turns the problem and joint 6 only spins the tool, so neither needs learning.
Outputs: θ1 less that frame's heading, θ2, θ3, and the wrist's bend as a unit vector, which stays
smooth through the wrist singularity and gives both of its sides.
One expert learns each side of the shoulder and the elbow, because IK is a function only there.
"""

import numpy as np

from ..inputs import Array, Indices
from ..model.layout import Layout

INPUTS, OUTPUTS, EXPERTS = 5, 6, 4


def encode(wrists: Array) -> tuple[Array, Array]:
    """(n, INPUTS) and the headings, for the wrist's (n, 4, 4) poses."""
    centre, axis = wrists[:, :3, 3].T, wrists[:, :3, 2].T
    heading = np.arctan2(centre[1], centre[0])
    level = (axis[0] + 1j * axis[1]) * np.exp(-1j * heading)
    radius = np.hypot(centre[0], centre[1])
    return np.column_stack([radius, centre[2], level.real, level.imag, axis[2]]), heading


def expert_of(layout: Layout, angles: Array) -> Indices:
    return 2 * (layout.ahead(angles) < 0) + (np.sin(angles[:, 2]) < 0)


def targets(angles: Array, heading: Array) -> Array:
    """(n, OUTPUTS) for one expert's samples, with its angles unwrapped about their mean."""
    arm = angles[:, :3] - np.outer(heading, (1, 0, 0))
    mean = np.angle(np.exp(1j * arm).mean(axis=0))
    arm = mean + np.angle(np.exp(1j * (arm - mean)))
    lean = np.sin(angles[:, 4]) * np.exp(1j * angles[:, 3])
    return np.column_stack([arm, lean.real, lean.imag, np.cos(angles[:, 4])])


def decode(layout: Layout, wrists: Array, heading: Array, outputs: Array) -> Array:
    """(n, 2 * experts, 6) angles θ from (n, experts, OUTPUTS)."""
    angles = np.zeros(outputs.shape)
    angles[..., :3] = outputs[..., :3]
    angles[..., 0] += heading[:, None]
    angles[..., 3] = np.arctan2(outputs[..., 4], outputs[..., 3])
    angles[..., 4] = np.arctan2(np.hypot(outputs[..., 3], outputs[..., 4]), outputs[..., 5])
    unspun = layout.wrist_fk(angles.reshape(-1, 6)).reshape(*outputs.shape[:2], 4, 4)
    spin = np.einsum("neij,ni->nej", unspun[..., :3, :2], wrists[:, :3, 0])
    angles[..., 5] = np.arctan2(spin[..., 1], spin[..., 0])
    flipped = angles * (1, 1, 1, 1, -1, 1) + (0, 0, 0, np.pi, 0, np.pi)
    return np.concatenate([angles, flipped], axis=1)

"""What the experts learn from: samples of the arm's forward kinematics, sorted and encoded."""

import itertools
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..model.chain import MULTIPLIER, OFFSET, jacobians, periodic_joints
from ..model.layout import find_layout
from ..model.robot import Robot
from ..networks.encoding import (
    ABOUT_BASE,
    AXIS,
    EULER,
    FRAME,
    INPUTS,
    WRIST,
    arm_length,
    encode_all,
    learnt_joints,
)
from ..networks.fingerprint import Fingerprint
from ..networks.network_file import WRIST_EXPERTS

_LEAST_FOR_AN_EXPERT = 40
_SAMPLES_A_PATCH, _MOST_PATCHES = 400, 700  # more are slower to ask than they save
_FINEST_PATCH = 0.5  # radians or metres; smaller ones only cost time
_OVERLAP = 0.1  # of a patch's width, on each side; a redundant arm needs none
_GATE_ROOM = 1.02  # a gate's size, over that of the box around its expert's samples


class Lesson(NamedTuple):
    """For experts that have equally many samples."""

    inputs: Array  # (experts, samples, inputs)
    outputs: Array


def choose_encoding(robot: Robot) -> int:
    if (layout := find_layout(robot)) and layout.spherical:
        return WRIST
    joints = robot.arm.joints
    leaders = {joint.leader for joint in joints}
    first, last = (
        joint.kind != "prismatic" and joint.leader is None and joint.name not in leaders
        for joint in (joints[0], joints[-1])
    )
    return FRAME if not last or robot.dof < 3 else ABOUT_BASE if first else AXIS


def inputs_at(arm: Fingerprint, encoding: int, q: Array) -> Array:
    return encode_all(encoding, arm_length(arm.chain), arm.chain_poses(q))[:, : INPUTS[encoding]]


def wrist_lessons(arm: Fingerprint, q: Array) -> list[Lesson]:
    """A lesson for each side of the shoulder and the elbow: IK is a function only there."""
    angles = q * arm.chain[:-1, MULTIPLIER] + arm.chain[:-1, OFFSET]
    centres = arm.chain_poses(q)[:, :3, 3]
    angles[:, 0] -= np.arctan2(centres[:, 1], centres[:, 0])
    sides = 2 * (np.cos(angles[:, 0]) < 0) + (np.sin(angles[:, 2]) < 0)
    inputs, lessons = inputs_at(arm, WRIST, q), []
    for side in range(WRIST_EXPERTS):
        if (own := sides == side).sum() >= _LEAST_FOR_AN_EXPERT:
            lean = np.sin(angles[own, 4]) * np.exp(1j * angles[own, 3])
            bend = lean.real, lean.imag, np.cos(angles[own, 4])
            outputs = np.column_stack([_about_mean(angles[own, :3]), *bend])
            lessons.append(Lesson(inputs[None, own], outputs[None]))
    return lessons


def euler_lesson(arm: Fingerprint, q: Array) -> Lesson:
    """The same inputs for two experts, of which one learns the arm and one the wrist."""
    inputs = inputs_at(arm, EULER, q)
    inputs[:, 3:] = _about_mean(inputs[:, 3:])
    return Lesson(np.array([inputs, inputs]), np.array([q[:, :3], q[:, 3:]]))


def _about_mean(angles: Array) -> Array:
    """Each column on the turn around its mean direction."""
    mean = np.angle(np.exp(1j * angles).mean(axis=0))
    return mean + np.angle(np.exp(1j * (angles - mean)))


def patch_lesson(
    arm: Fingerprint, encoding: int, box: Array, samples: int, random: np.random.Generator
) -> tuple[Lesson, Array]:
    """The lesson, and each expert's patch, for joints inside the (2, dof) `box`.

    Where an arm folds, two answers to one pose can share a patch. Their Jacobians are of opposite
    orientation, so such a patch has an expert for each.
    """
    dof, learnt = box.shape[1], list(learnt_joints(encoding, box.shape[1]))
    spare = np.maximum(box[1] - box[0] - 2 * np.pi, 0) * periodic_joints(arm.chain)
    one_turn = box + np.outer((0.5, -0.5), spare)
    cells = _cut(one_turn[:, learnt], min(max(samples // _SAMPLES_A_PATCH, 1), _MOST_PATCHES))
    rows, inputs, outputs, patches = samples // len(cells), [], [], []
    for lower, upper in random.permutation(cells):  # so that any cut in a long list is even
        q, margin = np.zeros((rows, dof)), _OVERLAP * (dof <= 6) * (upper - lower)
        q[:, learnt] = random.uniform(lower - margin, upper + margin, (rows, len(learnt)))
        motions = jacobians(arm.chain, q)
        sides = np.linalg.det(motions @ motions[0].T) > 0 if dof <= 6 else np.ones(rows, bool)
        for side in (sides, ~sides):
            if side.sum() >= _LEAST_FOR_AN_EXPERT:
                own = np.resize(q[side], q.shape)
                inputs.append(inputs_at(arm, encoding, own))
                outputs.append(own[:, learnt])
                patches.append((lower, upper))
    return Lesson(np.array(inputs), np.array(outputs)), np.array(patches)


def _cut(box: Array, most: int) -> Array:
    """(cells, 2, joints): the box in at most `most` equal cells, as near to cubes as may be."""
    counts, widths = np.ones(box.shape[1], int), box[1] - box[0]
    while True:
        j = np.argmax(widths / counts)
        if (
            widths[j] / counts[j] <= _FINEST_PATCH
            or counts.prod() // counts[j] * (counts[j] + 1) > most
        ):
            break
        counts[j] += 1
    corners = np.array(list(itertools.product(*map(range, counts))))
    return box[0] + np.stack([corners, corners + 1], axis=1) * widths / counts


def gates_around(inputs: Array) -> Array:
    """(experts, inputs, 1 + inputs): offsets and matrices that take each expert's samples into
    the cube ±1, along their principal axes."""
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(centred.swapaxes(1, 2) @ centred)[1]
    along = inputs @ axes
    least, greatest = along.min(axis=1), along.max(axis=1)
    halves = _GATE_ROOM * (greatest - least) / 2 + 0.01  # with room for a calibrated arm's poses
    offsets = -(least + greatest) / 2
    return np.concatenate([offsets[..., None], axes.swapaxes(1, 2)], axis=2) / halves[..., None]

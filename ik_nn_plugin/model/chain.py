"""Forward kinematics and the Jacobian, on an arm packed into one array.

A chain has a row for each moving joint and a last one for the TCP. A row holds the joint's
frame in the one before, then the columns named below. The joint moves along or about its z, by
MULTIPLIER * q[DRIVER] + OFFSET; a mimic joint shares its leader's DRIVER.
"""

import numpy as np

from ..errors import Error
from ..inputs import Array, Mask
from ..jit import inlined, kernel
from .arm import MAX_JOINTS, Arm
from .trig import cos_sin
from .vectors import (
    IDENTITY,
    ZERO,
    Frame,
    Vector,
    add,
    compose,
    cross,
    frame_at,
    norm,
    packed,
    put_frame,
    put_pose,
    put_vector,
    scale,
    spun,
    subtract,
    vector_at,
)

AXIS, ORIGIN = 6, 9  # where a frame's z and origin start
SLIDES, DRIVER, MULTIPLIER, OFFSET = 12, 13, 14, 15


def pack_chain(arm: Arm, joint_names: list[str], tcp: Array) -> Array:
    rows = [
        [
            *packed(origin),
            joint.kind == "prismatic",
            joint_names.index(joint.leader or joint.name),
            joint.multiplier,
            joint.offset,
        ]
        for joint, origin in zip(arm.joints, arm.origins)
    ]
    return np.array([*rows, [*packed(arm.origins[-1] @ tcp), 0, 0, 0, 0]], dtype=np.float64)


def require_chain(chain: Array, dof: int) -> None:
    """For one read from a file, since kernels do not check their indices."""
    if len(chain) > MAX_JOINTS + 1 or set(chain[:-1, DRIVER]) != set(range(dof)):
        raise Error(f"its fingerprint is not that of an arm with {dof} joints.")


def periodic_joints(chain: Array) -> Mask:
    """Whether a whole turn of each joint leaves the arm as it was."""
    rows = chain[:-1]
    changes = (rows[:, SLIDES] > 0) | (rows[:, MULTIPLIER] % 1 > 0)
    return np.bincount(rows[:, DRIVER].astype(int), changes) == 0


@inlined
def place_frames(chain: Array, q: Array, frames: Array) -> Frame:
    """Write each row's frame, in the base frame, into `frames`, and return the TCP's."""
    frame = IDENTITY
    last = len(chain) - 1
    for i in range(last):
        x, y, z, origin = compose(frame, frame_at(chain, i))
        position = chain[i, MULTIPLIER] * q[np.uint64(chain[i, DRIVER])] + chain[i, OFFSET]
        if chain[i, SLIDES]:
            frame = (x, y, z, add(origin, scale(position, z)))
        else:
            c, s = cos_sin(position)
            frame = spun((x, y, z, origin), c, s)
        put_frame(frames, i, frame)
    frame = compose(frame, frame_at(chain, last))
    put_frame(frames, last, frame)
    return frame


@inlined
def fill_jacobian(chain: Array, frames: Array, jacobian: Array) -> None:
    """Write a row a joint: the TCP's linear, then angular velocity, in the base's axes."""
    mimics = len(chain) - 1 > len(jacobian)
    if mimics:
        jacobian.fill(0.0)
    for i in range(len(chain) - 1):
        linear, angular = _motion(chain, frames, i)
        row = np.uint64(chain[i, DRIVER])
        if mimics:
            linear = add(linear, vector_at(jacobian, row, 0))
            angular = add(angular, vector_at(jacobian, row, 3))
        put_vector(jacobian, row, 0, linear)
        put_vector(jacobian, row, 3, angular)


@inlined
def _motion(chain: Array, frames: Array, i: int) -> tuple[Vector, Vector]:
    """The TCP's linear and angular velocity from row `i`, at unit speed of its driver."""
    axis = scale(chain[i, MULTIPLIER], vector_at(frames, i, AXIS))
    lever = subtract(vector_at(frames, len(chain) - 1, ORIGIN), vector_at(frames, i, ORIGIN))
    return (axis, ZERO) if chain[i, SLIDES] else (cross(axis, lever), axis)


@kernel
def frame_poses(chain: Array, q: Array, first: int) -> Array:
    """(n, rows - first, 4, 4): the poses of the chain's rows from `first` on."""
    frames = np.empty((len(chain), 12))
    poses = np.empty((len(q), len(chain) - first, 4, 4))
    for n in range(len(q)):
        place_frames(chain, q[n], frames)
        for i in range(first, len(chain)):
            put_pose(poses[n, i - first], frame_at(frames, i))
    return poses


@kernel
def jacobians(chain: Array, q: Array) -> Array:
    frames = np.empty((len(chain), 12))
    result = np.empty((len(q), q.shape[1], 6))
    for n in range(len(q)):
        place_frames(chain, q[n], frames)
        fill_jacobian(chain, frames, result[n])
    return result


@kernel
def tcp_speeds(chain: Array, q: Array, qd: Array) -> Array:
    """In metres a second, for (dof, n) arrays."""
    frames, speeds = np.empty((len(chain), 12)), np.empty(q.shape[1])
    for n in range(len(speeds)):
        place_frames(chain, q[:, n], frames)
        velocity = ZERO
        for i in range(len(chain) - 1):
            speed = qd[int(chain[i, DRIVER]), n]
            velocity = add(velocity, scale(speed, _motion(chain, frames, i)[0]))
        speeds[n] = norm(velocity)
    return speeds

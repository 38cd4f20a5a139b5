"""Poses as 4x4 arrays: building them, and checking the ones that users give."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..errors import Error
from ..inputs import Array, RowName, finite, floats, name_of
from ..jit import inlined, kernel
from .vectors import (
    IDENTITY,
    Frame,
    Vector,
    add,
    cross,
    dot,
    frame_of_pose,
    put_pose,
    rotate,
    scale,
    subtract,
    unrotate,
    vector_at,
)

# How far RᵀR may be from the identity: rounding to four decimals passes, a scale of 1.001 fails.
MAX_SKEW = 5e-4
# Quaternions typed with two decimals pass.
MAX_QUATERNION_ERROR = 1e-2
MAX_DISTANCE = 1e6


def pose_from(xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Array:
    """A pose from metres, and roll, pitch and yaw in radians about fixed axes, as in URDF."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", finite(rpy, "rpy", (3,))).as_matrix()
    pose[:3, 3] = finite(xyz, "xyz", (3,))
    return pose


def poses_from_rows(rows: ArrayLike, name: RowName = "Pose {}".format) -> Array:
    """(n, 4, 4) poses from rows of x, y, z, qx, qy, qz, qw."""
    table = floats(rows, "The list of poses")
    poses = np.empty((len(table), 4, 4)) if table.shape[1:] == (7,) else None
    if poses is not None and (index := _fill_poses(table, poses)) < 0:
        return poses
    finite(table, "The list of poses", (-1, 7))
    raise Error(
        f"{name_of(index, name)} has a quaternion of length {math.hypot(*table[index, 3:]):g}, "
        "not 1. Give qx, qy, qz, qw of a unit quaternion; no rotation is 0, 0, 0, 1."
    )


@kernel
def _fill_poses(rows: Array, poses: Array) -> int:
    """Return the first row that is no pose, or -1. SciPy's Rotation is too slow for one pose."""
    for i in range(len(rows)):
        origin, v, w = vector_at(rows, i, 0), vector_at(rows, i, 3), rows[i, 6]
        square = dot(v, v) + w * w
        if not abs(math.sqrt(square) - 1) <= MAX_QUATERNION_ERROR or not math.isfinite(sum(origin)):
            return i
        for k in range(3):
            across = cross(v, IDENTITY[k])
            axis = add(IDENTITY[k], scale(2 / square, add(scale(w, across), cross(v, across))))
            poses[i, 0, k], poses[i, 1, k], poses[i, 2, k] = axis
            poses[i, k, 3], poses[i, 3, k] = origin[k], 0.0
        poses[i, 3, 3] = 1.0
    return -1


def rows_from_poses(poses: Array) -> Array:
    """Rows of x, y, z, qx, qy, qz, qw from (n, 4, 4) poses."""
    return np.hstack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def halfway(first: Array, second: Array) -> Array:
    """The poses midway along straight lines, and shortest turns, between two (n, 4, 4) stacks."""
    middle = (first + second) / 2
    half_turn = Rotation.from_rotvec(turns(first, second) / 2)
    middle[:, :3, :3] = first[:, :3, :3] @ half_turn.as_matrix()
    return middle


def turns(first: Array, second: Array) -> Array:
    """Rotation vectors from `first` to `second`, each in the first's frame."""
    return Rotation.from_matrix(first[:, :3, :3].swapaxes(1, 2) @ second[:, :3, :3]).as_rotvec()


def gaps(first: Array, second: Array) -> tuple[Array, Array]:
    """Distances in metres and angles in radians between two (n, 4, 4) stacks."""
    distances = np.linalg.norm(first[:, :3, 3] - second[:, :3, 3], axis=1)
    return distances, np.linalg.norm(turns(first, second), axis=1)


def rigid_pose(pose: ArrayLike, name: str = "The pose") -> Array:
    """The rigid pose nearest a rounded one. Refuses what is not a rounded pose."""
    return _made_rigid(finite(pose, name, (4, 4))[None], name)[0]


def rigid_poses(poses: ArrayLike) -> Array:
    """`rigid_pose` for an (n, 4, 4) stack."""
    stack = finite(poses, "The list of poses", (-1, 4, 4), (0,))
    return _made_rigid(stack.reshape(-1, 4, 4), "Pose {}".format)


def _made_rigid(poses: Array, name: RowName) -> Array:
    rigid = np.empty_like(poses)
    index = _make_rigid(poses, rigid)
    if index < 0:
        return rigid
    pose = poses[index]
    if np.abs(pose[3] - (0, 0, 0, 1)).max() > MAX_SKEW:
        fault = "does not end with the row 0, 0, 0, 1. Is it transposed?"
    elif np.linalg.norm(pose[:3, 3] / MAX_DISTANCE, np.inf) > 0.5:
        fault = "is hundreds of kilometres away. Positions are in metres."
    elif np.linalg.slogdet(pose[:3, :3])[0] < 0:
        fault = "is mirrored: its axes are left-handed."
    else:
        fault = "is scaled or sheared: its rotation's columns must be orthonormal."
    raise Error(f"{name_of(index, name)} {fault}")


@kernel
def _make_rigid(poses: Array, rigid: Array) -> int:
    """Fill `rigid`, and return the index of the first pose that is too far from it, or -1."""
    for i in range(len(poses)):
        valid, frame = nearest_rigid(poses[i])
        if not valid:
            return i
        put_pose(rigid[i], frame)
    return -1


@inlined
def nearest_rigid(pose: Array) -> tuple[bool, Frame]:
    """Whether `pose` is a rounded rigid pose, and if so the nearest exact one. NaN is not."""
    frame = frame_of_pose(pose)
    x, y, z, origin = frame
    skew = math.sqrt(
        (dot(x, x) - 1) ** 2 + (dot(y, y) - 1) ** 2 + (dot(z, z) - 1) ** 2
        + dot(x, y) ** 2 + dot(y, z) ** 2 + dot(z, x) ** 2
    )  # fmt: skip
    last_row = abs(pose[3, 0]) + abs(pose[3, 1]) + abs(pose[3, 2]) + abs(pose[3, 3] - 1)
    valid = (
        skew <= MAX_SKEW
        and last_row <= MAX_SKEW
        and dot(cross(x, y), z) > 0
        and dot(origin, origin) < MAX_DISTANCE**2
    )
    while valid and skew > 1e-14:
        x, y, z = _straightened(frame, x), _straightened(frame, y), _straightened(frame, z)
        frame = (x, y, z, origin)
        skew *= 2 * skew
    return valid, frame


@inlined
def _straightened(frame: Frame, axis: Vector) -> Vector:
    """One Newton-Schulz step toward the polar factor, which squares the skew."""
    return subtract(scale(1.5, axis), scale(0.5, rotate(frame, unrotate(frame, axis))))

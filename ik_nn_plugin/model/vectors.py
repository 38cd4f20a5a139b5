"""Vectors and frames as tuples, which compiled code keeps in registers.

A frame is (x axis, y axis, z axis, origin), each written in the parent frame.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array
from ..jit import inlined

Vector = tuple[float, float, float]
Frame = tuple[Vector, Vector, Vector, Vector]
Row = int | np.uint64

ZERO = (0.0, 0.0, 0.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)


@inlined
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scale(k: float, a: Vector) -> Vector:
    return k * a[0], k * a[1], k * a[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inlined
def rotate(frame: Frame, v: Vector) -> Vector:
    """A direction of `frame`, in its parent."""
    return add(add(scale(v[0], frame[0]), scale(v[1], frame[1])), scale(v[2], frame[2]))


@inlined
def unrotate(frame: Frame, v: Vector) -> Vector:
    """A direction of the parent, in `frame`."""
    return dot(frame[0], v), dot(frame[1], v), dot(frame[2], v)


@inlined
def transform(frame: Frame, point: Vector) -> Vector:
    return add(rotate(frame, point), frame[3])


@inlined
def compose(a: Frame, b: Frame) -> Frame:
    return rotate(a, b[0]), rotate(a, b[1]), rotate(a, b[2]), transform(a, b[3])


@inlined
def vector_at(table: Array, row: Row, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@inlined
def put_vector(table: Array, row: Row, column: int, v: Vector) -> None:
    table[row, column], table[row, column + 1], table[row, column + 2] = v


@inlined
def frame_at(table: Array, row: Row) -> Frame:
    """The frame in the first twelve numbers of a row."""
    x, y = vector_at(table, row, 0), vector_at(table, row, 3)
    return x, y, vector_at(table, row, 6), vector_at(table, row, 9)


@inlined
def put_frame(table: Array, row: Row, frame: Frame) -> None:
    put_vector(table, row, 0, frame[0])
    put_vector(table, row, 3, frame[1])
    put_vector(table, row, 6, frame[2])
    put_vector(table, row, 9, frame[3])


@inlined
def frame_of_pose(pose: Array) -> Frame:
    return (
        (pose[0, 0], pose[1, 0], pose[2, 0]),
        (pose[0, 1], pose[1, 1], pose[2, 1]),
        (pose[0, 2], pose[1, 2], pose[2, 2]),
        (pose[0, 3], pose[1, 3], pose[2, 3]),
    )


@inlined
def put_pose(pose: Array, frame: Frame) -> None:
    for k in range(4):
        pose[0, k], pose[1, k], pose[2, k] = frame[k]
        pose[3, k] = 1.0 if k == 3 else 0.0


def packed(pose: ArrayLike) -> Array:
    """A 4x4 pose as the twelve numbers that `frame_at` reads."""
    return np.asarray(pose)[:3].T.ravel()


def unpacked(table: Array) -> Array:
    """(n, 4, 4) poses from the first twelve numbers of each row."""
    poses = np.tile(np.eye(4), (len(table), 1, 1))
    poses[:, :3] = table[:, :12].reshape(-1, 4, 3).swapaxes(1, 2)
    return poses


@inlined
def inverse(frame: Frame) -> Frame:
    x, y, z, origin = frame
    back = scale(-1.0, unrotate(frame, origin))
    return (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2]), back


@inlined
def spun(frame: Frame, c: float, s: float) -> Frame:
    """`frame` turned about its own z, by the angle with this cosine and sine."""
    x, y, z, origin = frame
    return add(scale(c, x), scale(s, y)), subtract(scale(c, y), scale(s, x)), z, origin

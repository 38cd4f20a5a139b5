"""What a link or a tool is made of: mass, and solid shapes."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array, Indices

# Each primitive's size, in metres, under URDF's names. A cylinder's axis is its z.
SIZE_NAMES = {"box": ("size",), "cylinder": ("radius", "length"), "sphere": ("radius",)}


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (n, 3)
    triangles: Indices  # (m, 3)


@dataclass(frozen=True, eq=False)
class Shape:
    """A solid, centred on `pose` in the frame of whatever carries it.

    `size` is (x, y, z) for a box, (radius, length) for a cylinder and (radius,) for a sphere.
    A mesh has its scale there, and either its triangles in `mesh` or a `file`, not yet opened.
    """

    kind: str
    size: tuple[float, ...]
    pose: Array = field(default_factory=lambda: np.eye(4))
    file: str = ""
    mesh: Mesh | None = None

    def moved(self, pose: Array) -> "Shape":
        return replace(self, pose=pose @ self.pose)


def mass_moments(mass: float, pose_centre: Array, inertia: ArrayLike = 0.0) -> Array:
    """The 4x4 second moments of a body's mass. They add, and move by `moved_moments`.

    `inertia` is the 3x3 tensor about the centre of mass, in the axes of `pose_centre`.
    """
    tensor = np.broadcast_to(np.asarray(inertia, dtype=float), (3, 3))
    moments = np.zeros((4, 4))
    moments[:3, :3] = np.trace(tensor) / 2 * np.eye(3) - tensor
    moments[3, 3] = mass
    return moved_moments(moments, pose_centre)


def moved_moments(moments: Array, pose: Array) -> Array:
    return pose @ moments @ pose.T


def inertia_tensor(moments: Array) -> Array:
    """The 3x3 inertia about the frame's origin."""
    return np.trace(moments[:3, :3]) * np.eye(3) - moments[:3, :3]


@dataclass(frozen=True, eq=False)
class Body:
    """Links that move as one, in the frame of the joint that carries them."""

    name: str
    moments: Array | None  # None where no link states its inertia
    shapes: tuple[Shape, ...] = ()

    def carrying(self, other: "Body", pose_other: Array) -> "Body":
        moments = self.moments
        if other.moments is not None:
            moments = moved_moments(other.moments, pose_other) + (0 if moments is None else moments)
        shapes = tuple(shape.moved(pose_other) for shape in other.shapes)
        return Body(self.name, moments, self.shapes + shapes)

"""Triangles to draw."""

from collections.abc import Iterable

import numpy as np

from ..inputs import Array
from ..model.meshes import surface
from ..model.parts import SIZE_NAMES, Mesh, Shape

_GRID = 40  # cells along a mesh that is too fine to draw


def joined_mesh(shapes: Iterable[Shape], most: int) -> Mesh:
    """In the frame that carries the shapes. Unread mesh files are left out.

    A mesh of more than `most` triangles is coarsened.
    """
    vertices, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for shape in shapes:
        if shape.kind in SIZE_NAMES or shape.mesh is not None:
            mesh = surface(shape)
            mesh = _coarsened(mesh) if len(mesh.triangles) > most else mesh
            vertices.append(placed(mesh.vertices, shape.pose))
            triangles.append(mesh.triangles + count)
            count += len(mesh.vertices)
    return Mesh(np.vstack(vertices), np.vstack(triangles))


def placed(points: Array, pose: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


def _coarsened(mesh: Mesh) -> Mesh:
    """Vertices in one cell of a grid become one."""
    cells = np.round(mesh.vertices * _GRID / (np.ptp(mesh.vertices, axis=0).max() + 1e-9))
    _, kept, merged = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    triangles = merged.ravel()[mesh.triangles]
    return Mesh(mesh.vertices[kept], triangles[(triangles != np.roll(triangles, 1, 1)).all(axis=1)])

"""Triangles for an arm's primitive shapes."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from ..inputs import Array, Indices
from ..model.parts import SIZE_NAMES, Body, Shape

_SIDES = 20


def body_mesh(body: Body) -> tuple[Array, Indices]:
    """(n, 3) vertices in the body's frame, and (m, 3) triangles. Mesh files are left out."""
    vertices, triangles = np.empty((0, 3)), np.empty((0, 3), np.int64)
    for shape in body.shapes:
        if shape.kind in SIZE_NAMES and min(shape.size) > 1e-6:
            points = _outline(shape)
            triangles = np.vstack([triangles, _outward_triangles(points) + len(vertices)])
            vertices = np.vstack([vertices, points @ shape.pose[:3, :3].T + shape.pose[:3, 3]])
    return vertices, triangles


def _outline(shape: Shape) -> Array:
    if shape.kind == "box":
        return np.array(list(product((-0.5, 0.5), repeat=3))) * shape.size
    radius = shape.size[0]
    if shape.kind == "cylinder":
        rings = [(radius, -shape.size[1] / 2), (radius, shape.size[1] / 2)]
    else:
        rings = [(radius * np.cos(a), radius * np.sin(a)) for a in np.linspace(-1.4, 1.4, 9)]
    around = np.arange(_SIDES) * 2 * np.pi / _SIDES
    return np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in rings for a in around])


def _outward_triangles(points: Array) -> Indices:
    triangles = ConvexHull(points).simplices
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles

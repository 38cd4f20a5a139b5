"""Obstacles packed for the kernels, and the distance from points to one of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, subroutine
from ..model.meshes import surface
from ..model.parts import Shape
from ..model.vectors import (
    Vector,
    cross,
    dot,
    frame_at,
    norm,
    packed,
    scale,
    subtract,
    unrotate,
    vector_at,
)
from ..model.wide import Wide, if_negative
from .hierarchy import HALF, LINK, build_tree

# An item is a primitive's frame and half sides, or a triangle's corners; then its kind and owner.
_HALF_SIDES, KIND, OWNER = 12, 15, 16
_KINDS = ("box", "cylinder", "sphere", "mesh")
_BOX, _CYLINDER, _SPHERE, _TRIANGLE = range(4)


class Obstacles(NamedTuple):
    boxes: Array  # a tree over the items
    items: Array


def pack_obstacles(objects: Sequence[Sequence[Shape]]) -> Obstacles:
    """Each object's number is the OWNER of its items."""
    owned = [(shape, owner) for owner, shapes in enumerate(objects) for shape in shapes]
    rows = [_primitive_row(shape, owner) for shape, owner in owned if shape.mesh is None]
    items = np.array(rows).reshape(-1, OWNER + 1)
    axes = np.abs(items[:, :9].reshape(-1, 3, 3))
    halves = np.einsum("nij,ni->nj", axes, items[:, _HALF_SIDES:KIND])
    parts = [(items, items[:, 9:12], halves)]
    parts += [_triangle_rows(shape, owner) for shape, owner in owned if shape.mesh is not None]
    items, centres, halves = (np.concatenate(column) for column in zip(*parts))
    return Obstacles(build_tree(centres, halves, False), items)


def _primitive_row(shape: Shape, owner: int) -> list[float]:
    size = shape.size
    if shape.kind == "box":
        halves = [side / 2 for side in size]
    else:
        halves = [size[0], size[0], size[1] / 2 if shape.kind == "cylinder" else size[0]]
    return [*packed(shape.pose).tolist(), *halves, _KINDS.index(shape.kind), owner]


def _triangle_rows(shape: Shape, owner: int) -> tuple[Array, Array, Array]:
    mesh = surface(shape)
    corners = (mesh.vertices @ shape.pose[:3, :3].T + shape.pose[:3, 3])[mesh.triangles]
    items = np.zeros((len(corners), OWNER + 1))
    items[:, :9], items[:, KIND], items[:, OWNER] = corners.reshape(-1, 9), _TRIANGLE, owner
    low, high = corners.min(axis=1), corners.max(axis=1)
    return items, (low + high) / 2, (high - low) / 2


@inlined
def squared_distance(obstacles: Obstacles, node: int, point: Vector) -> Wide:
    """From wide points to a node's box, or to a leaf's item. It is zero inside."""
    boxes, items = obstacles
    if boxes[node, LINK] > 0:
        return _to_box(subtract(point, vector_at(boxes, node, 0)), vector_at(boxes, node, HALF))
    item = np.uint64(-1 - boxes[node, LINK])
    if items[item, KIND] == _TRIANGLE:
        a, b, c, _ = frame_at(items, item)
        return _to_triangle(point, a, b, c)
    frame, half = frame_at(items, item), vector_at(items, item, _HALF_SIDES)
    x, y, z = unrotate(frame, subtract(point, frame[3]))
    if items[item, KIND] == _BOX:
        return _to_box((x, y, z), half)
    if items[item, KIND] == _CYLINDER:
        return _beyond(math.sqrt(x * x + y * y), half[0]) + _beyond(z, half[2])
    return _beyond(norm((x, y, z)), half[0])


@inlined
def _beyond(coordinate: Wide, half: float) -> Wide:
    excess = max(abs(coordinate) - half, 0.0)
    return excess * excess


@inlined
def _to_box(point: Vector, half: Vector) -> Wide:
    return _beyond(point[0], half[0]) + _beyond(point[1], half[1]) + _beyond(point[2], half[2])


@subroutine
def _to_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> Wide:
    normal = cross(subtract(b, a), subtract(c, a))
    to_ab, inside_ab = _to_edge(point, a, b, normal)
    to_bc, inside_bc = _to_edge(point, b, c, normal)
    to_ca, inside_ca = _to_edge(point, c, a, normal)
    to_edges, area = min(min(to_ab, to_bc), to_ca), dot(normal, normal)
    if area < 1e-24:
        return to_edges
    height = dot(normal, subtract(point, a))
    return if_negative(min(min(inside_ab, inside_bc), inside_ca), to_edges, height * height / area)


@inlined
def _to_edge(point: Vector, a: Vector, b: Vector, normal: Vector) -> tuple[Wide, Wide]:
    """The squared distance, and a number that is negative on the edge's outer side."""
    edge, offset = subtract(b, a), subtract(point, a)
    share = min(max(dot(offset, edge) * (1 / (dot(edge, edge) + 1e-30)), 0.0), 1.0)
    rest = subtract(offset, scale(share, edge))
    return dot(rest, rest), dot(cross(normal, edge), offset)

"""Spheres that enclose a shape, and stand out from it by no more than a tolerance.

The surface is cut into small triangles. Each that no sphere holds yet gets one, grown inward as
far as the shape is thick, so that it holds many of its neighbours too.
"""

import math
from functools import lru_cache

import numpy as np

from ..errors import Error
from ..inputs import Array, Mask
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.meshes import surface
from ..model.parts import Mesh, Shape
from ..model.trig import atan2
from ..model.vectors import (
    IDENTITY,
    Vector,
    add,
    cross,
    dot,
    norm,
    put_vector,
    scale,
    subtract,
    vector_at,
)
from ..model.wide import WIDTH, Wide, lane, load_vector, widened
from .descent import NEAREST, near_obstacles
from .hierarchy import RADIUS, sphere_tree
from .obstacles import Obstacles, pack_obstacles

LINK_SHARE, FINE_SHARE = 0.025, 0.007  # tolerances, as shares of a shape's diagonal
MAX_DIAGONAL = 20.0  # metres; anything larger is in millimetres
_LEAST_TOLERANCE, _USUAL_TOLERANCE, _LEAST_SHARE = 0.001, 0.01, 0.006
_ROUNDS, _CUBE_SIZE = 14, 3 * WIDTH
_CUBE = np.array([[(-1.0) ** (k >> axis) for k in range(WIDTH)] for axis in range(3)]).ravel()


def cover(shape: Shape, share: float, name: str) -> Array:
    """Rows of x, y, z, radius and tolerance, in the frame that carries the shape."""
    if shape.kind == "sphere":
        return np.array([[*shape.pose[:3, 3], shape.size[0], 0.0]])
    spheres = _own_cover(shape.kind, shape.size, shape.mesh, share)
    if spheres is None:
        raise Error(
            f"The {shape.kind} of {name} is over {MAX_DIAGONAL:g} m long. Scale it to metres."
        )
    centres = spheres[:, :3] @ shape.pose[:3, :3].T + shape.pose[:3, 3]
    return np.hstack([centres, spheres[:, 3:]])


@lru_cache(maxsize=256)
def _own_cover(kind: str, size: tuple[float, ...], mesh: Mesh | None, share: float) -> Array | None:
    skin = surface(Shape(kind, size, mesh=mesh))
    diagonal = float(np.linalg.norm(np.ptp(skin.vertices, axis=0)))
    if diagonal > MAX_DIAGONAL:
        return None
    tolerance = max(
        min(share * diagonal, _USUAL_TOLERANCE), _LEAST_SHARE * diagonal, _LEAST_TOLERANCE
    )
    walls = pack_obstacles([[Shape("mesh", (1, 1, 1), mesh=skin)]])
    spheres = _fill(
        walls, sphere_tree(np.zeros((1, 4))), np.zeros(1, bool), tolerance, mesh is None
    )
    return np.column_stack([spheres, np.full(len(spheres), tolerance)])


@kernel
def _fill(
    walls: Obstacles, dot_tree: Array, ignored: Mask, tolerance: float, convex: bool
) -> Array:
    spheres, count, pending = np.empty((64, 4)), 0, np.empty((128, 9))
    if convex:  # its surface may be held without its core
        count, middle = 1, vector_at(walls.boxes, 0, 0)
        put_vector(spheres, 0, 0, middle)
        spheres[0, RADIUS] = lane(_depths(walls, dot_tree, ignored, _copies(middle)), 0) + tolerance
    for item in range(len(walls.items)):
        a, b, c = _triangle(walls.items, item)
        top = _push(pending, 0, a, b, c)
        while top:
            top -= 1
            a, b, c = _longest_first(*_triangle(pending, top))
            if _is_held(spheres[:count], a, b, c):
                continue
            if norm(subtract(a, b)) > 1.2 * tolerance:
                middle = scale(0.5, add(a, b))
                top = _push(pending, _push(pending, top, a, middle, c), middle, b, c)
                continue
            if count == len(spheres):
                spheres = np.concatenate((spheres, spheres))
            centre, depth = _deepest_centre(walls, dot_tree, ignored, a, b, c, tolerance)
            put_vector(spheres, count, 0, centre)
            spheres[count, RADIUS] = max(
                depth + tolerance, _farthest(_copies(centre), a, b, c, 0) + 1e-9
            )
            count += 1
    return spheres[:count]


@subroutine
def _deepest_centre(
    walls: Obstacles,
    dot_tree: Array,
    ignored: Mask,
    a: Vector,
    b: Vector,
    c: Vector,
    tolerance: float,
) -> tuple[Vector, float]:
    """Climb away from the walls while the triangle stays held. No step crosses a wall."""
    middle, normal = scale(1 / 3, add(add(a, b), c)), cross(subtract(b, a), subtract(c, a))
    inward = scale(-1 / (norm(normal) + 1e-300), normal)
    if not _is_inside(walls.items, add(middle, scale(0.2 * tolerance, inward))):
        inward = scale(-1.0, inward)
        if not _is_inside(walls.items, add(middle, scale(0.2 * tolerance, inward))):
            return middle, 0.0  # a sheet
    centre = add(middle, scale(0.2 * tolerance, inward))
    depth, share = lane(_depths(walls, dot_tree, ignored, _copies(centre)), 0), 0.99
    corners = stack_floats(_CUBE_SIZE)
    for turn in range(_ROUNDS):
        for k in range(WIDTH):
            way = (_CUBE[k], _CUBE[WIDTH + k], _CUBE[2 * WIDTH + k])
            way = add(scale(0.5 if k else 0.0, way), scale(1.0 - turn % 2 * (k > 0), inward))
            corners[k], corners[WIDTH + k], corners[2 * WIDTH + k] = scale(
                1 / (norm(way) + 1e-9), way
            )
        tries = add(centre, scale(share * depth, load_vector(corners, 0)))
        depths, before = _depths(walls, dot_tree, ignored, tries), depth
        for k in range(WIDTH):
            if depth < lane(depths, k) > _farthest(tries, a, b, c, k) - tolerance:
                centre = lane(tries[0], k), lane(tries[1], k), lane(tries[2], k)
                depth = lane(depths, k)
        share *= 1.0 if depth > before else 0.6
    return centre, depth


@subroutine
def _depths(walls: Obstacles, dot_tree: Array, ignored: Mask, points: Vector) -> Wide:
    frame = (IDENTITY[0], IDENTITY[1], IDENTITY[2], points)
    return near_obstacles(dot_tree, 0, frame, walls, ignored, widened(1e3), NEAREST)[0]


@subroutine
def _is_inside(triangles: Array, point: Vector) -> bool:
    """By the winding number, which bears holes in the surface."""
    angle = 0.0
    for item in range(len(triangles)):
        a, b, c = _triangle(triangles, item)
        a, b, c = subtract(a, point), subtract(b, point), subtract(c, point)
        la, lb, lc = norm(a), norm(b), norm(c)
        across = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
        angle += atan2(dot(a, cross(b, c)), across)
    return abs(angle) > 1.5 * math.pi


@inlined
def _is_held(spheres: Array, a: Vector, b: Vector, c: Vector) -> bool:
    for k in range(len(spheres) - 1, -1, -1):  # the latest are the nearest
        centre, square = vector_at(spheres, k, 0), spheres[k, RADIUS] ** 2
        if _square(a, centre) < square and max(_square(b, centre), _square(c, centre)) < square:
            return True
    return False


@inlined
def _farthest(points: Vector, a: Vector, b: Vector, c: Vector, k: int) -> float:
    return math.sqrt(lane(max(max(_square(points, a), _square(points, b)), _square(points, c)), k))


@inlined
def _square(a: Vector, b: Vector) -> float:
    return dot(subtract(a, b), subtract(a, b))


@inlined
def _copies(point: Vector) -> Vector:
    return widened(point[0]), widened(point[1]), widened(point[2])


@inlined
def _triangle(table: Array, row: int) -> tuple[Vector, Vector, Vector]:
    return vector_at(table, row, 0), vector_at(table, row, 3), vector_at(table, row, 6)


@inlined
def _longest_first(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    ab, bc, ca = _square(a, b), _square(b, c), _square(c, a)
    return (a, b, c) if ab >= max(bc, ca) else (b, c, a) if bc >= ca else (c, a, b)


@inlined
def _push(pending: Array, top: int, a: Vector, b: Vector, c: Vector) -> int:
    put_vector(pending, top, 0, a)
    put_vector(pending, top, 3, b)
    put_vector(pending, top, 6, c)
    return top + 1

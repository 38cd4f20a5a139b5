"""Searching two trees at once for leaves that are near each other, in WIDTH configurations.

Each search looks within `reach` metres, a value for each lane, and returns what is left of it with
the members of the last two leaves that it found. What it does on finding some is its `mode`.
"""

import math

import numpy as np

from ..inputs import Array, Mask
from ..jit import inlined, stack_floats, subroutine
from ..model.vectors import Frame, dot, subtract, transform, vector_at
from ..model.wide import Wide, below, if_negative, least
from .hierarchy import LINK, MAX_DEPTH, RADIUS
from .obstacles import OWNER, Obstacles, squared_distance

ANY = 0  # set those lanes' reach to FOUND, and return at once
EACH = 1  # the same, but go on with the other lanes
NEAREST = 2  # lower the reach to the gap between the leaves
FOUND = -1e9
_STACK = 4 * MAX_DEPTH + 4


@inlined
def near_obstacles(
    spheres: Array,
    root: int,
    frame: Frame,
    obstacles: Obstacles,
    ignored: Mask,
    reach: Wide,
    mode: int,
) -> tuple[Wide, int, int]:
    """For the tree of spheres at `root`, placed at `frame`. `ignored` is by owner."""
    boxes, items = obstacles
    pending, top, sphere, box, found = stack_floats(_STACK), 0, root, 0, (-1, -1)
    while len(boxes):
        centre, radius = transform(frame, vector_at(spheres, sphere, 0)), spheres[sphere, RADIUS]
        square = squared_distance(obstacles, box, centre)
        if _within(square, reach + radius):
            other_sphere, other_box = int(spheres[sphere, LINK]), int(boxes[box, LINK])
            if other_box > 0 and (other_sphere < 0 or boxes[box, RADIUS] > 0.5 * radius):
                box += 1
                if mode == NEAREST and least(
                    squared_distance(obstacles, other_box, centre)
                ) < least(squared_distance(obstacles, box, centre)):
                    box, other_box = other_box, box
                top = _push(pending, top, sphere, other_box)
                continue
            if other_box > 0 or not ignored[int(items[-1 - other_box, OWNER])]:
                if other_sphere > 0:
                    sphere += 1
                    if mode == NEAREST and _gap(
                        spheres, other_sphere, frame, obstacles, box
                    ) < _gap(spheres, sphere, frame, obstacles, box):
                        sphere, other_sphere = other_sphere, sphere
                    top = _push(pending, top, other_sphere, box)
                    continue
                reach = _after_finding(math.sqrt(square) - radius, reach, mode)
                found = -1 - other_sphere, -1 - other_box
                if mode == ANY:
                    break
        if not top:
            break
        top -= 2
        sphere, box = int(pending[top]), int(pending[top + 1])
    return reach, found[0], found[1]


@subroutine
def _gap(spheres: Array, sphere: int, frame: Frame, obstacles: Obstacles, box: int) -> float:
    centre = transform(frame, vector_at(spheres, sphere, 0))
    return np.sqrt(least(squared_distance(obstacles, box, centre))) - spheres[sphere, RADIUS]


@inlined
def near_spheres(
    spheres: Array, a: int, frame_a: Frame, b: int, frame_b: Frame, reach: Wide, mode: int
) -> tuple[Wide, int, int]:
    """For the trees of spheres at `a` and `b`."""
    pending, top, found = stack_floats(_STACK), 0, (-1, -1)
    while True:
        offset = subtract(
            transform(frame_a, vector_at(spheres, a, 0)),
            transform(frame_b, vector_at(spheres, b, 0)),
        )
        square, radii = dot(offset, offset), spheres[a, RADIUS] + spheres[b, RADIUS]
        if _within(square, reach + radii):
            other_a, other_b = int(spheres[a, LINK]), int(spheres[b, LINK])
            if other_a > 0 and (other_b < 0 or spheres[a, RADIUS] > spheres[b, RADIUS]):
                top, a = _push(pending, top, other_a, b), a + 1
                continue
            if other_b > 0:
                top, b = _push(pending, top, a, other_b), b + 1
                continue
            reach = _after_finding(math.sqrt(square) - radii, reach, mode)
            found = -1 - other_a, -1 - other_b
            if mode == ANY:
                break
        if not top:
            break
        top -= 2
        a, b = int(pending[top]), int(pending[top + 1])
    return reach, found[0], found[1]


@inlined
def _within(square: Wide, distance: Wide) -> int:
    return below(square, distance * abs(distance))


@inlined
def _push(pending: Array, top: int, first: int, second: int) -> int:
    pending[np.uint64(top)], pending[np.uint64(top + 1)] = first, second
    return top + 2


@inlined
def _after_finding(gap: Wide, reach: Wide, mode: int) -> Wide:
    return min(gap, reach) if mode == NEAREST else if_negative(gap - reach - 1e-12, FOUND, reach)

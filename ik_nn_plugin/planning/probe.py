"""Checking WIDTH configurations of the arm at once.

`q` holds a wide value for each joint, and so does `spread`: what is found holds for every
configuration within that much of q, because no sphere moves more than lever times spread.
"""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices, Mask
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.arm import MAX_JOINTS
from ..model.chain import DRIVER, MULTIPLIER, OFFSET, SLIDES
from ..model.links import PARENT
from ..model.trig import wide_cos_sin
from ..model.vectors import (
    IDENTITY,
    add,
    compose,
    frame_at,
    norm,
    rotate,
    scale,
    spun,
    subtract,
    vector_at,
)
from ..model.wide import WIDTH, Wide, below, lane, load, load_frame, store, store_frame, widened
from .descent import ANY, FOUND, NEAREST, near_obstacles, near_spheres
from .obstacles import Obstacles

MAX_BODIES = 2 * MAX_JOINTS
JOINT_FLOATS, FRAME_FLOATS = MAX_JOINTS * WIDTH, 12 * WIDTH * MAX_BODIES  # of scratch space
# Columns of `parts` and `pairs`. PLAY is how far a calibration's offsets may move the spheres.
BODY, ROOT, OTHER_BODY, OTHER_ROOT, PLAY, LEVERS = range(6)
AXIS, DIRECTION, CHORD, CONE_BODY, TURNS = 0, 3, 6, 7, 8  # columns of `cones`
TOUCHING = 1e-7  # metres
RETREAT = 0.5  # radians from the start, over which the margin comes back into force
_CUSHION_RAMP = 0.3  # radians from either end, over which a cushion grows


class World(NamedTuple):
    """An arm among obstacles. A part is a tree of spheres on one body."""

    rows: Array  # of the linkage
    spheres: Array
    parts: Array  # to check against the obstacles
    pairs: Array  # of parts, to check against each other
    ignored: Mask  # (parts, objects)
    obstacles: Obstacles


class Rules(NamedTuple):
    """What a configuration must keep to, besides touching nothing."""

    ends: Array  # (2, dof): the start and the goal
    margin: float  # metres from obstacles
    retreat: float  # the same at the start, which may be inside the margin
    cushion: float  # more than the margin, which leaves room to round a path's corners
    spare: tuple[float, float]  # the most that the cushion can be at each end
    cones: Array  # each holds an axis of a body within a chord of a direction


@inlined
def place_bodies(rows: Array, q: Array, frames: Array) -> None:
    store_frame(frames, 0, IDENTITY)
    for i in range(len(rows)):
        position = rows[i, MULTIPLIER] * load(q, int(rows[i, DRIVER])) + rows[i, OFFSET]
        x, y, z, origin = compose(load_frame(frames, int(rows[i, PARENT])), frame_at(rows, i))
        if rows[i, SLIDES]:
            store_frame(frames, i + 1, (x, y, z, add(origin, scale(position, z))))
        else:
            cosine, sine = wide_cos_sin(position)
            store_frame(frames, i + 1, spun((x, y, z, origin), cosine, sine))


@inlined
def travel(table: Array, row: int, first: int, spread: Array) -> Wide:
    """A row's levers, which start at column `first`, times the spread."""
    total = widened(0.0)
    for j in range(table.shape[1] - first):
        total += table[row, first + j] * load(spread, j)
    return total


@inlined
def _distance_from(end: Array, q: Array, spread: Array) -> Wide:
    square = widened(0.0)
    for j in range(len(end)):
        step = abs(load(q, j) - end[j]) + load(spread, j)
        square += step * step
    return math.sqrt(square)


@inlined
def required_gap(rules: Rules, q: Array, spread: Array) -> Wide:
    gone, left = _distance_from(rules.ends[0], q, spread), _distance_from(rules.ends[1], q, spread)
    margin = rules.retreat + (rules.margin - rules.retreat) * min(gone * (1 / RETREAT), 1.0)
    slope = rules.cushion / _CUSHION_RAMP
    cushion = min(min(rules.spare[0] + slope * gone, rules.spare[1] + slope * left), rules.cushion)
    return margin + cushion + TOUCHING


@inlined
def tilt_chord(cones: Array, cone: int, frames: Array) -> Wide:
    axis = rotate(load_frame(frames, int(cones[cone, CONE_BODY])), vector_at(cones, cone, AXIS))
    return norm(subtract(axis, vector_at(cones, cone, DIRECTION)))


@inlined
def near_part(world: World, k: int, frames: Array, reach: Wide, mode: int) -> tuple[Wide, int, int]:
    frame, root = load_frame(frames, int(world.parts[k, BODY])), int(world.parts[k, ROOT])
    play, ignored = world.parts[k, PLAY], world.ignored[k]
    found = near_obstacles(world.spheres, root, frame, world.obstacles, ignored, reach + play, mode)
    return _less_play(found, reach, play)


@inlined
def near_pair(world: World, k: int, frames: Array, reach: Wide, mode: int) -> tuple[Wide, int, int]:
    pairs = world.pairs
    a, frame_a = int(pairs[k, ROOT]), load_frame(frames, int(pairs[k, BODY]))
    b, frame_b = int(pairs[k, OTHER_ROOT]), load_frame(frames, int(pairs[k, OTHER_BODY]))
    found = near_spheres(world.spheres, a, frame_a, b, frame_b, reach + pairs[k, PLAY], mode)
    return _less_play(found, reach, pairs[k, PLAY])


@inlined
def _less_play(found: tuple[Wide, int, int], reach: Wide, play: float) -> tuple[Wide, int, int]:
    left, first, second = found
    return reach if first < 0 else left - play, first, second


@subroutine
def blocked(world: World, rules: Rules, q: Array, spread: Array, mode: int) -> int:
    """A bit for each lane that may break the rules.

    In mode ANY the spread must be zero, and one bit may stand for several.
    """
    frames, live = stack_floats(FRAME_FLOATS), widened(0.0)
    place_bodies(world.rows, q, frames)
    lanes = 0
    for k in range(len(rules.cones)):
        chord = tilt_chord(rules.cones, k, frames) + travel(rules.cones, k, TURNS, spread)
        lanes |= below(rules.cones[k, CHORD], chord)
    if lanes and mode == ANY:
        return lanes
    gap, spreads = required_gap(rules, q, spread), mode != ANY
    for k in range(len(world.parts)):
        reach = live + gap + travel(world.parts, k, LEVERS, spread) if spreads else gap
        live = min(live, near_part(world, k, frames, reach, mode)[0])
        if not spreads and below(live, 0.0):
            return below(live, FOUND / 2)
    for k in range(len(world.pairs)):
        reach = (
            live + TOUCHING + travel(world.pairs, k, LEVERS, spread) if spreads else live + TOUCHING
        )
        live = min(live, near_pair(world, k, frames, reach, mode)[0])
        if not spreads and below(live, 0.0):
            break
    return lanes | below(live, FOUND / 2)


@subroutine
def near(world: World, k: int, frames: Array, reach: Wide, mode: int) -> tuple[Wide, int, int]:
    """Search part `k`, or beyond the parts, a pair."""
    if k < len(world.parts):
        return near_part(world, k, frames, reach, mode)
    return near_pair(world, k - len(world.parts), frames, reach, mode)


@subroutine
def place_rows(rows: Array, q: Array, first: int, frames: Array) -> None:
    """Place the rows of (n, dof) `q` from `first` on; lanes past its end repeat its last."""
    lanes = stack_floats(JOINT_FLOATS)
    for j in range(q.shape[1]):
        for k in range(WIDTH):
            lanes[j * WIDTH + k] = q[min(first + k, len(q) - 1), j]
    place_bodies(rows, lanes, frames)


@kernel
def search_each(world: World, q: Array, reaches: Array, mode: int) -> tuple[Array, Indices]:
    """(n, parts + pairs): what is left of each one's reach. And its members, where n is 1."""
    frames = stack_floats(FRAME_FLOATS)
    result, members = np.empty((len(q), len(reaches))), np.empty((len(reaches), 2), np.int64)
    for first in range(0, len(q), WIDTH):
        place_rows(world.rows, q, first, frames)
        for k in range(len(reaches)):
            gap, members[k, 0], members[k, 1] = near(world, k, frames, widened(reaches[k]), mode)
            for n in range(min(WIDTH, len(q) - first)):
                result[first + n, k] = lane(gap, n)
    return result, members


def gaps(
    world: World, q: Array, reach: float, pair_reach: float, mode: int = NEAREST
) -> tuple[Array, Indices]:
    """`search_each`, with one reach for the parts and one for the pairs."""
    reaches = np.full(len(world.parts) + len(world.pairs), float(pair_reach))
    reaches[: len(world.parts)] = reach
    return search_each(world, q, reaches, mode)


@kernel
def body_poses(rows: Array, q: Array) -> Array:
    """(n, bodies, 4, 4), with the side branches that `Robot.body_poses` leaves out."""
    poses, frames = np.zeros((len(q), len(rows) + 1, 4, 4)), stack_floats(FRAME_FLOATS)
    for n in range(len(q)):
        place_rows(rows, q, n, frames)
        for k in range(12 * (len(rows) + 1)):
            poses[n, k // 12, k % 3, k % 12 // 3], poses[n, k // 12, 3, 3] = frames[k * WIDTH], 1.0
    return poses


@inlined
def fill(lanes: Array, dof: int, value: float) -> None:
    for j in range(dof):
        store(lanes, j, value)

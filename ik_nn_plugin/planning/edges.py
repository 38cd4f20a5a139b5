"""Quick checks of straight joint motions, by samples. They guide a search, and prove nothing."""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array, Mask
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.wide import LANE_NUMBERS, WIDTH, load, store
from .descent import ANY
from .probe import JOINT_FLOATS, Rules, World, blocked, fill


class Space(NamedTuple):
    """Where a search goes."""

    world: World
    rules: Rules
    box: Array  # (2, dof)
    levers: Array
    weights: Array  # on each joint's squared step, in a distance
    resolution: float  # metres, by the levers, between samples


@inlined
def distance(weights: Array, a: Array, b: Array) -> float:
    square = 0.0
    for j in range(len(weights)):
        square += weights[j] * (a[j] - b[j]) ** 2
    return math.sqrt(square)


@inlined
def between(a: Array, b: Array, share: float, out: Array) -> None:
    for j in range(len(a)):
        out[j] = a[j] + share * (b[j] - a[j])


@subroutine
def is_free(space: Space, a: Array, b: Array) -> bool:
    """From just after `a` to `b`. Each look spans the whole edge, so most faults show at once."""
    q, spread, metres = stack_floats(JOINT_FLOATS), stack_floats(JOINT_FLOATS), 0.0
    fill(spread, len(a), 0.0)
    for j in range(len(a)):
        metres += space.levers[j] * abs(b[j] - a[j])
    looks = 1 + int(metres / (WIDTH * space.resolution))
    for look in range(looks):
        shares = (load(LANE_NUMBERS, 0) + 1 - look / looks) * (1 / WIDTH)
        for j in range(len(a)):
            store(q, j, a[j] + shares * (b[j] - a[j]))
        if blocked(space.world, space.rules, q, spread, ANY):
            return False
    return True


@kernel
def are_free(space: Space, starts: Array, ends: Array) -> Mask:
    free = np.empty(len(starts), np.bool_)
    for n in range(len(starts)):
        free[n] = is_free(space, starts[n], ends[n])
    return free

"""Joint limits as the kernels read them, and the choice among a joint's turns."""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined
from ..model.chain import periodic_joints
from ..model.robot import Robot
from ..model.scalars import clamp, nearest_turn

# Rows of `bounds`. A box is a row of lower bounds, with the upper bounds in the next.
LIMITS = 0
ANY_TURN = 2  # the limits, except on joints that can reach every angle
UNLIMITED = 4
PERIODIC, WEIGHT, HOME = 6, 7, 8  # HOME is the default seed

TURN = 2 * math.pi
# An answer this far past a limit may be a rounded pose's, so it is tried on the limit.
# Near a singularity rounding moves a joint further, up to the widest band.
LIMIT_BAND, WIDEST_BAND = 3e-4, 0.05


def pack_bounds(robot: Robot, weights: Array) -> Array:
    lower, upper = robot.limits.lower, robot.limits.upper
    periodic = periodic_joints(robot.chain)
    circles = periodic & (upper - lower >= TURN)
    endless = np.full(robot.dof, np.inf)
    any_turn = np.where(circles, -endless, lower), np.where(circles, endless, upper)
    return np.array(
        [lower, upper, *any_turn, -endless, endless, periodic, weights, np.clip(0, lower, upper)]
    )


@inlined
def aim(seed: float, lower: float, upper: float) -> float:
    """The turn nearest this value is the one nearest the seed among those inside the limits."""
    narrow = upper - lower < TURN
    return (lower + upper) / 2 if narrow else clamp(seed, lower + math.pi, upper - math.pi)


@inlined
def choose_turns(bounds: Array, q: Array, seed: Array, band: float) -> float:
    """Move `q` to the best turns within `band` of the limits; return its excess over them."""
    excess = 0.0
    for j in range(len(q)):
        lower, upper = bounds[LIMITS, j], bounds[LIMITS + 1, j]
        if bounds[PERIODIC, j]:
            q[j] = nearest_turn(q[j], aim(seed[j], lower - band, upper + band))
        excess = max(excess, lower - q[j], q[j] - upper)
    return excess


@inlined
def travel(bounds: Array, q: Array, seed: Array) -> float:
    """The square of the weighted distance from the seed."""
    total = 0.0
    for j in range(len(q)):
        total += (bounds[WEIGHT, j] * (q[j] - seed[j])) ** 2
    return total


@inlined
def largest_step(a: Array, b: Array) -> float:
    step = 0.0
    for j in range(len(a)):
        step = max(step, abs(a[j] - b[j]))
    return step

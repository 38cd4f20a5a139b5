"""Goals that leave part of the pose free: the spin about the tool's z, or its orientation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, finite, number
from ..jit import inlined
from ..model.scalars import clamp, nearest_turn
from ..model.trig import atan2, cos_sin
from ..model.vectors import ZERO, Frame, Vector, dot, put_vector, scale, spun, subtract, vector_at

FREEDOMS = ("none", "spin", "orientation")
NONE, SPIN, ORIENTATION = range(3)
CONDITIONS = np.array([6, 5, 3])  # that each leaves
MAX_TOLERANCE = 1e-3


def pack_goal(tolerance: float, free: str, spin_range: ArrayLike | None) -> Array:
    """The tolerance, the freedom, and the least and greatest spin."""
    tolerance = number(tolerance, "The tolerance", at_most=MAX_TOLERANCE)
    if tolerance < 0:
        raise Error(f"The tolerance must not be negative, but is {tolerance:g}.")
    if free not in FREEDOMS:
        raise UnknownName("freedom", free, FREEDOMS)
    if spin_range is None:
        return np.array([tolerance, FREEDOMS.index(free), -4, 4])
    least, greatest = finite(spin_range, "spin_range", (2,))
    if free != "spin" or not -2 * math.pi <= least <= greatest <= 2 * math.pi:
        raise Error(
            "spin_range needs free='spin', and is the least then greatest spin, in radians."
        )
    return np.array([tolerance, SPIN, least, greatest])


@inlined
def loosened(
    free: int, spins: tuple[float, float], frame: Frame, target: Frame
) -> tuple[Frame, bool]:
    """The pose that the goal allows nearest to `frame`, and whether it can turn on from there."""
    if free == NONE:
        return target, False
    if free == ORIENTATION:
        return (frame[0], frame[1], frame[2], target[3]), True
    sine = dot(frame[0], target[1]) - dot(frame[1], target[0])
    cosine = dot(frame[0], target[0]) + dot(frame[1], target[1])
    best = nearest_turn(atan2(sine, cosine), (spins[0] + spins[1]) / 2)
    allowed = clamp(best, spins[0], spins[1])
    cosine, sine = cos_sin(allowed)
    return spun(target, cosine, sine), allowed == best


@inlined
def release(free: int, axis: Vector, jacobian: Array) -> None:
    """Take the free directions out of the Jacobian's angular rows."""
    for j in range(len(jacobian)):
        turn = vector_at(jacobian, j, 3)
        kept = subtract(turn, scale(dot(axis, turn), axis))
        put_vector(jacobian, j, 3, kept if free == SPIN else ZERO)

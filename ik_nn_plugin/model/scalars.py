"""Arithmetic on one number. Numba's own min and max spend several instructions on NaN."""

import math

import numpy as np

from ..jit import inlined


@inlined
def greater(a: float, b: float) -> float:
    """`a` if either is NaN."""
    return b if b > a else a


@inlined
def lesser(a: float, b: float) -> float:
    """`a` if either is NaN."""
    return b if b < a else a


@inlined
def clamp(value: float, lower: float, upper: float) -> float:
    return lesser(greater(value, lower), upper)


@inlined
def nearest_turn(angle: float, target: float) -> float:
    return angle + math.tau * np.rint((target - angle) * (1 / math.tau))

"""Trigonometry without calls or branches, so that loops over it use vector instructions.

Each result is within 1e-15 of the C library's, for angles up to a million radians.
"""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined
from .wide import Wide, rounded

# Highest power first. The arctangent's is a Chebyshev fit of (atan t - t) / t³ in t², for
# |t| <= tan(pi / 8); the others are Taylor series, for a quarter turn around zero.
_ARCTANGENT = np.array(
    [
        0.02275052699336167,
        -0.04483334622272886,
        0.05736332165907643,
        -0.06649613695291669,
        0.0769105515839315,
        -0.09090852557176049,
        0.11111109636534361,
        -0.1428571426609662,
        0.19999999999898407,
        -0.3333333333333325,
    ]
)
_SINE = np.array([(-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1)])
_COSINE = np.array([(-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1)])
_TAN_PI_8 = math.tan(math.pi / 8)
# pi / 2 in two parts, the first short enough that its multiples are exact.
_QUARTER_HIGH, _QUARTER_LOW = 1.5707963267341256, 6.077100506506192e-11


@inlined
def polynomial(coefficients: Array, x: float) -> float:
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total


@inlined
def atan2(y: float, x: float) -> float:
    steep = abs(y) > abs(x)
    short, long = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    diagonal = short > _TAN_PI_8 * long
    t = (short - long if diagonal else short) / ((short + long if diagonal else long) + 1e-300)
    angle = t + t * (t * t) * polynomial(_ARCTANGENT, t * t) + (math.pi / 4 if diagonal else 0.0)
    angle = math.pi / 2 - angle if steep else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@inlined
def cos_sin(angle: float) -> tuple[float, float]:
    quarters = np.rint(angle * (2 / math.pi))
    rest = (angle - quarters * _QUARTER_HIGH) - quarters * _QUARTER_LOW
    c, s = polynomial(_COSINE, rest * rest), rest * polynomial(_SINE, rest * rest)
    quadrant = int(quarters)
    odd, sign = float(quadrant & 1), 1.0 - (quadrant & 2)  # a branch here would be unpredictable
    return sign * ((1 - odd) * c - odd * s), sign * ((1 - odd) * s + odd * c)


@inlined
def wide_cos_sin(angle: Wide) -> tuple[Wide, Wide]:
    """A quarter of the angle, doubled twice: within 1e-13 for a few turns."""
    rest = angle / 4 - rounded(angle * (0.5 / math.pi)) * (math.pi / 2)
    c, s = polynomial(_COSINE, rest * rest), rest * polynomial(_SINE, rest * rest)
    c, s = 1 - 2 * s * s, 2 * s * c
    return 1 - 2 * s * s, 2 * s * c

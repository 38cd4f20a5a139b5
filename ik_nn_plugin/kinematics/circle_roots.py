"""The real roots of a trigonometric polynomial of degree 8, given by samples around the circle."""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, stack_floats, subroutine
from ..model.trig import cos_sin

SAMPLES = 18  # one more than the polynomial needs, to tell it from noise
ANGLES = np.arange(SAMPLES) * (2 * math.pi / SAMPLES) + 0.1  # off the round angles
MAX_ROOTS = 24

_DEGREE, _CELLS, _POINTS = 8, 127, 128
_WIDTH = 2 * math.pi / _CELLS
_START = -3.1
_NOISE = 1e-12  # of the samples' size: below it, a pair of roots can hide
_TOUCH = 2e-3  # radians: a complex pair this near the real axis may be a rounded double root


def _basis(angles: Array, order: int) -> Array:
    """(terms, angles): a derivative of 1, 0, cos t, sin t, cos 2t, sin 2t, ..."""
    k = np.arange(_DEGREE + 1)[:, None]
    waves = (1j * k) ** order * np.exp(1j * k * angles)
    return np.stack([waves.real, waves.imag], axis=1).reshape(-1, len(angles))


_FIT = np.ascontiguousarray(np.linalg.pinv(_basis(ANGLES, 0)))
_GRID = np.hstack([_basis(_START + _WIDTH * np.arange(_POINTS), order) for order in range(3)])
_GRID_SIZE = 3 * _POINTS


@subroutine
def circle_roots(values: Array, roots: Array) -> tuple[int, bool]:
    """Write the roots, and the places where it nearly touches zero.

    Return their count, and whether they are clear: simple roots of a true polynomial.
    """
    terms, grid = stack_floats(SAMPLES), stack_floats(_GRID_SIZE)
    terms.fill(0.0)
    grid.fill(0.0)
    size, ripple = 0.0, 0.0
    for k in range(SAMPLES):
        size, ripple = size + abs(values[k]), values[k] - ripple
        for term in range(SAMPLES):
            terms[term] += _FIT[k, term] * values[k]
    if not abs(ripple) < 1e-6 * size:
        return 0, False
    for term in range(SAMPLES):
        for k in range(_GRID_SIZE):
            grid[k] += terms[term] * _GRID[term, k]

    count, clear = 0, True
    for k in range(_CELLS):
        slope = max(abs(grid[_POINTS + k]), abs(grid[_POINTS + k + 1]))
        bend = max(abs(grid[2 * _POINTS + k]), abs(grid[2 * _POINTS + k + 1]))
        far = min(abs(grid[k]), abs(grid[k + 1])) > _WIDTH * (slope + _WIDTH * bend)
        if (grid[k] * grid[k + 1] <= 0 or not far) and count + 4 <= len(roots):
            count, simple = _search_cell(terms, _START + _WIDTH * k, _NOISE * size, roots, count)
            clear &= simple
    return count, clear


@inlined
def _search_cell(
    terms: Array, start: float, noise: float, roots: Array, count: int
) -> tuple[int, bool]:
    """Each derivative is monotonic between the roots of the next."""
    turns, found = stack_floats(4), stack_floats(4)
    turn_count, simple = 0, True
    for order in range(2, -1, -1):
        left, left_value, found_count = start, _wave(terms, start, order)[0], 0
        for k in range(turn_count + 1):
            right = turns[k] if k < turn_count else start + _WIDTH
            value = _wave(terms, right, order)[0]
            if (value > 0) != (left_value > 0):
                found[found_count] = _root(terms, order, left, right, left_value, value)
                found_count += 1
            if order == 0 and k < turn_count:
                bend = _wave(terms, right, 2)[0]
                if 0 <= 2 * value * bend < (_TOUCH * bend) ** 2:
                    roots[count], count, simple = right, count + 1, False
                simple &= abs(value) > noise
            left, left_value = right, value
        turns, found, turn_count = found, turns, found_count
    for k in range(min(turn_count, len(roots) - count)):
        roots[count], count = turns[k], count + 1
    return count, simple


@subroutine
def _root(terms: Array, order: int, left: float, right: float, first: float, last: float) -> float:
    """Newton's method, kept inside the bracket."""
    at = left + (right - left) * first / (first - last)
    for _ in range(40):
        value, slope = _wave(terms, at, order)
        left, right = (at, right) if (value > 0) == (first > 0) else (left, at)
        step = value / slope
        at = at - step if left <= at - step <= right else (left + right) / 2
        if abs(step) < 1e-8:
            break
    return at


@subroutine
def _wave(terms: Array, angle: float, order: int) -> tuple[float, float]:
    """A derivative of the polynomial, and the next one."""
    cosine, sine = cos_sin(angle)
    unit, value, slope = complex(cosine, sine), 0j, 0j
    for k in range(_DEGREE, -1, -1):
        term = complex(terms[2 * k], -terms[2 * k + 1])
        term = term if order == 0 else term * complex(0, k) if order == 1 else term * -(k * k)
        value, slope = value * unit + term, slope * unit + term * complex(0, k)
    return value.real, slope.real

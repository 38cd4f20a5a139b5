"""Piecewise polynomials as (pieces, degree + 1, dof) arrays, lowest power first."""

import math

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.vectors import Row

MAX_DEGREE = 11
TERMS = MAX_DEGREE + 1
BINOMIAL = np.array([[math.comb(n, k) for k in range(TERMS)] for n in range(TERMS)], dtype=float)
_SQUARE = TERMS * TERMS


@inlined
def state_at(pieces: Array, piece: Row, joint: Row, at: float) -> tuple[float, float, float, float]:
    """The value and its first three derivatives."""
    if pieces.shape[1] == 4:
        a, b, c, d = (
            pieces[piece, 0, joint],
            pieces[piece, 1, joint],
            pieces[piece, 2, joint],
            pieces[piece, 3, joint],
        )
        return (
            a + at * (b + at * (c + at * d)),
            b + at * (2 * c + 3 * at * d),
            2 * c + 6 * at * d,
            6 * d,
        )
    value, slope, bend, kink = 0.0, 0.0, 0.0, 0.0
    for power in range(pieces.shape[1] - 1, -1, -1):
        kink, bend, slope = kink * at + 3 * bend, bend * at + 2 * slope, slope * at + value
        value = value * at + pieces[piece, np.uint64(power), joint]
    return value, slope, bend, kink


@kernel
def states_at(pieces: Array, which: Indices, at: Array) -> Array:
    """(4, dof, n): `state_at` for many places."""
    states = np.empty((4, pieces.shape[2], len(at)))
    for j in range(pieces.shape[2]):
        q, slope, bend, kink = states[0, j], states[1, j], states[2, j], states[3, j]
        for n in range(len(at)):
            q[n], slope[n], bend[n], kink[n] = state_at(
                pieces, np.uint64(which[n]), np.uint64(j), at[n]
            )
    return states


@subroutine
def slope_hulls(
    pieces: Array, joint: int, which: Indices, starts: Array, widths: Array, hulls: Array
) -> None:
    """Write the Bernstein coefficients of the derivative on n stretches into (degree, n) `hulls`.

    The derivative lies between the least and the greatest of them, and equals the outer two at
    a stretch's ends.
    """
    degree = len(hulls)
    for i in range(degree):
        hull = hulls[i]
        for k in range(len(hull)):
            hull[k] = (i + 1) * pieces[np.uint64(which[k]), i + 1, np.uint64(joint)]
    for done in range(degree - 1):  # move the origin to the start
        for i in range(degree - 2, done - 1, -1):
            hull, above = hulls[i], hulls[i + 1]
            for k in range(len(hull)):
                hull[k] += starts[k] * above[k]
    for done in range(1, degree):  # scale power i by width^i / C(degree - 1, i)
        for i in range(done, degree):
            hull, factor = hulls[i], done / (degree - done)
            for k in range(len(hull)):
                hull[k] *= widths[k] * factor
    for done in range(1, degree):  # from powers to Bernstein's basis
        for i in range(degree - 1, done - 1, -1):
            hull, below = hulls[i], hulls[i - 1]
            for k in range(len(hull)):
                hull[k] += below[k]


@subroutine
def derivative_ranges(pieces: Array, piece: int, joint: int, length: float, out: Array) -> None:
    """Write the least and greatest of the value and each derivative into the rows of `out`.

    Each derivative is monotonic between the roots of the next, so bisection finds its own.
    """
    degree = pieces.shape[1] - 1
    table, turns, roots = stack_floats(_SQUARE), stack_floats(TERMS), stack_floats(TERMS)
    for power in range(degree + 1):
        table[power] = pieces[piece, power, joint]
    for order in range(1, degree + 1):
        for power in range(degree + 1 - order):
            table[order * TERMS + power] = (power + 1) * table[(order - 1) * TERMS + power + 1]

    turn_count = 0
    for order in range(degree, -1, -1):
        terms = table[order * TERMS : order * TERMS + degree + 1 - order]
        left, left_value, root_count = 0.0, terms[0], 0
        least, greatest = left_value, left_value
        for k in range(turn_count + 1):
            right = turns[k] if k < turn_count else length
            value = _value(terms, right)
            least, greatest = min(least, value), max(greatest, value)
            if order and (value > 0) != (left_value > 0):
                roots[root_count] = _root(terms, left, right, value > 0)
                root_count += 1
            left, left_value = right, value
        turns, roots, turn_count = roots, turns, root_count
        if order < len(out):
            out[order, 0], out[order, 1] = least, greatest


@inlined
def _value(terms: Array, at: float) -> float:
    total = 0.0
    for power in range(len(terms) - 1, -1, -1):
        total = total * at + terms[power]
    return total


@inlined
def _root(terms: Array, left: float, right: float, rising: bool) -> float:
    for _ in range(28):  # the value at a turn is flat, so this gives it in full precision
        middle = (left + right) / 2
        left, right = (left, middle) if (_value(terms, middle) > 0) == rising else (middle, right)
    return (left + right) / 2

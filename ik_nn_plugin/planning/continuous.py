"""Checks that hold at every point of a curve, and not only at samples.

A stretch of a polynomial is cut into WIDTH intervals. Each is checked at its middle, with the
spread that the joints have within it; those that this cannot settle are cut again.
"""

import math

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.wide import LANE_NUMBERS, WIDTH, below, least, load, store, widened
from .descent import EACH, NEAREST
from .probe import (
    FRAME_FLOATS,
    JOINT_FLOATS,
    LEVERS,
    Rules,
    World,
    blocked,
    near,
    place_bodies,
    travel,
)

CLEAR = -1.0
_FINEST = 1e-7  # radians of spread; what is still unsettled then counts as contact
_FIRST_TRAVEL = 0.5  # metres, by the levers, in each stretch that a piece starts as
_LONGEST_RUN = 4  # unsettled intervals in a row that are cut again as one stretch
_STACK = 1024
_PRECISION = 1e-4  # metres of clearance


@subroutine
def _intervals(
    piece: Array, start: float, end: float, slack: float, q: Array, spread: Array
) -> float:
    """Fill in a stretch of a (terms, dof) polynomial, and return the greatest spread."""
    half = (end - start) / (2 * WIDTH)
    at, widest = start + half * (2 * load(LANE_NUMBERS, 0) + 1), widened(0.0)
    for j in range(piece.shape[1]):
        value, slope, bend, kink = widened(0.0), widened(0.0), widened(0.0), 0.0
        for power in range(len(piece) - 1, -1, -1):
            bend, slope, value = bend * at + slope, slope * at + value, value * at + piece[power, j]
            if power > 2:  # Taylor's remainder, from a bound on the third derivative
                kink = kink * end + abs(piece[power, j]) * (power * (power - 1) * (power - 2) / 6)
        reach = half * (abs(slope) + half * (abs(bend) + half * kink))
        store(q, j, value)
        store(spread, j, reach + slack)
        widest = max(widest, reach)
    return -least(0.0 - widest)


@inlined
def piece_travel(piece: Array, length: float, levers: Array) -> float:
    """About how many metres a sphere may move along a piece."""
    total = 0.0
    for j in range(piece.shape[1]):
        first, second = 0.0, 0.0
        for power in range(len(piece) - 1, 0, -1):
            first = (first + piece[power, j]) * (length / 2)
            second = (second + piece[power, j]) * length
        total += levers[j] * (abs(first) + abs(second - first))
    return total


@inlined
def _push_runs(pending: Array, top: int, lanes: int, start: float, end: float) -> int:
    """Stack the stretches of the intervals whose bits are set, with the earliest on top."""
    width, run = (end - start) / WIDTH, 0
    for k in range(WIDTH - 1, -1, -1):
        if lanes >> k & 1:
            run += 1
            if run == _LONGEST_RUN or k == 0 or not lanes >> (k - 1) & 1:
                pending[top], pending[top + 1] = start + k * width, start + (k + run) * width
                top, run = top + 2, 0
    return top


@subroutine
def piece_contact(
    world: World, rules: Rules, levers: Array, piece: Array, length: float, slack: float
) -> float:
    """The first place where anything within `slack` radians of it breaks the rules, or CLEAR."""
    q, spread, pending = (
        stack_floats(JOINT_FLOATS),
        stack_floats(JOINT_FLOATS),
        stack_floats(_STACK),
    )
    count = 1 + int(piece_travel(piece, length, levers) / _FIRST_TRAVEL)
    for k in range(count):
        pending[0], pending[1], top = length * k / count, length * (k + 1) / count, 2
        while top:
            top -= 2
            start, end = pending[top], pending[top + 1]
            widest = _intervals(piece, start, end, slack, q, spread)
            lanes = blocked(world, rules, q, spread, EACH)
            if lanes and (not widest > _FINEST + slack / 10 or top > _STACK - 2 * WIDTH):
                return start + (end - start) * (math.log2(lanes & -lanes) + 0.5) / WIDTH
            top = _push_runs(pending, top, lanes, start, end)
    return CLEAR


@kernel
def first_contact(
    world: World, rules: Rules, levers: Array, pieces: Array, lengths: Array, slack: float
) -> tuple[int, float]:
    """The first piece with a `piece_contact`, and its place; or CLEAR for a place."""
    for n in range(len(pieces)):
        place = piece_contact(world, rules, levers, pieces[n], lengths[n], slack)
        if place != CLEAR:
            return n, place
    return 0, CLEAR


@kernel
def least_gap(world: World, pieces: Array, lengths: Array) -> float:
    """A lower bound on the distance from obstacles, within 0.1 mm or 0.2% of it."""
    q, spread, pending = (
        stack_floats(JOINT_FLOATS),
        stack_floats(JOINT_FLOATS),
        stack_floats(_STACK),
    )
    frames, best = stack_floats(FRAME_FLOATS), 1e6
    for settle in range(2):  # a first look at all the pieces finds how near is near
        for n in range(len(pieces)):
            pending[0], pending[1], top = 0.0, lengths[n], 2
            while top:
                top -= 2
                start, end, lanes = pending[top], pending[top + 1], 0
                widest = _intervals(pieces[n], start, end, 0.0, q, spread)
                place_bodies(world.rows, q, frames)
                for k in range(len(world.parts)):
                    room = settle * travel(world.parts, k, LEVERS, spread)
                    gap = near(world, k, frames, max(_short_of(best) + room, best), NEAREST)[0]
                    best = min(best, least(gap))
                    lanes |= below(gap, _short_of(best) + room)
                if widest > _FINEST and top <= _STACK - 2 * WIDTH:
                    top = _push_runs(pending, top, lanes, start, end)
    return np.inf if best == 1e6 else max(_short_of(best), 0.0)


@inlined
def _short_of(gap: float) -> float:
    return gap - max(_PRECISION, 0.002 * gap)

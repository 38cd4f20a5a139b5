"""Rounding a free polyline into a cubic B-spline that is proved clear.

As in `smooth`, the control points lie on the polyline, and knots are added where the curve strays
too far: here, where it comes too near an obstacle.
"""

import numpy as np

from ..inputs import Array, Mask
from ..jit import kernel, stack_floats, subroutine
from ..model.wide import LANE_NUMBERS, WIDTH, load, store, widened
from ..trajectory.path import bspline_pieces
from .continuous import CLEAR, piece_contact, piece_travel
from .descent import ANY
from .edges import Space, between, distance
from .probe import JOINT_FLOATS, Rules, blocked, fill

# Distances. A span is not split for the cushion's sake below the first; a fault that is left at the
# second, or without slack at the third, is the polyline's own.
_NARROW, _NARROWER, _NARROWEST = 0.064, 0.016, 0.001
KEPT = 0.4  # of the cushion
_MAX_ROUNDS = 40


@kernel
def round_corners(
    space: Space, proof: Rules, slack: float, path: Array, widest: float
) -> tuple[Array, Array]:
    """Knots and control points, or none. No span is longer than `widest`.

    The curve may use most of the cushion that `space` has. All of it keeps `proof`, within `slack`.
    """
    places = np.zeros(len(path))
    for k in range(1, len(path)):
        places[k] = places[k - 1] + max(distance(space.weights, path[k - 1], path[k]), 1e-9)
    breaks, (ends, margin, retreat, cushion, spare, cones) = places, space.rules
    thinner = Rules(
        ends, margin, retreat, KEPT * cushion, (KEPT * spare[0], KEPT * spare[1]), cones
    )
    for _ in range(_MAX_ROUNDS):
        knots, controls = _schoenberg(breaks, places, path)
        pieces, lengths = bspline_pieces(knots, controls, len(knots) - len(controls) - 1)
        split, faults = np.zeros(len(lengths), np.bool_), 0
        for proving in range(2):
            for n in range(len(lengths)):
                if proving:
                    place = piece_contact(
                        space.world, proof, space.levers, pieces[n], lengths[n], slack
                    )
                    sound = place == CLEAR
                else:
                    sound = lengths[n] <= widest and _looks_free(
                        space, thinner, pieces[n], lengths[n]
                    )
                if not sound:
                    culprit = _widest_near(lengths, n)
                    if proving and lengths[culprit] < (_NARROWER if slack else _NARROWEST):
                        return knots[:0], controls[:0]
                    if proving or lengths[culprit] > min(_NARROW, widest):
                        split[culprit], faults = True, faults + 1
            if faults:
                break
        if not faults:
            return knots, controls
        breaks = _halved(breaks, split)
    return knots[:0], controls[:0]


@kernel
def _schoenberg(breaks: Array, places: Array, path: Array) -> tuple[Array, Array]:
    knots, controls = np.empty(len(breaks) + 6), np.empty((len(breaks) + 2, path.shape[1]))
    for k in range(len(knots)):
        knots[k] = breaks[min(max(k - 3, 0), len(breaks) - 1)]
    edge = 0
    for k in range(len(controls) - 1):
        at = (knots[k + 1] + knots[k + 2] + knots[k + 3]) / 3
        while edge < len(places) - 2 and places[edge + 1] < at:
            edge += 1
        share = (at - places[edge]) / (places[edge + 1] - places[edge])
        between(path[edge], path[edge + 1], share, controls[k])
    between(path[-1], path[-1], 0.0, controls[-1])
    return knots, controls


@kernel
def _halved(breaks: Array, split: Mask) -> Array:
    result, count = np.empty(2 * len(breaks)), 1
    result[0] = breaks[0]
    for n in range(len(split)):
        result[count] = (breaks[n] + breaks[n + 1]) / 2
        count += split[n]
        result[count], count = breaks[n + 1], count + 1
    return result[:count]


@subroutine
def _widest_near(lengths: Array, n: int) -> int:
    """A span's control points depend on the knots up to two spans away, the nearer the more."""
    best, weight = n, lengths[n]
    for k in range(max(n - 2, 0), min(n + 3, len(lengths))):
        if lengths[k] / (1 + abs(k - n)) > weight:
            best, weight = k, lengths[k] / (1 + abs(k - n))
    return best


@subroutine
def _looks_free(space: Space, rules: Rules, piece: Array, length: float) -> bool:
    q, spread = stack_floats(JOINT_FLOATS), stack_floats(JOINT_FLOATS)
    fill(spread, piece.shape[1], 0.0)
    looks = 1 + int(piece_travel(piece, length, space.levers) / (WIDTH * space.resolution))
    for look in range(looks):
        at = (load(LANE_NUMBERS, 0) + 1 - look / looks) * (length / WIDTH)
        for j in range(piece.shape[1]):
            value = widened(0.0)
            for power in range(len(piece) - 1, -1, -1):
                value = value * at + piece[power, j]
            store(q, j, value)
        if blocked(space.world, rules, q, spread, ANY):
            return False
    return True

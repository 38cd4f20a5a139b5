"""Damped least squares from the seed, then from starts spread over the joint ranges."""

import math

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, subroutine
from ..model.scalars import clamp
from ..model.vectors import Frame
from .answers import BAD_REQUEST, CLOSE, deliver, finish, keep, read_request, seed_row
from .bounds import ANY_TURN, LIMIT_BAND, LIMITS, PERIODIC, TURN, largest_step
from .newton import EXACT, SLACK, Search, is_redundant, new_search

_LOOSE_CHOICES = 8  # answers to a loose goal, of which the nearest is taken
_QUIET_STARTS = 150  # in a row without a new answer, after which no more is expected

# Multiples of the roots of primes, modulo 1, fill a cube evenly and repeatably.
_STRIDES = np.sqrt([n for n in range(2, 140) if all(n % k for k in range(2, n))])


@kernel
def solve_numerically(
    chain: Array,
    bounds: Array,
    goal: Array,
    budget: int,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> None:
    search = new_search(chain, bounds, goal)
    for i in range(len(poses)):
        seed = seeds[seed_row(seeds, i)]
        valid, target = read_request(poses[i], seed)
        count = restart(search, target, seed, out.shape[1], budget, 0) if valid else 0
        counts[i] = deliver(search, count, out[i]) if valid else BAD_REQUEST


@subroutine
def restart(
    search: Search, target: Frame, seed: Array, wanted: int, budget: int, count: int
) -> int:
    """Add to `count` answers. A redundant arm stops at `wanted`; others look for every branch."""
    q, last_news = search.trial, 0
    redundant, enough = is_redundant(search), max(wanted, _LOOSE_CHOICES if search.free else 1)
    for start in range(budget):
        _place_start(search.bounds, seed, start, q)
        outcome = finish(search, target, q, seed, ANY_TURN, start == 0, LIMIT_BAND)
        if outcome == SLACK and start == 0 and largest_step(q, seed) > CLOSE:
            outcome = finish(search, target, q, seed, ANY_TURN, False, LIMIT_BAND)
        # Slack is for the seed's own branch, and for poses that have no exact answer.
        if outcome == EXACT or (outcome == SLACK and (start == 0 or count == 0)):
            before, count = count, keep(search, q, seed, count)
            last_news = start if count > before else last_news
            close = wanted == 1 and largest_step(q, seed) < CLOSE
            if close or (redundant and count >= enough):
                break
        if count and start - last_news >= _QUIET_STARTS:
            break
    return count


@inlined
def _place_start(bounds: Array, seed: Array, start: int, q: Array) -> None:
    for j in range(len(q)):
        lower, upper = bounds[LIMITS, j], bounds[LIMITS + 1, j]
        q[j] = clamp(seed[j], lower, upper)
        if start:
            if upper - lower >= TURN and (bounds[PERIODIC, j] or upper - lower == math.inf):
                lower, upper = max(lower, q[j] - TURN), min(upper, q[j] + TURN)
            share = start * _STRIDES[j]
            q[j] = lower + (upper - lower) * (share - np.floor(share))

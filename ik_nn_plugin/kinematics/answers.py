"""From proposals to answers: finished, inside the limits, each once, nearest the seed first."""

import math

from ..inputs import Array
from ..jit import inlined, stack_floats, subroutine
from ..model.chain import place_frames
from ..model.lanes import copy
from ..model.poses import nearest_rigid
from ..model.scalars import clamp, nearest_turn
from ..model.vectors import Frame
from .bounds import (
    LIMIT_BAND,
    LIMITS,
    PERIODIC,
    UNLIMITED,
    WIDEST_BAND,
    choose_turns,
    largest_step,
    travel,
)
from .newton import CAPACITY, EXACT, MISSED, Search, converge, pose_distance, weakest_direction

BAD_REQUEST = -2  # in place of a count of answers
MAX_SEED = 1e4  # radians or metres; far beyond it, doubles cannot hold an answer to 1e-9
CLOSE = 0.2  # radians from the seed within which an answer is taken to be the nearest
_NEAR_FOLD = 100.0  # radians of joint motion for a metre of the TCP's
_EXACT = 1e-9
_SAME = 2e-5  # radians between two answers that are one


@inlined
def read_request(pose: Array, seed: Array) -> tuple[bool, Frame]:
    """Whether a pose and its seed are usable, and the rigid target."""
    valid, target = nearest_rigid(pose)
    for j in range(len(seed)):
        valid &= abs(seed[j]) <= MAX_SEED
    return valid, target


@subroutine
def finish(
    search: Search, target: Frame, q: Array, seed: Array, box: int, hold: bool, reach: float
) -> int:
    """Make `q` an answer, on the turns nearest the seed; return what `converge` does.

    One that ends up to `reach` past a limit is tried again on the limit.
    """
    bounds = search.bounds
    outcome = converge(search, target, q, box, hold)
    if outcome == MISSED:
        return MISSED
    excess = choose_turns(bounds, q, seed, min(reach, WIDEST_BAND))
    if excess <= 0:
        return outcome
    copy(q, search.unclamped)
    if excess <= reach:
        for j in range(len(q)):
            q[j] = clamp(q[j], bounds[LIMITS, j], bounds[LIMITS + 1, j])
        on_limit = converge(search, target, q, LIMITS, hold)
        if on_limit != MISSED:
            return on_limit
        copy(search.unclamped, q)
    return outcome if choose_turns(bounds, q, seed, 0.0) <= 0 else MISSED


@subroutine
def keep_beside_seed(search: Search, target: Frame, seed: Array, count: int) -> int:
    """Add an answer right beside the seed, if the formulas led away from it; return the count.

    Where singularities and limits meet, a pose's rounding can move its exact answers far.
    """
    q, bounds = search.trial, search.bounds
    if count and largest_step(search.answers[0], seed) < CLOSE:
        return count
    if pose_distance(place_frames(search.chain, seed, search.frames), target) > CLOSE:
        return count
    for j in range(len(q)):
        q[j] = clamp(seed[j], bounds[LIMITS, j], bounds[LIMITS + 1, j])
    if converge(search, target, q, LIMITS, True) and largest_step(q, seed) < CLOSE / 2:
        return keep(search, q, seed, count)
    return count


@subroutine
def keep_fold_partners(search: Search, target: Frame, seed: Array, count: int) -> int:
    """Beside a singularity answers come in pairs, of which an inexact formula can miss one."""
    q, known = search.trial, search.known
    found = count
    for k in range(found):
        copy(search.answers[k], known[k])
    for k in range(found):
        for away in (0.1, -0.1, 0.5, -0.5):
            length = weakest_direction(search, known[k])
            if length < _NEAR_FOLD:
                break
            for j in range(len(q)):
                q[j] = known[k, j] + away / length * search.step[j]
            if finish(search, target, q, seed, UNLIMITED, False, LIMIT_BAND) == EXACT:
                count = keep(search, q, seed, count)
    return count


@subroutine
def drop_near_misses(search: Search, target: Frame, count: int) -> int:
    """Beside exact answers, drop the inexact ones that rounding cannot account for.

    Starts placed around a near-double root leave them behind.
    """
    answers, bounds, misses = search.answers, search.bounds, stack_floats(CAPACITY)
    least = math.inf
    for k in range(count):
        misses[k] = pose_distance(place_frames(search.chain, answers[k], search.frames), target)
        least = min(least, misses[k])
        copy(answers[k], search.known[k])
    kept = 0
    for k in range(count):
        needless = least < _EXACT and misses[k] > search.tolerance / 4 + _EXACT
        for other in range(count if misses[k] > _EXACT else 0):
            better = misses[other] < misses[k]
            needless |= better and _same(bounds, search.known[k], search.known[other], CLOSE / 4)
        if not needless:
            copy(search.known[k], answers[kept])
            kept += 1
    return kept


@subroutine
def keep(search: Search, q: Array, seed: Array, count: int) -> int:
    """Rank `q` among the first `count` answers unless it is one of them; return the new count."""
    answers = search.answers
    for k in range(count):
        if _same(search.bounds, q, answers[k], _SAME):
            return count
    distance, place = travel(search.bounds, q, seed), count
    while place > 0 and travel(search.bounds, answers[place - 1], seed) > distance:
        if place < len(answers):
            copy(answers[place - 1], answers[place])
        place -= 1
    if place < len(answers):
        copy(q, answers[place])
    return min(count + 1, len(answers))


@inlined
def _same(bounds: Array, a: Array, b: Array, within: float) -> bool:
    for j in range(len(a)):
        if abs((nearest_turn(a[j], b[j]) if bounds[PERIODIC, j] else a[j]) - b[j]) > within:
            return False
    return True


@inlined
def deliver(search: Search, count: int, out: Array) -> int:
    """Copy as many answers as `out` has rows, fill the rest with NaN, and return how many."""
    for k in range(len(out)):
        for j in range(out.shape[1]):
            out[k, j] = search.answers[k, j] if k < count else math.nan
    return min(count, len(out))


@inlined
def seed_row(seeds: Array, index: int) -> int:
    """One seed serves all poses."""
    return index if len(seeds) > 1 else 0

"""From proposals to answers: finished, inside the limits, each once, nearest the seed first."""

import math

from ..inputs import Array
from ..jit import inlined, subroutine
from ..model.poses import nearest_rigid
from ..model.scalars import clamp
from ..model.vectors import Frame
from .bounds import LIMIT_BAND, LIMITS, PERIODIC, choose_turns, copy, nearest_turn, travel
from .newton import MISSED, Search, converge

BAD_REQUEST = -2  # in place of a count of answers
MAX_SEED = 1e4  # radians or metres; far beyond it, doubles cannot hold an answer to 1e-9
_SAME = 2e-5  # radians between two answers that are one


@inlined
def read_request(pose: Array, seed: Array) -> tuple[bool, Frame]:
    """Whether a pose and its seed are usable, and the rigid target."""
    valid, target = nearest_rigid(pose)
    for j in range(len(seed)):
        valid &= abs(seed[j]) <= MAX_SEED
    return valid, target


@subroutine
def finish(search: Search, target: Frame, q: Array, seed: Array, box: int, reach: float) -> int:
    """Make `q` an answer, on the turns nearest the seed; return what `converge` does.

    One that ends up to `reach` past a limit is tried again on the limit.
    """
    bounds = search.bounds
    outcome = converge(search, target, q, box)
    if outcome == MISSED:
        return MISSED
    excess = choose_turns(bounds, q, seed, LIMIT_BAND)
    if excess <= 0:
        return outcome
    copy(q, search.unclamped)
    if excess <= reach:
        for j in range(len(q)):
            q[j] = clamp(q[j], bounds[LIMITS, j], bounds[LIMITS + 1, j])
        on_limit = converge(search, target, q, LIMITS)
        if on_limit != MISSED:
            return on_limit
        copy(search.unclamped, q)
    return outcome if choose_turns(bounds, q, seed, 0.0) <= 0 else MISSED


@subroutine
def keep(search: Search, q: Array, seed: Array, count: int) -> int:
    """Rank `q` among the first `count` answers unless it is one of them; return the new count."""
    answers = search.answers
    for k in range(count):
        if _same_branch(search.bounds, q, answers[k]):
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
def _same_branch(bounds: Array, a: Array, b: Array) -> bool:
    for j in range(len(a)):
        if abs((nearest_turn(a[j], b[j]) if bounds[PERIODIC, j] else a[j]) - b[j]) > _SAME:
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

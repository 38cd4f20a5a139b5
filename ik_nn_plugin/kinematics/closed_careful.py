"""A closed form as the source of proposals, which Newton steps finish on the true geometry.

This serves singular poses, the edge of reach, answers on a limit, and every pose of an arm that
only nearly has the layout.
"""

import math

from ..inputs import Array, Indices
from ..jit import inlined, kernel, subroutine
from ..model.trig import cos_sin
from ..model.vectors import Frame
from .answers import (
    BAD_REQUEST,
    deliver,
    finish,
    keep,
    keep_beside_seed,
    keep_fold_partners,
    read_request,
    seed_row,
)
from .bounds import LIMIT_BAND, TURN, UNLIMITED, choose_turns
from .closed_fast import DOUBTFUL
from .formulas import (
    BRANCHES,
    FIT,
    MISFIT,
    SIGNS,
    SPHERICAL,
    TOLERANCE,
    TOOL_LENGTH,
    ZEROS,
    Branch,
    Freedom,
    Wrist,
    lengths_of,
    parallel_branch,
    sides_of,
    spherical_branch,
    sway,
    wrist_of,
)
from .newton import MISSED, SLACK, Search, new_search

_FRAGILE = 0.06  # a gap below which an inexact arm may have answers in close pairs
_SCAN_STEPS = 8  # starts around the circle that a free joint can take
# On an inexact arm: how many misfits from a singularity its answers leave the closed form's.
_SHOULDER_ZONE, _WRIST_ZONE = 1.8, 2.0


@kernel
def solve_doubtful(
    form: Array,
    chain: Array,
    bounds: Array,
    goal: Array,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> None:
    """Solve the poses whose count is DOUBTFUL."""
    search = new_search(chain, bounds, goal)
    for i in range(len(poses)):
        if counts[i] == DOUBTFUL:
            seed = seeds[seed_row(seeds, i)]
            valid, target = read_request(poses[i], seed)
            count = _solve(form, search, target, seed) if valid else 0
            counts[i] = deliver(search, count, out[i]) if valid else BAD_REQUEST


@subroutine
def _solve(form: Array, search: Search, target: Frame, seed: Array) -> int:
    misfit, tolerance = form[FIT, MISFIT], search.tolerance
    exact = misfit <= tolerance  # as far as a singularity can tell
    # Within these zones of an exact arm, any value of the free joint is within the tolerance.
    shoulder_zone = max(0.9 * tolerance, _SHOULDER_ZONE * misfit, 1e-12)
    wrist, q, count = wrist_of(form, target), search.trial, 0
    radius = math.hypot(wrist.centre[0], wrist.centre[1])
    # Near axis 1 a misfit turns the whole arm, and so tilts the wrist further.
    tilt = misfit * (_WRIST_ZONE + 0.6 / max(radius - abs(lengths_of(form).sideways), 0.015))
    wrist_zone = max(
        0.9 * tolerance / (1 + form[FIT, TOOL_LENGTH]), 5 * misfit if exact else tilt, 1e-12
    )
    free = Freedom(0.0 if exact else misfit / 4, shoulder_zone, 0j, wrist_zone, 0j)
    on_axis = radius < shoulder_zone
    fragile = False

    for slot in range(BRANCHES):
        branch = _branch(form, wrist, slot, Freedom(free.spread, 0.0, 0j, 0.0, 0j), q)
        straight_wrist = branch.wrist_gap < wrist_zone
        if not _may_reach(form, branch):
            continue
        if not (exact and (on_axis or straight_wrist)):
            # Newton steps may move a branch of an inexact arm far, back inside the limits.
            gap = min(branch.shoulder_gap, math.sqrt(abs(branch.elbow_gap)), branch.wrist_gap)
            fragile |= gap < _FRAGILE
            band = sway(branch, tolerance + 1e-8)
            hopeful = choose_turns(search.bounds, q, seed, 0.0) <= band + 2 * misfit / max(
                gap, 1e-9
            )
            if hopeful and finish(search, target, q, seed, UNLIMITED, False, band):
                count = keep(search, q, seed, count)
        twin = slot & 4 if on_axis else slot & 1  # a free joint's circle holds both sides
        if (on_axis or straight_wrist) and not twin:
            for step in range(_SCAN_STEPS):
                away = TURN / _SCAN_STEPS * ((step + 1) // 2) * (1 if step & 1 else -1)
                _singular_branch(form, wrist, slot, free, seed, away, on_axis, q)
                outcome = finish(
                    search, target, q, seed, UNLIMITED, True, math.inf if exact else LIMIT_BAND
                )
                if outcome != MISSED:
                    count = keep(search, q, seed, count)
                    if exact or outcome == SLACK:
                        break
    if fragile and not exact:
        count = keep_fold_partners(search, target, seed, count)
    return keep_beside_seed(search, target, seed, count)


@inlined
def _may_reach(form: Array, branch: Branch) -> bool:
    error = form[FIT, MISFIT] + form[FIT, TOLERANCE] + 1e-12
    # An error moves the elbow's target further near a fold of the shoulder and, with three
    # parallel axes, near a straight wrist.
    sensitivity = 1 + math.sqrt(abs(lengths_of(form).sideways) / max(branch.shoulder_gap, error))
    if not form[FIT, SPHERICAL]:
        sensitivity *= 1 + abs(lengths_of(form).wrist_offset) / max(branch.wrist_gap, 1e-14)
    return branch.shoulder_gap > -error and branch.elbow_gap > -error * sensitivity


@subroutine
def _branch(form: Array, wrist: Wrist, slot: int, free: Freedom, q: Array) -> Branch:
    if form[FIT, SPHERICAL]:
        branch = spherical_branch(lengths_of(form), wrist, sides_of(slot), free)
    else:
        branch = parallel_branch(lengths_of(form), wrist, sides_of(slot), free)
    for j in range(6):
        q[j] = form[SIGNS, j] * (branch.angles[j] - form[ZEROS, j])
    return branch


@subroutine
def _singular_branch(
    form: Array,
    wrist: Wrist,
    slot: int,
    zones: Freedom,
    seed: Array,
    away: float,
    on_axis: bool,
    q: Array,
) -> None:
    """Propose a branch with its free joints at the seed, the first of them turned by `away`.

    The wrist's free joint is 4 if it is spherical, and 6 with three parallel axes.
    """
    heading = _direction(seed[0] + (away if on_axis else 0.0))
    roll = form[ZEROS, 3] + seed[3]
    if not form[FIT, SPHERICAL]:
        level = Freedom(zones.spread, zones.shoulder_zone, heading, zones.wrist_zone, 1 + 0j)
        angles = _branch(form, wrist, slot, level, q).angles
        roll = math.copysign(1.0, math.cos(angles[4])) * (angles[5] - seed[5])
    turn = _direction(roll + (0.0 if on_axis else away))
    free = Freedom(zones.spread, zones.shoulder_zone, heading, zones.wrist_zone, turn)
    _branch(form, wrist, slot, free, q)


@inlined
def _direction(angle: float) -> complex:
    cosine, sine = cos_sin(angle)
    return complex(cosine, sine)

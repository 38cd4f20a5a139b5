"""Six revolute joints in any geometry: the elimination's proposals, finished by Newton steps."""

from functools import lru_cache

import numpy as np

from ..inputs import Array, Indices
from ..jit import kernel, subroutine
from ..model.chain import place_frames
from ..model.lanes import copy
from ..model.poses import pose_from
from ..model.robot import Robot
from ..model.scalars import nearest_turn
from ..model.vectors import Frame, compose, frame_at, frame_of_pose, packed
from .answers import (
    BAD_REQUEST,
    deliver,
    drop_near_misses,
    finish,
    keep,
    keep_beside_seed,
    keep_fold_partners,
    read_request,
    seed_row,
)
from .bounds import LIMIT_BAND, UNLIMITED, WIDEST_BAND, choose_turns
from .elimination import ORDERS, Workspace, new_workspace, propose
from .newton import Search, new_search, pose_distance
from .numeric import restart

_SOUND = 1e-5  # metres plus radians: a proposal that misses by more shows ill-posed algebra
# A pose with symmetry, such as the tool straight down, can spoil every order. This breaks it.
_NUDGE = packed(pose_from((7e-4, -5e-4, 3e-4), (1.3e-3, 2.1e-3, -0.8e-3)))[None]
_TRIAL_POSES, _PASS_MARK = 40, 0.9


@lru_cache(maxsize=16)
def choose_orders(robot: Robot) -> Indices | None:
    """The two orders that solve random poses of this arm best, or None if it has no sound one."""
    if not robot.six_revolute:
        return None
    q = np.random.default_rng(0).uniform(-np.pi, np.pi, (_TRIAL_POSES, 6))
    misses = _misses(robot.chain, q, robot.fk(q))
    ranked = np.argsort(np.log(np.clip(misses, 1e-15, 1)).mean(axis=1))
    return ranked[:2].copy() if np.mean(misses[ranked[0]] < _SOUND) >= _PASS_MARK else None


@kernel
def _misses(chain: Array, q: Array, poses: Array) -> Array:
    """(orders, poses): the worse of the worst proposal's miss, and the nearest one's from `q`."""
    work, frames, misses = new_workspace(), np.empty((7, 12)), np.ones((ORDERS, len(q)))
    for order in range(ORDERS):
        for i in range(len(q)):
            target = frame_of_pose(poses[i])
            count, clear = propose(work, chain, target, order)
            worst, nearest = 0.0, 1.0
            for proposal in work.proposals[:count]:
                worst = max(worst, pose_distance(place_frames(chain, proposal, frames), target))
                apart = 0.0
                for j in range(6):
                    apart += abs(nearest_turn(proposal[j], q[i, j]) - q[i, j])
                nearest = min(nearest, apart)
            if clear and worst < 1:
                misses[order, i] = max(worst, nearest)
    return misses


@kernel
def solve_general(
    orders: Indices,
    chain: Array,
    bounds: Array,
    goal: Array,
    budget: int,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> None:
    search, work = new_search(chain, bounds, goal), new_workspace()
    for i in range(len(poses)):
        seed = seeds[seed_row(seeds, i)]
        valid, target = read_request(poses[i], seed)
        count = solve_by_elimination(orders, work, search, target, seed, budget) if valid else 0
        counts[i] = deliver(search, count, out[i]) if valid else BAD_REQUEST


@subroutine
def solve_by_elimination(
    orders: Indices,
    work: Workspace,
    search: Search,
    target: Frame,
    seed: Array,
    budget: int,
) -> int:
    """Count the answers of each order, then of a nudged pose, until one is sound."""
    q, count = search.trial, 0
    for attempt in range(4):
        asked = target if attempt < 2 else compose(target, frame_at(_NUDGE, 0))
        proposed, sound = propose(work, search.chain, asked, orders[attempt % 2])
        for k in range(proposed):
            copy(work.proposals[k], q)
            miss = pose_distance(place_frames(search.chain, q, search.frames), asked)
            sound &= miss < _SOUND
            band = LIMIT_BAND if attempt == 0 else WIDEST_BAND
            hopeful = attempt >= 2 or choose_turns(search.bounds, q, seed, 0.0) <= WIDEST_BAND
            if hopeful and miss < 0.1 and finish(search, target, q, seed, UNLIMITED, False, band):
                count = keep(search, q, seed, count)
        if sound and (attempt < 2 or count):
            count = keep_fold_partners(search, target, seed, count)
            return keep_beside_seed(search, target, seed, drop_near_misses(search, target, count))
    return restart(search, target, seed, len(search.answers), budget, count)

"""IK from a network's proposals, finished by Newton steps."""

import threading

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.scalars import clamp, nearest_turn
from ..model.vectors import Frame
from ..networks.proposals import MOST_GUESSES, Guesses, Proposer, new_guesses, propose
from .answers import (
    BAD_REQUEST,
    CLOSE,
    deliver,
    finish,
    keep,
    keep_fold_partners,
    read_request,
    seed_row,
)
from .bounds import ANY_TURN, LIMIT_BAND, PERIODIC, UNLIMITED, choose_turns, largest_step, travel
from .methods import Method, Problem
from .newton import EXACT, Search, is_redundant, new_search
from .numeric import restart

# A proposal is not worth finishing if it is this far past a limit, or from the pose.
_PAST_LIMIT, _OFF_TARGET = 0.3, 0.3
_TWIN = 0.1  # radians from an answer, within which a proposal would only lead to it again
_AGREED = 1e-6  # radians between an answer and the audit's
_USED = -1.0


class Learned:
    """A network, with the arm's best other method as its fallback.

    A network cannot know that it missed a branch. With `audit` the fallback solves every pose too,
    and its answers stand wherever they differ. Without, it takes the poses that got no answer.
    """

    def __init__(self, network: Proposer, problem: Problem, fallback: Method, audit: bool) -> None:
        self._network, self._problem, self._fallback, self._audit = (
            network,
            problem,
            fallback,
            audit,
        )
        self.branches, self.complete = fallback.branches, fallback.complete
        self.fallbacks, self._counting = 0, threading.Lock()

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        if self._audit:
            self._fallback.solve(poses, seeds, out, counts)
        failed = _solve(self._network, *self._problem, self._audit, poses, seeds, out, counts)
        if failed and not self._audit:
            rows = np.flatnonzero(counts == 0)
            found, found_counts = out[rows], counts[rows]
            own_seeds = seeds[rows] if len(seeds) > 1 else seeds
            self._fallback.solve(poses[rows], own_seeds, found, found_counts)
            out[rows], counts[rows] = found, found_counts
            failed = int(np.count_nonzero(found_counts))
        with self._counting:
            self.fallbacks += failed


@kernel
def _solve(
    network: Proposer,
    chain: Array,
    bounds: Array,
    goal: Array,
    audited: bool,
    poses: Array,
    seeds: Array,
    out: Array,
    counts: Indices,
) -> int:
    """Return how many poses got no answer, or if `out` is an audit's, answers unlike its own."""
    search, guesses = new_search(chain, bounds, goal), new_guesses(chain, out.shape[2])
    wanted, failed = out.shape[1], 0
    for i in range(len(poses)):
        seed = seeds[seed_row(seeds, i)]
        valid, target = read_request(poses[i], seed)
        if not valid:
            counts[i] = BAD_REQUEST
            continue
        if audited and counts[i] == 0:
            continue
        # Unaudited, steps from the seed make sure that its own branch is not the one missed.
        count = 0 if audited else restart(search, target, seed, wanted, 1, 0)
        if not (count and wanted == 1 and largest_step(search.answers[0], seed) < CLOSE):
            proposed = propose(network, target, guesses)
            count = _finish_all(search, target, seed, guesses, proposed, wanted, count)
        if _agrees(search, min(count, wanted), out[i], counts[i]) if audited else count:
            counts[i] = deliver(search, count, out[i])
        else:
            counts[i] = counts[i] if audited else 0
            failed += 1
    return failed


@inlined
def _agrees(search: Search, count: int, audit: Array, audit_count: int) -> bool:
    same = count == audit_count
    for k in range(count if same else 0):
        same &= largest_step(search.answers[k], audit[k]) <= _AGREED
    return same


@subroutine
def _finish_all(
    search: Search,
    target: Frame,
    seed: Array,
    guesses: Guesses,
    proposed: int,
    wanted: int,
    count: int,
) -> int:
    """Add to `count` answers, from the proposals that miss least. On a redundant arm the one
    nearest the seed comes first, then each time the furthest from those taken, up to `wanted`."""
    q, bounds, ranks = search.trial, search.bounds, stack_floats(MOST_GUESSES)[:proposed]
    redundant = is_redundant(search)
    box = ANY_TURN if redundant else UNLIMITED
    for k in range(proposed):
        excess = choose_turns(bounds, guesses.q[k], seed, _PAST_LIMIT)
        cost = travel(bounds, guesses.q[k], seed) if redundant else guesses.misses[k]
        hopeful = excess < _PAST_LIMIT and guesses.misses[k] < _OFF_TARGET
        ranks[k] = 1e9 / (1 + cost) if hopeful else _USED
    while True:
        best = 0
        for k in range(proposed):
            best = k if ranks[k] > ranks[best] else best
        if ranks[best] == _USED:
            return count if redundant else keep_fold_partners(search, target, seed, count)
        ranks[best] = _USED
        for j in range(len(q)):
            q[j] = clamp(guesses.q[best, j], bounds[box, j], bounds[box + 1, j])
        if finish(search, target, q, seed, box, False, LIMIT_BAND) != EXACT:
            continue
        count = keep(search, q, seed, count)
        if redundant and count >= wanted:
            return count
        for k in range(proposed):
            if ranks[k] != _USED:
                apart = _apart(bounds, q, guesses.q[k])
                if apart < _TWIN**2:
                    ranks[k] = _USED
                elif redundant:
                    ranks[k] = min(ranks[k], apart)


@inlined
def _apart(bounds: Array, a: Array, b: Array) -> float:
    """The square of their distance, whatever their turns."""
    square = 0.0
    for j in range(len(a)):
        square += ((nearest_turn(a[j], b[j]) if bounds[PERIODIC, j] else a[j]) - b[j]) ** 2
    return square

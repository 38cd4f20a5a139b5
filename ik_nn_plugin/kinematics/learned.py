"""IK from a network's proposals, finished by Newton steps."""

import threading

import numpy as np

from ..inputs import Array, Indices
from ..jit import kernel
from ..model.lanes import copy
from ..model.layout import Layout
from ..model.poses import nearest_rigid
from ..networks.network import Network
from .answers import deliver, finish, keep, seed_row
from .bounds import LIMIT_BAND, UNLIMITED, choose_turns
from .methods import ClosedForm, Problem
from .newton import new_search

_BLOCK = 1024  # poses whose proposals are in memory at once
_HOPELESS = 0.5  # radians past a limit, beyond which a proposal is not worth finishing


class Learned:
    """A network cannot know that it missed a branch, so the closed form audits its answers.

    Where they differ, the closed form's are returned, and the pose counts as a fallback.
    """

    complete = True

    def __init__(self, network: Network, layout: Layout, problem: Problem) -> None:
        self._network, self._layout, self._problem = network, layout, problem
        self._audit = ClosedForm(layout, problem)
        self.branches = self._audit.branches
        self.fallbacks, self._counting = 0, threading.Lock()

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        self._audit.solve(poses, seeds, out, counts)
        solvable = np.flatnonzero(counts > 0)
        for first in range(0, len(solvable), _BLOCK):
            rows = solvable[first : first + _BLOCK]
            proposals = self._network.propose(self._layout.wrist_poses(poses[rows]))
            found = np.empty((len(rows), *out.shape[1:]))
            own_seeds = seeds[rows] if len(seeds) > 1 else seeds
            _finish_proposals(*self._problem, poses[rows], own_seeds, proposals, found)
            agreed = np.isclose(found, out[rows], rtol=0, atol=1e-6, equal_nan=True).all(
                axis=(1, 2)
            )
            out[rows[agreed]] = found[agreed]
            with self._counting:
                self.fallbacks += int(np.sum(~agreed))


@kernel
def _finish_proposals(
    chain: Array,
    bounds: Array,
    goal: Array,
    poses: Array,
    seeds: Array,
    proposals: Array,
    out: Array,
) -> None:
    search = new_search(chain, bounds, goal)
    q = search.trial
    for i in range(len(poses)):
        target, seed, count = nearest_rigid(poses[i])[1], seeds[seed_row(seeds, i)], 0
        for k in range(proposals.shape[1]):
            copy(proposals[i, k], q)
            promising = choose_turns(bounds, q, seed, 0.0) < _HOPELESS
            if promising and finish(search, target, q, seed, UNLIMITED, False, LIMIT_BAND):
                count = keep(search, q, seed, count)
        deliver(search, count, out[i])

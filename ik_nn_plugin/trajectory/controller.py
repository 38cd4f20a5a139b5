"""Choosing the times of the points that a trajectory controller gets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import Error
from ..inputs import Array, Indices, Mask
from ..model.robot import Robot
from .check import joint_use, load_use
from .interpolation import State, pieces_between
from .path import POSITION_SLACK
from .polynomials import states_at

DEVIATION = 1e-4  # the most radians between a motion and the controller's interpolation of it
_FIDELITY = 0.7 * DEVIATION  # at the probes, which leaves room for what is between them
_SHARE, _SAMPLED_SHARE = 1 - 1e-6, 0.9998  # of limits measured exactly, and by samples
_PROBES = np.array([0.2, 0.35, 0.5, 0.65, 0.8])
_THINNING_ROUNDS = 4


@dataclass
class PointChoice:
    """Times are in whole nanoseconds. Derivatives may jump at `nodes`, so pieces end there."""

    robot: Robot
    tool_speed: float
    state: Callable[[Indices], State]  # the fields that a point has
    nodes: Indices

    def ticks(self) -> Indices:
        """Split until each piece is true and within limits; then drop the points not needed."""
        chosen = [self.nodes[[0, -1]]]
        starts, ends = chosen[0][:1], chosen[0][1:]
        while len(self.nodes) > 1 and len(starts):
            bad = ~self._serves(starts, ends)
            starts, ends = starts[bad], ends[bad]
            if np.any(ends - starts < 2):
                time = starts[np.argmin(ends - starts)] / 1e9
                raise Error(
                    f"No points hold the limits near {time:.6f} s: "
                    "the path has detail too fine for a controller. Pass it through ik.smooth."
                )
            chosen.append(cuts := self._cuts(starts, ends))
            starts, ends = np.sort(np.append(starts, cuts)), np.sort(np.append(cuts, ends))
        ticks = np.unique(np.concatenate(chosen))
        for turn in range(_THINNING_ROUNDS):
            inner = np.arange(1 + turn % 2, len(ticks) - 1, 2)
            if len(inner):
                ticks = np.delete(ticks, inner[self._serves(ticks[inner - 1], ticks[inner + 1])])
        return ticks

    def _serves(self, starts: Indices, ends: Indices) -> Mask:
        durations = (ends - starts) / 1e9
        pieces = pieces_between(self.state(starts), self.state(ends), durations)
        use = joint_use(self.robot, pieces, durations, _SHARE)
        good = (use[:, 0] <= 2 * POSITION_SLACK) & (use[:, 1:].max(axis=1) <= _SHARE)
        if good.any():
            good[good] = self._faithful(pieces[good], starts[good], ends[good])
            loads = load_use(self.robot, pieces[good], durations[good], self.tool_speed < np.inf)
            good[good] = (loads / (1, self.tool_speed)).max(axis=1) <= _SAMPLED_SHARE
        return good

    @cached_property
    def _at_nodes(self) -> Array:
        return self.state(self.nodes)[0]

    def _faithful(self, pieces: Array, starts: Indices, ends: Indices) -> Mask:
        """Whether each piece is near the motion, at the nodes inside it and at its own probes."""
        owner = np.searchsorted(starts, self.nodes, "right") - 1
        inside = (owner >= 0) & (self.nodes < ends[owner])
        which = np.append(owner[inside], np.repeat(np.arange(len(starts)), len(_PROBES)))
        probes = (starts[:, None] + np.outer(ends - starts, _PROBES).astype(np.int64)).ravel()
        elapsed = (np.append(self.nodes[inside], probes) - starts[which]) / 1e9
        wanted = np.vstack([self._at_nodes[inside], self.state(probes)[0]])
        astray = np.abs(states_at(pieces, which, elapsed)[0].T - wanted).max(axis=1) > _FIDELITY
        return np.bincount(which[astray], minlength=len(starts)) == 0

    def _cuts(self, starts: Indices, ends: Indices) -> Indices:
        """The middle node of each piece, or its middle where it holds no node."""
        first, beyond = (
            np.searchsorted(self.nodes, starts, "right"),
            np.searchsorted(self.nodes, ends),
        )
        return np.where(first < beyond, self.nodes[(first + beyond - 1) // 2], (starts + ends) // 2)

"""Choosing the times of the points that a trajectory controller gets."""

from collections.abc import Callable

import numpy as np

from ..errors import Error
from ..inputs import Array, Indices
from ..model.robot import Robot
from .check import joint_use, load_use
from .interpolation import pieces_between
from .path import POSITION_SLACK
from .polynomials import states_at

Sampler = Callable[[Array], tuple[Array, Array, Array]]

_FIDELITY = 7e-5  # radians at the probes, so that it is within 1e-4 between them
_SHARE, _SAMPLED_SHARE = 1 - 1e-6, 0.9998  # of limits measured exactly, and by samples
_PROBES = np.array([0.2, 0.35, 0.5, 0.65, 0.8])


def controller_times(
    robot: Robot, tool_speed: float, sample: Sampler, nodes: Array, since: float
) -> Array:
    """Split the motion, at whole nanoseconds, until each cubic piece is true and within limits.

    `nodes` are the times at which acceleration may jump, so pieces are split there first.
    The times begin at the last node before `since`.
    """
    final = int(np.ceil(nodes[-1] * 1e9))
    steps = np.diff(nodes)
    # Round each node so that the sliver of foreign acceleration falls in the longer neighbour.
    inner = np.where(
        steps[:-1] < steps[1:], np.floor(nodes[1:-1] * 1e9), np.ceil(nodes[1:-1] * 1e9)
    )
    ticks = np.unique(np.concatenate([[0, final], inner]).astype(np.int64))
    ticks = ticks[max(np.searchsorted(ticks, since * 1e9, "right") - 1, 0) :]
    at_ticks = sample(ticks / 1e9)[0]

    chosen = [ticks[[0, -1]]]
    starts, ends = ticks[:1][: len(ticks) - 1], ticks[-1:][: len(ticks) - 1]
    while len(starts):
        durations = (ends - starts) / 1e9
        pieces = pieces_between(sample(starts / 1e9)[:2], sample(ends / 1e9)[:2], durations)
        use = joint_use(robot, pieces, durations)
        good = (use[:, 0] <= 2 * POSITION_SLACK) & (use[:, 1:].max(axis=1) <= _SHARE)
        good[good] = _faithful(sample, ticks, at_ticks, pieces[good], starts[good], ends[good])
        if "effort" in robot.limits.known or tool_speed < np.inf:
            loads = load_use(robot, pieces[good], durations[good]) / (1, tool_speed)
            good[good] = loads.max(axis=1) <= _SAMPLED_SHARE
        starts, ends = starts[~good], ends[~good]
        if np.any(ends - starts < 2):
            raise Error(
                f"No points hold the limits near {starts[np.argmin(ends - starts)] / 1e9:.6f} s: "
                "the path has detail too fine for a controller. Pass it through ik.smooth."
            )
        cuts = _cuts(ticks, starts, ends)
        chosen.append(cuts)
        starts, ends = np.sort(np.append(starts, cuts)), np.sort(np.append(cuts, ends))
    return np.unique(np.concatenate(chosen)) / 1e9


def _faithful(
    sample: Sampler, ticks: Indices, at_ticks: Array, pieces: Array, starts: Indices, ends: Indices
) -> Array:
    """Whether each piece is near the motion, at the nodes inside it and at its own probes."""
    if not len(starts):
        return np.empty(0, bool)
    owner = np.searchsorted(starts, ticks, "right") - 1
    inside = (owner >= 0) & (ticks < ends[owner])
    which = np.append(owner[inside], np.repeat(np.arange(len(starts)), len(_PROBES)))
    probes = (starts[:, None] + np.outer(ends - starts, _PROBES)).ravel()
    elapsed = (np.append(ticks[inside], probes) - starts[which]) / 1e9
    wanted = np.vstack([at_ticks[inside], sample(probes / 1e9)[0]])
    astray = np.abs(states_at(pieces, which, elapsed)[0] - wanted).max(axis=1) > _FIDELITY
    return np.bincount(which[astray], minlength=len(starts)) == 0


def _cuts(ticks: Indices, starts: Indices, ends: Indices) -> Indices:
    """The middle node of each piece, or its middle where it holds no node."""
    first, beyond = np.searchsorted(ticks, starts, "right"), np.searchsorted(ticks, ends)
    return np.where(first < beyond, ticks[(first + beyond - 1) // 2], (starts + ends) // 2)

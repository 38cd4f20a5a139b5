"""A motion of quintic pieces, with continuous acceleration."""

from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices, Mask
from ..model.robot import Robot
from .check import joint_use, load_use
from .interpolation import pieces_through
from .path import POSITION_SLACK
from .profile import Profile


class Nodes(NamedTuple):
    """Where the pieces meet. The pieces are a controller's interpolation of these points."""

    ticks: Indices  # nanoseconds
    states: Array  # (3, n, dof)

    @property
    def durations(self) -> Array:
        return np.diff(self.ticks) / 1e9

    def pieces(self) -> Array:
        return pieces_through(self.durations, tuple(self.states))


def nodes_of(profile: Profile, c: Array) -> Nodes:
    """The joints at each node of a profile, moved to the nearest whole nanosecond."""
    durations, speed, push = profile.motion(c)
    q, slope, bend, _ = profile.stretch.states(profile.nodes)
    qd, qdd = slope * speed + 0.0, slope * push + bend * speed**2 + 0.0
    # Whole and fractional parts are summed apart, because a long sum would lose the fractions.
    whole, fraction = np.divmod(np.append(0, durations) * 1e9, 1)
    carried = np.round(np.cumsum(fraction))
    late = (carried - np.cumsum(fraction)) / 1e9
    ticks = np.cumsum(whole.astype(np.int64)) + carried.astype(np.int64)
    return Nodes(ticks, np.array([q + late * qd, qd + late * qdd, qdd]).swapaxes(1, 2))


def joined(parts: list[Nodes]) -> Nodes:
    """One after another; each begins with the node that the one before ends with."""
    offsets = np.cumsum([part.ticks[-1] for part in parts])
    ticks = [parts[0].ticks, *(part.ticks[1:] + offset for part, offset in zip(parts[1:], offsets))]
    states = [parts[0].states, *(part.states[:, 1:] for part in parts[1:])]
    return Nodes(np.concatenate(ticks), np.concatenate(states, axis=1))


def piece_use(
    robot: Robot,
    tool_speed: float,
    nodes: Nodes,
    floor: float,
    steps: int,
    hopeless: float = np.inf,
) -> tuple[Mask, Array]:
    """Which pieces pass a position limit; and their shares of the others, and of the tool speed.

    If a joint's share is above `hopeless`, torque and tool speed are left at zero.
    """
    pieces, durations = nodes.pieces(), nodes.durations
    joints, loads = joint_use(robot, pieces, durations, floor), np.zeros((len(pieces), 2))
    if not joints[:, 1:].max() > hopeless:
        loads = load_use(robot, pieces, durations, tool_speed < np.inf, steps) / (1, tool_speed)
    return joints[:, 0] > 1.5 * POSITION_SLACK, np.hstack([joints[:, 1:], loads])

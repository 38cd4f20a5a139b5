"""Keeping an axis of the tool near a direction, all along a motion."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, finite, number
from ..jit import stack_floats, subroutine
from ..model.chain import DRIVER, MULTIPLIER, SLIDES
from ..model.robot import Robot
from ..model.scalars import clamp
from ..model.wide import WIDTH, lane, store
from .probe import AXIS, CHORD, FRAME_FLOATS, JOINT_FLOATS, TURNS, place_bodies, tilt_chord

MIN_TILT = 5e-4
NO_CONES = np.empty((0, TURNS))
_STEPS, _NUDGE = 12, 1e-7


class Upright(NamedTuple):
    """`axis`, in the TCP's frame, stays within `tilt` radians of `direction`, in the base frame.

    Without a direction it is where the axis points at the start. Two of these fix an orientation.
    """

    tilt: float
    axis: ArrayLike = (0, 0, 1)
    direction: ArrayLike | None = None


Uprights = Upright | Sequence[Upright]


def pack_cones(robot: Robot, uprights: Uprights, start: Array) -> Array:
    if type(uprights) is tuple and not uprights:
        return NO_CONES
    listed: Any = [uprights] if isinstance(uprights, Upright) else uprights
    if not isinstance(listed, Sequence) or not all(isinstance(u, Upright) for u in listed):
        raise Error("upright must be an ik.Upright, or a list of them.")
    cones = np.zeros((len(listed), TURNS + robot.dof))
    for cone, (tilt, axis, direction) in zip(cones, listed):
        tilt, axis = number(tilt, "The tilt", above=MIN_TILT, at_most=math.pi), _unit(axis, "axis")
        way = robot.fk(start)[:3, :3] @ axis if direction is None else _unit(direction, "direction")
        own = axis @ robot.chain[-1, :9].reshape(3, 3)
        cone[AXIS:TURNS] = *own, *way, 2 * math.sin(tilt / 2), len(robot.chain) - 1
        for row in robot.chain[:-1]:
            cone[TURNS + int(row[DRIVER])] += abs(row[MULTIPLIER]) * (1 - row[SLIDES])
    return cones


def _unit(vector: ArrayLike, name: str) -> Array:
    values = finite(vector, f"The upright {name}", (3,))
    return values / number(np.linalg.norm(values), f"The length of the upright {name}", above=0)


def chords(robot: Robot, cones: Array, q: Array) -> Array:
    """(n, cones): how far each axis is from its direction, for (n, dof) joint values."""
    axes = robot.body_poses(q)[:, -1, :3, :3] @ cones[:, :3].T
    return np.linalg.norm(axes - cones[:, 3:6].T, axis=1)


@subroutine
def right(rows: Array, cones: Array, box: Array, q: Array) -> None:
    """Move `q` to well inside the cones, by Newton steps on the tilt of each in turn."""
    lanes, frames, slopes = (
        stack_floats(JOINT_FLOATS),
        stack_floats(FRAME_FLOATS),
        stack_floats(JOINT_FLOATS),
    )
    settled = 0
    for step in range(_STEPS * len(cones)):
        cone, chord, square = step % len(cones), 0.0, 1e-3
        for first in range(0, len(q), WIDTH - 1):  # lane 0 is q, and each other nudges a joint
            nudged = range(first, min(first + WIDTH - 1, len(q)))
            for j in range(len(q)):
                store(lanes, j, q[j])
            for j in nudged:
                lanes[j * WIDTH + 1 + j - first] += _NUDGE
            place_bodies(rows, lanes, frames)
            tilts = tilt_chord(cones, cone, frames)
            chord = lane(tilts, 0)
            for j in nudged:
                slopes[j] = (lane(tilts, 1 + j - first) - chord) / _NUDGE
                square += slopes[j] ** 2
        settled = settled + 1 if chord < 0.6 * cones[cone, CHORD] else 0
        if settled == len(cones):
            return
        excess = 0.0 if settled else min(chord - 0.4 * cones[cone, CHORD], 0.7)
        for j in range(len(q)):
            q[j] = clamp(q[j] - excess * slopes[j] / square, box[0, j], box[1, j])

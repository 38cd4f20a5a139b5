"""The closed forms of both layouts (see model/layout.py), one branch at a time.

Nothing here branches on the pose, so a loop over poses uses vector instructions. Out of reach,
the result is the arm stretched toward the pose.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined
from ..model.layout import Layout
from ..model.scalars import clamp, lesser
from ..model.trig import atan2
from ..model.vectors import Frame, Vector, compose, cross, dot, frame_at, packed
from .bounds import WIDEST_BAND

Six = tuple[float, float, float, float, float, float]

BRANCHES = 8

# Rows of a packed layout; the rows of `bounds` follow them.
BASE, _TOOL, _LENGTHS, ZEROS, SIGNS, FIT, BOUNDS = range(7)
SPHERICAL, MISFIT, TOLERANCE, TOOL_LENGTH = range(4)  # columns of the row FIT


class Lengths(NamedTuple):
    shoulder: float
    sideways: float
    upper_arm: float
    forearm: float
    wrist_offset: complex


class Wrist(NamedTuple):
    """The wrist's wanted pose, in the layout's frame."""

    x: Vector
    z: Vector
    centre: Vector


class Freedom(NamedTuple):
    """What to do near singularities."""

    spread: float  # metres by which the two branches of a fold are kept from its edge
    shoulder_zone: float  # with the wrist this near axis 1, e^iθ1 is `shoulder`
    shoulder: complex
    wrist_zone: float  # with |sin θ5| below this, the wrist's first turn is `wrist`
    wrist: complex


class Branch(NamedTuple):
    angles: Six
    shoulder_gap: float  # metres inside the reach of the shoulder; negative outside it
    elbow_gap: float
    wrist_gap: float  # |sin θ5|


NO_FREEDOM = Freedom(0.0, 0.0, 1 + 0j, 0.0, 1 + 0j)


def pack_layout(layout: Layout, bounds: Array, tolerance: float) -> Array:
    """Everything that a closed form needs, as one array: each argument slows a call."""
    rows: list[Any] = [
        packed(np.linalg.inv(layout.base)),
        packed(np.linalg.inv(layout.tool)),
        layout.lengths,
        layout.zeros,
        layout.signs,
        (layout.spherical, layout.misfit, tolerance, np.linalg.norm(layout.tool[:3, 3])),
        *bounds,
    ]
    return np.array([np.pad(np.array(row, dtype=float), (0, 12 - len(row))) for row in rows])


@inlined
def six_at(form: Array, row: int) -> Six:
    return form[row, 0], form[row, 1], form[row, 2], form[row, 3], form[row, 4], form[row, 5]


@inlined
def lengths_of(form: Array) -> Lengths:
    shoulder, sideways, upper_arm, forearm, real, imaginary = six_at(form, _LENGTHS)
    return Lengths(shoulder, sideways, upper_arm, forearm, complex(real, imaginary))


@inlined
def wrist_of(form: Array, target: Frame) -> Wrist:
    x, _, z, centre = compose(frame_at(form, BASE), compose(target, frame_at(form, _TOOL)))
    return Wrist(x, z, centre)


@inlined
def sides_of(slot: int) -> Vector:
    """A branch's side of the shoulder, the elbow and the wrist, from its last three bits."""
    return -1.0 if slot & 4 else 1.0, -1.0 if slot & 2 else 1.0, -1.0 if slot & 1 else 1.0


@inlined
def spherical_branch(arm: Lengths, wrist: Wrist, sides: Vector, free: Freedom) -> Branch:
    heading, centre, shoulder_gap = solve_shoulder(arm, wrist.centre, sides[0], free)
    upper_arm, bend, elbow_gap = solve_elbow(arm, centre, sides[1], free)
    pitch = upper_arm * bend * arm.wrist_offset
    x = unturn_y(pitch, unturn_z(heading, wrist.x))
    z = unturn_y(pitch, unturn_z(heading, wrist.z))
    roll, tilt, spin, wrist_gap = _wrist(x, z, sides[2], free)
    angles = angle_of(heading), angle_of(upper_arm), angle_of(bend), angle_of(roll), tilt, spin
    return Branch(angles, shoulder_gap, elbow_gap, wrist_gap)


@inlined
def arm_sway(branch: Branch, error: float) -> float:
    """About how far an error in the pose, or in the model, can move the first three joints."""
    gap = lesser(lesser(abs(branch.shoulder_gap), abs(branch.elbow_gap)), 0.25)
    return lesser(WIDEST_BAND, error / gap)


@inlined
def sway(branch: Branch, error: float) -> float:
    """The same for any joint."""
    return lesser(WIDEST_BAND, arm_sway(branch, error) / branch.wrist_gap)


@inlined
def flipped(angles: Six) -> Six:
    """The other side of a spherical wrist."""
    return angles[0], angles[1], angles[2], angles[3] + math.pi, -angles[4], angles[5] + math.pi


@inlined
def parallel_branch(arm: Lengths, wrist: Wrist, sides: Vector, free: Freedom) -> Branch:
    """With three parallel axes, the wrist's first turn is their sum."""
    heading, centre, shoulder_gap = solve_shoulder(arm, wrist.centre, sides[0], free)
    x, z = unturn_z(heading, wrist.x), unturn_z(heading, wrist.z)
    pitch, tilt, spin, wrist_gap = _wrist((x[0], -x[2], x[1]), (z[0], -z[2], z[1]), sides[2], free)
    upper_arm, bend, elbow_gap = solve_elbow(arm, centre - pitch * arm.wrist_offset, sides[1], free)
    rest = pitch * (upper_arm * bend).conjugate()
    angles = angle_of(heading), angle_of(upper_arm), angle_of(bend), angle_of(rest), tilt, spin
    return Branch(angles, shoulder_gap, elbow_gap, wrist_gap)


@inlined
def solve_shoulder(
    arm: Lengths, centre: Vector, side: float, free: Freedom
) -> tuple[complex, complex, float]:
    """e^iθ1, the wrist in the arm's plane as seen from axis 2, and the gap."""
    floor = complex(centre[0], centre[1])
    radius, sideways = _length(floor), abs(arm.sideways)
    gap = radius - sideways
    ahead = side * np.sqrt(clamp(gap, free.spread, math.inf) * (radius + sideways))
    heading = _unit(floor * complex(ahead, -arm.sideways))
    heading = free.shoulder if radius < free.shoulder_zone else heading
    ahead = (floor * heading.conjugate()).real
    return heading, complex(centre[2], ahead - arm.shoulder), gap


@inlined
def solve_elbow(
    arm: Lengths, end: complex, side: float, free: Freedom
) -> tuple[complex, complex, float]:
    """e^iθ2 and e^iθ3 that put the forearm's end at `end`, and the gap."""
    longest, shortest = arm.upper_arm + arm.forearm, abs(arm.upper_arm - arm.forearm)
    distance = _length(end)
    outer, inner = longest - distance, distance - shortest
    span = clamp(distance, shortest + free.spread, longest - free.spread)
    # The half-angle formula keeps its precision with the arm stretched or folded.
    half = complex(
        np.sqrt((span - shortest) * (span + shortest)),
        side * np.sqrt((longest - span) * (longest + span)),
    )
    bend = half * half * (0.25 / (arm.upper_arm * arm.forearm))
    upper_arm = _unit(end * (arm.upper_arm + arm.forearm * bend).conjugate())
    return upper_arm, bend, outer if outer < inner else inner


@inlined
def _wrist(x: Vector, z: Vector, side: float, free: Freedom) -> tuple[complex, float, float, float]:
    """e^ia, b, c and |sin b| for the frame Rz(a) Ry(b) Rz(c) with these x and z axes."""
    lean = complex(z[0], z[1])
    gap = _length(lean)
    roll = free.wrist if gap < free.wrist_zone else side * _unit(lean)
    hinge = (-roll.imag, roll.real, 0.0)
    tilt = atan2((lean * roll.conjugate()).real, z[2])
    return roll, tilt, atan2(dot(x, hinge), dot(x, cross(hinge, z))), gap


@inlined
def _length(v: complex) -> float:
    return np.sqrt(v.real * v.real + v.imag * v.imag)


@inlined
def _unit(v: complex) -> complex:
    v = complex(v.real + 1e-100, v.imag)  # zero becomes 1
    return v * (1 / _length(v))


@inlined
def angle_of(v: complex) -> float:
    return atan2(v.imag, v.real)


@inlined
def unturn_z(turn: complex, v: Vector) -> Vector:
    turned = complex(v[0], v[1]) * turn.conjugate()
    return turned.real, turned.imag, v[2]


@inlined
def unturn_y(turn: complex, v: Vector) -> Vector:
    turned = complex(v[2], v[0]) * turn.conjugate()
    return turned.imag, v[1], turned.real

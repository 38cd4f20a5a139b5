"""How far a real arm's joints stand from their readings: an RBF network, and a term for gravity."""

from typing import NamedTuple

import numpy as np

from ..inputs import Array, Mask
from ..jit import kernel, stack_floats, subroutine
from .arm import MAX_JOINTS
from .chain import AXIS, DRIVER, periodic_joints, place_frames
from .layers import TO_BASE_2, aligned, in_blocks, last_layers
from .trig import cos_sin
from .vectors import Vector, cross, dot, frame_at, rotate, vector_at

_MOST_FEATURES = 2 * MAX_JOINTS
_MOST_ROUNDS, _SETTLED = 30, 1e-11


class Terms(NamedTuple):
    """A unit adds `weights * exp(-Σ sharpness * distance²)` to the joints, where a distance is
    the chord from the unit's centre for a turning joint, and the difference for a sliding one.

    The sag is linear in the moment of gravity, whatever the masses: `sag[i, k]` is the first
    moment of body k, in its own frame, times the compliance of row i of the chain.
    """

    centres: Array  # (units, dof), as are the next two
    sharpness: Array
    weights: Array
    sag: Array


class Correction(NamedTuple):
    """`Terms` as the kernels take them."""

    chain: Array
    periodic: Mask
    units: Array
    sag: Array
    down: Vector  # in the chain's base frame


def pack_correction(chain: Array, down: Array, terms: Terms) -> Correction:
    """A unit's exponent is linear in (cos q, sin q), or in (q, q²)."""
    periodic, (centres, sharpness, weights, sag) = periodic_joints(chain), terms
    constant = -sharpness * np.where(periodic, 2, centres**2)
    first = 2 * sharpness * np.where(periodic, np.cos(centres), centres)
    second = sharpness * np.where(periodic, 2 * np.sin(centres), -1)
    exponents = TO_BASE_2 * np.column_stack([constant.sum(axis=1), first, second])
    units = in_blocks(np.hstack([exponents, weights]).T)
    return Correction(chain, periodic, aligned(units), sag, (down[0], down[1], down[2]))


@subroutine
def fill_offsets(correction: Correction, q: Array, frames: Array, offsets: Array) -> None:
    """The true joint values less the readings `q`. `frames` is scratch space."""
    chain, dof = correction.chain, len(q)
    features = stack_floats(_MOST_FEATURES)[: 2 * dof]
    for j in range(dof):
        features[j], features[dof + j] = (
            cos_sin(q[j]) if correction.periodic[j] else (q[j], q[j] ** 2)
        )
    last_layers(correction.units, features, True, 0.0, offsets)
    place_frames(chain, q, frames)
    for i in range(len(chain) - 1):
        lever = cross(correction.down, vector_at(frames, i, AXIS))
        for k in range(i, len(chain) - 1):
            moment = rotate(frame_at(frames, k), vector_at(correction.sag[i], k, 0))
            offsets[int(chain[i, DRIVER])] += dot(lever, moment)


@subroutine
def to_readings(correction: Correction, q: Array, frames: Array) -> bool:
    """Turn true joint values into the readings that give them. False if there are none."""
    offsets, applied = stack_floats(MAX_JOINTS)[: len(q)], stack_floats(MAX_JOINTS)
    applied.fill(0.0)
    for _ in range(_MOST_ROUNDS):
        fill_offsets(correction, q, frames, offsets)
        change = 0.0
        for j in range(len(q)):
            change += abs(offsets[j] - applied[j])
            q[j] -= offsets[j] - applied[j]
            applied[j] = offsets[j]
        if change < _SETTLED:
            return True
    return False


@kernel
def joint_offsets(correction: Correction, q: Array) -> Array:
    """`fill_offsets` for (n, dof) readings."""
    offsets, frames = np.empty_like(q), np.empty((len(correction.chain), 12))
    for n in range(len(q)):
        fill_offsets(correction, q[n], frames, offsets[n])
    return offsets

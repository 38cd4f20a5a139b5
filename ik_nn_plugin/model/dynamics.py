"""Inverse dynamics: Newton-Euler over the chain, with motor inertia and friction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from .chain import AXIS, DRIVER, MULTIPLIER, OFFSET, ORIGIN, SLIDES
from .lanes import LANES, add_three, frame_in, put_frame_in, put_three, three
from .parts import inertia_tensor
from .trig import cos_sin
from .vectors import (
    IDENTITY,
    ZERO,
    Vector,
    add,
    compose,
    cross,
    dot,
    frame_at,
    rotate,
    scale,
    spun,
    subtract,
    unrotate,
)

# Columns of `drives`, all on the joint's side of the gear. Coulomb torques are magnitudes.
DRIVE_KEYS = ("motor_inertia", "viscous_friction", "coulomb_forward", "coulomb_backward")
MOTOR_INERTIA, VISCOUS, COULOMB_FORWARD, COULOMB_BACKWARD = range(4)
MASS = 12
_FORCE, _MOMENT, _SCRATCH = 12, 15, 12 * LANES


class Dynamics(NamedTuple):
    """What the kernels need to find torque."""

    chain: Array
    masses: Array  # a row a moving joint: inertia about its origin, mass times centre, mass
    drives: Array  # a row a degree of freedom
    lift: Vector  # minus gravity, in the base frame


def pack_masses(moments: Sequence[Array]) -> Array:
    return np.array([[*inertia_tensor(m).ravel(), *m[:, 3]] for m in moments])


@kernel
def new_links(model: Dynamics) -> Array:
    """Lanes for each moving joint: its frame, then the force and moment on what it carries."""
    return np.empty((len(model.chain) - 1, (_MOMENT + 3) * LANES))


@subroutine
def place_links(chain: Array, q: Array, first: int, used: int, links: Array) -> None:
    """Put the frames for `used` columns of (dof, n) `q` into `links`."""
    frames = stack_floats(_SCRATCH)
    for lane in range(used):
        put_frame_in(frames, lane, IDENTITY)
    for i in range(len(links)):
        step, values, link = frame_at(chain, i), q[int(chain[i, DRIVER]), first:], links[i]
        multiplier, offset, slides = chain[i, MULTIPLIER], chain[i, OFFSET], chain[i, SLIDES]
        for lane in range(used):
            position = multiplier * values[lane] + offset
            cosine, sine = cos_sin((1 - slides) * position)
            x, y, z, origin = spun(compose(frame_in(frames, lane), step), cosine, sine)
            frame = x, y, z, add(origin, scale(slides * position, z))
            put_frame_in(frames, lane, frame)
            put_frame_in(link, lane, frame)


@inlined
def inertial_torques(
    order: int,
    model: Dynamics,
    links: Array,
    qd: Array,
    qdd: Array,
    lift: Vector,
    first: int,
    used: int,
    out: Array,
) -> None:
    """Write the torque without friction for placed `links`. All three arrays are (dof, n).

    A constant `order` leaves out terms: 0 has gravity alone, 1 adds `qdd`, and 2 adds `qd`.
    """
    chain, state = model.chain, stack_floats(_SCRATCH)
    for lane in range(used):
        put_frame_in(state, lane, (ZERO, ZERO, lift, ZERO))
    for i in range(len(links)):
        driver, link, inertia = int(chain[i, DRIVER]), links[i], frame_at(model.masses, i)
        sliding, mass = chain[i, MULTIPLIER] * chain[i, SLIDES], model.masses[i, MASS]
        turning, speeds, rates = (
            chain[i, MULTIPLIER] - sliding,
            qd[driver, first:],
            qdd[driver, first:],
        )
        for lane in range(used):
            spin, spin_rate, acceleration, previous = frame_in(state, lane)
            frame = frame_in(link, lane)
            axis, origin = frame[2], frame[3]
            lever, offset_mass = subtract(origin, previous), rotate(frame, inertia[3])
            force, euler = ZERO, ZERO
            if order > 0:
                change = scale(rates[lane], axis)
                acceleration = add(
                    acceleration, add(cross(spin_rate, lever), scale(sliding, change))
                )
                if order > 1:
                    swerve = scale(speeds[lane], cross(spin, axis))
                    acceleration = add(
                        acceleration, add(_inward(spin, lever), scale(2 * sliding, swerve))
                    )
                    change, spin = (
                        add(change, swerve),
                        add(spin, scale(turning * speeds[lane], axis)),
                    )
                    own_spin = unrotate(frame, spin)
                    force, euler = (
                        _inward(spin, offset_mass),
                        cross(own_spin, rotate(inertia, own_spin)),
                    )
                spin_rate = add(spin_rate, scale(turning, change))
                put_frame_in(state, lane, (spin, spin_rate, acceleration, origin))
                force = add(force, cross(spin_rate, offset_mass))
                euler = rotate(frame, add(euler, rotate(inertia, unrotate(frame, spin_rate))))
            force = add(force, scale(mass, acceleration))
            moment = add(euler, cross(offset_mass, acceleration))
            put_three(link, _FORCE, lane, force)
            put_three(link, _MOMENT, lane, add(moment, cross(origin, force)))  # about the base

    for j in range(len(out)):
        torque, rates, rotor = (
            out[j, first:],
            qdd[j, first:],
            model.drives[j, MOTOR_INERTIA] * (order > 0),
        )
        for lane in range(used):
            torque[lane] = rotor * rates[lane]
    state[: 6 * LANES].fill(0.0)
    for i in range(len(links) - 1, -1, -1):
        torque, link = out[int(chain[i, DRIVER]), first:], links[i]
        sliding = chain[i, MULTIPLIER] * chain[i, SLIDES]
        turning = chain[i, MULTIPLIER] - sliding
        for lane in range(used):
            add_three(state, 0, lane, three(link, _FORCE, lane))
            add_three(state, 3, lane, three(link, _MOMENT, lane))
            force, axis = three(state, 0, lane), three(link, AXIS, lane)
            moment = subtract(three(state, 3, lane), cross(three(link, ORIGIN, lane), force))
            torque[lane] += sliding * dot(axis, force) + turning * dot(axis, moment)


@inlined
def _inward(spin: Vector, lever: Vector) -> Vector:
    """The centripetal acceleration of a lever's end."""
    return cross(spin, cross(spin, lever))


@kernel
def torques(model: Dynamics, q: Array, qd: Array, qdd: Array) -> Array:
    """With friction. Each array is (dof, n)."""
    links, result, drives = new_links(model), np.empty_like(q), model.drives
    for first in range(0, q.shape[1], LANES):
        used = min(LANES, q.shape[1] - first)
        place_links(model.chain, q, first, used, links)
        inertial_torques(2, model, links, qd, qdd, model.lift, first, used, result)
    for j in range(len(q)):
        _, viscous, forward, backward = drives[j]
        torque, speeds = result[j], qd[j]
        for n in range(len(torque)):
            torque[n] += (
                viscous * speeds[n] + forward * (speeds[n] > 0) - backward * (speeds[n] < 0)
            )
    return result


@kernel
def path_torques(model: Dynamics, q: Array, slope: Array, bend: Array) -> Array:
    """(3, dof, n): along a path, torque is [0] * s'' + [1] * s'² + [2], plus friction."""
    links, terms = new_links(model), np.empty((3, *q.shape))
    for first in range(0, q.shape[1], LANES):
        used = min(LANES, q.shape[1] - first)
        place_links(model.chain, q, first, used, links)
        inertial_torques(1, model, links, slope, slope, ZERO, first, used, terms[0])
        inertial_torques(2, model, links, slope, bend, ZERO, first, used, terms[1])
        inertial_torques(0, model, links, slope, bend, model.lift, first, used, terms[2])
    return terms

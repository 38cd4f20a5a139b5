"""Inverse dynamics: Newton-Euler over the chain, with motor inertia and friction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel
from .chain import AXIS, DRIVER, MULTIPLIER, ORIGIN, SLIDES, place_frames
from .parts import inertia_tensor
from .vectors import (
    ZERO,
    Vector,
    add,
    cross,
    dot,
    frame_at,
    put_vector,
    rotate,
    scale,
    subtract,
    unrotate,
    vector_at,
)

# Columns of `drives`, all on the joint's side of the gear. Coulomb torques are magnitudes.
DRIVE_KEYS = ("motor_inertia", "viscous_friction", "coulomb_forward", "coulomb_backward")
MOTOR_INERTIA, VISCOUS, COULOMB_FORWARD, COULOMB_BACKWARD = range(4)
MASS = 12


class Dynamics(NamedTuple):
    """What the kernels need to find torque."""

    chain: Array
    masses: Array  # a row a moving joint: inertia about its origin, mass times centre, mass
    drives: Array  # a row a degree of freedom
    lift: Vector  # minus gravity, in the base frame


def pack_masses(moments: Sequence[Array]) -> Array:
    return np.array([[*inertia_tensor(m).ravel(), *m[:, 3]] for m in moments])


@inlined
def inertial_torque(
    model: Dynamics, frames: Array, qd: Array, qdd: Array, lift: Vector, loads: Array, torque: Array
) -> None:
    """Write the torque without friction, for placed `frames`. `loads` is (joints, 6) scratch."""
    chain = model.chain
    spin, spin_rate, acceleration, previous = ZERO, ZERO, lift, ZERO
    for i in range(len(model.masses)):
        frame = frame_at(frames, i)
        axis, origin = scale(chain[i, MULTIPLIER], frame[2]), frame[3]
        driver = int(chain[i, DRIVER])
        speed, speed_rate = scale(qd[driver], axis), scale(qdd[driver], axis)
        acceleration = add(acceleration, _swing(spin, spin_rate, subtract(origin, previous)))
        if chain[i, SLIDES]:
            acceleration = add(acceleration, add(speed_rate, scale(2.0, cross(spin, speed))))
        else:
            spin_rate = add(spin_rate, add(speed_rate, cross(spin, speed)))
            spin = add(spin, speed)

        inertia = frame_at(model.masses, i)
        offset_mass = rotate(frame, inertia[3])
        own_spin, own_spin_rate = unrotate(frame, spin), unrotate(frame, spin_rate)
        euler = add(rotate(inertia, own_spin_rate), cross(own_spin, rotate(inertia, own_spin)))
        force = add(
            scale(model.masses[i, MASS], acceleration), _swing(spin, spin_rate, offset_mass)
        )
        moment = add(rotate(frame, euler), cross(offset_mass, acceleration))
        put_vector(loads, i, 0, force)
        put_vector(loads, i, 3, add(moment, cross(origin, force)))  # about the base's origin
        previous = origin

    for j in range(len(torque)):
        torque[j] = model.drives[j, MOTOR_INERTIA] * qdd[j]
    force, moment = ZERO, ZERO
    for i in range(len(model.masses) - 1, -1, -1):
        force, moment = add(force, vector_at(loads, i, 0)), add(moment, vector_at(loads, i, 3))
        about_joint = subtract(moment, cross(vector_at(frames, i, ORIGIN), force))
        along_axis = dot(vector_at(frames, i, AXIS), force if chain[i, SLIDES] else about_joint)
        torque[int(chain[i, DRIVER])] += chain[i, MULTIPLIER] * along_axis


@inlined
def _swing(spin: Vector, spin_rate: Vector, lever: Vector) -> Vector:
    """The acceleration of a lever's end, relative to its start."""
    return add(cross(spin_rate, lever), cross(spin, cross(spin, lever)))


@inlined
def friction(drives: Array, j: int, speed: float) -> float:
    coulomb = drives[j, COULOMB_FORWARD] * (speed > 0) - drives[j, COULOMB_BACKWARD] * (speed < 0)
    return drives[j, VISCOUS] * speed + coulomb


@kernel
def torques(model: Dynamics, q: Array, qd: Array, qdd: Array) -> Array:
    frames, loads = np.empty((len(model.chain), 12)), np.empty((len(model.chain), 6))
    result = np.empty_like(q)
    for n in range(len(q)):
        place_frames(model.chain, q[n], frames)
        inertial_torque(model, frames, qd[n], qdd[n], model.lift, loads, result[n])
        for j in range(q.shape[1]):
            result[n, j] += friction(model.drives, j, qd[n, j])
    return result

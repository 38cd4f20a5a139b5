"""The curve that ros2_control's trajectory controller draws through the points it is sent."""

import numpy as np

from ..inputs import Array

State = tuple[Array, ...]  # positions, then velocities if given, then accelerations if given


def pieces_between(first: State, second: State, durations: Array) -> Array:
    """Polynomials in time: linear through positions, cubic with velocities, quintic with both."""
    return np.ascontiguousarray(np.stack(_terms(first, second, durations[:, None]), axis=1))


def _terms(first: State, second: State, h: Array) -> list[Array]:
    mean = (second[0] - first[0]) / h
    if len(first) == 1:
        return [first[0], mean]
    v0, v1 = first[1] - mean, second[1] - mean
    if len(first) == 2:
        return [*first, -(2 * v0 + v1) / h, (v0 + v1) / h**2]
    a0, a1 = first[2] * h / 2, second[2] * h / 2
    higher = (
        (-6 * v0 - 4 * v1 - 3 * a0 + a1) / h**2,
        (8 * v0 + 7 * v1 + 3 * a0 - 2 * a1) / h**3,
        (-3 * v0 - 3 * v1 - a0 + a1) / h**4,
    )
    return [first[0], first[1], first[2] / 2, *higher]


def pieces_through(durations: Array, points: State) -> Array:
    before, after = tuple(p[:-1] for p in points), tuple(p[1:] for p in points)
    return pieces_between(before, after, durations)


def subdivided(marks: Array, parts: int) -> Array:
    """`marks`, with each gap between them cut into equal parts."""
    return np.interp(np.arange(parts * (len(marks) - 1) + 1) / parts, np.arange(len(marks)), marks)

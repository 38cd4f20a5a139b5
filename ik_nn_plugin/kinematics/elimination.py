"""Every real solution of any arm with six revolute joints, by Raghavan and Roth's elimination.

With the pose, the arm is a closed loop Rz(a) L0 Rz(b) L1 ... Rz(f) L5 = I. Written as

    Rz(c) L2 Rz(d) L3 Rz(e) L4 = L1⁻¹ Rz(-b) L0⁻¹ Rz(-a) L5⁻¹ Rz(-f),

its z axis and origin do not depend on f, and give 14 equations that are linear in each angle's
cosine and sine. Eliminating a and b leaves 6; in tan(d/2) and tan(e/2) they make a 12x12 matrix
that is singular just where c belongs to a solution. The loop can be read from any joint in either
direction, and special geometry spoils some of those 12 orders: `general.py` chooses among them.
"""

from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, subroutine
from ..model.trig import atan2, cos_sin
from ..model.vectors import (
    IDENTITY,
    Frame,
    add,
    compose,
    cross,
    dot,
    frame_at,
    inverse,
    norm,
    put_frame,
    put_vector,
    scale,
    spun,
    vector_at,
)
from .circle_roots import ANGLES, MAX_ROOTS, SAMPLES, circle_roots

ORDERS = 12
_EQUATIONS, _RIGHT, _SIZE = 14, 8, 12  # _RIGHT products of a's and b's cosines and sines
_LEFT_1, _LEFT_COS, _LEFT_SIN = 8, 17, 26  # columns: 9 products for d and e, times 1, cos c, sin c


class Workspace(NamedTuple):
    links: Array
    left: Array  # (9, 14): by the products of (1, cos, sin) of two angles
    right: Array
    system: Array  # (14, 35): right-hand products, then left-hand ones
    halves: Array  # (3, 6, 9): the six equations in powers of the half-angle tangents
    matrix: Array
    vector: Array
    values: Array
    roots: Array
    proposals: Array


@kernel
def new_workspace() -> Workspace:
    return Workspace(
        np.empty((6, 12)),
        np.empty((9, _EQUATIONS)),
        np.empty((9, _EQUATIONS)),
        np.empty((_EQUATIONS, _LEFT_SIN + 9)),
        np.empty((3, 6, 9)),
        np.empty((_SIZE, _SIZE)),
        np.empty(_SIZE),
        np.empty(SAMPLES),
        np.empty(MAX_ROOTS),
        np.empty((MAX_ROOTS, 6)),
    )


@subroutine
def propose(work: Workspace, chain: Array, target: Frame, order: int) -> tuple[int, bool]:
    """Fill `work.proposals`. Return their count, and whether the algebra was well posed."""
    _close_loop(chain, target, order, work.links)
    links = work.links
    _expand(frame_at(links, 2), frame_at(links, 3), frame_at(links, 4), work.left)
    back = inverse(frame_at(links, 1)), inverse(frame_at(links, 0)), inverse(frame_at(links, 5))
    _expand(back[0], back[1], back[2], work.right)
    _assemble(work.left, work.right, work.system)
    if _triangulate(work.system, _RIGHT)[1] < 1e-7:
        return 0, False
    _to_half_angles(work.system, work.halves)
    for k in range(SAMPLES):
        _fill_matrix(work.halves, ANGLES[k], work.matrix)
        work.values[k] = _triangulate(work.matrix, _SIZE)[0]
    count, clear = circle_roots(work.values, work.roots)
    for k in range(count):
        _complete(work, work.roots[k], order, work.proposals[k])
    return count, clear


@inlined
def _joint_at(order: int, place: int) -> int:
    return (order + place) % 6 if order < 6 else (order - place) % 6


@inlined
def _close_loop(chain: Array, target: Frame, order: int, links: Array) -> None:
    """Lengths are in units of the arm's size, to keep the 14 equations alike in scale."""
    closing = compose(compose(frame_at(chain, 6), inverse(target)), frame_at(chain, 0))
    size = 1e-9
    for i in range(1, 6):
        size += norm(vector_at(chain, i, 9)) / 2
    for place in range(6):
        before = (_joint_at(order, place) + (1 if order < 6 else 0)) % 6
        link = frame_at(chain, before) if before else closing
        x, y, z, origin = link if order < 6 else inverse(link)
        put_frame(links, place, (x, y, z, scale(1 / size, origin)))


@subroutine
def _expand(first: Frame, second: Frame, third: Frame, out: Array) -> None:
    """The 14 quantities of first Rz(u) second Rz(v) third, from samples at 0, 90° and 180°."""
    for u in range(3):
        middle = compose(spun(first, 1.0 - u, u % 2), second)
        for v in range(3):
            _, _, axis, p = compose(spun(middle, 1.0 - v, v % 2), third)
            row = 3 * u + v
            put_vector(out, row, 0, p)
            put_vector(out, row, 3, axis)
            put_vector(out, row, 6, cross(p, axis))
            put_vector(out, row, 9, add(scale(dot(p, p), axis), scale(-2 * dot(p, axis), p)))
            out[row, 12], out[row, 13] = dot(p, p), dot(p, axis)
    for stride, step in ((1, 3), (3, 1)):
        for k in range(3):
            at_0, at_90, at_180 = out[k * step], out[k * step + stride], out[k * step + 2 * stride]
            for i in range(_EQUATIONS):
                mean = (at_0[i] + at_180[i]) / 2
                at_0[i], at_90[i], at_180[i] = mean, at_0[i] - mean, at_90[i] - mean


@inlined
def _assemble(left: Array, right: Array, system: Array) -> None:
    """Rz(c) turns the x and y of the four vectors, and leaves the rest."""
    system.fill(0.0)
    for i in range(_EQUATIONS):
        for k in range(9):
            if k:
                system[i, k - 1] = right[k, i]
            if i >= 12 or i % 3 == 2:
                system[i, _LEFT_1 + k] = left[k, i]
            else:
                system[i, _LEFT_COS + k] = left[k, i]
                system[i, _LEFT_SIN + k] = left[k, i - 1] if i % 3 else -left[k, i + 1]
        system[i, _LEFT_1] -= right[0, i]


@inlined
def _triangulate(matrix: Array, columns: int) -> tuple[float, float]:
    """Gaussian elimination with row swaps. Return the signed product of pivots, and the least."""
    product, least = 1.0, np.inf
    rows, width = np.uint64(matrix.shape[0]), np.uint64(matrix.shape[1])
    for k in range(np.uint64(columns)):
        best = k
        for i in range(k + np.uint64(1), rows):
            best = i if abs(matrix[i, k]) > abs(matrix[best, k]) else best
        if best != k:
            product = -product
            for j in range(k, width):
                matrix[k, j], matrix[best, j] = matrix[best, j], matrix[k, j]
        pivot = matrix[k, k]
        product, least = product * pivot, min(least, abs(pivot))
        for i in range(k + np.uint64(1), rows):
            if matrix[i, k] != 0:
                factor = matrix[i, k] / pivot
                for j in range(k + np.uint64(1), width):
                    matrix[i, j] -= factor * matrix[k, j]
    return product, least


@inlined
def _to_half_angles(system: Array, halves: Array) -> None:
    """(1 + t²) (u + v cos + w sin) = (u + v) + 2w t + (u - v) t², for d and then for e."""
    for part in range(3):
        for i in range(6):
            terms = halves[part, i]
            for k in range(9):
                terms[k] = system[_RIGHT + i, _LEFT_1 + 9 * part + k]
            for stride, step in ((1, 3), (3, 1)):
                for k in range(0, 3 * step, step):
                    one, cosine, sine = terms[k], terms[k + stride], terms[k + 2 * stride]
                    terms[k], terms[k + 2 * stride] = one + cosine, one - cosine
                    terms[k + stride] = 2 * sine


@inlined
def _fill_matrix(halves: Array, angle: float, matrix: Array) -> None:
    """The six equations, and the same times tan(d/2)."""
    cosine, sine = cos_sin(angle)
    matrix.fill(0.0)
    for i in range(6):
        for k in range(9):
            term = halves[0, i, k] + cosine * halves[1, i, k] + sine * halves[2, i, k]
            matrix[i, k] = matrix[6 + i, 3 + k] = term


@subroutine
def _complete(work: Workspace, c: float, order: int, q: Array) -> None:
    """The other five angles: d and e from the matrix's null vector, a and b from the system."""
    matrix, vector, system, links = work.matrix, work.vector, work.system, work.links
    _fill_matrix(work.halves, c, matrix)
    _triangulate(matrix, _SIZE)
    for i in range(_SIZE):
        vector[i] = 1.0
    _substitute_back(matrix, vector, _SIZE)
    d, e = _half_angle(vector, 3), _half_angle(vector, 1)

    (cos_c, sin_c), (cos_d, sin_d), (cos_e, sin_e) = cos_sin(c), cos_sin(d), cos_sin(e)
    for i in range(_RIGHT):
        vector[i] = 0.0
        for k in range(9):
            term = system[i, _LEFT_1 + k] + cos_c * system[i, _LEFT_COS + k]
            term += sin_c * system[i, _LEFT_SIN + k]
            vector[i] += term * _pick(k // 3, cos_d, sin_d) * _pick(k % 3, cos_e, sin_e)
    _substitute_back(system, vector, _RIGHT)
    a, b = -atan2(vector[1], vector[0]), -atan2(vector[5], vector[2])

    frame, sign = IDENTITY, 1.0 if order < 6 else -1.0
    for place, angle in enumerate((a, b, c, d, e)):
        q[_joint_at(order, place)] = sign * angle
        cosine, sine = cos_sin(angle)
        frame = compose(spun(frame, cosine, sine), frame_at(links, place))
    x = compose(frame_at(links, 5), frame)[0]  # of Rz(-f)
    q[_joint_at(order, 5)] = -sign * atan2(x[1], x[0])


@inlined
def _pick(index: int, cosine: float, sine: float) -> float:
    return 1.0 if index == 0 else cosine if index == 1 else sine


@inlined
def _substitute_back(triangle: Array, vector: Array, size: int) -> None:
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            vector[i] -= triangle[i, j] * vector[j]
        vector[i] /= triangle[i, i] if triangle[i, i] else 1e-30


@inlined
def _half_angle(powers: Array, stride: int) -> float:
    """The angle whose half's tangent is the ratio of entries `stride` apart; it may be 180°."""
    sine, cosine = 0.0, 0.0
    for k in range(_SIZE - stride):
        if stride == 3 or k % 3 < 2:
            sine += 2 * powers[k] * powers[k + stride]
            cosine += powers[k] ** 2 - powers[k + stride] ** 2
    return atan2(sine, cosine)

"""A SciPy spline as polynomial spans, with the places where a motion along it must stop."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.interpolate import BSpline, PPoly

from ..errors import Error
from ..inputs import Array, Mask, floats
from ..jit import inlined, kernel, stack_floats
from ..model.limits import LOWER, UPPER, Limits
from ..model.scalars import greater, lesser
from .polynomials import BINOMIAL, MAX_DEGREE, derivative_ranges, state_at

MAX_SPANS = 2_000_000
POSITION_SLACK = 1e-9  # past a limit, or between two spans: the rounding of a spline's arithmetic
_STILL = 1e-12  # a span that moves less is left out
_KINK = 1e-9  # a relative change of tangent that needs a stop
_SOUND, _NOT_FINITE, _GAP, _OUTSIDE = range(4)


class Cubic(NamedTuple):
    """A B-spline's knots and control points. Making a BSpline takes a tenth as long as a plan."""

    t: Array
    c: Array
    k: int = 3


Spline: TypeAlias = BSpline | PPoly | Cubic


class Path(NamedTuple):
    """Spans that each move. The tangent is continuous from one to the next, except at stops."""

    pieces: Array
    lengths: Array  # each span's parameter runs from 0 to this
    stops: Mask  # before each span, and after the last
    start: Array


def read_path(spline: Spline, limits: Limits, smooth: bool) -> Path:
    """With `smooth`, acceleration may not jump, so a jump in curvature is a stop too."""
    if not isinstance(spline, (Cubic, BSpline, PPoly)):
        kind = type(spline).__name__
        raise Error(f"The path must be a SciPy BSpline or PPoly, not {kind}. Use ik.smooth first.")
    dof, basis = len(limits.joint_names), isinstance(spline, (Cubic, BSpline))
    terms = floats(spline.c, "The path's coefficients")
    shape, degree = (terms.shape[1:], spline.k) if basis else (terms.shape[2:], len(terms) - 1)
    if shape != (dof,) and (shape or dof > 1):
        raise Error(f"The path must give {dof} joint values, but gives shape {shape}.")
    breaks = floats(spline.x if isinstance(spline, PPoly) else spline.t, "The path's knots")
    if degree > MAX_DEGREE or len(breaks) > MAX_SPANS or breaks[0] >= breaks[-1]:
        raise Error(
            f"A path may have degree {MAX_DEGREE} and {MAX_SPANS:,} rising knots at most; this "
            f"has degree {degree} and {len(breaks):,} knots from {breaks[0]:g} to {breaks[-1]:g}."
        )
    if basis:
        pieces, lengths = bspline_pieces(breaks, terms.reshape(-1, dof), int(degree))
    else:
        pieces, lengths = _from_ppoly(breaks, terms.reshape(degree + 1, -1, dof))
    start, stops = np.empty(dof), np.empty(len(lengths) + 1, np.bool_)
    fault, span, joint, value = _join(pieces, lengths, limits.table, stops, start)
    if fault == _SOUND:
        if smooth:
            _stop_at_curvature_jumps(pieces[:span], lengths, stops)
        return Path(pieces[:span], lengths[:span], stops[: span + 1], start)

    name = limits.joint_names[joint]
    place = f"near parameter {np.unique(breaks[degree:] if basis else breaks)[span]:.6g}"
    if fault == _OUTSIDE:
        q = np.clip(0, limits.lower, limits.upper)
        q[joint] = value
        limits.require_inside(q[None], f"The path, {place},")
    cause = f"jumps by {value:.3g}" if fault == _GAP else "is not finite (NaN or inf)"
    raise Error(f"The path of {name} {cause} {place}.")


@kernel
def bspline_pieces(knots: Array, controls: Array, degree: int) -> tuple[Array, Array]:
    """Boehm's algorithm: difference a span's control points, then move them to its start."""
    most, dof = len(knots) - 2 * degree - 1, controls.shape[1]
    pieces, lengths, count = np.zeros((most, max(degree, 3) + 1, dof)), np.empty(most), 0
    for first in range(most):
        lengths[count] = knots[first + degree + 1] - knots[first + degree]
        if lengths[count] > 0:
            if degree == 3:
                _span_from_controls(knots[first:], controls[first:], 3, pieces[count])
            else:
                _span_from_controls(knots[first:], controls[first:], degree, pieces[count])
            count += 1
    return pieces[:count], lengths[:count]


@inlined
def _span_from_controls(knots: Array, controls: Array, degree: int, piece: Array) -> None:
    terms = stack_floats(16)
    for j in range(piece.shape[1]):
        for i in range(degree + 1):
            terms[i] = controls[i, j]
        for order in range(1, degree + 1):
            for i in range(degree, order - 1, -1):
                terms[i] = (terms[i] - terms[i - 1]) / (knots[i + degree + 1 - order] - knots[i])
        for moved in range(1, degree):
            for i in range(degree - moved):
                terms[i] += (knots[degree] - knots[i + moved]) * terms[i + 1]
        for i in range(degree + 1):
            piece[i, j] = BINOMIAL[degree, i] * terms[i]


@kernel
def _from_ppoly(breaks: Array, terms: Array) -> tuple[Array, Array]:
    order, most, dof = terms.shape
    pieces, lengths, count = np.zeros((most, max(order, 4), dof)), np.empty(most), 0
    for span in range(most):
        lengths[count] = breaks[span + 1] - breaks[span]
        if lengths[count] != 0:
            for power in range(order):
                for j in range(dof):
                    pieces[count, power, j] = terms[order - 1 - power, span, j]
            count += 1
    return pieces[:count], lengths[:count]


@kernel
def _join(
    pieces: Array, lengths: Array, limits: Array, stops: Mask, start: Array
) -> tuple[int, int, int, float]:
    """Check the spans, and pack those that move to the front.

    Return _SOUND and their count, or a fault with its span, joint and value.
    """
    dof = pieces.shape[2]
    end, tangent, extremes = pieces[0, 0].copy(), np.zeros(dof), np.empty((1, 2))
    kept, pace, noise = 0, 1.0, 0.0
    for j in range(dof):
        start[j] = end[j]
    for span in range(len(lengths)):
        length, motion = lengths[span], 0.0
        for j in range(dof):
            first, least, greatest = pieces[span, 0, j], 0.0, 0.0
            for power in range(pieces.shape[1] - 1, 0, -1):
                least = length * lesser(least + pieces[span, power, j], 0.0)
                greatest = length * greater(greatest + pieces[span, power, j], 0.0)
            last = state_at(pieces, span, j, length)[0]
            if not math.isfinite(last):
                return _NOT_FINITE, span, j, last
            if abs(first - end[j]) > POSITION_SLACK:
                return _GAP, span, j, first - end[j]
            end[j], motion = last, greater(motion, greatest - least)
            lower, upper = limits[LOWER, j] - POSITION_SLACK, limits[UPPER, j] + POSITION_SLACK
            if first + least < lower or first + greatest > upper:
                derivative_ranges(pieces, span, j, length, extremes)
                if extremes[0, 0] < lower or extremes[0, 1] > upper:
                    return _OUTSIDE, span, j, extremes[0, 0 if extremes[0, 0] < lower else 1]
        if motion > _STILL:
            noise = greater(noise, _KINK * pace * motion / length)
            pace, stops[kept] = _matching_pace(tangent, pieces[span, 1], pace, noise)
            _copy_span(pieces, span, kept, pace)
            lengths[kept], noise = length / pace, _KINK * pace * motion / length
            for j in range(dof):
                tangent[j] = state_at(pieces, kept, j, lengths[kept])[1]
            kept += 1
    stops[0] = stops[kept] = True
    return _SOUND, kept, 0, 0.0


@kernel
def _stop_at_curvature_jumps(pieces: Array, lengths: Array, stops: Mask) -> None:
    for span in range(1, len(pieces)):
        jump, size = 0.0, 0.0
        for j in range(pieces.shape[2]):
            _, slope, bend, kink = state_at(pieces, span - 1, j, lengths[span - 1])
            jump = max(jump, abs(2 * pieces[span, 2, j] - bend))
            shortest = min(lengths[span - 1], lengths[span])
            size = max(size, abs(bend) + abs(kink) * lengths[span - 1] + abs(slope) / shortest)
            size = max(size, abs(pieces[span, 3, j]) * lengths[span])
        stops[span] |= jump > 100 * _KINK * size


@inlined
def _matching_pace(before: Array, after: Array, pace: float, noise: float) -> tuple[float, bool]:
    """The factor on a span's parameter speed that continues a tangent, or 1 and a stop."""
    along, square, change = 0.0, 0.0, 0.0
    for j in range(len(before)):
        along, square = along + before[j] * after[j], square + after[j] ** 2
        change = greater(change, abs(pace * after[j] - before[j]))
    if change <= noise:
        return pace, False
    pace, change = along / square, 0.0
    for j in range(len(before)):
        change = greater(change, abs(pace * after[j] - before[j]))
    return (pace, False) if change <= noise and 1e-6 < pace < 1e6 else (1.0, True)


@inlined
def _copy_span(pieces: Array, source: int, destination: int, pace: float) -> None:
    if source != destination or pace != 1:
        for power in range(pieces.shape[1]):
            for j in range(pieces.shape[2]):
                pieces[destination, power, j] = pieces[source, power, j] * pace**power

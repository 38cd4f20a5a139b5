"""`smooth`: a B-spline that follows a polyline within a tolerance.

The control points lie on the polyline, or on its moving average if it is noisy, so the curve stays
inside any box that holds the waypoints: it cannot leave the position limits. Knots are added until
it is close enough.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline
from scipy.ndimage import uniform_filter1d

from ..errors import Error
from ..inputs import Array, Indices, finite
from ..jit import kernel
from .interpolation import subdivided

MAX_WAYPOINTS = 1_000_000
MIN_TOLERANCE, MAX_VALUE = 1e-9, 1e4
_CORNER_SHARE = 0.4  # of the tolerance; waypoints that stray less from a line are not corners
_NOISE_SHARE = 0.95  # of the tolerance; how far averaging may move a waypoint
_REPEAT_SHARE = 1e-4  # of the tolerance; a waypoint this near the one before is a repeat


def smooth(waypoints: ArrayLike, tolerance: ArrayLike = 0.01) -> BSpline:
    """A C2 cubic on [0, 1] from the first of (n, dof) waypoints to the last, exactly.

    The curve and the waypoints' polyline stay within `tolerance` of each other, in order, in
    each joint. It is in radians or metres: one value, or one a joint.
    """
    return fit(waypoints, tolerance).spline


class Fit(NamedTuple):
    """A spline, and the polyline that it follows on the same parameter."""

    spline: BSpline
    places: Array
    points: Array

    def pairs(self) -> tuple[Array, Array]:
        """Points of the curve and of the polyline, close enough together to show their distance."""
        at = subdivided(np.union1d(self.spline.t, self.places), 3)
        return self.spline(at), _polyline(at, self.places, self.points)


def fit(waypoints: ArrayLike, tolerance: ArrayLike) -> Fit:
    points = finite(waypoints, "The list of waypoints", (-1, -1))
    if not 0 < len(points) <= MAX_WAYPOINTS or not 0 < points.shape[1] <= 64:
        raise Error(f"Give 1 to {MAX_WAYPOINTS:,} waypoints as rows, not shape {points.shape}.")
    if np.abs(points).max() > MAX_VALUE:
        raise Error(f"Waypoints must be within ±{MAX_VALUE:g} radians or metres.")
    allowed = finite(tolerance, "The tolerance", (), points.shape[1:]) + np.zeros(points.shape[1])
    if allowed.min() < MIN_TOLERANCE:
        raise Error(f"The tolerance must be at least {MIN_TOLERANCE:g}, not {allowed.min():g}.")

    points = points[_distinct(points, np.maximum(_REPEAT_SHARE * allowed, 1e-11))]
    if np.array_equal(points[0], points[-1]) and len(points) == 2:
        ends = np.array([0.0, 1.0])
        return Fit(_spline_on(ends, ends, points), ends, points)
    allowed *= 0.98  # the rest covers the repeats that were dropped
    guide = _denoised(points, _NOISE_SHARE * allowed)
    steps = [np.linalg.norm(np.diff(line, axis=0), axis=1) for line in (guide, points)]
    places = np.append(0, np.cumsum(np.maximum(steps[0], 1e-3 * steps[1])))
    places /= places[-1]
    breaks = _first_breaks(places, guide, allowed - np.abs(guide - points).mean(axis=0))
    while True:
        spline = _spline_on(breaks, places, guide)
        astray = _spans_astray(spline, breaks, places, points, allowed)
        if not len(astray):
            return Fit(spline, places, points)
        # A span's control points depend on the knots up to two spans away: split the widest.
        near = np.clip(astray[:, None] + np.arange(-2, 3), 0, len(breaks) - 2)
        widest = np.unique(near[np.arange(len(near)), np.diff(breaks)[near].argmax(axis=1)])
        refined = np.union1d(breaks, (breaks[widest] + breaks[widest + 1]) / 2)
        if len(refined) == len(breaks):
            raise Error("The tolerance is too small for the length of this path. Raise it.")
        breaks = refined


def _denoised(points: Array, allowed: Array) -> Array:
    """A dense, noisy recording averaged over ever wider windows, while that shortens it."""

    def length(line: Array) -> float:
        return float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())

    best, reach = points, 1
    while 16 * reach < len(points):
        wider = np.pad(points, ((2 * reach, 2 * reach), (0, 0)), "edge")
        for _ in range(2):
            wider = uniform_filter1d(wider, 2 * reach + 1, axis=0)
        wider = np.clip(wider[2 * reach : -2 * reach], points.min(axis=0), points.max(axis=0))
        wider = np.clip(wider, points - allowed, points + allowed)
        wider[[0, -1]] = points[[0, -1]]
        if length(wider) > 0.998 * length(best):
            break
        best, reach = wider, 2 * reach
    return best


@kernel
def _distinct(points: Array, apart: Array) -> Indices:
    """The waypoints that are no repeats, with the first and the last."""
    kept, count = np.zeros(len(points) + 1, np.int64), 1
    for i in range(1, len(points)):
        for j in range(len(apart)):
            if abs(points[i, j] - points[kept[count - 1], j]) > apart[j]:
                kept[count], count = i, count + 1
                break
    count = max(count, 2)
    kept[count - 1] = len(points) - 1
    return kept[:count]


@kernel
def _corners(places: Array, points: Array, allowed: Array) -> Indices:
    """Waypoints whose polyline is within `allowed` of all: each line runs as far as it can."""
    corners, count, dof = np.zeros(len(points), np.int64), 1, len(allowed)
    least, greatest = np.full(dof, -np.inf), np.full(dof, np.inf)  # the slopes that still serve
    for i in range(1, len(points)):
        anchor = corners[count - 1]
        for j in range(dof):
            slope = (points[i, j] - points[anchor, j]) / (places[i] - places[anchor])
            if i - 1 > anchor and not least[j] <= slope <= greatest[j]:
                corners[count], anchor, count = i - 1, i - 1, count + 1
                least.fill(-np.inf)
                greatest.fill(np.inf)
                break
        for j in range(dof):
            rise, run = points[i, j] - points[anchor, j], places[i] - places[anchor]
            least[j] = max(least[j], (rise - allowed[j]) / run)
            greatest[j] = min(greatest[j], (rise + allowed[j]) / run)
    corners[count] = len(points) - 1
    return corners[: count + 1]


def _first_breaks(places: Array, points: Array, allowed: Array) -> Array:
    """A knot on each corner, and where there is room, one on each side of it.

    With knots `reach` to each side, the curve cuts the corner by reach * change of slope / 6.
    """
    corners = _corners(places, points, _CORNER_SHARE * allowed)
    at, gaps = places[corners], np.diff(places[corners])
    slopes = np.diff(points[corners], axis=0) / gaps[:, None]
    reach = 5.9 / np.max(np.abs(np.diff(slopes, axis=0)) / allowed, axis=1, initial=1e-9)
    before = (at[1:-1] - np.minimum(reach, gaps[:-1] / 3))[reach < gaps[:-1]]
    after = (at[1:-1] + np.minimum(reach, gaps[1:] / 3))[reach < gaps[1:]]
    return np.unique(np.concatenate([at, before, after]))


def _spline_on(breaks: Array, places: Array, points: Array) -> BSpline:
    """Schoenberg's approximation: each control point is the polyline at its knots' mean."""
    knots = np.pad(breaks, 3, "edge")
    controls = _polyline((knots[1:-3] + knots[2:-2] + knots[3:-1]) / 3, places, points)
    return BSpline(knots, np.clip(controls, points.min(axis=0), points.max(axis=0)), 3)


def _polyline(at: Array, places: Array, points: Array) -> Array:
    return np.column_stack([np.interp(at, places, column) for column in points.T])


def _spans_astray(
    spline: BSpline, breaks: Array, places: Array, points: Array, allowed: Array
) -> Indices:
    """Between knots and waypoints the difference is one cubic, inside its Bernstein hull."""
    at = np.union1d(breaks, places)
    line, slope = _polyline(at, places, points), spline(at, 1)
    gap, rise, run = spline(at) - line, np.diff(line, axis=0), np.diff(at)[:, None]
    hull = (
        gap[:-1],
        gap[:-1] + (run * slope[:-1] - rise) / 3,
        gap[1:] - (run * slope[1:] - rise) / 3,
    )
    astray = np.any([np.any(np.abs(part) > allowed, axis=1) for part in hull], axis=0)
    return np.unique(np.searchsorted(breaks, at[:-1][astray], "right") - 1)

"""Hu's optimisation: fuzzy controllers move a path, and change its torques, toward wanted values.

Hu moves a point in a plane. Here points are joint values, so curvature is in joint space; and as
straightening alone seldom gains clearance, points that are too near an obstacle also move away.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from ..inputs import Array
from ..trajectory.trajectory import Trajectory
from .checker import Checker
from .evaluator import Evaluator
from .mamdani import Controllers, Mamdani
from .options import energy_of
from .roadmap import SAFE

ROUNDS = 12
_POINTS, _SAMPLES = 14, 100  # control points; and places at which a curve is measured
_SWEEPS = 6  # of the points, in each round
_HIGH = 0.3  # of the mean curvature, above which a point moves
_LEAST_GAP = 0.008
_LEAST_THRIFT, _MOST_THRIFT = 0.05, 20.0


class Wanted(NamedTuple):
    time: float
    energy: float
    clearance: float

    def excesses(self, motion: Trajectory) -> Array:
        """The shares by which a motion misses each."""
        energy = energy_of(motion) / self.energy if self.energy else 0.0
        ratios = motion.duration / self.time, energy, 2 - motion.clearance / self.clearance
        return np.maximum(np.array(ratios) - 1, 0)


def _even_places(curve: BSpline, count: int) -> Array:
    """Values of the parameter at equal distances along the curve."""
    at = np.linspace(curve.t[curve.k], curve.t[-curve.k - 1], 8 * count)
    gone = np.append(0, np.cumsum(np.linalg.norm(np.diff(curve(at), axis=0), axis=1)))
    return np.interp(np.linspace(0, gone[-1], count), gone, at)


def smoothness(curve: BSpline) -> float:
    """Hu's J2: the mean curvature of points along a path, in 1/rad. Less is smoother."""
    at = _even_places(curve, 2 * _SAMPLES + 1)[1::2]
    return float(np.linalg.norm(_curvatures(curve(at, 1), curve(at, 2)), axis=1).mean())


def nearness(checker: Checker, curve: BSpline) -> float:
    """Hu's J1: the mean over points along a path of 1 / clearance, in 1/m. Less is safer."""
    room = checker.clearances(curve(_even_places(curve, _SAMPLES)), SAFE)
    return float(np.mean(1 / np.maximum(room, 1e-4)))


def _curvatures(slope: Array, bend: Array) -> Array:
    """Vectors toward the centres of curvature, as long as the curvature."""
    square = np.sum(slope**2, axis=1, keepdims=True) + 1e-18
    return (bend - slope * np.sum(slope * bend, axis=1, keepdims=True) / square) / square


def corrected(checker: Checker, curve: BSpline, step: float, gap: float) -> BSpline:
    """Move points of high curvature up to `step` toward their centres, stopping short of `gap`."""
    points, limits = curve(_even_places(curve, _POINTS)), checker.robot.limits
    points[[0, -1]] = curve.c[[0, -1]]
    inner, gap = points[1:-1], max(gap, checker.margin + _LEAST_GAP)
    for _ in range(_SWEEPS):
        slope = (points[2:] - points[:-2]) / 2
        bend = points[2:] + points[:-2] - 2 * inner
        curvatures = _curvatures(slope, bend)
        sizes = np.linalg.norm(curvatures, axis=1, keepdims=True) + 1e-12
        to_chord = sizes * np.sum(slope**2, axis=1, keepdims=True) / 2  # further would bend it back
        moves = (
            curvatures / sizes * np.minimum(step, 0.8 * to_chord) * (sizes > _HIGH * sizes.mean())
        )
        room = checker.clearances(inner, 2 * gap)
        stopped = checker.clearances(inner + moves, 2 * gap) < np.minimum(room, gap)
        inner += np.where(stopped[:, None], 0, moves)
        inner += _away(checker, inner, gap, step / _SWEEPS)
        np.clip(inner, limits.lower, limits.upper, out=inner)
    # A phantom point beyond each end makes a uniform spline start and stop on the path's ends.
    # This is that spline, written with repeated knots.
    controls = np.pad(points, ((1, 1), (0, 0)), "edge")
    controls[[1, -2]] = (2 * points[[0, -1]] + points[[1, -2]]) / 3
    return BSpline.construct_fast(np.pad(np.arange(float(len(points))), 3, "edge"), controls, 3)


def _away(checker: Checker, points: Array, gap: float, step: float) -> Array:
    """Moves of up to `step` toward the clearance `gap`, shared with each point's neighbours."""
    room, slopes = checker.ways_out(points, gap)
    sizes = np.linalg.norm(slopes, axis=1) + 1e-9
    moves = slopes * (np.minimum((gap - room) / np.maximum(sizes, 0.1), step) / sizes)[:, None]
    padded = np.pad(moves, ((1, 1), (0, 0)))
    return (padded[:-2] + padded[2:]) / 4 + moves / 2


def smoothing_excesses(checker: Checker, curve: BSpline, wanted: tuple[float, float]) -> Array:
    """The shares by which J1 and J2 exceed their wanted values."""
    return np.maximum(np.array([nearness(checker, curve), smoothness(curve)]) / wanted - 1, 0)


def smoothed(
    evaluator: Evaluator, curve: BSpline, controller: Mamdani, wanted: tuple[float, float]
) -> Iterator[BSpline]:
    """Hu's one-controller loop: a clear curve a round, until it has the `wanted` J1 and J2."""
    checker, caution = evaluator.checker, 1.0
    for _ in range(ROUNDS):
        excesses = smoothing_excesses(checker, curve, wanted)
        if not excesses.any():
            return
        trial = corrected(checker, curve, caution * controller(*excesses), 1 / wanted[0])
        if evaluator(trial) is None:
            caution /= 2
        else:
            curve = trial
        yield curve


def pursued(
    evaluator: Evaluator, seed: tuple[BSpline, Trajectory], controllers: Controllers, wanted: Wanted
) -> Iterator[Trajectory]:
    """Hu's two-controller loop: a motion for each round, until it has the `wanted` values."""
    (curve, motion), (path, torque) = seed, controllers
    thrift, caution, gap = _LEAST_THRIFT, 1.0, 1.1 * wanted.clearance
    for _ in range(ROUNDS):
        time, energy, clearance = wanted.excesses(motion)
        if not time + energy + clearance:
            return
        step = caution * path(clearance, time + energy)
        # The lower half of the output asks for more torque, and the upper half for less.
        change = 2 * torque(time, energy) - torque.scales[2]
        thrift = float(np.clip(thrift * np.exp(change), _LEAST_THRIFT, _MOST_THRIFT))
        weight = thrift * (thrift > _LEAST_THRIFT)
        gap *= 1 + min(clearance, 0.2)  # the curve passes nearer than its control points
        trial = corrected(evaluator.checker, curve, step, gap)
        if found := evaluator(trial, weight):
            curve, motion = trial, found
        else:
            motion, caution = evaluator(curve, weight) or motion, caution / 2
        yield motion


def smoothing_aim(evaluator: Evaluator) -> tuple[float, float]:
    """A third less curvature than the roadmap's route has, for up to a fifth more nearness."""
    curve = evaluator.safest[0]
    return 1.2 * nearness(evaluator.checker, curve), max(smoothness(curve) / 1.5, 1e-6)


def aims(evaluator: Evaluator) -> list[Wanted]:
    """Wanted values a little beyond the quickest seed's, in several directions."""
    seed = evaluator.seeds[0]
    most = min(evaluator.most_clearance(seed[0].c[-1]), SAFE)
    shares = (
        (0.8, 2.0, 0.05),
        (1.0, 0.7, 0.05),
        (1.5, 0.5, 0.05),
        (0.9, 2.0, 0.9),
        (1.3, 0.7, 0.9),
    )
    time, energy = seed[1].duration, energy_of(seed[1])
    return [Wanted(a * time, b * energy, max(c * most, 1e-4)) for a, b, c in shares]


def optimise(evaluator: Evaluator, controllers: Controllers) -> None:
    """Smooth the roadmap's route; then pursue each aim from it, and from the quickest seed."""
    curve, wanted = evaluator.safest[0], smoothing_aim(evaluator)
    *_, curve = curve, *smoothed(evaluator, curve, controllers[0], wanted)
    safest = curve, evaluator(curve) or evaluator.safest[1]
    for seed in (evaluator.seeds[0], safest):
        for aim in aims(evaluator):
            list(pursued(evaluator, seed, controllers, aim))

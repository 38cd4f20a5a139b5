"""Trading time, energy and clearance by gradients.

The motion is taken as a cubic B-spline in time, whose control points and duration are the unknowns.
L-BFGS lowers time plus energy, with penalties on the limits and on nearness at samples. Only the
path is kept: the evaluator then times it exactly, and proves it clear.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial import KDTree

from ..inputs import Array
from ..model.dynamics import COULOMB_BACKWARD, COULOMB_FORWARD, torques
from ..trajectory.trajectory import Trajectory
from .evaluator import Evaluator
from .lbfgs import minimise
from .options import energy_of, objectives, scaled
from .probe import CHORD, gaps
from .roadmap import SAFE
from .upright import chords

_SPANS, _SAMPLES, _TORQUE_EVERY = 14, 96, 4
_GAP, _PAIR_GAP, _GAP_UNIT = (
    0.004,
    0.003,
    0.01,
)  # metres: the least that is aimed at; and the penalty's unit
_STAGES = ((0.2, 25), (1.0, 20), (8.0, 20))  # the penalties' stiffness, and iterations
_LIMIT_PENALTY = 20.0
_NUDGE = 1e-6
_STARTS, _GOOD_ENOUGH = 4, 1.02  # seeds to try, unless one comes this near the least possible time
_THRIFTS: tuple[float, ...] = (0.5, 3.0, 20.0)
_LEAST_THRIFT = 0.03  # without it, joints with time to spare would wander
_DENSE = 0.03  # a gap in the scaled objectives that needs no blend
_OPENING = 0.15  # of the way to the third control point, where the second is put


def optimise(evaluator: Evaluator, count: int) -> None:
    """Find the quickest and the roomiest path, weigh in the energy, and blend for `count`."""
    seeds = [motion for _, motion in evaluator.seeds]
    quickest = _quickest(evaluator, seeds)
    most = min(evaluator.most_clearance(quickest.end), SAFE)
    roomiest = _roomiest(evaluator, [quickest, seeds[-1]], most)
    sweeps = [(roomiest, 1.0, _THRIFTS)]
    if most - evaluator.checker.margin > 3 * _GAP and evaluator.checker.shapes:
        sweeps += [(quickest, 0.0, _THRIFTS), (quickest, 0.5, (0.0, _THRIFTS[1]))]
    if evaluator.seconds_per_energy:  # the thriftiest way may pass an obstacle on another side
        others = sorted(seeds[1:], key=energy_of)[:2]
        sweeps += [(seed, 1.0, _THRIFTS[-1:]) for seed in others]
    for motion, share, thrifts in sweeps:
        for thrift in thrifts:
            if evaluator.seconds_per_energy or not thrift:
                motion = _improved(evaluator, motion, thrift, share) or motion
    _blend(evaluator, seeds, 2 * count)


def _quickest(evaluator: Evaluator, seeds: list[Trajectory]) -> Trajectory:
    best = seeds[0]
    for seed in seeds[:_STARTS]:
        best = min(best, _improved(evaluator, seed, 0.0, 0.0) or best, key=lambda m: m.duration)
        if best.duration < _GOOD_ENOUGH * evaluator.least_time(best.end):
            break
    return best


def _roomiest(evaluator: Evaluator, seeds: list[Trajectory], most: float) -> Trajectory:
    """From the seeds, and from the roadmap's route if none of them comes near the `most` metres."""
    best = seeds[0]
    for seed in (*seeds, None):
        if best.clearance < 0.9 * most:
            found = _improved(evaluator, seed or evaluator.safest[1], 0.0, 1.0)
            best = max(best, found or best, key=lambda motion: motion.clearance)
    return best


def _blend(evaluator: Evaluator, seeds: list[Trajectory], count: int) -> None:
    """Fill the front's widest gaps with paths halfway between two, which needs no descent."""
    tried: set[frozenset[Trajectory]] = set()
    for _ in range(count):
        front = [motion for motion in evaluator.front() if motion not in seeds]
        if len(front) < 2:
            return
        places = scaled(objectives(front))
        first, second = np.triu_indices(len(front), 1)
        middles = (places[first] + places[second]) / 2
        emptiness = KDTree(places).query(middles)[0]
        pairs = (
            (front[first[k]], front[second[k]])
            for k in np.argsort(-emptiness)
            if emptiness[k] > _DENSE
        )
        if (pair := next((pair for pair in pairs if frozenset(pair) not in tried), None)) is None:
            return
        tried.add(frozenset(pair))
        (a, thrift_a), (b, thrift_b) = (evaluator.origins[motion] for motion in pair)
        if np.array_equal(a.t, b.t) and np.array_equal(a.c[-1], b.c[-1]):
            thrift = (
                np.sqrt((thrift_a + _LEAST_THRIFT) * (thrift_b + _LEAST_THRIFT)) - _LEAST_THRIFT
            )
            evaluator(BSpline.construct_fast(a.t, (a.c + b.c) / 2, 3), thrift * (thrift > 1e-6))


def _improved(
    evaluator: Evaluator, seed: Trajectory, thrift: float, share: float
) -> Trajectory | None:
    """`share` is of the most clearance that the ends allow."""
    margin, most = evaluator.checker.margin, min(evaluator.most_clearance(seed.end), SAFE)
    gap = margin + max(_GAP, 1.02 * share * (most - margin) + 0.001)
    cost = _Cost(evaluator, seed, max(thrift, _LEAST_THRIFT), gap, _SAMPLES)
    x = cost.descend(np.zeros(cost.size), _STAGES)
    for _ in range(2):
        if motion := evaluator(cost.curve(x), thrift):
            return motion
        # A corner has slipped between the samples.
        cost = _Cost(evaluator, seed, cost.thrift, cost.gap + _GAP / 2, 2 * cost.samples)
        x = cost.descend(x, _STAGES[-1:])
    return evaluator(cost.curve(x), thrift)


@dataclass
class _Cost:
    """Of the unknowns x: the log of the duration, then moves of the control points, from `seed`."""

    evaluator: Evaluator
    seed: Trajectory
    thrift: float
    gap: float
    samples: int

    def __post_init__(self) -> None:
        robot, duration = self.evaluator.robot, self.seed.duration
        self.robot, self.limits, query = robot, robot.limits, self.evaluator.query
        # The outer spans are the ramps to full speed, which may be a small share of the motion.
        ramp = (
            np.max(self.limits.velocity / self.limits.acceleration)
            / self.evaluator.quickest.duration
        )
        ramp = np.clip(ramp, 0.005, 1 / _SPANS)
        self.knots = np.pad(np.linspace(ramp, 1 - ramp, _SPANS - 1), 4, constant_values=(0, 1))
        basis = BSpline(self.knots, np.eye(_SPANS + 3), 3)
        at = (np.arange(self.samples) + 0.5) / self.samples
        self.bases = [basis(at, order) for order in range(3)]
        breaks = self.knots[3:-3]
        middles = (breaks[1:] + breaks[:-1]) / 2
        self.rates = [
            (order, basis(places, order), limit)
            for order, places, limit in (
                (1, np.append(breaks, middles), self.limits.velocity),
                (2, breaks, self.limits.acceleration),
                (3, middles, self.limits.jerk),
            )
            if np.isfinite(limit).any()
        ]
        goal = query.goals[np.abs(query.goals - self.seed.end).sum(axis=1).argmin()]
        self.controls = np.repeat([query.start, goal], [2, _SPANS + 1], axis=0)
        self.controls[2:-2] = 0
        rest = self.seed.sample(at * duration)[0] - self.bases[0] @ self.controls
        self.controls[2:-2] = np.linalg.lstsq(self.bases[0][:, 2:-2], rest, rcond=None)[0]
        # Smooth moves of many control points are as easy, for the descent, as moves of one.
        slopes = np.diff(np.eye(_SPANS + 3), axis=0)[:, 2:-2]
        bends = np.diff(slopes, axis=0)
        stiffness = 0.05 * np.eye(_SPANS - 1) + slopes.T @ slopes + 2 * bends.T @ bends
        self.modes = 0.5 * np.linalg.inv(np.linalg.cholesky(stiffness)).T
        self.size = 1 + (_SPANS - 1) * robot.dof
        self.box = self.limits.lower + 1e-5, self.limits.upper - 1e-5

    def descend(self, x: Array, stages: tuple[tuple[float, int], ...]) -> Array:
        for stiffness, iterations in stages:
            self.evaluator.query.budget.spend(0)
            x = minimise(partial(self, stiffness=stiffness), x, iterations)
        return x

    def _controls(self, x: Array) -> Array:
        controls = self.controls.copy()
        controls[2:-2] += self.modes @ x[1:].reshape(len(self.modes), -1)
        return controls

    def curve(self, x: Array) -> BSpline:
        controls = self._controls(x)
        controls[2:-2] = np.clip(controls[2:-2], *self.box)
        controls[[1, -2]] += _OPENING * (controls[[2, -3]] - controls[[1, -2]])  # to have a tangent
        return BSpline.construct_fast(self.knots, controls, 3)

    def __call__(self, x: Array, stiffness: float) -> tuple[float, Array]:
        stretch = 0.1 * x[0]
        duration, controls = self.seed.duration * np.exp(np.clip(stretch, -3, 3)), self._controls(x)
        cost = by_stretch = duration / self.seed.duration
        beyond = controls - np.clip(controls, *self.box)
        cost, slope = cost + 100 * stiffness * np.sum(beyond**2), 200 * stiffness * beyond
        for order, basis, limit in self.rates:
            unit = 1 / (limit * duration**order)
            use = basis @ controls * unit
            value, by_use = _excess(use, _LIMIT_PENALTY * stiffness / len(basis) / order**2)
            cost, by_stretch = cost + value, by_stretch - order * np.sum(by_use * use)
            slope += basis.T @ (by_use * unit)
        value, by_q = self._nearness(self.bases[0] @ controls)
        cost, slope = cost + stiffness * value, slope + stiffness * self.bases[0].T @ by_q
        if "effort" in self.limits.known:
            value, by_controls, change = self._load(controls, duration, stiffness)
            cost, slope, by_stretch = cost + value, slope + by_controls, by_stretch + change
        return cost, np.append(0.1 * by_stretch, self.modes.T @ slope[2:-2])

    def _shortfalls(self, q: Array) -> Array:
        """For each row, the sum of squares of how much too near, and how much too tilted, it is."""
        checker, cones = self.evaluator.checker, self.evaluator.query.rules.cones
        found = gaps(checker.world, q, self.gap, _PAIR_GAP)[0]
        short = (np.where(checker.are_parts, self.gap, _PAIR_GAP) - found) / _GAP_UNIT
        if len(cones):
            tilts = chords(self.robot, cones, q) / cones[:, CHORD]
            short = np.hstack([short, 3 * np.maximum(tilts - 0.7, 0)])
        return np.einsum("ij,ij->i", short, short) / self.samples

    def _nearness(self, q: Array) -> tuple[float, Array]:
        values, by_q = self._shortfalls(q), np.zeros_like(q)
        near = np.flatnonzero(values)
        nudged = (q[near, None] + _NUDGE * np.eye(q.shape[1])).reshape(-1, q.shape[1])
        by_q[near] = (
            self._shortfalls(nudged).reshape(-1, q.shape[1]) - values[near, None]
        ) / _NUDGE
        return values.sum(), by_q

    def _load(
        self, controls: Array, duration: float, stiffness: float
    ) -> tuple[float, Array, float]:
        """The cost of energy and excess torque, and its slopes by the controls and log duration."""
        every, dof = _TORQUE_EVERY * self.samples // _SAMPLES, self.robot.dof
        bases = [basis[every // 2 :: every] / duration**k for k, basis in enumerate(self.bases)]
        state = np.array([(basis @ controls).T for basis in bases])
        use = self._torque_shares(state)
        weight = self.thrift * self.evaluator.seconds_per_energy * duration / self.seed.duration
        weight /= use.shape[1]
        value, by_use = _excess(use, _LIMIT_PENALTY * stiffness / use.shape[1] / 4)
        heat = weight * np.sum(use**2)
        if not value + heat:
            return 0.0, 0 * controls, 0.0
        nudges = _NUDGE * np.eye(3 * dof).reshape(3, dof, 3 * dof, 1)
        nudged = self._torque_shares((state[:, :, None] + nudges).reshape(3, dof, -1))
        changes = (nudged.reshape(dof, 3 * dof, -1) - use[:, None]) / _NUDGE
        by_state = np.einsum("jn,jkn->kn", by_use + 2 * weight * use, changes).reshape(state.shape)
        slope = np.einsum("knc,kjn->cj", bases, by_state)
        slowing = np.sum(by_state[1] * state[1]) + 2 * np.sum(by_state[2] * state[2])
        return value + heat, slope, heat - slowing

    def _torque_shares(self, state: Array) -> Array:
        """With dry friction's step rounded off, so that it has a slope."""
        torque, speed = torques(self.robot.dynamics, *state), state[1]
        if self.robot.drives.any():
            forward, backward = self.robot.drives.T[[COULOMB_FORWARD, COULOMB_BACKWARD], :, None]
            torque += np.where(speed > 0, forward, backward) * (
                np.tanh(10 * speed) - np.sign(speed)
            )
        return torque / self.limits.effort[:, None]


def _excess(use: Array, weight: float) -> tuple[float, Array]:
    """A penalty on shares of a limit beyond ±1, and its slope."""
    beyond = use - np.clip(use, -1, 1)
    return weight * float(np.sum(beyond**2)), 2 * weight * beyond

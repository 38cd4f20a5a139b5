"""One request for a motion: its ends, its rules, and the search for clear curves between them."""

import time
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from scipy.interpolate import BSpline

from ..errors import Cancelled, GoalCollides, NoPlan, OutOfTime
from ..inputs import Array, Mask
from ..trajectory.controller import DEVIATION
from ..trajectory.swept import SweptTrajectory
from ..trajectory.trajectory import Trajectory
from .checker import Checker
from .edges import Space, are_free
from .parts import sampling_box
from .probe import CHORD, RETREAT, TOUCHING, TURNS, gaps
from .rounding import round_corners
from .search import grow, plant
from .shortening import shorten
from .upright import chords

CUSHION = 0.01  # metres beyond the margin that a first search keeps
_RESOLUTION = 0.08  # metres, by the levers, between a first search's samples
_FIRST_STEPS, _MOST_STEPS, _CHUNK = (
    8000,
    256_000,
    2000,
)  # in one search; and between looks at the clock
_MOST_NODES = 30_000
_SHORTCUTS = 24
_STEPS_A_CURVE = 1000  # what an attempt costs at least


class Budget:
    """Steps, and perhaps seconds, that a request may still use."""

    def __init__(self, steps: int, timeout: float, cancel: Callable[[], bool] | None) -> None:
        self._steps, self._timeout, self._cancel = steps, timeout, cancel
        self._spent, self._deadline = 0, time.monotonic() + timeout

    def spend(self, steps: int) -> None:
        if self._cancel is not None and self._cancel():
            raise Cancelled("Planning was cancelled.")
        late = time.monotonic() > self._deadline
        if late or self._spent >= self._steps:
            limit = f"{self._timeout:g} s" if late else f"{self._steps:,} steps"
            raise OutOfTime(
                f"Time ran out: no clear path was found in {limit}. The start and the goal are "
                "clear, but there may be no way between them. Lower the margin, or raise the "
                + ("timeout." if late else "budget.")
            )
        self._spent += steps


class Query:
    """`ends` are the start, then the goals. It keeps those that are clear, or refuses."""

    def __init__(
        self, checker: Checker, ends: Array, cones: Array, budget: Budget, seed: int
    ) -> None:
        start, goals = ends[0], ends[1:]
        self.checker, self.start, self.budget = checker, start, budget
        self._seeds = count(seed * 1_000_003 % 2**31)
        parts, margin = len(checker.world.parts), checker.margin
        room = gaps(
            checker.world, ends, margin + 4 * CUSHION, 4 * DEVIATION * checker.levers.sum()
        )[0]
        nearest = room[:, :parts].min(axis=1)
        if checker.base_contacts or room[0].min() < TOUCHING:
            checker.require_clear_start(start)
        self.rules = checker.rules(start, nearest[0], cones)
        if margin:
            gone = np.minimum(np.linalg.norm(ends - start, axis=1) / RETREAT, 1)
            needed = self.rules.retreat + (margin - self.rules.retreat) * gone
            room[:, :parts] -= needed[:, None]
            nearest -= needed
        usable = room.min(axis=1) >= TOUCHING
        usable[0] = True
        if not usable[1:].any():
            contact = checker.contacts(goals[0], margin + TOUCHING)[0]
            which = f" on all {len(goals)} IK branches; on the nearest" if len(goals) > 1 else ""
            raise GoalCollides(f"The goal collides{which}: {contact}.", contact)
        self._search_cones, roomy = cones, True
        if len(cones):
            roomy = self._keep_upright(ends, usable)
        self.goals = ends[usable][1:]
        self.spare = nearest[0] / 2, nearest[usable][1:].min() / 2
        # With room at the ends, one proof serves for the path and for the controller's curve.
        self.slack = DEVIATION if roomy and (room[usable] > 2 * checker.deviations).all() else 0.0
        self._box = sampling_box(checker.robot, ends)

    def _keep_upright(self, ends: Array, usable: Mask) -> bool:
        """Drop the goals that are tilted. Return whether the rest have room for the slack."""
        cones = self.rules.cones
        room = cones[:, CHORD] - chords(self.checker.robot, cones, ends)
        usable &= (room > 1e-6).all(axis=1)
        if not usable[0] or not usable[1:].any():
            raise NoPlan(
                f"The {'goal' if usable[0] else 'start'} tilts the tool more than is allowed."
            )
        room = room[usable].min(axis=0)
        self._search_cones = cones.copy()
        self._search_cones[:, CHORD] -= np.minimum(room / 2, 0.2 * cones[:, CHORD])
        return bool((room > 4 * DEVIATION * cones[:, TURNS:].sum(axis=1)).all())

    def space(self, goal: Array, cushion: float, resolution: float = _RESOLUTION) -> Space:
        checker, spare = self.checker, (min(self.spare[0], cushion), min(self.spare[1], cushion))
        rules = self.rules._replace(
            ends=np.array([self.start, goal]),
            cushion=cushion,
            spare=spare,
            cones=self._search_cones,
        )
        return Space(checker.world, rules, self._box, checker.levers, checker.weights, resolution)

    def seed(self) -> int:
        return next(self._seeds)

    def curves(self, shortcuts: int = _SHORTCUTS) -> Iterator[BSpline]:
        """Clear curves from the start to a goal, each from a new search, until time runs out."""
        cushion, resolution, steps = CUSHION, _RESOLUTION, _FIRST_STEPS
        goals = self.goals[:1]  # the nearest branch has the first try
        for attempt in count():
            space = self.space(goals[0], cushion, resolution)
            path = self.search(space, self.start, goals, steps, attempt < 3)
            if path is None:
                cushion, steps = (
                    cushion / (2 if len(goals) == len(self.goals) else 1),
                    min(2 * steps, _MOST_STEPS),
                )
                goals = self.goals
                continue
            if len(goals) > 1:
                space = self.space(path[-1], cushion, resolution)
            curve = self.rounded(space, shorten(space, path, shortcuts, self.seed()))
            if curve is None:
                resolution = max(0.6 * resolution, _RESOLUTION / 30)
                self.slack = self.slack if resolution > _RESOLUTION / 8 else 0.0
            else:
                yield curve

    def search(
        self, space: Space, start: Array, goals: Array, steps: int, direct: bool
    ) -> Array | None:
        self.budget.spend(_STEPS_A_CURVE)
        if direct:
            free = are_free(space, np.repeat(start[None], len(goals), axis=0), goals)
            if free.any():
                return np.array([start, goals[free.argmax()]])
        trees = plant(start, goals, min(steps, _MOST_NODES))
        for _ in range(0, steps, _CHUNK):
            if len(path := grow(space, trees, _CHUNK, self.seed())):
                return path
            self.budget.spend(_CHUNK)
        return None

    def rounded(self, space: Space, path: Array, widest: float = np.inf) -> BSpline | None:
        """The curve may use most of the cushion that the path has kept."""
        rules = space.rules
        thinner = rules._replace(
            cushion=0.4 * rules.cushion, spare=(0.4 * rules.spare[0], 0.4 * rules.spare[1])
        )
        knots, controls = round_corners(
            space._replace(rules=thinner), self.rules, self.slack, path, widest
        )
        return BSpline.construct_fast(knots, controls, 3) if len(knots) else None

    def accept(self, trajectory: Trajectory, proved: bool) -> bool:
        """Whether the motion is clear as it will run. A `proved` path is, within the slack."""
        if not (proved and self.slack and isinstance(trajectory, SweptTrajectory)):
            try:
                self.checker.require_clear(trajectory, self.rules)
            except NoPlan:
                return False
        trajectory.gauge = self.checker.curve_clearance
        return True

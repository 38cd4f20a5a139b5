"""One request for a motion: its ends, its rules, and the search for clear curves between them."""

import time
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from ..errors import Cancelled, GoalCollides, NoPlan, OutOfTime
from ..inputs import Array, Mask
from ..jit import kernel, stack_floats
from ..model.wide import WIDTH, below, lane, widened
from ..trajectory.controller import DEVIATION
from ..trajectory.path import Cubic
from ..trajectory.swept import SweptTrajectory
from ..trajectory.trajectory import Trajectory
from .checker import Checker
from .descent import NEAREST
from .edges import Space, are_free
from .parts import sampling_box
from .probe import (
    CHORD,
    FRAME_FLOATS,
    RETREAT,
    TOUCHING,
    TURNS,
    Rules,
    World,
    near,
    place_rows,
    search_each,
)
from .rounding import round_corners
from .search import grow, plant
from .shortening import shorten
from .upright import chords

CUSHION = 0.006  # metres beyond the margin that a first search keeps
_RESOLUTION = 0.12  # metres, by the levers, between a first search's samples
_FIRST_STEPS, _MOST_STEPS, _CHUNK = (
    8000,
    256_000,
    2000,
)  # in one search; and between looks at the clock
_MOST_NODES = 30_000
_SHORTCUTS = 10
_STEPS_A_CURVE = 1000  # what an attempt costs at least


class Budget:
    """Steps, and perhaps seconds, that a request may still use."""

    def __init__(self, steps: int, timeout: float, cancel: Callable[[], bool] | None) -> None:
        self._steps, self._timeout, self._cancel = steps, timeout, cancel
        self._spent, self._deadline = 0, time.monotonic() + timeout

    def renew(self) -> None:
        """Give back the steps, for another search. The clock runs on."""
        self._spent = 0

    def spend(self, steps: int) -> None:
        if self._cancel is not None and self._cancel():
            raise Cancelled("Planning was cancelled.")
        late = time.monotonic() > self._deadline
        if late or (steps and self._spent >= self._steps):
            limit = f"{self._timeout:g} s" if late else f"{self._steps:,} steps"
            raise OutOfTime(
                f"Time ran out: no clear path was found in {limit}. The start and the goal are "
                "clear, but there may be no way between them. Lower the margin, or raise the "
                + ("timeout." if late else "budget.")
            )
        self._spent += steps


@kernel
def _survey(world: World, ends: Array, ample: Array) -> tuple[bool, float, float]:
    """Whether every gap is ample; and the least to an obstacle at the start, and at the goals."""
    frames, roomy, start_gap, goal_gap = stack_floats(FRAME_FLOATS), True, np.inf, np.inf
    for first in range(0, len(ends), WIDTH):
        place_rows(world.rows, ends, first, frames)
        for k in range(len(ample)):
            is_part = k < len(world.parts)
            gap = near(world, k, frames, widened(ample[k] + is_part * 2 * CUSHION), NEAREST)[0]
            roomy &= not below(gap, ample[k])
            for n in range(WIDTH if is_part else 0):
                if first + n:
                    goal_gap = min(goal_gap, lane(gap, n))
                else:
                    start_gap = min(start_gap, lane(gap, n))
    return roomy, start_gap, goal_gap


class Query:
    """`ends` are the start, then the goals. It keeps those that are clear, or refuses."""

    def __init__(
        self, checker: Checker, ends: Array, cones: Array, budget: Budget, seed: int
    ) -> None:
        self.checker, self.start, self.budget = checker, ends[0], budget
        self._seeds, self._box = count(seed * 1_000_003 % 2**31), sampling_box(checker.robot, ends)
        roomy, start_gap, goal_gap = _survey(checker.world, ends, checker.ample)
        self.rules, self._search_cones = checker.rules(self.start, start_gap, cones), cones
        if roomy and not checker.base_contacts and not len(cones):
            # With room at the ends, one proof serves for the path and for the controller's curve.
            self.goals, self.slack = ends[1:], DEVIATION
            self.spare = (start_gap - checker.margin) / 2, (goal_gap - checker.margin) / 2
        else:
            self._look_closely(ends)

    def _look_closely(self, ends: Array) -> None:
        checker, margin, retreat = self.checker, self.checker.margin, self.rules.retreat
        checker.require_clear_start(self.start)
        gone = np.minimum(np.linalg.norm(ends - self.start, axis=1) / RETREAT, 1)
        room, _ = search_each(checker.world, ends, checker.ample + 2 * CUSHION, NEAREST)
        room -= np.outer(retreat + (margin - retreat) * gone, checker.are_parts)
        usable = room.min(axis=1) >= TOUCHING
        if not usable[1:].any():
            contact, count = checker.contacts(ends[1], margin)[0], len(ends) - 1
            which = f" on all {count} IK branches; on the nearest" if count > 1 else ""
            raise GoalCollides(f"The goal collides{which}: {contact}.", contact)
        usable[0] = True
        roomy = self._keep_upright(ends, usable)
        self.goals, room = ends[usable][1:], room[usable]
        roomy &= bool((room >= 0.99 * (checker.ample - margin * checker.are_parts)).all())
        self.slack = DEVIATION if roomy else 0.0
        nearest = room[:, : len(checker.world.parts)].min(axis=1)
        self.spare = nearest[0] / 2, nearest[1:].min() / 2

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
        ends, retreat = np.array([self.start, goal]), self.rules.retreat
        rules = Rules(ends, checker.margin, retreat, cushion, spare, self._search_cones)
        return Space(checker.world, rules, self._box, checker.levers, checker.weights, resolution)

    def seed(self) -> int:
        return next(self._seeds)

    def curves(self, shortcuts: int = _SHORTCUTS) -> Iterator[Cubic]:
        """Clear curves from the start to a goal, each from a new search, until time runs out."""
        cushion, resolution, steps = CUSHION, _RESOLUTION, _FIRST_STEPS
        goals = self.goals[:1]  # the nearest branch has the first try
        for attempt in count():
            space = self.space(goals[0], cushion, resolution)
            path = self.search(space, self.start, goals, steps, attempt < 3)
            if path is None:
                if len(goals) == len(self.goals):
                    cushion /= 2
                goals, steps = self.goals, min(2 * steps, _MOST_STEPS)
                continue
            if len(goals) > 1:
                space = self.space(path[-1], cushion, resolution)
            curve = self.rounded(space, shorten(space, path, shortcuts, self.seed()))
            if curve is None:
                resolution = max(0.6 * resolution, _RESOLUTION / 50)
                self.slack = self.slack if resolution > _RESOLUTION / 12 else 0.0
            else:
                yield curve

    def search(
        self, space: Space, start: Array, goals: Array, steps: int, direct: bool
    ) -> Array | None:
        self.budget.spend(_STEPS_A_CURVE)
        if direct:
            for goal in goals:
                if are_free(space, start[None], goal[None])[0]:
                    return np.array([start, goal])
        trees = plant(start, goals, min(steps, _MOST_NODES))
        for _ in range(0, steps, _CHUNK):
            if len(path := grow(space, trees, _CHUNK, self.seed())):
                return path
            self.budget.spend(_CHUNK)
        return None

    def rounded(self, space: Space, path: Array, widest: float = np.inf) -> Cubic | None:
        knots, controls = round_corners(space, self.rules, self.slack, path, widest)
        return Cubic(knots, controls) if len(knots) else None

    def accept(self, trajectory: Trajectory, proved: bool) -> bool:
        """Whether the motion is clear as it will run. A `proved` path is, within the slack."""
        if not (proved and self.slack and isinstance(trajectory, SweptTrajectory)):
            try:
                self.checker.require_clear(trajectory, self.rules)
            except NoPlan:
                return False
        trajectory.gauge = self.checker.curve_clearance
        return True

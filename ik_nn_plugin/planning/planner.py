"""`Planner`: motions that avoid a scene, and checks of other motions against it."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Contact, Error, OutOfTime, UnknownName
from ..inputs import Array, Mask, finite, floats, number, whole
from ..jit import kernel
from ..kinematics.solver import IKSolver
from ..model.limits import LOWER, UPPER
from ..model.robot import FilePath, Robot
from ..trajectory.retiming import require_timing_limits, retime
from ..trajectory.trajectory import Trajectory
from . import fuzzy, genetic, gradient
from .checker import FAR, Checker
from .descent import EACH
from .evaluator import Evaluator
from .mamdani import TUNED, read_controllers
from .options import FEWEST, Options
from .probe import TOUCHING, body_poses, gaps
from .query import Budget, Query
from .roadmap import Roadmap
from .scene import WORLD, Scene
from .upright import Uprights, pack_cones

METHODS, TRADE_OFF_METHODS = ("connect", "roadmap"), ("gradient", "fuzzy", "nsga2")
BUDGET = 1_000_000
CELLS = 200  # of the timing, which has few spans to cover


class Planner:
    """Plans for a robot in a scene, and follows that scene's later changes.

    `solver` finds the joint values of pose goals. A search gives up after `budget` steps.
    """

    def __init__(
        self,
        robot: Robot,
        scene: Scene | None = None,
        solver: IKSolver | None = None,
        budget: int = BUDGET,
    ) -> None:
        self._robot, self._solver = robot, solver
        self._scene = Scene() if scene is None else scene
        if not isinstance(robot, Robot) or not isinstance(self._scene, Scene):
            raise Error("A Planner takes an ik.Robot, and then an ik.Scene.")
        self._budget = whole(budget, "The budget", 1, 10**12)
        self._latest = Checker(robot, self._scene)
        self._map: Roadmap | None = None

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def robot(self) -> Robot:
        """The robot with the mass of the attached objects: time other motions with this one."""
        return self.checker.robot

    @property
    def checker(self) -> Checker:
        if self._latest.revision != self._scene.revision:
            self._latest = Checker(self._robot, self._scene)
        return self._latest

    @cached_property
    def solver(self) -> IKSolver:
        return self._solver or IKSolver(self._robot)

    def plan(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        method: str = "connect",
        upright: Uprights = (),
        velocity_scaling: float = 1.0,
        acceleration_scaling: float = 1.0,
        tool_speed: float = math.inf,
        energy_weight: float = 0.0,
        timeout: float = math.inf,
        cancel: Callable[[], bool] | None = None,
        seed: int = 0,
    ) -> Trajectory:
        """A smooth, timed motion that is clear all along, as the controller interpolates it too.

        `goal` is joint values, or a 4x4 pose, which any IK branch may reach. The method "roadmap"
        takes the safest route, where "connect" takes the first that it finds. `timeout` is in
        seconds, and `cancel` is asked between rounds of the search. The rest is as for `retime`.
        """
        if method not in METHODS:
            raise UnknownName("planning method", method, METHODS)
        query = self._query(start, goal, upright, timeout, cancel, seed)
        timing = (velocity_scaling, acceleration_scaling, tool_speed, energy_weight)
        if method == "roadmap" and len(query.rules.cones):
            raise Error("The roadmap cannot keep the tool upright. Use the method 'connect'.")
        curves = query.curves() if method == "connect" else self._roadmap(query).curves(query)
        while True:
            trajectory = retime(query.checker.robot, next(curves), *timing, cells=CELLS)
            if query.accept(trajectory, proved=True):
                return trajectory

    def trade_off(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        count: int = 20,
        method: str = "gradient",
        controllers: FilePath | None = None,
        **request: Any,
    ) -> Options:
        """Up to `count` motions, none of which is as good as another in time, energy and clearance.

        `method` is "gradient", "nsga2", or "fuzzy": Hu's, with the shipped `controllers` or those
        of a file. It takes `evaluator`'s arguments too. At the `timeout` it returns what it has.
        """
        count = whole(count, "The count", FEWEST, 200)
        if method not in TRADE_OFF_METHODS:
            raise UnknownName("trade-off method", method, TRADE_OFF_METHODS)
        optimise: Callable[[Evaluator], None] = partial(gradient.optimise, count=count)
        if method == "fuzzy":
            pair = read_controllers(Path(controllers or TUNED))
            optimise = partial(fuzzy.optimise, controllers=pair)
        elif method == "nsga2":
            optimise = genetic.optimise
        evaluator = self.evaluator(start, goal, **request)
        with suppress(OutOfTime):
            if evaluator.quickest.duration:
                optimise(evaluator)
                evaluator.fill(FEWEST)
        return Options.among(evaluator.motions, count)

    def evaluator(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        upright: Uprights = (),
        velocity_scaling: float = 1.0,
        acceleration_scaling: float = 1.0,
        tool_speed: float = math.inf,
        timeout: float = math.inf,
        cancel: Callable[[], bool] | None = None,
        seed: int = 0,
    ) -> Evaluator:
        """What the methods of `trade_off` start from, and measure their curves with."""
        query = self._query(start, goal, upright, timeout, cancel, seed)
        timing = velocity_scaling, acceleration_scaling, tool_speed
        return Evaluator(query, partial(self._roadmap, query), timing)

    def contacts(self, q: ArrayLike, margin: float | None = None) -> list[Contact]:
        """What touches, or is inside the scene's margin or the one given. The nearest is first."""
        checker = self.checker
        margin = checker.margin if margin is None else number(margin, "The margin", at_most=FAR)
        return checker.contacts(finite(q, "q", (self._robot.dof,)), max(margin, 0.0))

    def is_clear(self, q: ArrayLike) -> np.bool_ | Mask:
        """Whether there are no `contacts`, for (dof,) joint values or each of (n, dof)."""
        checker, rows = self.checker, self._rows(q)
        left, _ = gaps(
            checker.world, np.atleast_2d(rows), checker.margin + TOUCHING, TOUCHING, EACH
        )
        clear = (left.min(axis=1) > 0) & (not checker.base_contacts)
        return clear if rows.ndim == 2 else clear[0]

    @overload
    def clearance(self, motion: Trajectory) -> float: ...

    @overload
    def clearance(self, motion: ArrayLike) -> float | Array: ...

    def clearance(self, motion: Trajectory | ArrayLike) -> float | Array:
        """The least metres from a moving link to an obstacle: along a motion, or at each q."""
        if isinstance(motion, Trajectory):
            return self.checker.curve_clearance(self._own(motion).curve)
        rows = self._rows(motion)
        found = np.maximum(self.checker.clearances(np.atleast_2d(rows)), 0)
        found[found == FAR] = np.inf
        return found if rows.ndim == 2 else float(found[0])

    def check(self, trajectory: Trajectory, upright: Uprights = ()) -> None:
        """Raise Collision unless a motion is clear all along, as a controller runs it too."""
        checker, start = self.checker, self._own(trajectory).curve.pieces[0, 0].copy()
        checker.require_clear_start(start)
        gap = checker.clearances(start[None], checker.margin + 1.0)[0]
        rules = checker.rules(start, gap, pack_cones(self._robot, upright, start))
        checker.require_clear(trajectory, rules)

    def attach(
        self, name: str, link: str, q: ArrayLike, touch_links: Iterable[str] = (), mass: float = 0.0
    ) -> None:
        """Pick an obstacle up where it lies, with the arm at `q`."""
        if name not in self._scene.objects:
            raise UnknownName("obstacle", name, list(self._scene.objects)[:50])
        thing = self._scene.objects[name]
        pose = np.linalg.inv(self.link_pose(link, q)) @ self.checker.frame(thing.frame) @ thing.pose
        self._scene.attach(name, link, thing.shapes, pose, touch_links, mass)

    def detach(self, name: str, q: ArrayLike) -> None:
        """Leave an attached object as an obstacle, where it is with the arm at `q`."""
        if name not in self._scene.attached:
            raise UnknownName("attached object", name, self._scene.attached)
        thing = self._scene.attached[name]
        pose = (
            np.linalg.inv(self.checker.frame(WORLD)) @ self.link_pose(thing.frame, q) @ thing.pose
        )
        self._scene.add(name, thing.shapes, pose, WORLD)

    def link_pose(self, link: str, q: ArrayLike) -> Array:
        """Any link's pose in the base frame, with the scene's values for the other joints."""
        linkage = self.checker.parts.linkage
        if link not in linkage.links:
            raise UnknownName("link", link, linkage.links)
        body, pose = linkage.links[link]
        true = self._robot.true_joints(finite(q, "q", (self._robot.dof,)))
        return body_poses(linkage.rows, true[None])[0, body] @ pose

    def _roadmap(self, query: Query) -> Roadmap:
        if self._map is None or self._map.checker is not query.checker:
            self._map = Roadmap(query.checker)
        return self._map

    def _rows(self, q: ArrayLike) -> Array:
        return finite(q, "q", (self._robot.dof,), (-1, self._robot.dof))

    def _own(self, trajectory: Trajectory) -> Trajectory:
        if not isinstance(trajectory, Trajectory):
            raise Error(f"Give an ik.Trajectory, not {type(trajectory).__name__}.")
        if trajectory.robot.joint_names != self._robot.joint_names:
            raise Error(f"The motion is of another arm than {self._robot.name}: its joints differ.")
        return trajectory

    def _query(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        upright: Uprights,
        timeout: float,
        cancel: Callable[[], bool] | None,
        seed: int,
    ) -> Query:
        if timeout != math.inf:
            timeout = number(timeout, "The timeout", above=0)
        budget, checker = Budget(self._budget, timeout, cancel), self.checker
        require_timing_limits(checker.robot)
        ends = self._ends(start, goal)
        cones = pack_cones(self._robot, upright, ends[0])
        return Query(checker, ends, cones, budget, whole(seed, "The seed", 0, 2**63 - 1))

    def _ends(self, start: ArrayLike, goal: ArrayLike) -> Array:
        """The start, then each goal, inside the limits."""
        start, goal = floats(start, "The start"), floats(goal, "The goal")
        limits, dof = self._robot.limits, self._robot.dof
        if start.shape == goal.shape == (dof,) and _are_inside(
            limits.table, ends := np.array([start, goal])
        ):
            return ends
        start, goal = finite(start, "The start", (dof,)), finite(goal, "The goal", (dof,), (4, 4))
        limits.require_inside(start[None], "The start")
        goals = goal[None] if goal.ndim == 1 else self.solver.solve_all(goal, seed=start)
        if not len(goals):
            raise self.solver.refusal(goal)
        limits.require_inside(goals, "The goal")
        return np.vstack([start, goals])


@kernel
def _are_inside(limits: Array, q: Array) -> bool:
    inside = True
    for n in range(len(q)):
        for j in range(q.shape[1]):
            inside &= limits[LOWER, j] <= q[n, j] <= limits[UPPER, j] and math.isfinite(q[n, j])
    return inside

"""IKSolver: the one way in to inverse kinematics."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy import empty, ndarray
from numpy.typing import ArrayLike

from ..errors import Error, NoSolution
from ..inputs import Array, finite, floats, whole
from ..jit import only_for
from ..model.poses import gaps, rigid_pose, rigid_poses
from ..model.robot import Robot
from ..networks.network import Network
from .answers import BAD_REQUEST, MAX_SEED
from .bounds import HOME, PERIODIC, pack_bounds
from .choice import choose
from .closed_fast import solve_one, solve_unseeded
from .corrected import Corrected, rigid_arm
from .goals import pack_goal
from .labels import Label, OnBranch, Sides, Wanted
from .methods import ClosedForm, Problem
from .paths import PathSolver
from .refusals import Diagnosis, Reach

_BLOCK = 4096  # poses that one thread takes at a time; it bounds the scratch memory too


class IKSolver:
    """Joint values that put the TCP on a pose, inside the joint limits.

    An answer is within 1e-9 m and 1e-9 rad of the pose. It may use `tolerance` instead only to
    keep free joints at the seed at a singularity, to reach the edge of the workspace, and to sit
    on a limit.

    Answers are ranked by the length of `weights * (answer - seed)`; the default seed is zero.
    `free` is "none", "spin" (about the TCP's z, within `spin_range` if given) or "orientation".
    `branch` is any of front or back, up or down, noflip or flip; or ABB's confdata.
    `budget` is the most starts that a numerical search makes for one pose.
    `audit=False` trusts a network to have proposed every branch, which is quicker.
    """

    def __init__(
        self,
        robot: Robot,
        method: str = "auto",
        network: Network | None = None,
        tolerance: float = 1e-5,
        *,
        weights: ArrayLike = 1.0,
        free: str = "none",
        spin_range: ArrayLike | None = None,
        branch: Wanted = "",
        budget: int = 1000,
        audit: bool = True,
    ) -> None:
        self.robot, self.free, self.branch = robot, free, branch
        goal, budget = pack_goal(tolerance, free, spin_range), whole(budget, "The budget", 1, 10**6)
        self.tolerance = float(goal[0])
        self._goal_options: dict[str, Any] = {
            "free": free,
            "spin_range": spin_range,
            "budget": budget,
        }
        weights = finite(weights, "The weights", (), (robot.dof,)) + np.zeros(robot.dof)
        if not 1e-6 <= weights.min() <= weights.max() <= 1e6:
            raise Error("The weights must be above 0: between 1e-6 and 1e6.")
        self._bounds = pack_bounds(robot, weights)
        self._home = self._bounds[HOME]
        rigid, calibration = rigid_arm(robot), robot.calibration
        self._paths = PathSolver(
            Problem(robot.chain, self._bounds, goal),
            pack_bounds(rigid, weights),
            calibration,
            not len(branch),
        )

        signs, narrowed = self._sides.read(branch) if len(branch) else (None, robot)
        problem = Problem(robot.chain, pack_bounds(rigid_arm(narrowed), weights), goal)
        choice = choose(rigid, method, network, problem, budget, audit)
        self.method, self._method, self.explanation, self.network, self._learned = choice
        if calibration is not None:
            limited = problem._replace(bounds=pack_bounds(narrowed, weights))
            self._method = Corrected(self._method, calibration, limited)
        if signs is not None:
            self._method = OnBranch(self._method, self._sides, signs)
        self._form = None
        if isinstance(self._method, ClosedForm) and self._method.exact:
            self._form = self._method.form
            only_for(solve_unseeded, self._form, np.eye(4), empty((8, 6)))

    @property
    def fallbacks(self) -> int:
        """How many poses so far needed more than the network's proposals."""
        return 0 if self._learned is None else self._learned.fallbacks

    def solve(self, pose: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(dof,): the answer on the branch and turns nearest the seed. Raises NoSolution."""
        answers = self._answers(pose, seed, 1)
        if not len(answers):
            raise self.refusal(pose)
        return answers[0]

    def solve_all(self, pose: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(k, dof): each branch inside the limits once, nearest the seed first. k may be 0.

        Where the answers form a continuum, these are up to 16 of them.
        """
        # `_answers` without its conversions, which would take as long as the solving.
        if seed is None and type(pose) is ndarray and self._form is not None:
            out = empty((8, 6))
            try:
                if (count := solve_unseeded(self._form, pose, out)) >= 0:
                    return out[:count]
            except TypeError:
                pass
        return self._answers(pose, seed, self._method.branches)

    def solve_batch(
        self, poses: ArrayLike, seeds: ArrayLike | None = None, threads: int = 1
    ) -> Array:
        """(n, dof), with a row of NaN where there is no answer.

        Give one seed, or one a pose. `threads=0` uses every core.
        """
        return self._batch(poses, seeds, 1, threads)[:, 0]

    def solve_all_batch(
        self, poses: ArrayLike, seeds: ArrayLike | None = None, threads: int = 1
    ) -> Array:
        """(n, branches, dof): each pose's answers as from `solve_all`, then rows of NaN."""
        return self._batch(poses, seeds, self._method.branches, threads)

    def solve_path(self, poses: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(n, dof) without jumps, from the start nearest the seed that can follow every pose.

        The start may be on another branch or turn than the seed. To go on from where the arm
        stands, use `follow`. Raises NoSolution, naming the first pose that fails.
        """
        path = rigid_poses(poses)
        if not len(path):
            return empty((0, self.robot.dof))
        q = self._paths.best(path, self._seed(seed), self.solve_all)
        if not len(q):
            raise self.refusal(path[0], 0)
        return self._whole(path, q)

    def follow(self, poses: ArrayLike, start: ArrayLike) -> Array:
        """(n, dof): where straight lines from `start`, through the poses, take the joints."""
        path, q = rigid_poses(poses), self._seed(start)
        self.robot.limits.require_inside(q[None], "The start")
        return self._whole(path, self._paths.follow(np.vstack([self.robot.fk([q]), path]), q)[1:])

    def label(self, q: ArrayLike) -> Label:
        """The branch that (6,) joint values are on."""
        return self._sides.labels(finite(q, "q", (self.robot.dof,))[None])[0]

    def labels(self, answers: Array) -> list[str]:
        """`label` as text for each of (n, 6) rows; empty for a row of NaN."""
        solved = ~np.isnan(answers[:, 0])
        labels = iter(self._sides.labels(answers[solved]))
        return [str(next(labels)) if is_answer else "" for is_answer in solved]

    def misses(self, q: Array, poses: Array) -> tuple[Array, Array]:
        """Metres and radians from the TCP at (n, dof) to each pose, leaving out what is free."""
        reached = self.robot.fk(q)
        distance, angle = gaps(reached, poses)
        if self.free == "spin":
            angle = 2 * np.arcsin(
                np.linalg.norm(reached[:, :3, 2] - poses[:, :3, 2], axis=1).clip(0, 2) / 2
            )
        return distance, angle * (self.free != "orientation")

    def confdata(self, q: ArrayLike) -> tuple[int, int, int, int]:
        """ABB's cf1, cf4, cf6 and cfx, for an arm whose joint angles are its controller's."""
        return self._sides.confdata(finite(q, "q", (self.robot.dof,)))

    @cached_property
    def _sides(self) -> Sides:
        return Sides(self.robot)

    def refusal(self, pose: ArrayLike, index: int | None = None) -> NoSolution:
        """The error that says why a pose has no answer."""
        return self._diagnosis.refusal(rigid_pose(pose), index)

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        def reach_of(robot: Robot) -> Reach:
            solver = IKSolver(robot, tolerance=self.tolerance, **self._goal_options)
            return Reach(
                lambda pose: len(solver._answers(pose, None, 1)) > 0, solver._method.complete
            )

        limits, turning = self.robot.limits, self._bounds[PERIODIC] > 0
        lower, upper = np.where(turning, [[-np.inf], [np.inf]], [limits.lower, limits.upper])
        unlimited = reach_of(self.robot.with_limits(lower=lower, upper=upper))
        return Diagnosis(self.robot, reach_of(self.robot), unlimited, self.branch, self.free)

    def _whole(self, path: Array, q: Array) -> Array:
        """`q`, if it has a row for every pose."""
        if len(q) < len(path):
            raise self._diagnosis.broken_path(path[len(q)], len(q))
        return q

    def _seed(self, seed: ArrayLike | None) -> Array:
        if seed is None:
            return self._home
        values = finite(seed, "The seed", self._home.shape)
        if np.abs(values).max() > MAX_SEED:
            raise Error(f"The seed must be within ±{MAX_SEED:g}.")
        return values

    def _answers(self, pose: ArrayLike, seed: ArrayLike | None, most: int) -> Array:
        target = floats(pose, "The pose")
        start = self._home if seed is None else floats(seed, "The seed")
        if target.shape != (4, 4) or start.shape != self._home.shape:
            self._refuse_request(target, start)
        out = empty((most, len(start)))
        if self._form is not None and (count := solve_one(self._form, target, start, out)) >= 0:
            return out[:count]
        counts = empty(1, np.int64)
        self._method.solve(target[None], start[None], out[None], counts)
        if (count := counts.item()) == BAD_REQUEST:
            self._refuse_request(target, start)
        return out[:count]

    def _batch(self, poses: ArrayLike, seeds: ArrayLike | None, most: int, threads: int) -> Array:
        targets, dof = floats(poses, "The list of poses"), len(self._home)
        if targets.shape[1:] != (4, 4):
            targets = rigid_poses(targets)
        starts = self._home if seeds is None else floats(seeds, "The seed")
        if starts.shape not in ((dof,), (len(targets), dof)):
            raise Error(f"Give one seed of {dof} values, or one a pose, not shape {starts.shape}.")
        starts, out = starts.reshape(-1, dof), empty((len(targets), most, dof))
        workers = whole(threads, "threads", 0, 1024) or os.cpu_count() or 1
        size = _BLOCK if workers == 1 else min(_BLOCK, len(targets) // (4 * workers) + 1)

        def solve_block(first: int) -> None:
            rows, counts = (
                slice(first, first + size),
                empty(len(out[first : first + size]), np.int64),
            )
            own_seeds = starts[rows] if len(starts) > 1 else starts
            self._method.solve(targets[rows], own_seeds, out[rows], counts)
            if counts[worst := counts.argmin()] == BAD_REQUEST:
                index = first + int(worst)
                self._refuse_request(targets[index], starts[index % len(starts)], f"Pose {index}")

        if workers == 1:
            list(map(solve_block, range(0, len(targets), size)))
        else:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(solve_block, range(0, len(targets), size)))
        return out

    def _refuse_request(self, pose: Array, seed: Array, name: str = "The pose") -> NoReturn:
        """Say what is wrong with a request that a kernel turned down."""
        rigid_pose(pose, name)
        self._seed(seed)
        raise Error(f"{name} is not a rigid 4x4 pose.")

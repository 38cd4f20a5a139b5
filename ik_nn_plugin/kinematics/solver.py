"""IKSolver: the one way in to inverse kinematics."""

from functools import cached_property
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, NoSolution, Reason, UnknownName
from ..inputs import Array, finite, floats, number
from ..jit import only_for
from ..model.chain import ORIGIN
from ..model.layout import EXACT_FIT, find_layout
from ..model.poses import rigid_pose, rigid_poses
from ..model.robot import Robot
from ..networks.network import KINDS, Network, bundled_network
from .answers import BAD_REQUEST, MAX_SEED
from .bounds import PERIODIC, pack_bounds
from .closed_fast import solve_one
from .learned import Learned
from .methods import ClosedForm, Method, Numeric
from .paths import PathSolver

METHODS = ("auto", "analytic", "numeric", *KINDS)
MAX_TOLERANCE = 1e-3


class IKSolver:
    """Joint values that put the TCP on a pose, inside the joint limits.

    An answer is within 1e-9 m and 1e-9 rad of the pose. It may use `tolerance` instead only to
    keep free joints at the seed at a singularity, to reach the edge of the workspace, and to sit
    on a limit. Without a seed, "nearest" means nearest to zero.
    """

    def __init__(
        self,
        robot: Robot,
        method: str = "auto",
        network: Network | None = None,
        tolerance: float = 1e-5,
    ) -> None:
        if method not in METHODS:
            raise UnknownName("IK method", method, METHODS)
        self.robot = robot
        self.tolerance = number(tolerance, "The tolerance", at_most=MAX_TOLERANCE)
        if self.tolerance < 0:
            raise Error(f"The tolerance must not be negative, but is {tolerance:g}.")
        self.layout = find_layout(robot)
        if method == "auto":
            method = network.kind if network else "analytic" if self.layout else "numeric"
        if network is not None and network.kind != method:
            raise Error(f"The network is of kind {network.kind}, so it cannot serve as {method}.")
        self.method, self.network = method, network

        self._bounds = pack_bounds(robot, np.ones(robot.dof))
        self._home = np.clip(0.0, robot.limits.lower, robot.limits.upper)
        self._method = self._build_method()
        self._paths = PathSolver(robot.chain, self._bounds, self.tolerance)
        closed = self._method
        self._form = closed.form if isinstance(closed, ClosedForm) and closed.exact else None
        if self._form is not None:
            only_for(solve_one, self._form, np.eye(4), self._home, np.empty((8, 6)))

    def _build_method(self) -> Method:
        arm = (self.robot.chain, self._bounds, self.tolerance)
        if self.method == "numeric":
            return Numeric(*arm)
        if self.layout is None:
            raise Error(
                f"{self.robot.name} has neither a spherical wrist nor three parallel axes, so "
                f"method {self.method} cannot solve it. Use auto."
            )
        if self.method == "analytic":
            return ClosedForm(self.layout, *arm)
        self.network = self.network or bundled_network(self.method, self.layout)
        self.network.require_fit(self.layout)
        return Learned(self.network, self.layout, *arm)

    @property
    def explanation(self) -> str:
        """Which solver serves this arm, and why."""
        layout = self.layout
        if self.method == "numeric":
            why = "as asked" if layout else "because the arm's geometry has no closed form here"
            return f"damped least squares with restarts, {why}"
        if layout is None or self.network is not None:
            return f"proposals of the {self.method} network, finished by Newton steps"
        if layout.misfit <= EXACT_FIT:
            return f"closed form, because the arm has a layout with {layout.family}"
        return (
            f"closed form, then Newton steps, because the arm is within {layout.misfit:.1e} "
            f"(m or rad) of a layout with {layout.family}"
        )

    @property
    def fallbacks(self) -> int:
        """How many poses so far needed more than the network's proposals."""
        return self._method.fallbacks if isinstance(self._method, Learned) else 0

    def solve(self, pose: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(dof,): the answer on the branch and turns nearest the seed. Raises NoSolution."""
        answers = self._answers(pose, seed, 1)
        if not len(answers):
            raise self.refusal(pose)
        return answers[0]

    def solve_all(self, pose: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(k, dof): each branch inside the limits once, nearest the seed first. k may be 0."""
        # `_answers` without its conversions, which would take as long as the solving.
        if seed is None and type(pose) is np.ndarray and self._form is not None:
            out = np.empty((8, 6))
            try:
                if (count := solve_one(self._form, pose, self._home, out)) >= 0:
                    return out[:count]
            except TypeError:
                pass
        return self._answers(pose, seed, self._method.branches)

    def solve_batch(self, poses: ArrayLike, seeds: ArrayLike | None = None) -> Array:
        """(n, dof), with a row of NaN where there is no answer. One seed, or one a pose."""
        return self._batch(poses, seeds, 1)[:, 0]

    def solve_all_batch(self, poses: ArrayLike, seeds: ArrayLike | None = None) -> Array:
        """(n, branches, dof): each pose's answers as from `solve_all`, then rows of NaN."""
        return self._batch(poses, seeds, self._method.branches)

    def solve_path(self, poses: ArrayLike, seed: ArrayLike | None = None) -> Array:
        """(n, dof) without jumps, from the start nearest the seed that can follow every pose.

        The start may be on another branch or turn than the seed. To go on from where the arm
        stands, use `follow`. Raises NoSolution, naming the first pose that fails.
        """
        path = rigid_poses(poses)
        if not len(path):
            return np.empty((0, self.robot.dof))
        return self._whole(path, self._paths.best(path, self._seed(seed), self.solve_all))

    def follow(self, poses: ArrayLike, start: ArrayLike) -> Array:
        """(n, dof): where straight lines from `start`, through the poses, take the joints."""
        path, q = rigid_poses(poses), self._seed(start)
        self.robot.limits.require_inside(q[None], "The start")
        return self._whole(path, self._paths.follow(np.vstack([self.robot.fk([q]), path]), q)[1:])

    def refusal(self, pose: ArrayLike, index: int | None = None) -> NoSolution:
        """The error that says why a pose has no answer."""
        target = rigid_pose(pose)
        distance = np.linalg.norm(target[:3, 3] - self.robot.chain[0, ORIGIN : ORIGIN + 3])
        if distance > self.robot.reach[0] + self.tolerance:
            reason = Reason.OUT_OF_REACH
        elif len(self._unlimited._answers(target, None, 1)):
            reason = Reason.OUTSIDE_LIMITS
        else:
            reason = Reason.OUT_OF_REACH if self._unlimited._method.complete else Reason.NOT_FOUND
        if reason is Reason.OUTSIDE_LIMITS and self.method == "numeric" and self.layout:
            analytic = IKSolver(self.robot, tolerance=self.tolerance)
            reason = Reason.NOT_FOUND if len(analytic.solve_all(target)) else reason
        name = "The pose" if index is None else f"Pose {index}"
        place = ", ".join(f"{value:.4g}" for value in target[:3, 3].round(9) + 0.0)
        hint = " Positions are in metres." if distance > 20 * self.robot.reach[0] else ""
        return NoSolution(f"{name} at ({place}) m {reason.value}.{hint}", reason, index)

    @cached_property
    def _unlimited(self) -> "IKSolver":
        """The same arm with no limits on its revolute joints."""
        limits, turning = self.robot.limits, self._bounds[PERIODIC] > 0
        lower, upper = np.where(turning, [[-np.inf], [np.inf]], [limits.lower, limits.upper])
        return IKSolver(self.robot.with_limits(lower=lower, upper=upper), tolerance=self.tolerance)

    def _whole(self, path: Array, q: Array) -> Array:
        """`q`, if it has a row for every pose."""
        index = len(q)
        if index == len(path):
            return q
        if not len(self._answers(path[index], None, 1)):
            raise self.refusal(path[index], index)
        raise NoSolution(
            f"Pose {index} cannot be reached without a jump: on the line to it, the arm leaves "
            "its reach, meets a joint limit, or flips at a singularity. Move the work, or turn "
            "the tool.",
            Reason.NOT_FOUND,
            index,
        )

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
        out = np.empty((most, len(start)))
        if self._form is not None and (count := solve_one(self._form, target, start, out)) >= 0:
            return out[:count]
        counts = np.empty(1, np.int64)
        self._method.solve(target[None], start[None], out[None], counts)
        if counts[0] == BAD_REQUEST:
            self._refuse_request(target, start)
        return out[: counts[0]]

    def _batch(self, poses: ArrayLike, seeds: ArrayLike | None, most: int) -> Array:
        targets, dof = floats(poses, "The list of poses"), self.robot.dof
        if targets.shape[1:] != (4, 4):
            targets = rigid_poses(targets)
        starts = self._home if seeds is None else floats(seeds, "The seed")
        if starts.shape not in ((dof,), (len(targets), dof)):
            raise Error(f"Give one seed of {dof} values, or one a pose, not shape {starts.shape}.")
        starts = np.atleast_2d(starts)
        out, counts = np.empty((len(targets), most, dof)), np.empty(len(targets), np.int64)
        self._method.solve(targets, starts, out, counts)
        if counts.min(initial=0) == BAD_REQUEST:
            index = int(counts.argmin())
            self._refuse_request(targets[index], starts[index % len(starts)], f"Pose {index}")
        return out

    def _refuse_request(self, pose: Array, seed: Array, name: str = "The pose") -> NoReturn:
        """Say what is wrong with a request that a kernel turned down."""
        rigid_pose(pose, name)
        self._seed(seed)
        raise Error(f"{name} is not a rigid 4x4 pose.")

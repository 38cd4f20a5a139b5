"""Joint paths that keep the TCP within a tolerance of where it should go."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline

from ..errors import Error, NoSolution
from ..inputs import Array, number
from ..kinematics.solver import IKSolver
from ..model.chain import DRIVER, MULTIPLIER, SLIDES
from ..model.poses import gaps, halfway, rigid_poses
from ..model.robot import Robot
from .smoothing import MAX_WAYPOINTS, MIN_TOLERANCE, fit

TOLERANCE, ANGLE_TOLERANCE = 0.0005, 0.005  # metres and radians
# Of the tolerance, for joint-space chords. So little, that `smooth` sees no corner between two.
_CHORD_SHARE = 0.004
_FIRST_LOOSENING, _MEASURED_SHARE = (12.0, 4.0), 0.95  # for distance and angle; of the tolerance
_LONGEST_CHORD = 0.1  # radians, so that a chord strays furthest near its middle


def line_path(
    solver: IKSolver,
    poses: ArrayLike,
    seed: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    angle_tolerance: float = ANGLE_TOLERANCE,
    start: ArrayLike | None = None,
) -> BSpline:
    """The joint path on which the TCP runs in straight lines through `poses`.

    It begins at the first pose, as `solve_path` chooses from `seed`; or with a line to the first
    pose from the joint values `start`. The tolerances are the TCP's, in metres and radians.
    """
    robot, targets = solver.robot, rigid_poses(poses)
    joint_tolerances(robot, tolerance, angle_tolerance)  # refuses bad ones
    if not len(targets):
        raise Error("A path needs at least one pose.")
    rows = np.arange(len(targets))  # the given pose that each target leads to
    if start is None:
        q = solver.solve_path(targets, seed)
    else:
        rest = solver.follow(targets, start)
        q = np.vstack([np.asarray(start, dtype=float), rest])
        targets, rows = np.vstack([robot.fk(q[:1]), targets]), np.append(0, rows)

    while len(q) > 1:
        middles = halfway(targets[:-1], targets[1:])
        distance, angle = solver.misses((q[:-1] + q[1:]) / 2, middles)
        stray = np.maximum(distance / tolerance, angle / angle_tolerance) / _CHORD_SHARE
        coarse = np.flatnonzero((stray > 1) | (np.abs(np.diff(q, axis=0)).max(1) > _LONGEST_CHORD))
        if not len(coarse):
            break
        if len(q) + len(coarse) > MAX_WAYPOINTS:
            raise Error("The tolerance is too small for the length of this path. Raise it.")
        for i in coarse[sum(gaps(targets[coarse], middles[coarse])) < 1e-9][:1]:
            raise _flip(int(rows[i + 1]))
        targets = np.insert(targets, coarse + 1, middles[coarse], axis=0)
        rows = np.insert(rows, coarse + 1, rows[coarse + 1])
        try:
            q = solver.follow(targets, q[0])
        except NoSolution as error:
            raise _flip(int(rows[error.index])) from None
    return smooth_for_tool(robot, q, tolerance, angle_tolerance)


def smooth_for_tool(
    robot: Robot, q: ArrayLike, tolerance: float, angle_tolerance: float
) -> BSpline:
    """`smooth`, with tolerances for the TCP.

    `joint_tolerances` is sure, but supposes that every joint errs the worst way at once, and so
    makes corners needlessly sharp and slow. Looser ones are tried first, and measured at the TCP.
    """
    sure, wanted = (
        joint_tolerances(robot, tolerance, angle_tolerance),
        np.array([tolerance, angle_tolerance]),
    )
    loosening = np.array(_FIRST_LOOSENING)
    while loosening.max() > 1:
        found = fit(q, _spread(robot, *(loosening * wanted)))
        shares = np.max(gaps(*map(robot.fk, found.pairs())), axis=1) / wanted
        if shares.max() <= _MEASURED_SHARE:
            return found.spline
        over = shares > _MEASURED_SHARE
        if np.all(loosening[over] == 1):
            break
        loosening[over] = np.maximum(loosening[over] * 0.8 / shares[over], 1)
    return fit(q, np.maximum(_MEASURED_SHARE * sure, MIN_TOLERANCE)).spline


def _flip(index: int) -> NoSolution:
    return NoSolution(
        f"The line to pose {index} cannot be followed: it leaves the arm's reach, meets a joint "
        "limit, or needs a jump at a singularity. Move the work, or turn the tool.",
        index=index,
    )


def joint_tolerances(robot: Robot, tolerance: float, angle_tolerance: float) -> Array:
    """How far each joint may stray, all at once, with the TCP within its tolerances."""
    tolerance = number(tolerance, "The tolerance in metres", above=1e-6, at_most=0.5)
    angle_tolerance = number(angle_tolerance, "The angle tolerance", above=1e-6, at_most=np.pi)
    return _spread(robot, tolerance, angle_tolerance)


def _spread(robot: Robot, tolerance: float, angle_tolerance: float) -> Array:
    rows = robot.chain[:-1]
    turning = np.maximum(robot.reach / tolerance, 1 / angle_tolerance)
    effect = np.abs(rows[:, MULTIPLIER]) * np.where(rows[:, SLIDES], 1 / tolerance, turning)
    return 1 / (robot.dof * np.bincount(rows[:, DRIVER].astype(int), effect))

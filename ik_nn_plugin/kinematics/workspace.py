"""Where an arm's TCP can go."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..errors import Error
from ..inputs import Array, whole
from ..model.robot import Robot
from .bounds import PERIODIC, pack_bounds
from .solver import IKSolver

MAX_SAMPLES = 5_000_000
_PROBES, _PROBE_BUDGET = 20_000, 6
_BLOCK = 100_000


@dataclass(frozen=True, eq=False)
class Workspace:
    """In the base frame, with the tool in any orientation. Collisions are not considered."""

    points: Array  # (n, 3) places of the TCP
    lower: Array  # their extent, which approaches the true one from inside
    upper: Array
    radius: float  # from the base's z axis
    volume: float  # m³
    volume_error: float  # one standard deviation


def workspace(robot: Robot, samples: int = 100_000, seed: int = 0) -> Workspace:
    """Sample the joint ranges; then measure the volume by solving for points spread evenly."""
    count = whole(samples, "samples", 100, MAX_SAMPLES)
    random = np.random.default_rng(whole(seed, "The seed", 0, 2**32))
    lower, upper = robot.limits.lower, robot.limits.upper
    endless = np.isinf(upper - lower)
    for j in np.flatnonzero(endless & (pack_bounds(robot, np.ones(robot.dof))[PERIODIC] == 0)):
        raise Error(f"{robot.joint_names[j]} has no limits, so the workspace has none.")
    centre = np.clip(0, lower + np.pi, upper - np.pi)
    lower, upper = np.where(endless, [centre - np.pi, centre + np.pi], [lower, upper])
    q = random.uniform(lower, upper, (count, robot.dof))
    points = np.vstack([robot.fk(q[k : k + _BLOCK])[:, :3, 3] for k in range(0, count, _BLOCK)])

    margin = 0.05 * np.ptp(points, axis=0)
    box = points.min(axis=0) - margin, points.max(axis=0) + margin
    probes = np.tile(np.eye(4), (_PROBES, 1, 1))
    probes[:, :3, 3] = random.uniform(*box, (_PROBES, 3))
    nearest = KDTree(points[:_BLOCK]).query(probes[:, :3, 3])[1]
    solver = IKSolver(robot, free="orientation", budget=_PROBE_BUDGET)
    share = np.mean(~np.isnan(solver.solve_batch(probes, q[nearest])[:, 0]))
    size = np.prod(box[1] - box[0])
    return Workspace(
        points,
        points.min(axis=0),
        points.max(axis=0),
        float(np.hypot(points[:, 0], points[:, 1]).max()),
        float(size * share),
        float(size * np.sqrt(share * (1 - share) / _PROBES)),
    )

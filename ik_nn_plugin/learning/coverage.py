"""Refusing measurements that cannot fix an arm's model."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..errors import Error
from ..inputs import Array, Indices
from ..model.robot import Robot
from .measured_arm import MeasuredArm, Measurements
from .training import joint_box

ROWS_A_JOINT, MAX_ROWS = 5, 10_000
_REPEAT = 0.01  # radians or metres between readings of one configuration
_MOST_GAIN = 5.0  # of an error in the measurements, on the way to the rest of the workspace
_NARROW = 0.25  # of a joint's range
_WORKSPACE_SAMPLES = 500


def configurations(q: Array) -> Indices:
    """A number for each row, which the repeats of a configuration share."""
    distinct, rows = np.unique(np.round(q / _REPEAT), axis=0, return_inverse=True)
    tree = KDTree(distinct)
    neighbours = tree.sparse_distance_matrix(tree, 1, np.inf)
    return connected_components(neighbours, directed=False)[1][rows.ravel()].astype(np.int64)


def require_plausible(robot: Robot, data: Measurements) -> None:
    """What can be told before any fit."""
    if len(data.q) > MAX_ROWS:
        raise Error(f"{len(data.q):,} measurements are over the limit of {MAX_ROWS:,}.")
    least = ROWS_A_JOINT * max(robot.dof, 4)
    if (count := len(set(configurations(data.q))) if len(data.q) else 0) < least:
        raise Error(
            f"Too few measurements to fix the model: {count} different configurations. Measure at "
            f"least {least}, and better several hundred, spread over every joint's range."
        )
    own, theirs = _spread(robot.fk(data.q)), _spread(data.poses)
    if theirs > 20 * own + robot.reach[0]:
        raise Error(
            "The measured positions look like millimetres. Give them in metres, or head each "
            "column like 'x [mm]'."
        )


def _spread(poses: Array) -> float:
    points = poses[:, :3, 3]
    return float(np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)))


def require_coverage(robot: Robot, arm: MeasuredArm, data: Measurements) -> None:
    """The geometry that fits these rows must hold over the whole of the joint ranges."""
    box = joint_box(robot, None, None)
    anywhere = np.random.default_rng(0).uniform(box[0], box[1], (_WORKSPACE_SAMPLES, robot.dof))
    measured, wanted = (
        arm.by_geometry(q, data.size).reshape(len(q) * data.size, -1) for q in (data.q, anywhere)
    )
    gram = measured.T @ measured
    gram += 1e-12 * np.trace(gram) * np.eye(len(gram))
    gain = np.sqrt(np.mean(np.sum(wanted.T * np.linalg.solve(gram, wanted.T), axis=0)))
    if gain > _MOST_GAIN:
        narrow = np.ptp(data.q, axis=0) < _NARROW * np.minimum(box[1] - box[0], 2 * np.pi)
        names = ", ".join(np.array(robot.joint_names)[narrow])
        cause = f"they cover too little of the range of {names}" if names else "they are too alike"
        raise Error(
            f"The measurements cannot fix the model, because {cause}: their errors would grow "
            f"{gain:.0f} times elsewhere in the workspace. Move every joint widely, and "
            "independently of the others."
        )

"""A table of joint readings, with where the tool was measured to be."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..inputs import Array
from ..model.poses import poses_from_rows
from ..model.robot import Robot
from .motions import POSE_COLUMNS, joint_columns, require_joints_inside
from .tables import read_table

_PAST_LIMITS = 0.05  # radians or metres that a real reading may lie outside the model's limits


class MeasurementTable(NamedTuple):
    q: Array
    measured: Array  # (n, 3) positions, or (n, 4, 4) poses
    lines: list[int]


def read_measurements(path: Path, robot: Robot) -> MeasurementTable:
    """A column a joint, then x, y, z and, for poses, qx, qy, qz, qw."""
    position, turn = (dict(list(POSE_COLUMNS.items())[part]) for part in (slice(3), slice(3, 7)))
    if clashes := {name.lower() for name in robot.joint_names} & POSE_COLUMNS.keys():
        raise Error(f"A joint named {min(clashes)} would share a column with the measurements.")
    values, _, lines = read_table(path, joint_columns(robot) | position, turn)
    q, rows = np.split(values, [robot.dof], axis=1)
    lower, upper = robot.limits.lower - _PAST_LIMITS, robot.limits.upper + _PAST_LIMITS
    far = np.any((q < lower) | (q > upper), axis=1)
    require_joints_inside(robot, q[far], path, np.array(lines)[far].tolist())
    blank = np.isnan(rows[:, 3:])
    if blank.all():
        return MeasurementTable(q, rows[:, :3], lines)
    for row, k in np.argwhere(blank)[:1]:
        raise Error(
            f"{path}, line {lines[row]} has no {list(turn)[k]}. Give qx, qy, qz and qw in every "
            "row, or in none."
        )
    return MeasurementTable(
        q, poses_from_rows(rows, lambda row: f"{path}, line {lines[row]}"), lines
    )

"""The tables of the command line: waypoints and poses in, a trajectory out."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, number
from ..model.poses import poses_from_rows
from ..model.robot import Robot
from ..trajectory.curves import MOVES
from ..trajectory.trajectory import Trajectory
from .tables import ANGLE, LENGTH, PLAIN, Units, read_table

POSE_COLUMNS = {
    "x": LENGTH,
    "y": LENGTH,
    "z": LENGTH,
    **dict.fromkeys(["qx", "qy", "qz", "qw"], PLAIN),
}
MAX_ROWS = 5_000_000


def read_waypoints(path: Path, robot: Robot) -> Array:
    """(n, dof) joint values inside the limits, from a column a joint."""
    q, _, lines = read_table(path, joint_columns(robot))
    require_joints_inside(robot, q, path, lines)
    return q


def joint_columns(robot: Robot) -> dict[str, Units]:
    sliding = {joint.name for joint in robot.arm.joints if joint.kind == "prismatic"}
    return {name: LENGTH if name in sliding else ANGLE for name in robot.joint_names}


def require_joints_inside(robot: Robot, q: Array, path: Path, lines: Sequence[int]) -> None:
    try:
        robot.limits.require_inside(q, lambda row: f"{path}, line {lines[row]}")
    except Error as error:
        example = f"{robot.joint_names[0]} [deg]"
        raise Error(f"{error} For degrees, head each column like '{example}'.") from None


class PoseTable(NamedTuple):
    poses: Array
    moves: list[str]  # how the tool gets to each pose
    blends: Array  # NaN where the table gives none
    lines: list[int]


def read_poses(path: Path) -> PoseTable:
    rows, moves, lines = read_table(path, POSE_COLUMNS, {"blend": LENGTH}, "move")
    for move, line in zip(moves, lines):
        if move and move not in MOVES:
            raise UnknownName(f"move in {path}, line {line}:", move, MOVES)
    poses = poses_from_rows(rows[:, :7], lambda row: f"{path}, line {lines[row]}")
    return PoseTable(poses, [move or "line" for move in moves], rows[:, 7], lines)


def trajectory_csv(trajectory: Trajectory, period: float) -> bytes:
    """Time, then all positions, velocities and accelerations, every `period` and at the end."""
    period = number(period, "The period", above=1e-6)
    count = int(np.ceil(trajectory.duration / period - 1e-6))
    if count > MAX_ROWS:
        raise Error(f"That is {count:,} rows, over the limit of {MAX_ROWS:,}. Raise the period.")
    times = np.append(np.round(np.arange(count) * period, 9), trajectory.duration)
    ends = ("", "_velocity", "_acceleration")
    header = ["time", *(name + end for end in ends for name in trajectory.robot.joint_names)]
    table = np.column_stack([times, *trajectory.sample(times)])
    return csv_text(header, (row.tolist() for row in table)).encode()


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """At full precision. A name that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow("'" + name if name.lstrip()[:1] in "=+-@" else name for name in header)
    writer.writerows(rows)
    return text.getvalue()

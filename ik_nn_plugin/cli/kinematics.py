"""ik-nn fk and ik-nn ik."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

import ik_nn_plugin as library

from .options import (
    Base,
    CellFile,
    Frame,
    LimitsFile,
    Method,
    NetworkFile,
    RobotName,
    Seed,
    Tip,
    Tool,
    load_cell,
    numbers,
)


def fk(
    joints: Annotated[list[str], Argument(help="One value a joint, in radians.")],
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    tool: Tool = "",
    frame: Frame = "",
) -> None:
    """Print the TCP's pose for joint values.

    Example: ik-nn fk 0 0.2 -0.3 0 1 0 --robot irb140
    """
    import numpy as np

    from ..model.poses import rows_from_poses

    loaded = load_cell(robot, cell, limits, base, tip)
    arm = loaded.robot_with(tool)
    q = np.array([numbers(joints, "The joint values", arm.dof)])
    arm.limits.require_inside(q, "The configuration")
    poses = np.linalg.inv(loaded.frame(frame)) @ arm.fk(q)
    _print_table(["x", "y", "z", "qx", "qy", "qz", "qw"], rows_from_poses(poses).tolist())


def ik(
    pose: Annotated[list[str], Argument(help="x y z in metres, then qx qy qz qw.")],
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    tool: Tool = "",
    frame: Frame = "",
    method: Method = "auto",
    network: NetworkFile = None,
    seed: Seed = None,
    every: Annotated[bool, Option("--all", help="Print every branch, nearest first.")] = False,
) -> None:
    """Print the joint values that put the TCP on a pose.

    Example: ik-nn ik 0.5 0 0.4 0 1 0 0 --robot irb140 --all
    """
    from ..model.poses import poses_from_rows

    loaded = load_cell(robot, cell, limits, base, tip)
    arm = loaded.robot_with(tool)
    target = loaded.to_base(poses_from_rows([numbers(pose, "The pose", 7)], "The pose"), frame)[0]
    start = numbers([seed], "The seed", arm.dof) if seed else None
    solver = library.IKSolver(arm, method, network and library.Network.load(network))
    answers = solver.solve_all(target, start) if every else solver.solve(target, start)[None]
    if not len(answers):
        raise solver.refusal(target)
    _print_table(arm.joint_names, answers.tolist())


def _print_table(header: list[str], rows: Iterable[Iterable[float]]) -> None:
    from ..files.motions import csv_text

    print(csv_text(header, rows), end="")

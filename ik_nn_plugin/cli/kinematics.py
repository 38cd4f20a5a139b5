"""ik-nn fk, ik and workspace."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ik_nn_plugin as library

from ..outputs import write_atomically
from .options import (
    Base,
    Branch,
    CalibrationFile,
    CellFile,
    Force,
    Frame,
    Free,
    LimitsFile,
    Method,
    NetworkFile,
    RobotName,
    Seed,
    SpinRange,
    Tip,
    Tool,
    load_cell,
    make_solver,
    numbers,
    require_free,
)


def fk(
    joints: Annotated[list[str], Argument(help="One value a joint, in radians.")],
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    frame: Frame = "",
) -> None:
    """Print the TCP's pose for joint values.

    Example: ik-nn fk 0 0.2 -0.3 0 1 0 --robot irb140
    """
    import numpy as np

    from ..model.poses import rows_from_poses

    loaded = load_cell(robot, cell, limits, base, tip, calibration=calibration)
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
    calibration: CalibrationFile = None,
    tool: Tool = "",
    frame: Frame = "",
    method: Method = "auto",
    network: NetworkFile = None,
    seed: Seed = None,
    branch: Branch = "",
    free: Free = "none",
    spin_range: SpinRange = None,
    every: Annotated[bool, Option("--all", help="Print every branch, nearest first.")] = False,
    confdata: Annotated[bool, Option("--confdata", help="Add ABB's confdata.")] = False,
) -> None:
    """Print the joint values that put the TCP on a pose.

    Example: ik-nn ik 0.5 0 0.4 0 1 0 0 --robot irb140 --all
    """
    from ..model.poses import poses_from_rows

    loaded = load_cell(robot, cell, limits, base, tip, calibration=calibration)
    arm = loaded.robot_with(tool)
    target = loaded.to_base(poses_from_rows([numbers(pose, "The pose", 7)], "The pose"), frame)[0]
    start = numbers([seed], "The seed", arm.dof) if seed else None
    solver = make_solver(arm, method, network, branch, free, spin_range)
    answers = solver.solve_all(target, start) if every else solver.solve(target, start)[None]
    if not len(answers):
        raise solver.refusal(target)
    header, rows = arm.joint_names, answers.tolist()
    if arm.six_revolute:
        header.append("branch")
        rows = [[*q, label] for q, label in zip(rows, solver.labels(answers))]
    if confdata:
        header += ["cf1", "cf4", "cf6", "cfx"]
        rows = [[*row, *solver.confdata(q)] for row, q in zip(rows, answers)]
    _print_table(header, rows)


def workspace(
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    samples: Annotated[int, Option(help="How many configurations to draw.")] = 100_000,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the points as CSV.")
    ] = None,
    force: Force = False,
) -> None:
    """Measure where the TCP can go, in the base frame.

    Example: ik-nn workspace --robot irb140 -o points.csv
    """
    from ..files.motions import csv_text

    require_free([output], force)
    found = library.workspace(
        load_cell(robot, cell, limits, base, tip, calibration=calibration).robot_with(tool), samples
    )
    if output is not None:
        write_atomically(output, csv_text(["x", "y", "z"], found.points.tolist()).encode())
    for axis, least, greatest in zip("xyz", found.lower, found.upper):
        print(f"{axis}: {least:.3f} to {greatest:.3f} m")
    print(f"radius about the base's z: {found.radius:.3f} m")
    print(f"volume: {found.volume:.3g} m^3, give or take {found.volume_error:.1g}")


def _print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    from ..files.motions import csv_text

    print(csv_text(header, rows), end="")

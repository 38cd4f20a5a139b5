"""ik-nn retime and ik-nn path."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ik_nn_plugin as library

from ..errors import NoSolution
from ..outputs import write_atomically
from .options import (
    Base,
    Branch,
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

if TYPE_CHECKING:
    from ..trajectory.trajectory import Trajectory

Output = Annotated[Path, Option("--output", "-o", help="The CSV file to write.")]
Report = Annotated[Path | None, Option(help="Also draw the motion into this HTML file.")]
Scaling = Annotated[float, Option(help="The share of the limit to use, up to 1.")]
ToolSpeed = Annotated[float, Option(help="The TCP's top speed, in m/s.")]
Period = Annotated[float, Option(help="Seconds between the rows written.")]


def retime(
    waypoints: Annotated[Path, Argument(help="A CSV file with a column for each joint.")],
    output: Output,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    tool: Tool = "",
    tolerance: Annotated[float, Option(help="Radians that a joint may stray.")] = 0.01,
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """Smooth joint waypoints, and time them as fast as the limits allow.

    Example: ik-nn retime waypoints.csv --robot irb140 -o out.csv
    """
    from ..files.motions import read_waypoints

    require_free([output, report], force, waypoints)
    arm = load_cell(robot, cell, limits, base, tip).robot_with(tool)
    spline = library.smooth(read_waypoints(waypoints, arm), tolerance)
    trajectory = library.retime(arm, spline, velocity_scaling, acceleration_scaling, tool_speed)
    _write(trajectory, waypoints, output, period, report)


def path(
    poses: Annotated[Path, Argument(help="A CSV file with the columns x, y, z, qx, qy, qz, qw.")],
    output: Output,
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
    branch: Branch = "",
    free: Free = "none",
    spin_range: SpinRange = None,
    tolerance: Annotated[float, Option(help="Metres that the TCP may stray.")] = 0.0005,
    angle_tolerance: Annotated[float, Option(help="Radians that it may turn astray.")] = 0.005,
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """Move the TCP in straight lines through poses, as fast as the limits allow.

    Example: ik-nn path seam.csv --robot irb140 -o out.csv --tool-speed 0.05
    """
    from ..files.motions import read_poses

    require_free([output, report], force, poses)
    loaded = load_cell(robot, cell, limits, base, tip)
    arm = loaded.robot_with(tool)
    targets, lines = read_poses(poses)
    solver = make_solver(arm, method, network, branch, free, spin_range)
    start = numbers([seed], "The seed", arm.dof) if seed else None
    try:
        targets = loaded.to_base(targets, frame)
        spline = library.line_path(solver, targets, start, tolerance, angle_tolerance)
    except NoSolution as error:
        raise NoSolution(f"{poses}, line {lines[error.index or 0]}: {error}") from None
    trajectory = library.retime(arm, spline, velocity_scaling, acceleration_scaling, tool_speed)
    _write(trajectory, poses, output, period, report)


def _write(
    trajectory: "Trajectory", source: Path, output: Path, period: float, report: Path | None
) -> None:
    import numpy as np

    from ..files.motions import trajectory_csv
    from ..trajectory.check import describe

    files = {output: trajectory_csv(trajectory, period)}
    use = library.peak_use(trajectory.robot, *trajectory.controller_points())
    facts = describe(trajectory.duration, use)
    if report is not None:
        from ..view.report import Motion, report_html

        times = np.linspace(0, trajectory.duration, 2000)
        motion = Motion(times, *trajectory.sample(times))
        files[report] = report_html(source.name, trajectory.robot, motion, facts)
    for file, content in files.items():
        write_atomically(file, content)
    for name, value in facts:
        print(f"{name:<20}{value}")

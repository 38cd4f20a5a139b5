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
    CalibrationFile,
    CellFile,
    Force,
    Frame,
    Free,
    LimitsFile,
    Margin,
    Method,
    NetworkFile,
    RobotName,
    SceneFile,
    Seed,
    SpinRange,
    SrdfFile,
    Tip,
    Tool,
    load_cell,
    make_planner,
    make_solver,
    numbers,
    require_free,
)

if TYPE_CHECKING:
    from ..files.cell import Cell
    from ..model.robot import Robot
    from ..planning.planner import Planner
    from ..trajectory.trajectory import Trajectory

Output = Annotated[Path, Option("--output", "-o", help="The CSV file to write.")]
Report = Annotated[Path | None, Option(help="Also draw the motion into this HTML file.")]
Scaling = Annotated[float, Option(help="The share of the limit to use, up to 1.")]
ToolSpeed = Annotated[float, Option(help="The TCP's top speed, in m/s.")]
EnergyWeight = Annotated[float, Option(help="Minimise the time plus this times the energy.")]
Period = Annotated[float, Option(help="Seconds between the rows written.")]


def retime(
    waypoints: Annotated[Path, Argument(help="A CSV file with a column for each joint.")],
    output: Output,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    srdf: SrdfFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    scene: SceneFile = None,
    margin: Margin = None,
    tolerance: Annotated[float, Option(help="Radians that a joint may stray.")] = 0.01,
    timing: Annotated[
        str, Option(help="auto, or dp for Hu's programme, without jerk limits.")
    ] = "auto",
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    energy_weight: EnergyWeight = 0.0,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """Smooth joint waypoints, and time them as fast as the limits allow.

    Example: ik-nn retime waypoints.csv --robot irb140 -o out.csv
    """
    from ..files.motions import read_waypoints

    require_free([output, report], force, waypoints, cell, scene)
    arm, planner = _arm_in_scene(
        load_cell(robot, cell, limits, base, tip, srdf, calibration), tool, scene, margin
    )
    spline = library.smooth(read_waypoints(waypoints, arm), tolerance)
    scalings = (velocity_scaling, acceleration_scaling)
    trajectory = library.retime(arm, spline, *scalings, tool_speed, energy_weight, timing)
    write_motion(trajectory, waypoints.name, output, period, report, planner)


def path(
    poses: Annotated[Path, Argument(help="A CSV file with the columns x, y, z, qx, qy, qz, qw.")],
    output: Output,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    srdf: SrdfFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    scene: SceneFile = None,
    margin: Margin = None,
    frame: Frame = "",
    method: Method = "auto",
    network: NetworkFile = None,
    seed: Seed = None,
    branch: Branch = "",
    free: Free = "none",
    spin_range: SpinRange = None,
    tolerance_mm: Annotated[float, Option(help="Millimetres that the TCP may stray.")] = 0.5,
    tolerance_deg: Annotated[float, Option(help="Degrees that it may turn astray.")] = 0.3,
    blend_mm: Annotated[
        float, Option(help="Millimetres of corner radius, for rows without one.")
    ] = 0.0,
    lead_in_mm: Annotated[float, Option(help="Millimetres to run up before the first pose.")] = 0.0,
    lead_out_mm: Annotated[float, Option(help="Millimetres to run on after the last.")] = 0.0,
    process_speed: Annotated[
        float | None, Option(help="m/s to hold from first pose to last.")
    ] = None,
    speed_tolerance: Annotated[float, Option(help="The share by which it may fall short.")] = 0.05,
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    energy_weight: EnergyWeight = 0.0,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """Move the TCP along lines, arcs and splines through poses, as fast as the limits allow.

    Example: ik-nn path seam.csv --robot irb140 -o out.csv --tool-speed 0.05
    """
    from ..files.motions import read_poses

    require_free([output, report], force, poses, cell, scene)
    loaded = load_cell(robot, cell, limits, base, tip, srdf, calibration)
    arm, planner = _arm_in_scene(loaded, tool, scene, margin)
    table = read_poses(poses)
    solver = make_solver(arm, method, network, branch, free, spin_range)
    try:
        trajectory = library.trace(
            solver,
            loaded.to_base(table.poses, frame),
            moves=table.moves,
            blend=[blend_mm / 1000 if math.isnan(radius) else radius for radius in table.blends],
            lead_in=lead_in_mm / 1000,
            lead_out=lead_out_mm / 1000,
            tolerance=tolerance_mm / 1000,
            angle_tolerance=math.radians(tolerance_deg),
            process_speed=process_speed,
            speed_tolerance=speed_tolerance,
            seed=numbers([seed], "The seed", arm.dof) if seed else None,
            velocity_scaling=velocity_scaling,
            acceleration_scaling=acceleration_scaling,
            tool_speed=tool_speed,
            energy_weight=energy_weight,
        )
    except NoSolution as error:
        raise NoSolution(f"{poses}, line {table.lines[error.index or 0]}: {error}") from None
    write_motion(trajectory, poses.name, output, period, report, planner)


def _arm_in_scene(
    cell: "Cell", tool: str, scene: Path | None, margin: float | None
) -> tuple["Robot", "Planner | None"]:
    """Without a scene or a margin, nothing is checked for collisions."""
    if cell.scene is None and scene is None and margin is None:
        return cell.robot_with(tool), None
    planner = make_planner(cell, tool, scene, margin)
    return planner.robot, planner


def write_motion(
    trajectory: "Trajectory",
    title: str,
    output: Path | None,
    period: float,
    report: Path | None,
    planner: "Planner | None",
) -> None:
    """Check it against the planner's scene, write the files, and print its figures."""
    import numpy as np

    from ..files.motions import trajectory_csv
    from ..trajectory.check import describe

    if planner is not None:
        planner.check(trajectory)
    files = {} if output is None else {output: trajectory_csv(trajectory, period)}
    use = library.peak_use(trajectory.robot, *trajectory.controller_points())
    facts = describe(trajectory.duration, use)
    if use.torque:
        facts += [("energy", f"{trajectory.energy:.4g} s"), ("work", f"{trajectory.work:.4g} J")]
    if planner is not None and planner.scene.objects:
        facts.append(("clearance", f"{1000 * planner.clearance(trajectory):.1f} mm"))
    if report is not None:
        from ..view.report import Motion, report_html

        times = np.linspace(0, trajectory.duration, 2000)
        motion = Motion(times, *trajectory.sample(times))
        files[report] = report_html(title, trajectory.robot, motion, facts, planner=planner)
    for file, content in files.items():
        write_atomically(file, content)
    for name, value in facts:
        print(f"{name:<20}{value}")

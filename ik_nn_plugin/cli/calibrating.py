"""ik-nn calibrate."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ik_nn_plugin as library

from .options import (
    Base,
    CellFile,
    Force,
    LimitsFile,
    RobotName,
    Tip,
    Tool,
    load_cell,
    progress_bar,
    require_free,
)

if TYPE_CHECKING:
    from ..inputs import Array
    from ..model.accuracy import Report


def calibrate(
    measured: Annotated[
        Path, Argument(help="CSV: a column a joint, x, y, z, and for poses qx, qy, qz, qw.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file to write. Without it, only report.")
    ] = None,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    tool: Tool = "",
    frame: Annotated[
        str | None,
        Option(help="What the measurements are in: base, world, a work object, or tracker."),
    ] = None,
    at_tcp: Annotated[
        bool | None,
        Option("--at-tcp/--at-reflector", help="Whether the measured point is the TCP."),
    ] = None,
    force: Force = False,
) -> None:
    """Fit a real arm's geometry, then an RBF network to what remains.

    Example: ik-nn calibrate measured.csv --robot irb140 -o arm.safetensors
    """
    from ..files.measurements import read_measurements

    require_free([output], force, measured)
    loaded = load_cell(robot, cell, limits, base, tip)
    arm = loaded.robot_with(tool)
    q, values, lines = read_measurements(measured, arm)
    in_base = None if frame is None else frame != "tracker" or frame in loaded.work_objects
    if frame and in_base:
        pose = loaded.frame("" if frame == "base" and frame not in loaded.work_objects else frame)
        values = pose @ values if values.ndim == 3 else values @ pose[:3, :3].T + pose[:3, 3]
    with progress_bar("Calibrating") as progress:
        result = library.calibrate(
            arm, q, values, in_base=in_base, at_tcp=at_tcp, progress=progress
        )
    if output is not None:
        result.save(output)

    if result.report is not None:
        _print_report(result.report, lines)
    if where := _place(result.tracker):
        print(f"The measurements are in a tracker's frame, at {where} in the base frame.")
    else:
        print("Targets are in the frame of the measurements.")
    if where := _place(result.reflector):
        print(f"What was measured is not the TCP, but lies at {where} in its frame.")
    else:
        print("What was measured is the TCP.")
    if values.ndim == 2:
        print("Only positions were measured, so the tool's orientation is not calibrated.")
    if output is None:
        print("Nothing was saved. To keep the calibration, give --output.")


def _print_report(report: "Report", lines: list[int]) -> None:
    print(f"Error on {report.held_out} held-out rows, of {report.rows}:")
    stages = ("before", report.before), ("geometry", report.geometry), ("after", report.after)
    for name, (mean, largest, angle) in stages:
        turn = "" if math.isnan(angle) else f", mean {math.degrees(angle):.4f} deg"
        print(f"  {name:9}mean {1000 * mean:.3f} mm, largest {1000 * largest:.3f} mm{turn}")
    print(f"Outliers, left out: {len(report.outliers)}")
    for row, (miss, _, angle) in zip(report.outliers, report.outlier_misses):
        turn = "" if math.isnan(angle) else f" and {math.degrees(angle):.3g} deg"
        print(f"  line {lines[row]}: off by {1000 * miss:.3g} mm{turn}")


def _place(pose: "Array") -> str:
    """As a cell file gives a pose; empty if it is no move."""
    from ..model.poses import rows_from_poses

    row = (rows_from_poses(pose[None])[0].round(7) + 0.0).tolist()
    return f"{{xyz: {row[:3]}, quaternion: {row[3:]}}}" if any(row[:6]) else ""

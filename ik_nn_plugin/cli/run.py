"""ik-nn run: a whole job, on the arm of a running trajectory_node."""

import math
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..errors import Error, NoSolution
from .options import (
    Base,
    Branch,
    CalibrationFile,
    CellFile,
    Frame,
    Free,
    LimitsFile,
    RobotName,
    SpinRange,
    Tip,
    Tool,
    load_cell,
    numbers,
)

if TYPE_CHECKING:
    from ..files.seams import SeamTable
    from ..model.robot import Robot
    from ..ros.client import Client

NOT_RUN, STOPPED = 1, 4  # exit codes
_WEEK = 7 * 86_400.0  # the node, which hears from the controller, says when a job is overdue


def run(
    seam: Annotated[Path, Argument(help="Poses as for `path`, and speed, dwell and process.")],
    namespace: Annotated[str, Option(help="The namespace of trajectory_node.")] = "",
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    frame: Frame = "",
    branch: Branch = "",
    free: Free = "none",
    spin_range: SpinRange = None,
    speed: Annotated[float, Option(help="m/s, until a row gives its own.")] = 0.01,
    standoff_mm: Annotated[float, Option(help="Millimetres to enter and leave along z.")] = 50.0,
    blend_mm: Annotated[float, Option(help="Millimetres of corner radius, if a row has none.")] = 0,
    tolerance_mm: Annotated[float, Option(help="Millimetres that the TCP may stray.")] = 0.5,
    tolerance_deg: Annotated[float, Option(help="Degrees that it may turn astray.")] = 0.3,
    yes: Annotated[bool, Option("--yes", help="Move without asking.")] = False,
    plan_only: Annotated[bool, Option("--plan-only", help="Show the plan, and stop.")] = False,
) -> None:
    """Plan the approach, a seam and the retreat; show them; ask; and execute exactly that.

    The running node knows the robot, the tools and the scene. With --robot or --cell, the plan
    is also checked to suit that one.

    Example: ik-nn run seam.csv --speed 0.02
    """
    from ..files.seams import read_seam
    from ..ros.client import Client

    table = read_seam(seam, speed)
    named = robot or cell or calibration
    expected = load_cell(robot, cell, limits, base, tip, None, calibration) if named else None
    goal: dict[str, Any] = {
        "frame_id": frame,
        "tool": tool,
        "branch": branch,
        "free": free,
        "spin_range": numbers([spin_range], "--spin-range", 2) if spin_range else [],
        "moves": table.path.moves,
        "blend": [blend_mm / 1000 if math.isnan(r) else r for r in table.path.blends.tolist()],
        "speeds": table.speeds.tolist(),
        "dwells": table.dwells.tolist(),
        "process": table.process,
        "standoff": standoff_mm / 1000,
        "tolerance": tolerance_mm / 1000,
        "angle_tolerance": math.radians(tolerance_deg),
    }
    for kind in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(kind, signal.default_int_handler)  # so that they cancel the job too
    with Client(namespace) as client:
        handle = client.start_job(table.path.poses, timeout=10, plan_only=True, **goal)
        plan = _planned(client.finish_move(handle), seam, table)
        if expected is not None:
            _require_same(
                expected.robot_with(tool), expected.to_base(table.path.poses, frame), plan
            )
        _show(plan, table)
        if plan_only:
            return
        if not yes and not _confirmed():
            print("Nothing was moved.")
            raise Exit(NOT_RUN)
        _execute(client, plan.plan_id, table)


def _planned(result: Any, seam: Path, table: "SeamTable") -> Any:
    outcome = result.outcome
    if outcome.code == outcome.OK:
        return result
    where = f"{seam}, line {table.path.lines[result.row]}: " if result.row >= 0 else ""
    faulty = outcome.code in (outcome.BAD_INPUT, outcome.NOT_READY, outcome.INTERNAL_ERROR)
    raise (Error if faulty else NoSolution)(f"{where}{outcome.message}")


def _require_same(robot: "Robot", poses: Any, plan: Any) -> None:
    """Otherwise the node's robot, tool or work object would silently stand in for those named."""
    points = plan.trajectories[plan.phases.index("seam")].points
    ends = [points[0].positions, points[-1].positions]
    if len(ends[0]) != robot.dof or abs(robot.fk(ends) - poses[[0, -1]])[:, :3, 3].max() > 1e-4:
        raise Error("trajectory_node has another robot, calibration, tool or frame than is named.")


def _show(plan: Any, table: "SeamTable") -> None:
    from ..ros.messages import nanoseconds

    for phase, motion in zip(plan.phases, plan.trajectories):
        print(f"{phase:<20}{nanoseconds(motion.points[-1].time_from_start) / 1e9:.3f} s")
    speeds = sorted({f"{1000 * pick(table.speeds[1:]):g}" for pick in (min, max)}, key=float)
    print(f"{'seam speed':<20}{' to '.join(speeds)} mm/s, over {len(table.speeds)} rows")
    print(f"{'dwells':<20}{table.dwells.sum():g} s")
    for name in ("velocity", "acceleration", "jerk", "torque"):
        if share := getattr(plan, f"peak_{name}"):
            print(f"{f'peak {name}':<20}{share:.2%} of its limit")
    print(f"{'peak tool speed':<20}{1000 * plan.peak_tool_speed:.1f} mm/s", flush=True)


def _confirmed() -> bool:
    try:
        return input("Move the arm? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _execute(client: "Client", plan_id: str, table: "SeamTable") -> None:
    place, process = "", False

    def tell(feedback: Any) -> None:
        nonlocal place, process
        now = feedback.phase
        if feedback.row >= 0:
            now += f", row {feedback.row} (line {table.path.lines[feedback.row]})"
        if process and not feedback.process_on:
            print("process off", flush=True)
        if now != place:
            print(now, flush=True)
        if feedback.process_on and not process:
            print("process on", flush=True)
        place, process = now, feedback.process_on

    handle = client.start_job(on_feedback=tell, plan_id=plan_id)
    try:
        result = client.finish_move(handle, _WEEK)
    except KeyboardInterrupt:
        result = client.finish_move(handle, 30)
    finally:
        if process:
            print("process off", flush=True)
    if result.outcome.code != result.outcome.OK:
        print(f"Stopped{place and ' in the '}{place}: {result.outcome.message}", file=sys.stderr)
        raise Exit(STOPPED)
    print(f"Done. The arm kept within {1000 * result.tracking_error:.3g} mrad of the plan.")

"""ik-nn plan, ik-nn trade-off and ik-nn tune."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ik_nn_plugin as library

from ..errors import Error
from ..outputs import write_atomically
from .motion import EnergyWeight, Output, Period, Report, Scaling, ToolSpeed, write_motion
from .options import (
    Base,
    CalibrationFile,
    CellFile,
    Force,
    Frame,
    LimitsFile,
    Margin,
    RobotName,
    SceneFile,
    SrdfFile,
    Tip,
    Tool,
    load_cell,
    make_planner,
    numbers,
    require_free,
)

if TYPE_CHECKING:
    from ..files.cell import Cell
    from ..inputs import Array
    from ..planning.upright import Uprights

Start = Annotated[str, Option(help="The joint values to start from, separated by commas.")]
Goal = Annotated[str | None, Option(help="The joint values to end at.")]
GoalPose = Annotated[str | None, Option(help="Or the TCP's x,y,z,qx,qy,qz,qw to end at.")]
Tilt = Annotated[
    float | None, Option(help="Keep the TCP's z within these degrees of where it starts.")
]
Timeout = Annotated[float, Option(help="The most seconds to search.")]
SearchSeed = Annotated[int, Option(help="Another number gives another search.")]
Wish = Annotated[float | None, Option(help="Pick an option that has this, or comes nearest.")]


def plan(
    start: Start,
    output: Output,
    goal: Goal = None,
    pose: GoalPose = None,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    srdf: SrdfFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    frame: Frame = "",
    scene: SceneFile = None,
    margin: Margin = None,
    method: Annotated[str, Option(help="connect, or roadmap for the safest route.")] = "connect",
    upright_deg: Tilt = None,
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    energy_weight: EnergyWeight = 0.0,
    timeout: Timeout = math.inf,
    seed: SearchSeed = 0,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """Find a smooth, timed motion around the obstacles.

    Example: ik-nn plan --cell cell.yaml --start 1,0.5,0,0,1,0 --goal -1,0.5,0,0,1,0 -o out.csv
    """
    require_free([output, report], force, cell, scene)
    loaded = load_cell(robot, cell, limits, base, tip, srdf, calibration)
    planner = make_planner(loaded, tool, scene, margin)
    trajectory = planner.plan(
        *_ends(loaded, start, goal, pose, frame),
        method=method,
        upright=_upright(upright_deg),
        velocity_scaling=velocity_scaling,
        acceleration_scaling=acceleration_scaling,
        tool_speed=tool_speed,
        energy_weight=energy_weight,
        timeout=timeout,
        seed=seed,
    )
    write_motion(trajectory, "Planned motion", output, period, report, planner)


def trade_off(
    start: Start,
    goal: Goal = None,
    pose: GoalPose = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A CSV file for the picked motion.")
    ] = None,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    srdf: SrdfFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
    tool: Tool = "",
    frame: Frame = "",
    scene: SceneFile = None,
    margin: Margin = None,
    weights: Annotated[str, Option(help="On time, energy and clearance.")] = "1,1,1",
    time: Wish = None,
    energy: Wish = None,
    clearance_mm: Wish = None,
    method: Annotated[str, Option(help="gradient, fuzzy or nsga2.")] = "gradient",
    controllers: Annotated[Path | None, Option(help="For fuzzy: from ik-nn tune.")] = None,
    upright_deg: Tilt = None,
    velocity_scaling: Scaling = 1.0,
    acceleration_scaling: Scaling = 1.0,
    tool_speed: ToolSpeed = math.inf,
    timeout: Timeout = math.inf,
    seed: SearchSeed = 0,
    period: Period = 0.004,
    report: Report = None,
    force: Force = False,
) -> None:
    """List motions that trade time, energy and clearance, and pick one.

    Example: ik-nn trade-off --cell cell.yaml --start 1,0.5,0,0,1,0 --goal -1,0.5,0,0,1,0 --time 2
    """
    from ..planning.options import energy_of

    require_free([output, report], force, cell, scene, controllers)
    shares = numbers([weights], "--weights", 3)
    loaded = load_cell(robot, cell, limits, base, tip, srdf, calibration)
    planner = make_planner(loaded, tool, scene, margin)
    options = planner.trade_off(
        *_ends(loaded, start, goal, pose, frame),
        method=method,
        controllers=controllers,
        upright=_upright(upright_deg),
        velocity_scaling=velocity_scaling,
        acceleration_scaling=acceleration_scaling,
        tool_speed=tool_speed,
        timeout=timeout,
        seed=seed,
    )
    clearance = None if clearance_mm is None else clearance_mm / 1000
    picked = options.pick(shares, time=time, energy=energy, clearance=clearance)
    print(f"  {'time [s]':>10}{'energy [s]':>12}{'clearance [mm]':>16}")
    for option in options:
        figures = f"{option.duration:10.3f}{energy_of(option):12.4f}{1000 * option.clearance:16.1f}"
        print("*" if option is picked else " ", figures)
    if options.misses(time, energy, clearance).min() > 0:
        print("No option has all the wanted values. The one marked comes nearest.")
    print()
    write_motion(picked, "Picked motion", output, period, report, planner)


def tune(
    output: Annotated[Path, Option("--output", "-o", help="The YAML file to write.")],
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
    moves: Annotated[int, Option(min=1, max=100, help="Random moves to tune on.")] = 4,
    population: Annotated[int, Option(help="Pairs of controllers in a generation.")] = 16,
    generations: int = 12,
    seed: SearchSeed = 0,
    force: Force = False,
) -> None:
    """Tune the two fuzzy controllers of trade-off --method fuzzy, with a genetic algorithm.

    Example: ik-nn tune --cell examples/puma_cell.yaml -o fuzzy.yaml
    """
    from ..planning import tuning
    from ..planning.mamdani import UNTUNED, controllers_yaml

    require_free([output], force, cell, scene)
    planner = make_planner(
        load_cell(robot, cell, limits, base, tip, srdf, calibration), tool, scene, margin
    )
    found = tuning.blocked_moves(planner, 2 * moves, seed)
    tuned = tuning.tune(found[:moves], population, generations, seed)
    write_atomically(output, controllers_yaml(tuned).encode())
    print(f"{'mean excess':<20}{'untuned':>10}{'tuned':>10}")
    for name, some in (("moves tuned on", found[:moves]), ("other moves", found[moves:])):
        print(
            f"{name:<20}" + "".join(f"{tuning.shortfall(some, c):10.3f}" for c in (UNTUNED, tuned))
        )


def _ends(
    cell: "Cell", start: str, goal: str | None, pose: str | None, frame: str
) -> tuple[list[float], "list[float] | Array"]:
    from ..model.poses import poses_from_rows

    first = numbers([start], "--start", cell.robot.dof)
    if goal is not None and pose is None:
        return first, numbers([goal], "--goal", cell.robot.dof)
    if pose is None or goal is not None:
        raise Error("Give either --goal or --pose.")
    return first, cell.to_base(poses_from_rows([numbers([pose], "--pose", 7)], "--pose"), frame)[0]


def _upright(degrees: float | None) -> "Uprights":
    return () if degrees is None else library.Upright(math.radians(degrees))

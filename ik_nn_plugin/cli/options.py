"""Options that several verbs share."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ik_nn_plugin as library

from ..errors import Error

if TYPE_CHECKING:
    from ..files.cell import Cell
    from ..kinematics.solver import IKSolver
    from ..model.robot import Robot
    from ..planning.planner import Planner

RobotName = Annotated[
    str | None, Option("--robot", help="irb140, mz04, puma560, or a URDF or xacro file.")
]
CellFile = Annotated[Path | None, Option("--cell", help="A cell file, in place of --robot.")]
LimitsFile = Annotated[Path | None, Option("--limits", help="A joint_limits.yaml for --robot.")]
CalibrationFile = Annotated[
    Path | None, Option("--calibration", help="A file from ik-nn calibrate, for --robot.")
]
SrdfFile = Annotated[Path | None, Option("--srdf", help="An SRDF file for --robot.")]
SceneFile = Annotated[
    Path | None, Option("--scene", help="MoveIt's scene YAML or .scene, in place of the cell's.")
]
Margin = Annotated[float | None, Option(help="Metres to keep from obstacles; else the cell's.")]
Base = Annotated[str | None, Option(help="The base link of --robot.")]
Tip = Annotated[str | None, Option(help="The tip link of --robot.")]
Tool = Annotated[str, Option(help="A tool of the cell file, in place of the mounted one.")]
Frame = Annotated[str, Option(help="The frame of the poses: world or a work object, not the base.")]
Method = Annotated[str, Option(help="auto, analytic, numeric, rbf or lmbp.")]
NetworkFile = Annotated[Path | None, Option("--network", help="A network from ik-nn train.")]
Seed = Annotated[str | None, Option(help="Joint values to stay near, separated by commas.")]
Branch = Annotated[str, Option(help="Any of front/back, up/down, noflip/flip; or cf1,cf4,cf6,cfx.")]
Free = Annotated[str, Option(help="What a pose leaves free: none, spin or orientation.")]
SpinRange = Annotated[str | None, Option(help="With --free spin: least,greatest in radians.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]


def load_cell(
    robot: str | None,
    cell: Path | None,
    limits: Path | None,
    base: str | None,
    tip: str | None,
    srdf: Path | None = None,
    calibration: Path | None = None,
) -> "Cell":
    if cell is not None and not (robot or limits or base or tip or srdf or calibration):
        return library.Cell.load(cell)
    if cell is not None or robot is None:
        raise Error("Give either --robot, with its files and links as needed, or --cell.")
    loaded = library.Robot.load(robot, base, tip, limits, srdf)
    return library.Cell(loaded.with_calibration(calibration))


def make_planner(cell: "Cell", tool: str, file: Path | None, margin: float | None) -> "Planner":
    return library.Planner(cell.robot_with(tool), cell.scene_with(file, margin))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. Off a terminal, it prints a line a tenth."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)

        def show(share: float) -> None:
            if not bar.console.is_terminal and int(10 * share) > 10 * bar.tasks[0].completed:
                bar.console.print(f"{title}: {share:.0%}")
            bar.update(task, completed=share)

        yield show


def make_solver(
    robot: "Robot",
    method: str,
    network: Path | None,
    branch: str,
    free: str,
    spin_range: str | None,
) -> "IKSolver":
    trained = None if network is None else library.Network.load(network)
    spins = numbers([spin_range], "--spin-range", 2) if spin_range else None
    return library.IKSolver(robot, method, trained, free=free, spin_range=spins, branch=branch)


def numbers(words: Sequence[str], name: str, count: int) -> list[float]:
    """Numbers separated by spaces or commas."""
    from ..inputs import finite

    parts = " ".join(words).replace(",", " ").split()
    if len(parts) != count:
        raise Error(f"{name} must be {count} numbers, not {len(parts)}: '{' '.join(words)}'.")
    return list(finite(parts, name, (count,)))


def require_free(outputs: Sequence[Path | None], force: bool, *sources: Path | None) -> None:
    """Refuse, before any work, outputs that cannot be written or would destroy a file."""
    taken = {source.resolve() for source in sources if source is not None}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise Error(f"{path} is already the input or another output. Choose another name.")
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            raise Error(f"Cannot write {path}: it must be a file in a folder that exists.")
        if os.path.exists(path) and not force:
            raise Error(f"{path} exists. Choose another name, or replace it with --force.")
        taken.add(path.resolve())

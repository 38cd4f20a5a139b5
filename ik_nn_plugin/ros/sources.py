"""From the parameters that name a robot to its cell."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import Error
from ..files.cell import Cell
from ..inputs import read_bytes
from ..model.bundled import NAMES
from ..model.robot import Robot
from ..model.urdf import MAX_MEGABYTES
from ..model.yaml_file import read_yaml
from .prefix import prefixed_cell, prefixed_xml

SOURCES = {
    "robot": "A bundled robot (irb140, mz04, puma560), or a URDF or xacro file.",
    "robot_description": "URDF text. With a bundled `robot` too, that robot's limits apply to it.",
    "cell": "A cell file, in place of `robot` and the next five.",
    "limits": "A MoveIt joint_limits.yaml.",
    "srdf": "An SRDF file.",
    "calibration": "A file from `ik-nn calibrate`.",
    "base_link": "The arm's base link. Empty: the URDF's root.",
    "tip_link": "The arm's tip link. Empty: tool0, or the end of the chain.",
    "scene": "Obstacles to start with, in place of the cell's: MoveIt's scene YAML, or .scene.",
    "margin": "Metres to keep from every obstacle. Unset: the cell file's, or 0.",
    "prefix": "Put before the name of each link and joint, as the files above have them.",
}


def read_cell(sources: Mapping[str, str], urdf: str | None = None) -> Cell:
    cell = _named_cell(sources, urdf)
    scene = cell.scene_with(sources.get("scene") or None, sources.get("margin") or None)
    return prefixed_cell(replace(cell, scene=scene), sources.get("prefix", ""))


def read_srdf(sources: Mapping[str, str]) -> str:
    """The text of the SRDF that `read_cell` has used, if any."""
    folder, name = Path(), sources.get("srdf")
    if cell := sources.get("cell"):
        folder, name = Path(cell).parent, read_yaml(Path(cell)).get("srdf")
    if not name:
        return ""
    content = read_bytes(folder / Path(str(name)).expanduser(), MAX_MEGABYTES)
    return prefixed_xml(content, sources.get("prefix", ""))


def _named_cell(sources: Mapping[str, str], urdf: str | None) -> Cell:
    robot, cell = sources.get("robot", ""), sources.get("cell")
    *details, calibration = (
        sources.get(key) or None
        for key in ("base_link", "tip_link", "limits", "srdf", "calibration")
    )
    if cell and (robot or calibration or any(details)):
        raise Error("With `cell`, give the robot, its links and its other files in the cell file.")
    if cell:
        return Cell.load(cell, urdf)
    if urdf is None:
        return Cell(Robot.load(robot, *details).with_calibration(calibration))
    if robot and robot.lower() not in NAMES:
        raise Error("Give a URDF through `robot` or through `robot_description`, not both.")
    base, tip, limits, srdf = details
    described = Robot.from_urdf(urdf, base, tip, limits, srdf, bundled=robot.lower() or None)
    return Cell(described.with_calibration(calibration))

"""The cell file: a robot, its mounting, its tools, and the work objects and obstacles around it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, finite, number
from ..model import bundled
from ..model.parts import SIZE_NAMES, Shape
from ..model.poses import pose_from, poses_from_rows, rigid_poses
from ..model.robot import FilePath, Robot
from ..model.yaml_file import entries, read_yaml, settings
from ..planning.scene import WORLD, Scene

_ROBOT_KEYS = ("robot", "base", "tip", "limits", "srdf", "calibration", "ignore_torque")
_KEYS = (*_ROBOT_KEYS, "mounting", "tools", "tool", "work_objects", "scene", "margin")
_POSE_KEYS = ("xyz", "rpy", "rpy_deg", "quaternion")
_MAX_DISTANCE = 50.0  # metres; anything further is in millimetres


@dataclass(frozen=True, eq=False)
class Cell:
    """`robot` carries the mounted tool, and `tools` holds the same robot with each tool."""

    robot: Robot
    tools: dict[str, Robot] = field(default_factory=dict)
    work_objects: dict[str, Array] = field(default_factory=dict)  # poses in the world
    scene: Scene | None = None  # None where the file gives neither a scene nor a margin

    @classmethod
    def load(cls, path: FilePath, urdf: str | None = None) -> "Cell":
        """Read a cell file. The text `urdf`, if given, stands in for the file's robot."""
        path = Path(path)
        data = settings(read_yaml(path), str(path), _KEYS)
        robot = _robot(data, path, urdf)
        if "mounting" in data:
            robot = robot.with_mounting(_pose(data["mounting"], f"{path}, mounting"))
        tools = {
            name: _with_tool(robot, tool, f"{path}, tool {name}")
            for name, tool in entries(data.get("tools"), f"{path}, tools").items()
        }
        objects = {
            name: _pose(pose, f"{path}, work object {name}")
            for name, pose in entries(data.get("work_objects"), f"{path}, work_objects").items()
        }
        for name in objects.keys() & {WORLD, robot.base, ""}:
            raise Error(f"{path}: a work object cannot be named '{name}'; that frame exists.")
        if data.get("tool") is None and len(tools) > 1:
            raise Error(f"{path} has several tools. Name the mounted one with 'tool: <name>'.")
        mounted = next(iter(tools), "") if data.get("tool") is None else str(data["tool"])
        return cls(cls(robot, tools).robot_with(mounted), tools, objects, _scene(data, path))

    def scene_with(self, file: FilePath | None = None, margin: Any = None) -> Scene:
        """Its scene, or a file's with at least its margin. `margin` overrules both."""
        scene = Scene() if self.scene is None else self.scene.copy()
        if file is not None:
            least, scene = scene.margin, Scene.load(file)
            scene.margin = max(scene.margin, least)
        if margin is not None:
            scene.margin = margin
        return scene

    def robot_with(self, tool: str = "") -> Robot:
        """The robot carrying a named tool, or with no name, the mounted one."""
        if tool and tool not in self.tools:
            raise UnknownName("tool", tool, self.tools)
        return self.tools[tool] if tool else self.robot

    def frame(self, name: str = "") -> Array:
        """The pose in the base frame of a work object, of "world", or of the base (no name)."""
        if name in ("", self.robot.base):
            return np.eye(4)
        in_world = {WORLD: np.eye(4), **self.work_objects}
        if name not in in_world:
            raise UnknownName("frame", name, [self.robot.base, *in_world])
        return np.linalg.inv(self.robot.mounting) @ in_world[name]

    def to_base(self, poses: ArrayLike, frame: str = "") -> Array:
        """(n, 4, 4) poses in the base frame, from poses in a named frame."""
        return self.frame(frame) @ rigid_poses(poses)


def _robot(data: dict[str, Any], path: Path, urdf: str | None) -> Robot:
    names = {key: str(data[key]) for key in _ROBOT_KEYS if data.get(key) is not None}
    files = {
        key: path.parent / os.path.expanduser(names[key])
        for key in ("robot", "limits", "srdf", "calibration")
        if key in names
    }
    links, extras = (names.get("base"), names.get("tip")), (files.get("limits"), files.get("srdf"))
    name = names.get("robot", "").lower()
    if urdf is not None:
        robot = Robot.from_urdf(
            urdf, *links, *extras, bundled=name if name in bundled.NAMES else None
        )
    elif name:
        robot = Robot.load(name if name in bundled.NAMES else files["robot"], *links, *extras)
    else:
        raise Error(f"{path} must name a robot: {', '.join(bundled.NAMES)}, or a URDF file.")
    robot = robot.with_calibration(files.get("calibration"))
    if not isinstance(data.get("ignore_torque", False), bool):
        raise Error(f"{path}: ignore_torque must be true or false.")
    return robot.with_limits(effort=np.inf) if data.get("ignore_torque") else robot


def _scene(data: dict[str, Any], path: Path) -> Scene | None:
    """From a MoveIt file, or from shapes by name; both are in the world."""
    if "scene" not in data and "margin" not in data:
        return None
    if isinstance(source := data.get("scene"), str):
        scene = Scene.load(path.parent / os.path.expanduser(source))
    else:
        scene = Scene()
        for name, given in entries(source, f"{path}, scene").items():
            where, shapes = (
                f"{path}, obstacle {name}",
                given if isinstance(given, list) else [given],
            )
            scene.add(name, [_shape(shape, where, _MAX_DISTANCE) for shape in shapes], frame=WORLD)
    if "margin" in data:
        scene.margin = data["margin"]
    return scene


def _pose(data: Any, where: str) -> Array:
    return _pose_in(settings(data, where, _POSE_KEYS), where)


def _pose_in(values: dict[str, Any], where: str) -> Array:
    xyz = finite(values.get("xyz", (0, 0, 0)), f"{where}: xyz", (3,))
    if np.abs(xyz).max() > _MAX_DISTANCE:
        raise Error(f"{where}: xyz looks like millimetres. Give it in metres.")
    if len(values.keys() & _POSE_KEYS[1:]) > 1:
        raise Error(f"{where}: give only one of {', '.join(_POSE_KEYS[1:])}.")
    if "quaternion" in values:
        quaternion = finite(values["quaternion"], f"{where}: quaternion", (4,))
        return poses_from_rows([[*xyz, *quaternion]], where)[0]
    if "rpy_deg" in values:
        return pose_from(xyz, np.radians(finite(values["rpy_deg"], f"{where}: rpy_deg", (3,))))
    rpy = finite(values.get("rpy", (0, 0, 0)), f"{where}: rpy", (3,))
    if np.abs(rpy).max() > 2 * np.pi + 0.01:
        raise Error(f"{where}: rpy looks like degrees. Give it in radians, or as rpy_deg.")
    return pose_from(xyz, rpy)


def _with_tool(robot: Robot, data: Any, where: str) -> Robot:
    tool = settings(data, where, ("tcp", "mass", "centre", "center", "shapes"))
    centres = [tool[key] for key in ("centre", "center") if key in tool]
    if "mass" not in tool or len(centres) > 1 or (tool["mass"] and not centres):
        raise Error(f"{where} needs its mass in kg, and one centre of mass, for the torque limits.")
    shapes = tool.get("shapes") or []
    if not isinstance(shapes, list):
        raise Error(f"{where}: shapes must be a list.")
    tcp = _pose(tool.get("tcp"), f"{where}, tcp")
    solids = [_shape(shape, f"{where}, shape {k + 1}") for k, shape in enumerate(shapes)]
    try:
        return robot.with_tool(tcp, tool["mass"], centres[0] if centres else (0, 0, 0), solids)
    except Error as error:
        raise Error(f"{where}: {error}") from None


def _shape(data: Any, where: str, largest: float = 5.0) -> Shape:
    values = settings(data, where, (*SIZE_NAMES, *_POSE_KEYS))
    kinds = [kind for kind in SIZE_NAMES if kind in values]
    if len(kinds) != 1:
        raise Error(f"{where} must be one of {', '.join(SIZE_NAMES)}.")
    kind = kinds[0]
    given = settings(values[kind], f"{where}, {kind}", SIZE_NAMES[kind])
    sizes = [given.get(name) for name in SIZE_NAMES[kind]]
    if kind == "box":
        sizes = finite(given.get("size", ()), f"{where}: size", (3,)).tolist()
    label = f"{where}: each of {', '.join(SIZE_NAMES[kind])}, in metres,"
    size = tuple(number(value, label, above=0, at_most=largest) for value in sizes)
    return Shape(kind, size, _pose_in(values, where))

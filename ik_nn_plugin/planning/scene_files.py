"""MoveIt's two scene files: a PlanningScene message as YAML, and the text that RViz exports."""

from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, finite, number, read_bytes, whole
from ..model.arm import z_along
from ..model.meshes import MAX_MEGABYTES, MAX_TRIANGLES, make_mesh, solid
from ..model.parts import Shape
from ..model.poses import pose_from, poses_from_rows
from ..model.yaml_file import entries, read_yaml, settings
from .scene import MAX_OBJECTS, WORLD, Scene

_YAML_MEGABYTES, _YAML_VALUES = 20, 1_000_000
_PLANE_SIDE, _MAX_DISTANCE = 200.0, 100.0  # metres
_PRIMITIVES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone"}  # SolidPrimitive's types
_COUNTS = {"box": 3, "sphere": 1, "cylinder": 2, "cone": 2, "plane": 4}
_SCENE_KEYS = (
    *("name", "robot_state", "robot_model_name", "fixed_frame_transforms", "world", "is_diff"),
    *("allowed_collision_matrix", "link_padding", "link_scale", "object_colors"),
)
_OBJECT_KEYS = (
    *("header", "pose", "id", "type", "primitives", "primitive_poses", "meshes", "mesh_poses"),
    *("planes", "plane_poses", "subframe_names", "subframe_poses", "operation"),
)
_STATE_KEYS = ("joint_state", "multi_dof_joint_state", "attached_collision_objects", "is_diff")
_ATTACHED_KEYS = ("link_name", "object", "touch_links", "detach_posture", "weight")


def read_scene(path: Path, scene: Scene) -> Scene:
    is_text = path.suffix.lower() == ".scene"
    data = (
        read_bytes(path, MAX_MEGABYTES)
        if is_text
        else read_yaml(path, _YAML_MEGABYTES, _YAML_VALUES)
    )
    try:
        if is_text:
            _read_text(data, scene)
        else:
            _read_message(data, scene, path.absolute().parent)
    except Error as error:
        raise Error(f"{path}: {error}") from None
    return scene


def primitive(kind: str, values: Any, name: str) -> Shape:
    """A shape from its numbers, radius first. A cone is taken as the cylinder around it."""
    if kind not in _COUNTS:
        raise UnknownName(f"shape of {name}:", kind, _COUNTS)
    size = finite(values, f"The dimensions of {name}'s {kind}", (_COUNTS[kind],))
    if kind != "plane":
        return Shape("cylinder" if kind == "cone" else kind, tuple(size))
    length = number(np.linalg.norm(size[:3]), f"The length of {name}'s normal", above=0)
    pose = z_along(size[:3] / length) @ pose_from((0, 0, -size[3] / length))
    return Shape("box", (_PLANE_SIDE, _PLANE_SIDE, 0.0), pose)


def _read_message(data: Any, scene: Scene, folder: Path) -> None:
    message = settings(data, "the scene", _SCENE_KEYS)
    if not message:
        raise Error("it is empty. A scene without obstacles is 'world: {}'.")
    world = settings(message.get("world"), "world", ("collision_objects", "octomap"))
    if entries(entries(world.get("octomap"), "octomap").get("octomap"), "octomap").get("data"):
        raise Error("octomaps are not supported. Give the obstacles as shapes.")
    frames = {
        str(item.get("child_frame_id")): (_frame(item), _pose(item.get("transform"), "a transform"))
        for item in _items(message, "fixed_frame_transforms")
    }
    for item in _items(world, "collision_objects"):
        name, shapes, pose = _object(item, scene, folder)
        frame = _frame(item) or WORLD
        parent, pose_frame = frames.get(frame, (frame, np.eye(4)))
        scene.add(name, shapes, pose_frame @ pose, parent or WORLD)
    _read_state(settings(message.get("robot_state"), "robot_state", _STATE_KEYS), scene, folder)
    _read_matrix(entries(message.get("allowed_collision_matrix"), "the matrix"), scene)
    if any(item.get("scale", 1) != 1 for item in _items(message, "link_scale")):
        raise Error("link_scale is not supported. Use link_padding, or a margin.")
    paddings = [
        number(item.get("padding"), "A padding") for item in _items(message, "link_padding")
    ]
    scene.margin = max([0.0, *paddings])


def _read_state(state: dict[str, Any], scene: Scene, folder: Path) -> None:
    joints = entries(state.get("joint_state"), "joint_state")
    names = _list(joints, "name")
    values = finite(_list(joints, "position"), "joint_state's position", (len(names),))
    scene.set_joints(dict(zip(map(str, names), values)))
    for transform in _list(
        entries(state.get("multi_dof_joint_state"), "robot_state"), "transforms"
    ):
        if not np.allclose(_pose(transform, "multi_dof_joint_state"), np.eye(4)):
            raise Error("multi_dof_joint_state moves the robot. Give that as its mounting.")
    for item in _list(state, "attached_collision_objects"):
        held = settings(item, "an attached object", _ATTACHED_KEYS)
        link, thing = str(held.get("link_name")), entries(held.get("object"), "An attached object")
        name, shapes, pose = _object(thing, scene, folder)
        if _frame(thing) not in ("", link):
            raise Error(f"{name} is attached to {link}, so give its pose in that link's frame.")
        touched = map(str, _list(held, "touch_links"))
        scene.attach(name, link, shapes, pose, touched, held.get("weight", 0.0))


def _read_matrix(matrix: dict[str, Any], scene: Scene) -> None:
    names = [str(name) for name in _list(matrix, "entry_names")]
    rows: list[Any] = [
        r.get("enabled") if isinstance(r, dict) else r for r in _list(matrix, "entry_values")
    ]
    table = finite(rows or np.empty((0, 0)), "entry_values", (len(names), len(names))) != 0
    for first, second in np.argwhere(np.triu(table & table.T, 1)):
        scene.allow(names[first], names[second])
    for name, free in zip(
        _list(matrix, "default_entry_names"), _list(matrix, "default_entry_values")
    ):
        if free is True and name not in names:  # entries of its own overrule a default
            scene.allow(str(name))


def _object(data: Any, scene: Scene, folder: Path) -> tuple[str, list[Shape], Array]:
    item = settings(data, "an object", _OBJECT_KEYS)
    name, shapes = _new_name(item.get("id"), scene), []
    if item.get("operation", 0) not in (0, "0", "\0", b"\0", "add", "ADD"):
        raise Error(f"{name} has an operation other than ADD, which a file cannot use.")
    for kind, key in (("primitive", "primitives"), ("mesh", "meshes"), ("plane", "planes")):
        parts, poses = _items(item, key), _list(item, f"{kind}_poses")
        if poses and len(poses) != len(parts):
            raise Error(f"{name} has {len(parts)} {key} but {len(poses)} {kind}_poses.")
        for part, pose in zip(parts, poses or [None] * len(parts)):
            shapes.append(_shape(kind, part, name, folder).moved(_pose(pose, name)))
    return name, shapes, _pose(item.get("pose"), name)


def _shape(kind: str, part: dict[str, Any], name: str, folder: Path) -> Shape:
    if kind == "plane":
        return primitive(kind, part.get("coef", ()), name)
    if kind == "primitive":
        kind = str(part.get("type")).lower()
        kind, size = _PRIMITIVES.get(kind, kind), _list(part, "dimensions")
        return primitive(kind, size if kind == "box" else size[::-1], name)  # height comes first
    if "resource" in part:
        scale = finite(part.get("dimensions", (1, 1, 1)), f"The dimensions of {name}", (3,))
        return solid(Shape("mesh", tuple(scale), file=str(part["resource"])), name, folder)
    vertices = [_numbers(vertex, "xyz", name) for vertex in _list(part, "vertices")]
    faces: list[Any] = [
        t.get("vertex_indices") if isinstance(t, dict) else t for t in _list(part, "triangles")
    ]
    return Shape("mesh", (1, 1, 1), mesh=make_mesh(vertices, faces, name))


def _new_name(name: Any, scene: Scene) -> str:
    if name is None or str(name) in scene.objects or str(name) in scene.attached:
        raise Error(f"each object needs an id of its own, but one has '{name!s:.80}'.")
    return str(name)


def _list(data: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(value := data.get(key), list | None):
        raise Error(f"{key} must be a list.")
    return value or []


def _items(data: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [entries(item, f"Each of {key}") for item in _list(data, key)]


def _frame(item: dict[str, Any]) -> str:
    header = settings(item.get("header"), "a header", ("frame_id", "stamp", "seq"))
    return str(header.get("frame_id") or "").lstrip("/")


def _numbers(data: Any, keys: str, name: str) -> Array:
    """From a list, or from a message's fields, which are zero where left out."""
    if isinstance(data, dict):
        fields = settings(data, name, list(keys))
        data = [fields.get(key, 0.0) for key in keys]
    return finite(data, f"{', '.join(keys)} in {name}", (len(keys),))


def _pose(data: Any, name: str) -> Array:
    pose = settings(
        data, f"a pose of {name}", ("position", "orientation", "translation", "rotation")
    )
    xyz = _numbers(pose.get("position", pose.get("translation", {})), "xyz", name)
    turn = _numbers(pose.get("orientation", pose.get("rotation", {})), "xyzw", name)
    return _pose_of_row(np.append(xyz, turn if turn.any() else (0, 0, 0, 1)), name)


def _pose_of_row(row: Array, name: str) -> Array:
    if np.abs(row[:3]).max() > _MAX_DISTANCE:
        raise Error(f"a position of {name} looks like millimetres. Give it in metres.")
    return poses_from_rows(row[None], f"A pose of {name}")[0]


def _read_text(content: bytes, scene: Scene) -> None:
    """The scene's name; then for each object "* name" and its numbers; then a full stop."""
    try:
        lines = [line.strip() for line in content.decode("utf-8-sig").strip().splitlines()]
    except UnicodeError:
        raise Error("it is not UTF-8 text.") from None
    if lines[-1:] != ["."]:
        raise Error("it does not end with a line '.', so it may be cut short.")
    marks = [k for k, line in enumerate(lines) if line.startswith("*")] + [len(lines) - 1]
    if sum(map(bool, lines[: marks[0]])) > 1:
        raise Error("after the scene's name, each object must start with a line '* name'.")
    for first, beyond in pairwise(marks):
        name, body = _new_name(lines[first][1:].strip(), scene), lines[first + 1 : beyond]
        posed = len(next(filter(None, body), "").split()) > 1  # older files have no object pose
        _read_text_object(name, (word for line in body for word in line.split()), posed, scene)


def _read_text_object(name: str, words: Iterator[str], posed: bool, scene: Scene) -> None:
    def take(count: int) -> Array:
        return finite(list(islice(words, count)), f"The next {count} values of {name}", (count,))

    def take_count(most: int) -> int:
        value = take(1)[0]
        return whole(value if value % 1 else int(value), f"A count in {name}", 0, most)

    def take_pose() -> Array:
        return _pose_of_row(take(7), name)

    pose, shapes = take_pose() if posed else None, []
    for _ in range(take_count(MAX_OBJECTS)):
        if (kind := next(words, "").lower()) == "mesh":
            counts = [take_count(3 * MAX_TRIANGLES), take_count(MAX_TRIANGLES)]
            vertices, triangles = (take(3 * count).reshape(-1, 3) for count in counts)
            shape = Shape(kind, (1, 1, 1), mesh=make_mesh(vertices, triangles, name))
        else:
            shape = primitive(kind, take(_COUNTS.get(kind, 0)), name)
        shapes.append(shape.moved(take_pose()))
        take(4)  # its colour
    subframes = next(words, "0")
    # A subframe is a name and a pose, and is not solid.
    if not subframes.isdigit() or sum(1 for _ in words) != 8 * int(subframes):
        raise Error(f"{name} has more shapes than its count of {len(shapes)}, or stray lines.")
    scene.add(name, shapes, pose, WORLD)

"""Between CollisionObject messages and the scene's shapes."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from geometry_msgs.msg import Point
from moveit_msgs.msg import CollisionObject
from shape_msgs.msg import Mesh, MeshTriangle, SolidPrimitive

from ...errors import Error
from ...inputs import Array
from ...model.meshes import make_mesh, surface
from ...model.parts import Shape
from ...planning.scene import Solid
from ...planning.scene_files import primitive
from ..messages import pose_message, read_pose

_KINDS = {
    SolidPrimitive.BOX: "box",
    SolidPrimitive.SPHERE: "sphere",
    SolidPrimitive.CYLINDER: "cylinder",
    SolidPrimitive.CONE: "cone",
}
_TYPES = {kind: number for number, kind in _KINDS.items()}
_written: "WeakKeyDictionary[Any, Mesh]" = WeakKeyDictionary()


def placed(pose: Any, name: str) -> Array:
    """As in MoveIt, an object's quaternion of zeros is no rotation."""
    return read_pose(pose.position, pose.orientation, f"The pose of {name}", zeros_allowed=True)


def read_shapes(message: CollisionObject) -> list[Shape]:
    """In the object's own frame."""
    name, shapes = message.id, []
    for parts, poses, read in (
        (message.primitives, message.primitive_poses, _read_primitive),
        (message.meshes, message.mesh_poses, _read_mesh),
        (message.planes, message.plane_poses, lambda part, _: primitive("plane", part.coef, name)),
    ):
        if len(poses) > len(parts):
            raise Error(f"{name} has more poses than shapes.")
        for k, part in enumerate(parts):
            shape = read(part, name)
            shapes.append(shape.moved(placed(poses[k], name)) if k < len(poses) else shape)
    return shapes


def _read_primitive(part: SolidPrimitive, name: str) -> Shape:
    kind = _KINDS.get(part.type, f"type {part.type}")
    size = list(part.dimensions)[: {"box": 3, "sphere": 1}.get(kind, 2)]
    return primitive(kind, size if kind == "box" else size[::-1], name)  # height comes first


def _read_mesh(part: Mesh, name: str) -> Shape:
    vertices = [(point.x, point.y, point.z) for point in part.vertices]
    mesh = make_mesh(vertices, np.array([each.vertex_indices for each in part.triangles]), name)
    _written[mesh] = part
    return Shape("mesh", (1.0, 1.0, 1.0), mesh=mesh)


def object_message(name: str, thing: Solid, frame: str, pose: Array) -> CollisionObject:
    message = CollisionObject(id=name, pose=pose_message(pose))
    message.header.frame_id = frame
    for shape in thing.shapes:
        if shape.kind == "mesh":
            message.meshes.append(_mesh_message(shape))
            message.mesh_poses.append(pose_message(shape.pose))
        else:
            size = shape.size if shape.kind == "box" else shape.size[::-1]
            message.primitives.append(SolidPrimitive(type=_TYPES[shape.kind], dimensions=size))
            message.primitive_poses.append(pose_message(shape.pose))
    return message


def _mesh_message(shape: Shape) -> Mesh:
    """Kept, because a large one takes seconds to build."""
    key = shape.mesh if shape.size == (1, 1, 1) else shape
    if key not in _written:
        mesh = surface(shape)
        _written[key] = Mesh(
            vertices=[Point(x=x, y=y, z=z) for x, y, z in mesh.vertices.tolist()],
            triangles=[MeshTriangle(vertex_indices=t) for t in mesh.triangles.astype(np.uint32)],
        )
    return _written[key]

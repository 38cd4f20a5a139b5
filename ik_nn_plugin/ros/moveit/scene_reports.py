"""A snapshot as MoveIt's messages."""

from weakref import WeakKeyDictionary

import numpy as np
from geometry_msgs.msg import TransformStamped, Vector3
from moveit_msgs.msg import (
    AllowedCollisionEntry,
    AllowedCollisionMatrix,
    AttachedCollisionObject,
    CollisionObject,
    LinkPadding,
    PlanningScene,
    RobotState,
)
from moveit_msgs.msg import PlanningSceneComponents as Parts

from ...inputs import Array
from ...planning.parts import TOOL, may_touch
from ...planning.scene import ANYTHING, Solid
from ..messages import pose_message
from ..world import Snapshot
from .objects import object_message

_written: "WeakKeyDictionary[Solid, tuple[Array, CollisionObject]]" = WeakKeyDictionary()


def fill_joints(state: RobotState, snapshot: Snapshot, q: Array) -> None:
    """All the robot's joints, with the arm's at `q`."""
    joints, robot = state.joint_state, snapshot.cell.robot
    joints.header.frame_id = snapshot.model_frame
    joints.name.extend(robot.limits.joint_names)  # assigning would check each name's type
    joints.position.frombytes(q.tobytes())
    for name, value in snapshot.others:
        joints.name.append(name)
        joints.position.append(value)


def state_message(snapshot: Snapshot, with_attached: bool = True) -> RobotState:
    state = RobotState()
    fill_joints(state, snapshot, snapshot.q)
    for name, held in snapshot.scene.attached.items() if with_attached else ():
        state.attached_collision_objects.append(
            AttachedCollisionObject(
                link_name=held.frame,
                object=_object(snapshot, name, held, held.frame, held.pose),
                touch_links=sorted(held.touch_links),
                weight=held.mass,
            )
        )
    return state


def scene_message(snapshot: Snapshot, components: int = 0) -> PlanningScene:
    """With no components named, all of them."""
    wanted, robot, root = components or ~0, snapshot.cell.robot, snapshot.model_frame
    message, scene = PlanningScene(robot_model_name=robot.name), snapshot.scene
    if wanted & (Parts.ROBOT_STATE | Parts.ROBOT_STATE_ATTACHED_OBJECTS):
        with_attached = bool(wanted & Parts.ROBOT_STATE_ATTACHED_OBJECTS)
        message.robot_state = state_message(snapshot, with_attached)
    to_root = np.linalg.inv(snapshot.pose_of(root))
    for name, thing in scene.objects.items():
        if wanted & Parts.WORLD_OBJECT_GEOMETRY:
            pose = thing.pose if thing.frame == root else to_root @ snapshot.pose_of_object(name)
            message.world.collision_objects.append(_object(snapshot, name, thing, root, pose))
        elif wanted & Parts.WORLD_OBJECT_NAMES:
            message.world.collision_objects.append(CollisionObject(id=name))
    if wanted & Parts.TRANSFORMS:
        message.fixed_frame_transforms = [
            _transform(frame, root, pose)
            for frame, (parent, pose) in snapshot.frames.items()
            if parent == root
        ]
    if wanted & Parts.ALLOWED_COLLISION_MATRIX:
        message.allowed_collision_matrix = _matrix(snapshot)
    if wanted & Parts.LINK_PADDING_AND_SCALING:
        links = robot.arm.tree.links
        message.link_padding = [LinkPadding(link_name=n, padding=scene.margin) for n in links]
    return message


def _object(
    snapshot: Snapshot, name: str, thing: Solid, frame: str, pose: Array
) -> CollisionObject:
    """Kept until the object changes, because the whole scene is sent after each change."""
    if thing in _written and np.array_equal(_written[thing][0], pose):
        return _written[thing][1]
    message = object_message(name, thing, frame, pose)
    for subframe, (parent, own) in snapshot.frames.items():
        if parent == name:
            message.subframe_names.append(subframe.removeprefix(f"{name}/"))
            message.subframe_poses.append(pose_message(own))
    _written[thing] = pose, message
    return message


def _transform(frame: str, root: str, pose: Array) -> TransformStamped:
    message, (x, y, z) = TransformStamped(child_frame_id=root), pose[:3, 3].tolist()
    message.header.frame_id, message.transform.translation = frame, Vector3(x=x, y=y, z=z)
    message.transform.rotation = pose_message(pose).orientation
    return message


def _matrix(snapshot: Snapshot) -> AllowedCollisionMatrix:
    robot, allowed = snapshot.cell.robot, snapshot.scene.allowed
    named = {name for pair in allowed for name in pair}
    tool = [TOOL] if robot.tool.shapes else []
    solid = [name for name, link in robot.arm.tree.links.items() if link.shapes]
    names = sorted({*solid, *tool, *named} - {ANYTHING})
    free = [name for name in names if frozenset((name, ANYTHING)) in allowed]
    allowed |= robot.unchecked_pairs or frozenset()
    return AllowedCollisionMatrix(
        entry_names=names,
        entry_values=[
            AllowedCollisionEntry(enabled=[may_touch(allowed, a, b) for b in names]) for a in names
        ],
        default_entry_names=free,
        default_entry_values=[True] * len(free),
    )

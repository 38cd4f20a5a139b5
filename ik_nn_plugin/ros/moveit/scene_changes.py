"""Applying MoveIt's messages to a snapshot. A change that fails changes nothing."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene, RobotState

from ...errors import Error, UnknownName
from ...inputs import Array
from ...model.parts import Shape
from ...planning.scene import ANYTHING, Scene
from ..messages import read_pose
from ..world import Snapshot, UnknownLink
from .codes import Codes, Refusal
from .objects import placed, read_shapes


def with_state(snapshot: Snapshot, state: RobotState) -> Snapshot:
    """A request's robot state over the current one.

    What the arm holds stays on it, though `is_diff` is false: a plan without it could not run.
    """
    snapshot = with_joint_values(snapshot, state)
    if not state.attached_collision_objects:
        return snapshot
    edit = Edit(snapshot)
    for held in state.attached_collision_objects:
        edit.change_attached(held)
    return edit.snapshot


def with_joint_values(snapshot: Snapshot, state: RobotState) -> Snapshot:
    names, values = state.joint_state.name, state.joint_state.position
    for move in state.multi_dof_joint_state.transforms:
        if not np.allclose(read_pose(move.translation, move.rotation, "The base"), np.eye(4)):
            raise Refusal(Codes.INVALID_ROBOT_STATE, "multi_dof_joint_state is not supported.")
    if len(names) != len(values) or not math.isfinite(sum(values)):
        raise Refusal(Codes.INVALID_ROBOT_STATE, "joint_state needs a finite position a name.")
    if not names:
        return snapshot
    robot = snapshot.cell.robot
    if tuple(names) != robot.limits.joint_names:
        known = {joint.name for joint in robot.arm.tree.joint_above.values()}
        for name in set(names) - known:
            raise Refusal(Codes.INVALID_ROBOT_STATE, str(UnknownName("joint", name, sorted(known))))
    return snapshot.with_joints(dict(zip(names, values)))


def with_scene(snapshot: Snapshot, message: PlanningScene) -> Snapshot:
    """The margin is the cell's own, or the largest padding if that is more."""
    if len(message.world.octomap.octomap.data):
        raise Error("The scene has an octomap, which is not supported. Give obstacles as shapes.")
    if any(link.scale != 1 for link in message.link_scale):
        raise Error("link_scale is not supported. Use link_padding, or a margin.")
    state, own = message.robot_state, snapshot.cell.scene
    margin = own.margin if own else 0.0
    if not message.is_diff:
        snapshot = replace(snapshot, scene=Scene(margin), frames={})
    edit = Edit(with_joint_values(snapshot, state))
    if message.link_padding:
        edit.scene.margin = max(margin, *(link.padding for link in message.link_padding))
    for fixed in message.fixed_frame_transforms:
        edit.add_frame(fixed)
    if state.joint_state.name and not state.is_diff:
        for name in list(edit.scene.attached):
            edit.scene.remove(name)
    for held in state.attached_collision_objects:
        edit.change_attached(held)
    matrix = message.allowed_collision_matrix
    if matrix.entry_names or matrix.default_entry_names:
        edit.replace_matrix(matrix)
    # Detaching comes first, so that the same message may then remove the object.
    for thing in message.world.collision_objects:
        edit.change_object(thing)
    return edit.snapshot


class Edit:
    """A copy of a snapshot, to change."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.scene, self._frames = snapshot.scene.copy(), dict(snapshot.frames)
        self.snapshot = replace(snapshot, scene=self.scene, frames=self._frames)
        self._root = snapshot.model_frame

    def change_object(self, message: CollisionObject) -> None:
        name, scene = message.id, self.scene
        if message.operation == CollisionObject.REMOVE:
            for gone in self._named(name, scene.objects):
                scene.remove(gone)
                self._forget_subframes(gone)
        elif name in scene.attached:
            raise Error(f"{name} is attached to the arm. Detach it first.")
        elif message.operation == CollisionObject.MOVE:
            scene.move(name, self._pose_in(self._root, message), self._root)
        else:
            shapes, pose = self._built(message, self._root)
            scene.add(name, shapes, pose, self._root)

    def change_attached(self, message: AttachedCollisionObject) -> None:
        thing, link, scene = message.object, message.link_name, self.scene
        name = thing.id
        if thing.operation == CollisionObject.REMOVE:
            held = {n: s for n, s in scene.attached.items() if link in ("", s.frame)}
            for gone in self._named(name, held):
                scene.add(gone, held[gone].shapes, self._lying(self._root, gone), self._root)
            return
        if link not in self.snapshot.cell.robot.arm.tree.links:
            raise UnknownLink(f"{name} cannot be attached to '{link:.80}', which is no link.")
        old = scene.attached.get(name) or scene.objects.get(name)
        touched, mass = set(message.touch_links), message.weight
        if old is not None and thing.operation != CollisionObject.ADD:
            touched, mass = touched | old.touch_links, mass or old.mass
        if old is not None and thing.operation == CollisionObject.MOVE:
            shapes, pose = list(old.shapes), self._pose_in(link, thing)
        elif old is not None and not (thing.primitives or thing.meshes or thing.planes):
            shapes, pose = list(old.shapes), self._lying(link, name)
        else:
            shapes, pose = self._built(thing, link)
        scene.attach(name, link, shapes, pose, touched, mass)

    def add_frame(self, message: Any) -> None:
        """As MoveIt writes these, the frame is the header's, and the model's frame the child."""
        frame, parent = message.header.frame_id, message.child_frame_id
        if (frame and not self.snapshot.knows(frame)) or frame in self._frames:
            move = message.transform
            pose = read_pose(move.translation, move.rotation, f"The transform of {frame}")
            self._frames[frame] = self._root, self._between(self._root, parent) @ pose

    def replace_matrix(self, matrix: Any) -> None:
        names, rows = matrix.entry_names, [row.enabled for row in matrix.entry_values]
        if [len(row) for row in rows] != [len(names)] * len(names):
            raise Error("The allowed collision matrix must have a row and a column for each name.")
        for pair in self.scene.allowed:
            self.scene.allow(min(pair), max(pair), allowed=False)
        table = np.array(rows, bool).reshape(len(names), len(names)) | np.eye(
            len(names), dtype=bool
        )
        for i, j in np.argwhere(np.triu(table & table.T, 1)):
            self.scene.allow(names[i], names[j])
        for name, free in zip(matrix.default_entry_names, matrix.default_entry_values):
            if free and (name not in names or table[names.index(name)].all()):
                self.scene.allow(name, ANYTHING)  # an entry of its own overrules a default

    def _built(self, message: CollisionObject, frame: str) -> tuple[list[Shape], Array]:
        """The shapes and pose in `frame` that an ADD or an APPEND leaves the object with."""
        name = message.id
        if message.operation not in (CollisionObject.ADD, CollisionObject.APPEND):
            raise Error(f"{name} is unknown, or its operation is.")
        if name in self.snapshot.cell.robot.arm.tree.links or name in ("tool", "world"):
            raise Error(f"The object {name} has the name of a part of the robot. Rename it.")
        if len(message.subframe_names) != len(message.subframe_poses):
            raise Error(f"{name} needs one pose for each subframe.")
        shapes, pose, shift = read_shapes(message), self._pose_in(frame, message), np.eye(4)
        if len(shapes) == 1 and np.array_equal(placed(message.pose, name), shift):
            # As in MoveIt, a lone shape's pose stands in for a missing one, and MOVE replaces it.
            pose, shapes = pose @ shapes[0].pose, [replace(shapes[0], pose=np.eye(4))]
        old = self.scene.objects.get(name) or self.scene.attached.get(name)
        if message.operation == CollisionObject.APPEND and old is not None and shapes:
            kept = self._lying(frame, name)
            shift, pose = np.linalg.inv(kept) @ pose, kept
            shapes = [*old.shapes, *(shape.moved(shift) for shape in shapes)]
        else:
            self._forget_subframes(name)
        for subframe, own in zip(message.subframe_names, message.subframe_poses):
            self._frames[f"{name}/{subframe}"] = name, shift @ placed(own, name)
        return shapes, pose

    def _pose_in(self, frame: str, message: CollisionObject) -> Array:
        return self._between(frame, message.header.frame_id) @ placed(message.pose, message.id)

    def _lying(self, frame: str, name: str) -> Array:
        return np.linalg.inv(self.snapshot.pose_of(frame)) @ self.snapshot.pose_of_object(name)

    def _between(self, target: str, source: str) -> Array:
        if (source or self._root) == target:
            return np.eye(4)
        return np.linalg.inv(self.snapshot.pose_of(target)) @ self.snapshot.pose_of(source)

    def _forget_subframes(self, name: str) -> None:
        for frame in [frame for frame, (parent, _) in self._frames.items() if parent == name]:
            del self._frames[frame]

    @staticmethod
    def _named(name: str, things: Any) -> list[str]:
        """No name means all of them."""
        if name and name not in things:
            raise UnknownName("object", name, list(things)[:50])
        return [name] if name else list(things)

"""The scene and the joints as a node knows them, and snapshots of both for one request."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..errors import Error
from ..files.cell import Cell
from ..inputs import Array
from ..kinematics.solver import IKSolver
from ..model.links import Linkage, place_links
from ..model.robot import Robot
from ..planning.planner import Planner
from ..planning.probe import body_poses
from ..planning.scene import WORLD, Scene

_DEADBAND = 2e-4  # radians or metres of a joint outside the chain, below which it has not moved
Joints = tuple[tuple[str, float], ...]


class UnknownFrame(Error):
    """Neither the robot, the cell, the scene nor TF has the frame."""


class UnknownLink(Error):
    """No link has the name, or it cannot be put on a pose."""


def no_transforms(target: str, source: str) -> Array:
    raise UnknownFrame(f"Unknown frame '{source:.80}', and without tf2_ros no other can be found.")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It never changes, and nor does its scene, so any thread may use it."""

    cell: Cell
    scene: Scene
    q: Array
    others: Joints  # the values of the joints outside the chain
    frames: Mapping[str, tuple[str, Array]] = field(default_factory=dict)  # parents and poses
    transform: Callable[[str, str], Array] = no_transforms  # the pose of a source in a target

    @property
    def model_frame(self) -> str:
        return self.cell.robot.arm.tree.root

    @property
    def joints(self) -> dict[str, float]:
        return dict(zip(self.cell.robot.joint_names, self.q.tolist())) | dict(self.others)

    def with_joints(self, values: Mapping[str, float]) -> "Snapshot":
        """Names that the robot lacks are left out."""
        names = self.cell.robot.limits.joint_names
        q = np.array([values.get(name, old) for name, old in zip(names, self.q.tolist())])
        others = tuple(
            (name, old if abs(values.get(name, old) - old) < _DEADBAND else values[name])
            for name, old in self.others
        )
        return Snapshot(self.cell, self.scene, q, others, self.frames, self.transform)

    def planner(self, robot: Robot | None = None, solver: IKSolver | None = None) -> Planner:
        """One of its own, for one thread."""
        return _planner(robot or self.cell.robot, self.scene, self.others, solver)

    @property
    def shared_planner(self) -> Planner:
        """For the node's own thread."""
        return _shared_planner(self.cell.robot, self.scene, self.others, None)

    def pose_of(self, frame: str) -> Array:
        """In the base frame: a link, the world, a work object, an object, or any frame of TF."""
        frame = frame.removeprefix("/") or self.model_frame
        if (placement := self._placement(frame)) is None:
            return self.pose_of(self.model_frame) @ self.transform(self.model_frame, frame)
        return self._in_base(placement)

    def pose_of_object(self, name: str) -> Array:
        """As `pose_of`, even if a work object or a tool has the same name."""
        if (placement := self._object_placement(name)) is None:
            raise UnknownFrame(f"The frame in which {name} is placed is unknown.")
        return self._in_base(placement)

    def _in_base(self, placement: tuple[int, Array]) -> Array:
        body, pose = placement
        return self._bodies[body] @ pose if body else pose

    def on_tip(self, link: str) -> Array:
        """The pose in the tip's frame of a link, tool or held object that is rigid with it."""
        robot = self.cell.robot
        if link in ("", robot.tip):
            return np.eye(4)
        body, pose = self._placement(link) or (0, np.eye(4))
        if body != len(robot.arm.joints):
            raise UnknownLink(f"'{link:.80}' is no link that is fixed to the tip, {robot.tip}.")
        return np.linalg.inv(self._linkage.links[robot.tip].pose) @ pose

    def knows(self, frame: str) -> bool:
        return self._placement(frame) is not None

    def _placement(self, frame: str) -> tuple[int, Array] | None:
        linkage, cell = self._linkage, self.cell
        if frame == WORLD or frame in cell.work_objects:
            return 0, np.linalg.inv(linkage.pose_base_in_world) @ cell.work_objects.get(
                frame, np.eye(4)
            )
        if frame in linkage.links:
            return linkage.links[frame]
        if frame in cell.tools:
            return _carried(self._placement(cell.robot.tip), cell.tools[frame].tcp)
        if frame in self.frames:
            parent, pose = self.frames[frame]
            return _carried(self._object_placement(parent) or self._placement(parent), pose)
        return self._object_placement(frame)

    def _object_placement(self, name: str) -> tuple[int, Array] | None:
        thing = self.scene.objects.get(name) or self.scene.attached.get(name)
        if thing is None or thing.frame in self.scene.objects:
            return None
        return _carried(self._placement(thing.frame or self.cell.robot.base), thing.pose)

    @property
    def _linkage(self) -> Linkage:
        return _linkage(self.cell.robot, self.others)

    @cached_property
    def _bodies(self) -> Array:
        """The chain's come from the robot itself, which applies its calibration."""
        robot, linkage, last = self.cell.robot, self._linkage, len(self.cell.robot.arm.joints)
        poses = body_poses(linkage.rows, self.q[None].copy())[0]
        poses[:last] = robot.body_poses(self.q)[:last]
        poses[last] = robot.fk(self.q) @ np.linalg.inv(linkage.links[robot.tip].pose @ robot.tcp)
        return poses


def _carried(parent: tuple[int, Array] | None, pose: Array) -> tuple[int, Array] | None:
    return None if parent is None else (parent[0], parent[1] @ pose)


@lru_cache(maxsize=8)
def _linkage(robot: Robot, others: Joints) -> Linkage:
    return place_links(robot, dict(others))


def _planner(robot: Robot, scene: Scene, others: Joints, solver: IKSolver | None) -> Planner:
    scene = scene.copy()
    scene.set_joints(dict(others))
    return Planner(robot, scene, solver)


_shared_planner = lru_cache(maxsize=2)(_planner)


class World:
    def __init__(self, cell: Cell, transform: Callable[[str, str], Array] = no_transforms) -> None:
        robot, scene = cell.robot, Scene() if cell.scene is None else cell.scene
        others = tuple(
            (joint.name, scene.joints.get(joint.name, 0.0))
            for joint in robot.arm.tree.joints_outward()
            if joint.kind in ("revolute", "continuous", "prismatic")
            and joint.leader is None
            and joint.name not in robot.joint_names
        )
        q = np.clip(0, robot.limits.lower, robot.limits.upper)
        self._latest = Snapshot(cell, scene, q, others, {}, transform)
        self._reported: dict[str, float] = {}

    def on_joints(self, message: Any) -> None:
        """Take in a JointState. The work is left until a snapshot is wanted."""
        if len(message.name) == len(message.position):
            self._reported.update(zip(message.name, message.position))

    def snapshot(self) -> Snapshot:
        if self._reported:
            reported, self._reported = self._reported, {}
            finite = {name: value for name, value in reported.items() if math.isfinite(value)}
            self._latest = self._latest.with_joints(finite)
        return self._latest

    def adopt(self, changed: Snapshot, with_joints: bool) -> None:
        """Make a changed snapshot's scene the current one."""
        scene, frames = changed.scene, changed.frames
        self._latest = changed if with_joints else replace(self._latest, scene=scene, frames=frames)


def compile_kernels() -> None:
    """Those for frames and for single configurations. Any robot will do."""
    scene = Scene()
    scene.add_sphere("ball", 0.1)
    snapshot = World(Cell(Robot.load("irb140"), scene=scene)).snapshot()
    snapshot.pose_of("tool0")
    snapshot.planner().is_clear(snapshot.q)
    snapshot.planner().contacts(snapshot.q)

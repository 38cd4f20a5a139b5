"""Where each link of the URDF is, on the bodies that move with the arm's joints."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..errors import UnknownName
from ..inputs import Array
from .arm import z_along
from .poses import pose_from
from .robot import Robot
from .urdf import Joint
from .vectors import packed

PARENT = 16  # the column after a chain's own


class Placement(NamedTuple):
    body: int  # 0 is the base, and k moves with row k - 1
    pose: Array  # in that body's frame


class Linkage(NamedTuple):
    """`rows` are the chain's, then those of side joints that mimic it, with a PARENT body."""

    rows: Array
    links: dict[str, Placement]
    pose_base_in_world: Array


def place_links(robot: Robot, values: Mapping[str, float]) -> Linkage:
    """Joints outside the chain stand at `values`, or follow their leaders, or stand at zero."""
    arm, tree, names = robot.arm, robot.arm.tree, robot.joint_names
    joints = list(tree.joints_outward())
    for unknown in values.keys() - {joint.name for joint in joints}:
        raise UnknownName("joint", unknown, [joint.name for joint in joints])
    above_base = tree.joints_to(arm.base)
    followers = [j for j in joints if j.leader in names and j not in (*arm.joints, *above_base)]
    moving = [*arm.joints, *followers]
    poses, bodies = {tree.root: np.eye(4)}, {tree.root: 0}
    for joint in joints:
        poses[joint.child] = poses[joint.parent] @ joint.origin
        if joint in moving:
            bodies[joint.child] = moving.index(joint) + 1
        else:
            bodies[joint.child] = bodies[joint.parent]
            poses[joint.child] = poses[joint.child] @ _motion(joint, values)

    frames = [poses[arm.base], *(poses[joint.child] @ z_along(joint.axis) for joint in moving)]
    inverses = np.linalg.inv(frames)
    rows = [[*row, k] for k, row in enumerate(robot.chain[:-1])]
    for joint in followers:
        parent, driver = bodies[joint.parent], names.index(str(joint.leader))
        origin = packed(inverses[parent] @ frames[bodies[joint.child]])
        slides = joint.kind == "prismatic"
        rows.append([*origin, slides, driver, joint.multiplier, joint.offset, parent])
    links = {name: Placement(k, inverses[k] @ poses[name]) for name, k in bodies.items()}
    carried = np.linalg.inv(arm.pose_base_in_root) @ poses[arm.base]  # by a rail under the base
    return Linkage(np.array(rows, dtype=float), links, robot.mounting @ carried)


def _motion(joint: Joint, values: Mapping[str, float]) -> Array:
    value = values.get(joint.name, 0.0)
    if joint.leader is not None and (joint.leader in values or joint.name not in values):
        value = joint.multiplier * values.get(joint.leader, 0.0) + joint.offset
    if not value or joint.kind in ("fixed", "floating", "planar"):
        return np.eye(4)
    if joint.kind == "prismatic":
        return pose_from(value * joint.axis)
    return z_along(joint.axis) @ pose_from(rpy=(0, 0, value)) @ z_along(joint.axis).T

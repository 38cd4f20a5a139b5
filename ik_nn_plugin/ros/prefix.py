"""One arm among several: a prefix before the name of each of its links and joints."""

import re
from dataclasses import replace
from xml.etree.ElementTree import tostring

from ..errors import Error
from ..files.cell import Cell
from ..model.robot import Robot
from ..model.urdf import Joint, Tree, parse_xml
from ..planning.scene import WORLD, Scene

_NAMED = ("link", "joint", "passive_joint")  # the elements of a URDF or SRDF whose name changes
_REFERENCES = (
    *("link", "joint", "link1", "link2", "reference"),
    *("base_link", "tip_link", "parent_link", "child_link"),
)


def _name(prefix: str, name: str) -> str:
    """All arms share the world."""
    return name if name == WORLD else prefix + name


def prefixed_xml(content: str | bytes, prefix: str) -> str:
    root = parse_xml(content, "The description")
    for element in root.iter():
        for key in (*_REFERENCES, *["name"] * (element.tag in _NAMED)):
            if key in element.attrib:
                element.set(key, _name(prefix, element.attrib[key]))
    return tostring(root, "unicode")


def prefixed_cell(cell: Cell, prefix: str) -> Cell:
    if not prefix:
        return cell
    if not re.fullmatch(r"\w[\w/-]*", prefix):
        raise Error(f"The prefix must be letters, digits, _, - and /, not '{prefix:.80}'.")
    tools = {name: _robot(robot, prefix) for name, robot in cell.tools.items()}
    scene = cell.scene and _scene(cell.scene, cell.robot, prefix)
    return replace(cell, robot=_robot(cell.robot, prefix), tools=tools, scene=scene)


def _robot(robot: Robot, prefix: str) -> Robot:
    def new(name: str) -> str:
        return _name(prefix, name)

    def joint(old: Joint) -> Joint:
        name, leader = new(old.name), old.leader and new(old.leader)
        return replace(old, name=name, leader=leader, parent=new(old.parent), child=new(old.child))

    arm, old, pairs = robot.arm, robot.arm.tree, robot.unchecked_pairs
    links = {new(name): replace(body, name=new(name)) for name, body in old.links.items()}
    above = {new(name): joint(each) for name, each in old.joint_above.items()}
    arm = replace(
        arm,
        base=new(arm.base),
        tip=new(arm.tip),
        joints=tuple(above[new(each.child)] for each in arm.joints),
        bodies=tuple(replace(body, name=new(body.name)) for body in arm.bodies),
        tree=Tree(old.name, new(old.root), links, above),
    )
    return replace(
        robot,
        urdf=prefixed_xml(robot.urdf, prefix),
        arm=arm,
        limits=replace(robot.limits, joint_names=tuple(map(new, robot.joint_names))),
        unchecked_pairs=pairs and frozenset(frozenset(map(new, pair)) for pair in pairs),
    )


def _scene(old: Scene, robot: Robot, prefix: str) -> Scene:
    def new(name: str) -> str:
        return _name(prefix, name) if name in robot.arm.tree.links else name

    scene = Scene(old.margin)
    for name, thing in old.objects.items():
        scene.add(name, thing.shapes, thing.pose, new(thing.frame))
    for name, held in old.attached.items():
        touched = map(new, held.touch_links)
        scene.attach(name, new(held.frame), held.shapes, held.pose, touched, held.mass)
    for pair in old.allowed:
        scene.allow(new(min(pair)), new(max(pair)))
    scene.set_joints({prefix + name: value for name, value in old.joints.items()})
    return scene

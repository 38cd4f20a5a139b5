"""The names under which MoveIt's clients know the arm."""

from functools import lru_cache
from xml.etree.ElementTree import Element, SubElement, tostring

from ...model.robot import Robot
from ...model.urdf import parse_xml
from .codes import Codes, Refusal

_USUAL_NAMES = ("manipulator", "arm")


def semantic_description(robot: Robot, srdf: str) -> str:
    """The SRDF, or where there is none, one with the arm as its group."""
    if srdf:
        return srdf
    root = Element("robot", name=robot.name)
    group = SubElement(root, "group", name=_USUAL_NAMES[0])
    SubElement(group, "chain", base_link=robot.base, tip_link=robot.tip)
    return tostring(root, "unicode")


@lru_cache(maxsize=2)
def group_names(robot: Robot, srdf: str) -> tuple[str, ...]:
    """The groups whose moving joints are exactly the arm's."""
    if not srdf:
        return _USUAL_NAMES
    tree, groups = robot.arm.tree, parse_xml(srdf, "The SRDF").findall("group")
    moving = {j.name for j in tree.joints_outward() if j.kind != "fixed" and j.leader is None}

    def above(link: str | None) -> set[str]:
        return {joint.name for joint in tree.joints_to(link)} if link in tree.links else set()

    joints: dict[str, set[str]] = {}
    for group in groups * 2:  # twice, for those that include a later one
        own = joints.setdefault(group.get("name", ""), set())
        for member in group:
            name = member.get("name", "")
            if member.tag == "chain":
                own |= above(member.get("tip_link")) - above(member.get("base_link"))
            elif member.tag == "link" and name in tree.joint_above:
                own.add(tree.joint_above[name].name)
            else:
                own |= joints.get(name, set()) if member.tag == "group" else {name}
    return tuple(name for name, own in joints.items() if own & moving == set(robot.joint_names))


def require_group(name: str, robot: Robot, srdf: str) -> None:
    if name not in (names := group_names(robot, srdf)):
        known = ", ".join(names) or "none, for the SRDF has no group of exactly the arm's joints"
        raise Refusal(Codes.INVALID_GROUP_NAME, f"Unknown group '{name:.80}'. The arm's: {known}.")

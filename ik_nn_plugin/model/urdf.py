"""Reading URDF text into a tree of links and joints."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array
from .parts import SIZE_NAMES, Body, Shape, mass_moments
from .poses import pose_from

MAX_MEGABYTES = 20
MAX_LINKS = 10_000
JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")


@dataclass(frozen=True, eq=False)
class Joint:
    """A URDF joint. Limits that the file does not know are infinite."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array
    lower: float = -math.inf
    upper: float = math.inf
    velocity: float = math.inf
    effort: float = math.inf
    leader: str | None = None  # of a mimic joint: position = multiplier * leader + offset
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Tree:
    name: str
    root: str
    links: dict[str, Body]
    joint_above: dict[str, Joint]  # by child link

    def joints_to(self, link: str) -> list[Joint]:
        """The joints from the root to `link`."""
        if link not in self.links:
            raise UnknownName("link", link, self.links)
        joints = []
        while link != self.root:
            joints.append(self.joint_above[link])
            link = joints[-1].parent
        return joints[::-1]

    def joints_outward(self) -> Iterator[Joint]:
        """Every joint that hangs from the root, each after its parent's."""
        below: dict[str, list[Joint]] = {}
        for joint in self.joint_above.values():
            below.setdefault(joint.parent, []).append(joint)
        pending = [self.root]
        while pending:
            for joint in below.get(pending.pop(), []):
                yield joint
                pending.append(joint.child)


def parse_xml(content: str | bytes, source: str) -> Element:
    """The <robot> element of a URDF, xacro or SRDF document."""
    if len(content) > MAX_MEGABYTES * 10**6:
        raise Error(f"{source} is larger than the limit of {MAX_MEGABYTES} MB.")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Error(f"{source} is not valid XML: {error}.") from None
    if root.tag != "robot":
        raise Error(f"{source} must have <robot> as its top element, not <{root.tag}>.")
    return root


def read_tree(robot: Element) -> Tree:
    if len(robot.findall("link")) > MAX_LINKS:
        raise Error(f"The URDF has more than the limit of {MAX_LINKS:,} links.")
    links = {name: _link(name, element) for name, element in _named(robot, "link").items()}
    joint_above: dict[str, Joint] = {}
    for name, element in _named(robot, "joint").items():
        joint = _joint(name, element)
        for link in (joint.parent, joint.child):
            if link not in links:
                raise UnknownName(f"link in URDF joint {name}:", link, links)
        if joint.child in joint_above:
            raise Error(f"URDF link {joint.child} is the child of two joints; it must have one.")
        joint_above[joint.child] = joint
    roots = [name for name in links if name not in joint_above]
    if len(roots) != 1:
        raise Error(f"The URDF must have one root link, but has: {', '.join(roots) or 'none'}.")
    tree = Tree(robot.get("name", "robot"), roots[0], links, joint_above)
    for looped in joint_above.keys() - {joint.child for joint in tree.joints_outward()}:
        raise Error(f"URDF link {looped} hangs from a loop of joints; the links must form a tree.")
    return tree


def _named(robot: Element, tag: str) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    for element in robot.findall(tag):
        name = element.get("name")
        if not name:
            raise Error(f"The URDF has a <{tag}> without a name.")
        if name in elements:
            raise Error(f"The URDF has two {tag}s named {name}.")
        elements[name] = element
    return elements


def _numbers(
    element: Element | None, attribute: str, where: str, default: tuple[float, ...] | int
) -> tuple[float, ...]:
    """An attribute's numbers. `default` is their count where the attribute is required."""
    text = None if element is None else element.get(attribute)
    if text is None and isinstance(default, tuple):
        return default
    count = default if isinstance(default, int) else len(default)
    try:
        values = tuple(map(float, (text or "").split()))
    except ValueError:
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = "a number" if count == 1 else f"{count} numbers separated by spaces"
        found = "missing" if text is None else f"'{text:.80}'"
        raise Error(f"{where}: {attribute} must be {wanted}, with decimal points, but is {found}.")
    return values


def _origin(element: Element, where: str) -> Array:
    origin = element.find("origin")
    return pose_from(*(_numbers(origin, key, where, (0.0, 0.0, 0.0)) for key in ("xyz", "rpy")))


def _link(name: str, element: Element) -> Body:
    where = f"URDF link {name}"
    inertial = element.find("inertial")
    shapes = tuple(
        _shape(geometry, _origin(collision, where), where)
        for collision in element.findall("collision")
        for geometry in collision.findall("geometry/*")
    )
    if inertial is None or not len(inertial):
        return Body(name, None, shapes)
    (mass,) = _numbers(inertial.find("mass"), "value", f"{where}, <mass>", 1)
    if mass < 0:
        raise Error(f"{where} has a negative mass, {mass:g}.")
    xx, xy, xz, yy, yz, zz = (
        _numbers(inertial.find("inertia"), key, where, (0.0,))[0]
        for key in ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
    )
    tensor = [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]
    return Body(name, mass_moments(mass, _origin(inertial, where), tensor), shapes)


def _shape(geometry: Element, pose: Array, where: str) -> Shape:
    if geometry.tag not in SIZE_NAMES:
        scale = _numbers(geometry, "scale", where, (1.0, 1.0, 1.0))
        return Shape(geometry.tag, scale, pose, geometry.get("filename", ""))
    count = 3 if geometry.tag == "box" else 1
    size = (v for key in SIZE_NAMES[geometry.tag] for v in _numbers(geometry, key, where, count))
    return Shape(geometry.tag, tuple(size), pose)


def _joint(name: str, element: Element) -> Joint:
    where = f"URDF joint {name}"
    kind = element.get("type", "").strip().lower()
    if kind not in JOINT_TYPES:
        raise UnknownName(f"type of {where}:", kind, JOINT_TYPES)
    parent, child = (_reference(element, tag, "link", where) for tag in ("parent", "child"))
    axis = np.array(_numbers(element.find("axis"), "xyz", f"{where}, <axis>", (1.0, 0.0, 0.0)))
    placement = (name, kind, parent, child, _origin(element, where))
    if kind in ("fixed", "floating", "planar"):
        return Joint(*placement, axis)
    if not np.linalg.norm(axis) > 1e-9:
        raise Error(f"{where} has a zero axis.")

    limit = element.find("limit")
    if limit is None and kind != "continuous":
        raise Error(f"{where} is {kind}, so it needs a <limit>.")
    lower, upper, velocity, effort = (
        _numbers(limit, key, f"{where}, <limit>", (0.0,))[0]
        for key in ("lower", "upper", "velocity", "effort")
    )
    if kind == "continuous":
        lower, upper = -math.inf, math.inf
    mimic = element.find("mimic")
    return Joint(
        *placement,
        axis / np.linalg.norm(axis),
        lower,
        upper,
        abs(velocity) or math.inf,
        abs(effort) or math.inf,
        None if mimic is None else _reference(element, "mimic", "joint", where),
        _numbers(mimic, "multiplier", where, (1.0,))[0],
        _numbers(mimic, "offset", where, (0.0,))[0],
    )


def _reference(element: Element, tag: str, attribute: str, where: str) -> str:
    child = element.find(tag)
    if child is None or not child.get(attribute):
        raise Error(f'{where} needs <{tag} {attribute}="..."/>.')
    return child.attrib[attribute]

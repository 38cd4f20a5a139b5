"""Cutting one serial arm out of a URDF's tree."""

from collections.abc import Collection
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import Error
from ..inputs import Array
from .parts import Body
from .urdf import Joint, Tree

MAX_JOINTS = 32


@dataclass(frozen=True, eq=False)
class Arm:
    """The moving joints from base to tip. Each has a frame whose z is its axis."""

    base: str
    tip: str
    joints: tuple[Joint, ...]  # mimic joints included
    origins: Array  # (joints + 1, 4, 4): each joint's frame at zero in the one before; the tip's
    bodies: tuple[Body, ...]  # what stands with the base, then what each joint carries
    pose_base_in_root: Array
    tree: Tree


def cut_arm(tree: Tree, base: str | None, tip: str | None) -> Arm:
    """Links outside the chain ride on the link that carries them, with their joints at zero."""
    base, tip = base or tree.root, tip or _obvious_tip(tree)
    joints = _moving_joints(tree, base, tip)
    at_zero = {tree.root: np.eye(4)}
    carrier = {tree.root: 0}
    for joint in tree.joints_outward():
        at_zero[joint.child] = at_zero[joint.parent] @ joint.origin
        carrier[joint.child] = joints.index(joint) + 1 if joint in joints else carrier[joint.parent]

    frames = [at_zero[base], *(at_zero[j.child] @ z_along(j.axis) for j in joints), at_zero[tip]]
    inverses = np.linalg.inv(frames[:-1])
    bodies = [Body(name, None) for name in (base, *(joint.child for joint in joints))]
    for name, link in tree.links.items():
        k = carrier[name]
        bodies[k] = bodies[k].carrying(link, inverses[k] @ at_zero[name])
    origins = inverses @ frames[1:]
    return Arm(base, tip, tuple(joints), origins, tuple(bodies), at_zero[base], tree)


def srdf_chain(srdf: Element, base: str | None, tip: str | None) -> tuple[str | None, str | None]:
    """Base and tip: those given, and otherwise those of the SRDF's one chain."""
    chains = {(c.get("base_link"), c.get("tip_link")) for c in srdf.findall("group/chain")}
    if len(chains) > 1 and tip is None:
        tips = ", ".join(sorted(str(chain[1]) for chain in chains))
        raise Error(f"The SRDF has several chains. Name the tip link: {tips}.")
    matching = [chain for chain in chains if len(chains) == 1 or chain[1] == tip]
    chain_base, chain_tip = matching[0] if len(matching) == 1 else (None, None)
    return base or chain_base, tip or chain_tip


def srdf_exceptions(srdf: Element, links: Collection[str]) -> frozenset[frozenset[str]]:
    """The pairs of links that the SRDF does not want checked against each other."""

    def pairs(tag: str) -> set[frozenset[str]]:
        return {frozenset((e.get("link1", ""), e.get("link2", ""))) for e in srdf.findall(tag)}

    unchecked = [e.get("link", "") for e in srdf.findall("disable_default_collisions")]
    defaults = {frozenset((link, other)) for link in unchecked for other in links}
    return frozenset(defaults - pairs("enable_collisions") | pairs("disable_collisions"))


def _moving_joints(tree: Tree, base: str, tip: str) -> list[Joint]:
    to_base, to_tip = tree.joints_to(base), tree.joints_to(tip)
    if any(joint.kind != "fixed" and joint not in to_tip for joint in to_base):
        raise Error(f"The tip link {tip} does not hang from the base link {base}.")
    joints = [joint for joint in to_tip if joint.kind != "fixed" and joint not in to_base]
    if not 0 < len(joints) <= MAX_JOINTS:
        raise Error(
            f"An arm needs 1 to {MAX_JOINTS} moving joints, but from {base} to {tip} "
            f"there are {len(joints)}."
        )
    leaders = [joint.name for joint in joints if joint.leader is None]
    for joint in joints:
        if joint.kind in ("floating", "planar"):
            raise Error(f"Joint {joint.name} is {joint.kind}. Choose a base link beyond it.")
        if joint.leader is not None and joint.leader not in leaders:
            raise Error(f"Joint {joint.name} mimics {joint.leader}, which does not drive this arm.")
    return joints


def _obvious_tip(tree: Tree) -> str:
    """ROS-Industrial's `tool0`, or the only end of the longest chain, or where it forks."""
    marked = [name for name in tree.links if name.endswith("tool0")]
    if len(marked) == 1:
        return marked[0]
    depth = {tree.root: 0}
    for joint in tree.joints_outward():
        depth[joint.child] = depth[joint.parent] + (joint.kind != "fixed")
    parents = {joint.parent for joint in tree.joint_above.values()}
    deepest = max(depth.values())
    ends = [name for name in tree.links if name not in parents and depth[name] == deepest]
    routes = [[tree.root, *(joint.child for joint in tree.joints_to(end))] for end in ends[:100]]
    fork = [links[0] for links in zip(*routes) if len(set(links)) == 1][-1]
    if marked or 2 * depth[fork] < deepest:
        raise Error(f"The URDF has several arms. Name the tip link: {', '.join(marked or ends)}.")
    return fork


def z_along(axis: Array) -> Array:
    """A rotation whose z is `axis`, exact where that is a coordinate axis."""
    x = np.cross(np.eye(3)[np.argmin(np.abs(axis))], axis)
    x /= np.linalg.norm(x)
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([x, np.cross(axis, x), axis])
    return pose

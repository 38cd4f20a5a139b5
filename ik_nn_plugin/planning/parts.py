"""The arm as trees of spheres, and which of them must be kept apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, Indices
from ..model.chain import DRIVER, MULTIPLIER, OFFSET, ORIGIN, SLIDES
from ..model.links import PARENT, Linkage, place_links
from ..model.meshes import solid
from ..model.parts import Body, Shape, mass_moments
from ..model.robot import Robot
from .cover import FINE_SHARE, LINK_SHARE, cover
from .descent import EACH, FOUND
from .hierarchy import LINK, RADIUS, sphere_tree
from .obstacles import pack_obstacles
from .probe import LEVERS, MAX_BODIES, PLAY, TOUCHING, World, search_each
from .scene import ANYTHING, Solid

TOOL = "tool"
Pairs = frozenset[frozenset[str]]
_TOLERANCE = 4  # the column after a sphere's radius
_STANDING = 0.003  # metres that the base may sink into what it stands on
_FEW_SAMPLES, _MANY_SAMPLES = 128, 2000  # configurations, for what often and what always touches
_DOUBT = 0.06  # a share of configurations


class Piece(NamedTuple):
    """A link, the tool or an attached object, with its shapes and spheres in its body's frame."""

    name: str
    body: int
    shapes: list[Shape]
    spheres: Array


@dataclass(frozen=True, eq=False)
class Parts:
    """Pieces on one body that may touch the same things are joined into one part."""

    robot: Robot  # with the attached masses
    linkage: Linkage
    pieces: list[Piece]
    spheres: Array
    owners: Indices  # the piece of each leaf's member
    moving: Array  # rows for World.parts
    moving_names: list[str]  # a piece of each
    standing: Array  # the same for the base, shrunk so that it may stand on something
    standing_names: list[str]
    pairs: Array
    allowed: Pairs
    levers: Array  # the most metres that any sphere moves, for a unit of each joint


def may_touch(allowed: Pairs, first: str, second: str) -> bool:
    pairs = ((first, second), (first, ANYTHING), (second, ANYTHING))
    return any(frozenset(pair) in allowed for pair in pairs)


@lru_cache(maxsize=8)
def arm_parts(
    robot: Robot,
    attached: tuple[tuple[str, Solid], ...],
    joints: tuple[tuple[str, float], ...],
    allowed: Pairs,
) -> Parts:
    linkage = place_links(robot, dict(joints))
    if len(linkage.rows) >= MAX_BODIES:
        raise Error(
            f"Collision checks take at most {MAX_BODIES - 1} joints that move with the arm."
        )
    pieces = _pieces(robot, linkage, dict(attached))
    allowed |= {frozenset((n, link)) for n, s in attached for link in (s.frame, *s.touch_links)}
    checked = _checked_pairs(robot, linkage, pieces, allowed)
    names = {*linkage.links, *(piece.name for piece in pieces)}
    groups: dict[object, list[int]] = {}
    for k, piece in enumerate(pieces):
        others = frozenset(a + b - k for a, b in checked if k in (a, b))
        obstacles = frozenset(n for pair in allowed if piece.name in pair for n in pair - names)
        groups.setdefault((piece.body, others, obstacles), []).append(k)
    forest = _Forest(robot, linkage, pieces)
    roots = {members[0]: forest.plant(members) for members in groups.values()}
    moving = [k for k in reversed(roots) if pieces[k].body]  # the tip is the likeliest to collide
    standing = [k for k, piece in enumerate(pieces) if not piece.body]
    rows = forest.table([(roots[k], None) for k in moving])
    return Parts(
        robot=_loaded(robot, linkage, attached),
        linkage=linkage,
        pieces=pieces,
        moving=rows,
        moving_names=[pieces[k].name for k in moving],
        standing=forest.table([(forest.plant([k], _shrunk), None) for k in standing]),
        standing_names=[pieces[k].name for k in standing],
        pairs=forest.table([(roots[a], roots[b]) for a, b in checked if a in roots and b in roots]),
        spheres=np.vstack(forest.trees),
        owners=np.array(forest.owners),
        allowed=allowed,
        levers=rows[:, LEVERS:].max(axis=0),
    )


def _piece(name: str, body: int, shapes: list[Shape], share: float) -> Piece:
    return Piece(name, body, shapes, np.vstack([cover(shape, share, name) for shape in shapes]))


def _pieces(robot: Robot, linkage: Linkage, attached: dict[str, Solid]) -> list[Piece]:
    pieces = []
    for name, link in robot.arm.tree.links.items():
        body, pose = linkage.links[name]
        if shapes := [solid(s, f"link {name}", robot.folder).moved(pose) for s in link.shapes]:
            pieces.append(_piece(name, body, shapes, LINK_SHARE))
    if not any(piece.body for piece in pieces):
        raise Error(
            f"{robot.name} has no <collision> shapes on its moving links, so nothing can say "
            "whether it is clear. Add them to its URDF."
        )
    if shapes := [solid(s, "the tool").moved(robot.arm.origins[-1]) for s in robot.tool.shapes]:
        pieces.append(_piece(TOOL, len(robot.arm.joints), shapes, FINE_SHARE))
    for name, held in attached.items():
        if held.frame not in linkage.links:
            raise UnknownName(f"link to attach {name} to:", held.frame, linkage.links)
        body, pose = linkage.links[held.frame]
        pieces.append(_piece(name, body, held.placed(pose), FINE_SHARE))
    return sorted(pieces, key=lambda piece: piece.body)


def _loaded(robot: Robot, linkage: Linkage, attached: tuple[tuple[str, Solid], ...]) -> Robot:
    """Each attached mass is a point, in the middle of its object's spheres."""
    bodies = list(robot.arm.bodies)
    for name, held in attached:
        body, pose = linkage.links[held.frame]
        if held.mass and body >= len(bodies):
            raise Error(f"{name} has mass, but {held.frame} is on a side branch without dynamics.")
        if held.mass and bodies[body].moments is not None:
            spheres = np.vstack([cover(shape, FINE_SHARE, name) for shape in held.placed(pose)])
            centre = np.eye(4)
            centre[:3, 3] = sphere_tree(spheres)[0, :3]
            bodies[body] = bodies[body].carrying(
                Body(name, mass_moments(held.mass, centre)), np.eye(4)
            )
    if bodies == list(robot.arm.bodies):
        return robot
    return replace(robot, arm=replace(robot.arm, bodies=tuple(bodies)))


def _shrunk(spheres: Array) -> Array:
    return np.column_stack(
        [spheres[:, :3], spheres[:, RADIUS] - spheres[:, _TOLERANCE] - _STANDING]
    )


def _checked_pairs(
    robot: Robot, linkage: Linkage, pieces: list[Piece], allowed: Pairs
) -> list[tuple[int, int]]:
    """Pieces that move relative to each other, are not excepted, and do not always touch.

    Those whose spheres often touch where their shapes may not are replaced by finer ones.
    """
    excepted = _neighbours(robot) if robot.unchecked_pairs is None else robot.unchecked_pairs
    pairs = [
        (a, b)
        for (a, first), (b, second) in combinations(enumerate(pieces), 2)
        if first.body != second.body
        and frozenset((first.name, second.name)) not in excepted
        and not may_touch(allowed, first.name, second.name)
    ]
    touching, doubtful = _sampled_contacts(robot, linkage, pieces, pairs, _FEW_SAMPLES)
    for k in {k for pair, share in zip(pairs, doubtful) if share > _DOUBT for k in pair}:
        pieces[k] = _piece(*pieces[k][:3], FINE_SHARE)
    likely = [pair for pair, share in zip(pairs, touching) if share == 1]
    touching, _ = _sampled_contacts(robot, linkage, pieces, likely, _MANY_SAMPLES)
    always = {pair for pair, share in zip(likely, touching) if share == 1}
    return [pair for pair in pairs if pair not in always]


def _sampled_contacts(
    robot: Robot, linkage: Linkage, pieces: list[Piece], pairs: list[tuple[int, int]], count: int
) -> tuple[Array, Array]:
    """The share of configurations in which each pair touches, and does so within its tolerance."""
    if not pairs:
        return np.empty(0), np.empty(0)
    forest = _Forest(robot, linkage, pieces)
    roots = {k: forest.plant([k]) for k in {k for pair in pairs for k in pair}}
    table = forest.table([(roots[a], roots[b]) for a, b in pairs])
    nothing = np.empty((0, 0), bool), pack_obstacles([])
    world = World(linkage.rows, np.vstack(forest.trees), table[:0], table, *nothing)
    lower, upper = sampling_box(robot, np.zeros((1, robot.dof)))
    q = np.random.default_rng(count).uniform(lower, upper, (count, robot.dof))
    tolerances = np.array([piece.spheres[:, _TOLERANCE].max() for piece in pieces])
    depths = tolerances[np.array(pairs)].sum(axis=1)
    touching, deeply = (
        (search_each(world, q, TOUCHING - depth, EACH)[0] < FOUND / 2).mean(axis=0)
        for depth in (0 * depths, depths)
    )
    return touching, touching - deeply


def _neighbours(robot: Robot) -> Pairs:
    """Links with shapes that one joint connects, directly or through links without any."""
    tree = robot.arm.tree
    nearest, pairs = {tree.root: tree.root}, set()
    for joint in tree.joints_outward():
        nearest[joint.child] = nearest[joint.parent]
        if tree.links[joint.child].shapes:
            pairs.add(frozenset((nearest[joint.parent], joint.child)))
            nearest[joint.child] = joint.child
    return frozenset(pairs)


def sampling_box(robot: Robot, ends: Array) -> Array:
    """(2, dof): the position limits; for an endless joint, half a turn beyond the `ends`."""
    box = robot.limits.table[:2]
    if "lower" in robot.limits.complete and "upper" in robot.limits.complete:
        return box
    ends = np.clip(ends, *box)
    return np.where(np.isfinite(box), box, [ends.min(axis=0) - np.pi, ends.max(axis=0) + np.pi])


class _Tree(NamedTuple):
    body: int
    root: int
    levers: dict[int, float]  # by each row of the linkage that moves it
    counter_levers: dict[int, float]  # by each row that turns on its body


class _Forest:
    """Trees of spheres, to be stacked into one table."""

    def __init__(self, robot: Robot, linkage: Linkage, pieces: list[Piece]) -> None:
        self._robot, self._rows, self._pieces = robot, linkage.rows, pieces
        self.trees: list[Array] = []
        self.owners: list[int] = []

    def plant(self, members: list[int], adjust: Callable[[Array], Array] = np.asarray) -> _Tree:
        spheres = adjust(np.vstack([self._pieces[k].spheres for k in members]))
        tree, root, body = (
            sphere_tree(spheres),
            sum(map(len, self.trees)),
            self._pieces[members[0]].body,
        )
        tree[:, LINK] += np.where(tree[:, LINK] > 0, root, -len(self.owners))
        self.trees.append(tree)
        self.owners += [k for k in members for _ in self._pieces[k].spheres]
        counter_levers = {
            k: float(
                np.hypot(*(row[:6].reshape(2, 3) @ (spheres[:, :3] - row[ORIGIN:SLIDES]).T)).max()
            )
            for k, row in enumerate(self._rows)
            if row[PARENT] == body and not row[SLIDES]
        }
        return _Tree(body, root, self._levers(body, spheres[:, :3]), counter_levers)

    def table(self, entries: list[tuple[_Tree, _Tree | None]]) -> Array:
        """Rows of parts or of pairs. A joint that moves both of a pair has no lever on it.

        One that turns only the second might as well turn the first back, if that is nearer.
        """
        table = np.zeros((len(entries), LEVERS + self._robot.dof))
        for row, (first, second) in zip(table, entries):
            second = second or _Tree(0, 0, {}, {})
            row[:PLAY] = first.body, first.root, second.body, second.root
            for k in first.levers.keys() ^ second.levers.keys():
                lever = first.levers.get(k)
                if lever is None:
                    lever = min(second.levers[k], first.counter_levers.get(k, np.inf))
                row[LEVERS + int(self._rows[k, DRIVER])] += lever * abs(self._rows[k, MULTIPLIER])
        if self._robot.calibration is not None:
            table[:, PLAY] = table[:, LEVERS:] @ self._robot.calibration.largest_offsets
        return table

    def _levers(self, body: int, centres: Array) -> dict[int, float]:
        """Bounds on the centres' distance from each axis, however the joints between them stand."""
        levers, radius, limits = {}, 0.0, self._robot.limits
        while body:
            row = self._rows[body - 1]
            heights = centres[:, 2]
            if row[SLIDES]:
                ends = (
                    row[MULTIPLIER] * limits.table[:2, int(row[DRIVER])].clip(-1e3, 1e3)
                    + row[OFFSET]
                )
                levers[body - 1], radius = 1.0, radius + np.ptp(ends) / 2
                centres = centres + np.array([0, 0, ends.mean()])
            else:
                levers[body - 1] = np.hypot(centres[:, 0], centres[:, 1]).max() + radius
                middle = np.array([[0, 0, (heights.min() + heights.max()) / 2]])
                centres, radius = middle, radius + np.linalg.norm(centres - middle, axis=1).max()
            centres = centres @ row[:ORIGIN].reshape(3, 3) + row[ORIGIN : ORIGIN + 3]
            body = int(row[PARENT])
        return levers

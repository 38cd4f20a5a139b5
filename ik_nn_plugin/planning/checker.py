"""An arm in one state of a scene: what touches what, in a configuration or along a motion."""

import math
from functools import cached_property

import numpy as np

from ..errors import Collision, Contact, Error, NoPlan, StartCollides, UnknownName
from ..inputs import Array, Mask
from ..model.parts import Shape
from ..model.robot import Robot
from ..trajectory.controller import DEVIATION
from ..trajectory.interpolation import pieces_through
from ..trajectory.polynomials import states_at
from ..trajectory.trajectory import Curve, Trajectory
from .continuous import CLEAR, first_contact, least_gap
from .obstacles import OWNER, pack_obstacles
from .parts import TOOL, arm_parts, may_touch
from .probe import CHORD, LEVERS, TOUCHING, Rules, World, gaps
from .scene import ANYTHING, WORLD, Scene
from .upright import chords

FAR = 1e6
_NUDGE = 1e-4
_RETREAT_SLACK = 2e-5  # metres nearer than at its start that a retreating arm may come


class Checker:
    def __init__(self, robot: Robot, scene: Scene) -> None:
        self.revision, self.margin, self._names = scene.revision, scene.margin, list(scene.objects)
        own = {*robot.arm.tree.links, *([TOOL] if robot.tool.shapes else [])}
        for name in own & {*scene.objects, *scene.attached}:
            raise Error(f"The object {name} has the name of a part of the robot. Rename it.")
        own.update(scene.attached)
        self.parts = parts = arm_parts(
            robot,
            tuple(scene.attached.items()),
            tuple((n, v) for n, v in scene.joints.items() if n not in robot.limits.joint_names),
            frozenset(pair for pair in scene.allowed if pair & own),
        )
        self.robot, self.levers = parts.robot, parts.levers
        # A step counts for how far it moves the arm, and a joint that moves nothing still counts.
        self.weights = np.maximum(self.levers / (self.levers.max() + 1e-9), 0.2)
        self._allowed = parts.allowed | {pair for pair in scene.allowed if ANYTHING in pair}
        frames = {name: self.frame(name) for name in {s.frame for s in scene.objects.values()}}
        self.shapes: list[list[Shape]] = [s.placed(frames[s.frame]) for s in scene.objects.values()]
        rows, obstacles = parts.linkage.rows, pack_obstacles(self.shapes)
        ignored = self._ignored(parts.moving_names)
        self.world = World(rows, parts.spheres, parts.moving, parts.pairs, ignored, obstacles)
        base = World(
            rows,
            parts.spheres,
            parts.standing,
            parts.pairs[:0],
            self._ignored(parts.standing_names),
            obstacles,
        )
        self.base_contacts = self._contacts(base, np.zeros(robot.dof), 0.0, TOUCHING)
        # For each part, then each pair: a gap that leaves room for a controller's interpolation.
        levers = np.vstack([parts.moving, parts.pairs])[:, LEVERS:].sum(axis=1)
        self.are_parts = np.arange(len(levers)) < len(parts.moving)
        self.ample = 2 * (DEVIATION * levers + TOUCHING) + self.margin * self.are_parts

    def frame(self, name: str) -> Array:
        """The pose in the base frame of a frame that obstacles may be given in."""
        linkage = self.parts.linkage
        if name in ("", self.robot.base):
            return np.eye(4)
        if name == WORLD:
            return np.linalg.inv(linkage.pose_base_in_world).astype(float)
        fixed = {link: pose for link, (body, pose) in linkage.links.items() if not body}
        if name not in fixed:
            raise UnknownName("fixed frame of an obstacle:", name, [WORLD, *fixed])
        return fixed[name]

    def _ignored(self, links: list[str]) -> Mask:
        table, named = np.zeros((len(links), len(self._names)), bool), set().union(*self._allowed)
        for k, name in enumerate(self._names):
            if name in named or ANYTHING in named:
                table[:, k] = [may_touch(self._allowed, link, name) for link in links]
        return table

    def contacts(self, q: Array, margin: float) -> list[Contact]:
        return self.base_contacts + self._contacts(self.world, q, margin, TOUCHING)

    def _contacts(self, world: World, q: Array, margin: float, touching: float) -> list[Contact]:
        """For each part, the nearest obstacle within `margin`; and each pair that touches."""
        (found,), members = gaps(world, q[None].copy(), margin + touching, touching)
        contacts = []
        for k in np.flatnonzero(members[:, 0] >= 0):
            sphere, member = members[k]
            if k < len(world.parts):
                other = self._names[int(world.obstacles.items[member, OWNER])]
            else:
                other = self._piece_name(member)
            contacts.append(Contact(self._piece_name(sphere), other, max(float(found[k]), 0.0)))
        return sorted(contacts, key=lambda contact: contact.distance)

    def _piece_name(self, sphere: int) -> str:
        return self.parts.pieces[self.parts.owners[sphere]].name

    def clearances(self, q: Array, reach: float = FAR) -> Array:
        """For (n, dof) configurations, the least gap to an obstacle, or `reach` if that is less."""
        return gaps(self._without_pairs, q, reach, 0.0)[0].min(axis=1)

    def ways_out(self, q: Array, reach: float) -> tuple[Array, Array]:
        """`clearances`, and their (n, dof) slopes by each joint."""
        room, dof = self.clearances(q, reach), q.shape[1]
        nudged = self.clearances((q[:, None] + _NUDGE * np.eye(dof)).reshape(-1, dof), reach)
        return room, (nudged.reshape(-1, dof) - room[:, None]) / _NUDGE

    @cached_property
    def _without_pairs(self) -> World:
        return self.world._replace(pairs=self.world.pairs[:0])

    def curve_clearance(self, curve: Curve) -> float:
        return least_gap(self.world, *curve)

    def rules(self, start: Array, start_gap: float, cones: Array) -> Rules:
        """What a motion must keep to, if it starts `start_gap` from the nearest obstacle."""
        retreat = min(max(start_gap - _RETREAT_SLACK, 0.0), self.margin)
        return Rules(np.array([start, start]), self.margin, retreat, 0.0, (0.0, 0.0), cones)

    def require_clear_start(self, start: Array) -> None:
        for contact in self.contacts(start, 0.0)[:1]:
            raise StartCollides(f"The start collides: {contact}.", contact)

    def require_clear(self, trajectory: Trajectory, rules: Rules) -> None:
        """Refuse a motion unless both it and the controller's interpolation of it keep `rules`."""
        curve = trajectory.curve
        if self.is_clear(curve, rules, DEVIATION):
            return
        piece, place = first_contact(self.world, rules, self.levers, *curve, 0.0)
        if place != CLEAR:
            raise self._refusal(curve, piece, place, rules, trajectory.time_at(piece, place))
        times, *fields = trajectory.controller_points()
        steps = np.diff(times)
        sent = Curve(pieces_through(steps, tuple(f for f in fields if f is not None)), steps)
        piece, place = first_contact(self.world, rules, self.levers, *sent, 0.0)
        if place != CLEAR:
            raise self._refusal(sent, piece, place, rules, times[piece] + place)

    def is_clear(self, curve: Curve, rules: Rules, slack: float) -> bool:
        return first_contact(self.world, rules, self.levers, *curve, slack)[1] == CLEAR

    def _refusal(self, curve: Curve, piece: int, place: float, rules: Rules, time: float) -> NoPlan:
        q = states_at(curve.pieces, np.array([piece]), np.array([place]))[0, :, 0]
        near = 200 * TOUCHING * max(self.levers.sum(), 1)
        if np.all(chords(self.robot, rules.cones, q[None]) < rules.cones[:, CHORD] - near):
            found = self._contacts(self.world, q, self.margin, near)
            contact = found[0] if found else Contact(self.robot.name, "an obstacle", math.nan)
            return Collision(f"The motion is not clear: at {time:.3f} s, {contact}.", contact, time)
        return NoPlan(f"The motion tilts the tool too far at {time:.3f} s.")

"""What is around the arm, and what it holds."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, finite, floats, number
from ..model.meshes import make_mesh, solid
from ..model.parts import Shape
from ..model.poses import rigid_pose
from ..model.robot import FilePath

WORLD, ANYTHING = "world", "*"
MAX_OBJECTS, MAX_MARGIN = 100_000, 1.0


@dataclass(frozen=True, eq=False)
class Solid:
    """Shapes in a frame of their own, which has `pose` in `frame`.

    An obstacle's `frame` is "" for the base, "world", or a link that the arm does not move. An
    attached object's is the link that carries it.
    """

    shapes: tuple[Shape, ...]
    pose: Array
    frame: str = ""
    touch_links: frozenset[str] = frozenset()
    mass: float = 0.0

    def placed(self, pose_frame: Array) -> list[Shape]:
        pose = pose_frame @ self.pose
        return [shape.moved(pose) for shape in self.shapes]


@dataclass
class _Content:
    objects: dict[str, Solid] = field(default_factory=dict)
    attached: dict[str, Solid] = field(default_factory=dict)
    joints: dict[str, float] = field(default_factory=dict)
    allowed: set[frozenset[str]] = field(default_factory=set)
    margin: float = 0.0


class Scene:
    """Obstacles and attached objects by name. Adding under a name in use replaces its object.

    Lengths are metres. Poses are 4x4 arrays in the base frame, unless a `frame` is named.
    """

    def __init__(self, margin: float = 0.0) -> None:
        self._content, self.revision = _Content(), 0  # it counts changes
        self.margin = margin

    @classmethod
    def load(cls, path: FilePath) -> "Scene":
        """Read a MoveIt planning scene in YAML, or a .scene file. Their frame is the world's."""
        from .scene_files import read_scene

        return read_scene(Path(path), cls())

    def copy(self) -> "Scene":
        """A scene that later changes to this one do not reach. It shares the shapes."""
        scene, old = Scene(), self._content
        scene._content = _Content(
            dict(old.objects), dict(old.attached), dict(old.joints), set(old.allowed), old.margin
        )
        return scene

    def __repr__(self) -> str:
        return f"<Scene: {len(self.objects)} obstacles, {len(self.attached)} attached>"

    @property
    def objects(self) -> Mapping[str, Solid]:
        return MappingProxyType(self._content.objects)

    @property
    def attached(self) -> Mapping[str, Solid]:
        return MappingProxyType(self._content.attached)

    @property
    def joints(self) -> Mapping[str, float]:
        return MappingProxyType(self._content.joints)

    @property
    def allowed(self) -> frozenset[frozenset[str]]:
        return frozenset(self._content.allowed)

    @property
    def margin(self) -> float:
        """The metres that the arm keeps from every obstacle."""
        return self._content.margin

    @margin.setter
    def margin(self, value: float) -> None:
        margin = number(value, "The margin")
        if not 0 <= margin <= MAX_MARGIN:
            raise Error(f"The margin must be from 0 to {MAX_MARGIN:g} m, not {margin:g}.")
        self._content.margin = margin
        self.revision += 1

    def add(
        self, name: str, shapes: Sequence[Shape], pose: ArrayLike | None = None, frame: str = ""
    ) -> None:
        """An obstacle of several shapes, whose own poses are relative to `pose`."""
        if len(self.objects) >= MAX_OBJECTS and name not in self.objects:
            raise Error(f"A scene may hold {MAX_OBJECTS:,} objects. Join some into a mesh.")
        self._put(
            self._content.objects, name, Solid(_solids(name, shapes), _pose(pose, name), frame)
        )

    def add_box(
        self, name: str, size: ArrayLike, pose: ArrayLike | None = None, frame: str = ""
    ) -> None:
        sides = finite(size, f"The size of {name}", (3,))
        self.add(name, [Shape("box", tuple(sides))], pose, frame)

    def add_sphere(
        self, name: str, radius: float, pose: ArrayLike | None = None, frame: str = ""
    ) -> None:
        self.add(name, [Shape("sphere", (radius,))], pose, frame)

    def add_cylinder(
        self,
        name: str,
        height: float,
        radius: float,
        pose: ArrayLike | None = None,
        frame: str = "",
    ) -> None:
        """Centred on `pose`, along its z."""
        self.add(name, [Shape("cylinder", (radius, height))], pose, frame)

    def add_mesh(
        self,
        name: str,
        vertices: FilePath | ArrayLike,
        triangles: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        frame: str = "",
        scale: ArrayLike = 1.0,
    ) -> None:
        """From (n, 3) vertices and (m, 3) triangles, or from a file's name in place of both.

        The obstacle is the surface, so a closed mesh may be a room around the arm.
        """
        size = tuple(finite(scale, f"The scale of {name}", (), (3,)) * np.ones(3))
        if isinstance(vertices, str | os.PathLike):
            if triangles is not None:
                raise Error(f"A mesh file has its own triangles. Give {name}'s pose as pose=.")
            shape = Shape("mesh", size, file=os.fspath(vertices))
        else:
            corners = floats(() if triangles is None else triangles, f"The triangles of {name}")
            shape = Shape("mesh", size, mesh=make_mesh(vertices, corners, name))
        self.add(name, [shape], pose, frame)

    def move(self, name: str, pose: ArrayLike, frame: str = "") -> None:
        moved = replace(_named(self.objects, name), pose=_pose(pose, name), frame=frame)
        self._put(self._content.objects, name, moved)

    def remove(self, name: str) -> None:
        """An obstacle, or an attached object."""
        home = self._content.attached if name in self.attached else self._content.objects
        _named(home, name)
        del home[name]
        self.revision += 1

    def attach(
        self,
        name: str,
        link: str,
        shapes: Sequence[Shape],
        pose: ArrayLike | None = None,
        touch_links: Iterable[str] = (),
        mass: float = 0.0,
    ) -> None:
        """Put an object on a link, at `pose` in that link's frame. Its kilograms count in torque.

        It may touch that link, and the links and obstacles in `touch_links`. `Planner.attach`
        picks an obstacle up where it lies.
        """
        if number(mass, f"The mass of {name}") < 0:
            raise Error(f"The mass of {name} must not be negative, but is {mass}.")
        touched = frozenset([touch_links] if isinstance(touch_links, str) else touch_links)
        held = Solid(_solids(name, shapes), _pose(pose, name), link, touched, float(mass))
        self._put(self._content.attached, name, held)

    def allow(self, first: str, second: str = ANYTHING, allowed: bool = True) -> None:
        """Let two links or objects touch, or one touch anything; or take that back."""
        change = self._content.allowed.add if allowed else self._content.allowed.discard
        change(frozenset((first, second)))
        self.revision += 1

    def set_joints(self, values: Mapping[str, float]) -> None:
        """Give the values of joints outside the chain, such as a gripper's. Others stay."""
        joints = {name: number(value, f"Joint {name}") for name, value in values.items()}
        if not joints.items() <= self.joints.items():
            self._content.joints.update(joints)
            self.revision += 1

    def _put(self, home: dict[str, Solid], name: str, thing: Solid) -> None:
        self._content.objects.pop(name, None)
        self._content.attached.pop(name, None)
        home[name] = thing
        self.revision += 1


def _named(things: Mapping[str, Solid], name: str) -> Solid:
    if name not in things:
        raise UnknownName("object", name, list(things)[:50])
    return things[name]


def _solids(name: str, shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    if not isinstance(name, str) or name in ("", ANYTHING):
        raise Error(f"An object's name must be text, and not '{name!s:.80}'.")
    if not isinstance(shapes, Sequence) or not shapes:
        raise Error(f"{name} needs a list of at least one shape.")
    return tuple(solid(shape, name) for shape in shapes)


def _pose(pose: ArrayLike | None, name: str) -> Array:
    return np.eye(4) if pose is None else rigid_pose(pose, f"The pose of {name}")

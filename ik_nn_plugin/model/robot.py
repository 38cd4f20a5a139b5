"""The robot model that everything else works on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, finite, number, read_bytes
from .arm import Arm, cut_arm, srdf_chain, srdf_exceptions
from .bundled import NAMES, limits_path, urdf_path
from .calibration import Calibration
from .chain import DRIVER, MULTIPLIER, OFFSET, ORIGIN, SLIDES, frame_poses, jacobians, pack_chain
from .dynamics import DRIVE_KEYS, Dynamics, pack_masses, torques
from .limits import Limits, urdf_limits
from .limits_file import read_limits_file
from .parts import Body, Shape, mass_moments
from .poses import pose_from, rigid_pose
from .urdf import MAX_MEGABYTES, parse_xml, read_tree

GRAVITY = 9.81
MAX_TOOL_LENGTH = 5.0  # metres; anything longer is in millimetres
FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Robot:
    """A serial arm with its limits, tool and mounting. It never changes: `with_*` give copies.

    Units are SI. Poses are 4x4 arrays in the base frame, and are those of the tool centre point
    (TCP), which is the tip link until a tool is given.
    """

    name: str
    urdf: str
    arm: Arm
    limits: Limits
    drives: Array
    mounting: Array  # the base's pose in the world, whose z is up
    tcp: Array = field(default_factory=lambda: np.eye(4))  # in the tip's frame
    tool: Body = field(default_factory=lambda: Body("tool", None))
    folder: Path | None = None  # of the URDF, where the search for its meshes starts
    unchecked_pairs: frozenset[frozenset[str]] | None = None  # of links; None without an SRDF
    calibration: Calibration | None = None  # `arm` already has its geometry
    nominal_origins: Array | None = None  # those of `arm` before it

    @classmethod
    def load(
        cls,
        source: FilePath,
        base: str | None = None,
        tip: str | None = None,
        limits: FilePath | None = None,
        srdf: FilePath | None = None,
    ) -> "Robot":
        """Load a bundled robot by name, or a URDF or xacro file.

        `limits` is a MoveIt joint_limits.yaml. The chain of `srdf` supplies `base` and `tip`,
        and its disabled collisions are not checked.
        """
        name = source.lower() if isinstance(source, str) and source.lower() in NAMES else None
        path = Path(source) if name is None else urdf_path(name)
        if not path.suffix and not os.path.exists(path):
            raise UnknownName("robot", source, [*NAMES, "or a URDF or xacro file"])
        robot = cls.from_urdf(_read_urdf(path), base, tip, limits, srdf, bundled=name)
        return replace(robot, folder=path.absolute().parent)

    @classmethod
    def from_urdf(
        cls,
        text: str,
        base: str | None = None,
        tip: str | None = None,
        limits: FilePath | None = None,
        srdf: FilePath | None = None,
        bundled: str | None = None,
    ) -> "Robot":
        """As `load`, from expanded URDF text such as ROS's `robot_description`.

        The limits file of the robot named `bundled` applies first, then `limits`.
        """
        root = parse_xml(text, "The URDF")
        if _has_xacro(root):
            raise Error("The URDF still holds xacro elements. Expand it with xacro first.")
        tree = read_tree(root)
        semantics = None if srdf is None else read_bytes(Path(srdf), MAX_MEGABYTES)
        if semantics is not None:
            base, tip = srdf_chain(parse_xml(semantics, str(srdf)), base, tip)
        arm = cut_arm(tree, base, tip)
        bounds = urdf_limits(arm.joints)
        drives = np.zeros((len(bounds.joint_names), len(DRIVE_KEYS)))
        joints = {joint.name for joint in tree.joint_above.values()}
        for file in filter(None, (bundled and limits_path(bundled), limits)):
            bounds, drives = read_limits_file(Path(file), bounds, drives, joints)
        robot = cls(tree.name, text, arm, bounds, drives, arm.pose_base_in_root)
        return robot if semantics is None else robot.with_srdf(semantics)

    def with_srdf(self, text: str | bytes) -> "Robot":
        """Take the pairs of links that need no collision check from an SRDF's text."""
        pairs = srdf_exceptions(parse_xml(text, "The SRDF"), self.arm.tree.links)
        return replace(self, unchecked_pairs=pairs)

    def with_limits(self, **changes: ArrayLike) -> "Robot":
        """Replace lower, upper, velocity, acceleration, jerk or effort: one value, or one each."""
        return replace(self, limits=self.limits.changed(**changes))

    def with_tool(
        self,
        tcp: ArrayLike | None = None,
        mass: float = 0.0,
        centre: ArrayLike = (0, 0, 0),
        shapes: Sequence[Shape] = (),
    ) -> "Robot":
        """Replace the tool. Its TCP, centre of mass and shapes are in the tip link's frame."""
        tcp = rigid_pose(np.eye(4) if tcp is None else tcp, "The tool's tcp")
        centre = finite(centre, "The tool's centre", (3,))
        mass = number(mass, "The tool's mass")
        if mass < 0:
            raise Error(f"The tool's mass must not be negative, but is {mass:g}.")
        if (length := max(np.linalg.norm(tcp[:3, 3]), np.linalg.norm(centre))) > MAX_TOOL_LENGTH:
            raise Error(f"The tool is {length:g} m long. Give its tcp and centre in metres.")
        tool = Body("tool", mass_moments(mass, pose_from(centre)), tuple(shapes))
        return replace(self, tcp=tcp, tool=tool)

    def with_mounting(self, pose_base_in_world: ArrayLike) -> "Robot":
        """Hang or tilt the arm. Gravity follows; poses stay in the base frame."""
        return replace(self, mounting=rigid_pose(pose_base_in_world, "The mounting"))

    def with_calibration(self, calibration: Calibration | FilePath | None) -> "Robot":
        """Model the arm that was measured, in place of the URDF's. None goes back to the URDF's."""
        origins = self.arm.origins if self.nominal_origins is None else self.nominal_origins
        arm = replace(self.arm, origins=origins)
        nominal = replace(self, arm=arm, calibration=None, nominal_origins=None)
        if calibration is None:
            return nominal
        if not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        calibration.require_model(nominal.chain, self.name)
        arm = replace(arm, origins=calibration.applied(origins))
        return replace(self, arm=arm, calibration=calibration, nominal_origins=origins)

    def without_offsets(self) -> "Robot":
        """The calibrated geometry alone, whose joints stand exactly at their readings."""
        return replace(self, calibration=None)

    def __repr__(self) -> str:
        return f"<Robot {self.name}: {self.dof} joints from {self.base} to {self.tip}>"

    @property
    def base(self) -> str:
        return self.arm.base

    @property
    def tip(self) -> str:
        return self.arm.tip

    @property
    def joint_names(self) -> list[str]:
        return list(self.limits.joint_names)

    @property
    def dof(self) -> int:
        return len(self.limits.joint_names)

    @property
    def six_revolute(self) -> bool:
        """Whether the arm is six turning joints, none of them a mimic."""
        joints = self.arm.joints
        return len(joints) == self.dof == 6 and all(joint.kind != "prismatic" for joint in joints)

    @property
    def gravity(self) -> Array:
        """In m/s², in the base frame."""
        return -GRAVITY * self.mounting[2, :3]

    def fk(self, q: ArrayLike) -> Array:
        """The TCP's pose for (dof,) joint values, or (n, 4, 4) poses for (n, dof)."""
        q = self.true_joints(q)
        poses = frame_poses(self.chain, np.atleast_2d(q), len(self.chain) - 1)
        return poses.reshape(*q.shape[:-1], 4, 4)

    def jacobian(self, q: ArrayLike) -> Array:
        """(6, dof) or (n, 6, dof): the TCP's linear, then angular velocity, in the base frame."""
        q = self._joint_values(q, "q")
        rows = jacobians(self.chain, np.atleast_2d(self.true_joints(q))).reshape(*q.shape, 6)
        if self.calibration is not None:
            rows += self.calibration.offset_slopes(q) @ rows
        return rows.swapaxes(-1, -2)

    def torque(self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike) -> Array:
        """The joint torques (forces, if prismatic), with the tool, motor inertia and friction."""
        q = self._joint_values(q, "q")
        state = (q, finite(qd, "qd", q.shape), finite(qdd, "qdd", q.shape))
        return torques(self.dynamics, *(np.atleast_2d(v).T.copy() for v in state)).T.reshape(
            q.shape
        )

    def body_poses(self, q: ArrayLike) -> Array:
        """(bodies, 4, 4), or n of those: the frames of `bodies`."""
        q = self.true_joints(q)
        poses = np.roll(frame_poses(self.chain, np.atleast_2d(q), 0), 1, axis=1)
        poses[:, 0] = np.eye(4)
        return poses.reshape(*q.shape[:-1], len(self.chain), 4, 4)

    def true_joints(self, readings: ArrayLike) -> Array:
        """Where the joints stand: at their readings, unless a calibration says otherwise."""
        q = self._joint_values(readings, "q")
        return q if self.calibration is None else q + self.calibration.offsets(q)

    def _joint_values(self, values: ArrayLike, name: str) -> Array:
        return finite(values, name, (self.dof,), (-1, self.dof))

    @cached_property
    def bodies(self) -> tuple[Body, ...]:
        """The base, then what each moving joint carries; the last holds the tool."""
        *others, last = self.arm.bodies
        return (*others, last.carrying(self.tool, self.arm.origins[-1]))

    @cached_property
    def chain(self) -> Array:
        return pack_chain(self.arm, self.joint_names, self.tcp)

    @cached_property
    def moments(self) -> list[Array]:
        """The mass moments of what each moving joint carries."""
        if missing := [body.name for body in self.arm.bodies[1:] if body.moments is None]:
            raise Error(
                f"Torque needs an <inertial> in the URDF for {', '.join(missing)}. Add them, or "
                "time motions without torque limits: with_limits(effort=np.inf), or "
                "'ignore_torque: true' in the cell file."
            )
        return [body.moments for body in self.bodies[1:] if body.moments is not None]

    @cached_property
    def dynamics(self) -> Dynamics:
        x, y, z = (-self.gravity).tolist()
        return Dynamics(self.chain, pack_masses(self.moments), self.drives, (x, y, z))

    @cached_property
    def reach(self) -> Array:
        """For each row of the chain, a bound in metres on the TCP's distance from its origin."""
        rows = self.chain[:-1]
        drivers = rows[:, DRIVER].astype(int)
        farthest = np.maximum(np.abs(self.limits.lower), np.abs(self.limits.upper))[drivers]
        strokes = np.where(rows[:, SLIDES], farthest, 0) * np.abs(rows[:, MULTIPLIER])
        strokes += rows[:, SLIDES] * np.abs(rows[:, OFFSET])
        lengths = np.linalg.norm(self.chain[1:, ORIGIN : ORIGIN + 3], axis=1) + strokes
        return np.cumsum(lengths[::-1])[::-1]


def _read_urdf(path: Path) -> str:
    root = parse_xml(read_bytes(path, MAX_MEGABYTES), str(path))
    if path.suffix.lower() == ".xacro" or _has_xacro(root):
        from .xacro_file import expand_xacro

        return expand_xacro(path)
    try:
        return ElementTree.tostring(root, "unicode")
    except RecursionError:
        raise Error(f"{path} is nested too deeply.") from None


def _has_xacro(root: ElementTree.Element) -> bool:
    return any("xacro}" in element.tag for element in root.iter())

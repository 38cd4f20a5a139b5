"""Recognising the two six-axis layouts that have a closed form, from geometry alone.

In both, axis 1 is z, and axes 2 and 3 are parallel to y. With angles θ = zeros + signs * q,

    arm = Rz(θ1) T(shoulder, sideways, 0) Ry(θ2) Tz(upper_arm) Ry(θ3) Tz(forearm)
    spherical wrist:      wrist = arm Ry(angle of wrist_offset) Rz(θ4) Ry(θ5) Rz(θ6)
    three parallel axes:  wrist = arm Ry(θ4) T(wrist_offset) Rx(-90°) Ry(θ5) Rz(θ6)

and the TCP's pose is `base @ wrist @ tool`. A point in the arm's plane is the complex number
z + ix, which a turn about y multiplies by e^iθ.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..inputs import Array
from .chain import frame_poses
from .poses import gaps
from .robot import Robot

# With room for a misfit that sampling missed, a closed form alone keeps the promise of 1e-9.
EXACT_FIT = 8e-10
# Calibration and rounded angles stay well below this; a designed offset is above it.
NEAR_FIT = 0.03


@dataclass(frozen=True, eq=False)
class Layout:
    spherical: bool
    base: Array
    shoulder: float
    sideways: float
    upper_arm: float
    forearm: float
    wrist_offset: complex
    zeros: Array
    signs: Array
    tool: Array
    misfit: float = 0.0  # the real arm's largest departure from this one, in metres or radians

    @property
    def family(self) -> str:
        return "a spherical wrist" if self.spherical else "three parallel axes"

    @property
    def lengths(self) -> Array:
        """The four lengths and the two parts of `wrist_offset`."""
        arm = self.shoulder, self.sideways, self.upper_arm, self.forearm
        return np.array([*arm, self.wrist_offset.real, self.wrist_offset.imag])

    def angles(self, q: Array) -> Array:
        return self.zeros + self.signs * q

    def wrist_poses(self, poses: Array) -> Array:
        """From the TCP in the base frame to the wrist in the layout's frame."""
        return np.linalg.inv(self.base) @ poses @ np.linalg.inv(self.tool)

    def wrist_fk(self, angles: Array) -> Array:
        """The wrist's (n, 4, 4) poses for (n, 6) angles θ."""
        t = angles.T
        pose = _turn(2, t[0]) @ _shift(self.shoulder, self.sideways, 0) @ _turn(1, t[1])
        pose = pose @ _shift(0, 0, self.upper_arm) @ _turn(1, t[2]) @ _shift(0, 0, self.forearm)
        offset = self.wrist_offset
        if self.spherical:
            pose = pose @ _turn(1, np.angle([offset])) @ _turn(2, t[3])
        else:
            pose = pose @ _turn(1, t[3]) @ _shift(offset.imag, 0, offset.real)
            pose = pose @ _turn(0, np.array([-np.pi / 2]))
        return pose @ _turn(1, t[4]) @ _turn(2, t[5])


@lru_cache(maxsize=16)
def find_layout(robot: Robot) -> Layout | None:
    """The layout that the arm has, exactly or nearly."""
    if not robot.six_revolute:
        return None
    frames = frame_poses(robot.chain, np.zeros((1, 6)), 0)[0]
    if abs(frames[0, :3, 2] @ frames[1, :3, 2]) > NEAR_FIT:
        return None
    q = np.random.default_rng(0).uniform(-np.pi, np.pi, (512, 6))
    layouts = []
    for spherical in (True, False):
        layout = fit_layout(frames, spherical, slice(3 if spherical else 4, 6))
        ideal = layout.wrist_poses(robot.fk(q)), layout.wrist_fk(layout.angles(q))
        # At the wrist, so that the tool does not decide the family; and at the TCP.
        at_wrist = np.max(gaps(*ideal))
        at_tcp = np.max(gaps(ideal[0] @ layout.tool, ideal[1] @ layout.tool))
        if at_wrist < NEAR_FIT and min(layout.upper_arm, layout.forearm) > 10 * at_wrist + 1e-6:
            layouts.append(replace(layout, misfit=float(max(at_wrist, at_tcp))))
    return min(layouts, key=lambda layout: layout.misfit, default=None)


def fit_layout(frames: Array, spherical: bool, meeting: slice) -> Layout:
    """Read a layout off the frames at q = 0, with its wrist where the axes `meeting` meet."""
    z = frames[0, :3, 2]
    x = np.cross(frames[1, :3, 2], z)
    x /= np.linalg.norm(x)
    base = np.eye(4)
    base[:3] = np.column_stack([x, np.cross(z, x), z, frames[0, :3, 3]])
    local = np.linalg.inv(base) @ frames
    axes, points = local[:6, :3, 2], local[:6, :3, 3]
    wrist = _meeting_point(axes[meeting], points[meeting])

    def in_plane(v: Array) -> complex:
        return complex(v[2], v[0])

    def pivot(i: int) -> complex:
        """Where a joint's axis crosses the plane that the wrist moves in."""
        return in_plane(points[i] + axes[i] * (axes[i] @ (wrist - points[i])))

    upper_arm = pivot(2) - pivot(1)
    forearm = (in_plane(wrist) if spherical else pivot(3)) - pivot(2)
    base[:3, 3] += z * pivot(1).real
    zeros = np.array([0, np.angle(upper_arm), np.angle(forearm) - np.angle(upper_arm), 0, 0, 0])
    signs = np.ones(6)
    signs[2] = np.copysign(1, axes[2, 1])
    if spherical:
        pitch = np.angle(in_plane(axes[3]))
        offset = np.exp(1j * (pitch - np.angle(forearm)))
        axis_5 = _turn(1, np.array([-pitch]))[0, :3, :3] @ axes[4]
        zeros[3] = np.arctan2(-axis_5[0], axis_5[1])
    else:
        pitch = np.angle(-in_plane(axes[4]))
        offset = (in_plane(wrist) - pivot(3)) * np.exp(-1j * pitch)
        zeros[3], signs[3] = pitch - np.angle(forearm), np.copysign(1, axes[3, 1])

    lengths = pivot(1).imag, float(wrist[1]), abs(upper_arm), abs(forearm)
    layout = Layout(spherical, base, *lengths, complex(offset), zeros, signs, np.eye(4))
    axis_6 = axes[5] @ layout.wrist_fk(zeros[None])[0, :3, :3]
    zeros[4] = np.arctan2(axis_6[0], axis_6[2])
    return replace(layout, tool=np.linalg.inv(base @ layout.wrist_fk(zeros[None])[0]) @ frames[6])


def _meeting_point(axes: Array, points: Array) -> Array:
    """The point nearest to several lines."""
    across = np.eye(3) - axes[:, :, None] * axes[:, None, :]
    return np.linalg.lstsq(across.sum(0), np.einsum("nij,nj->i", across, points), rcond=None)[0]


def _turn(axis: int, angles: Array) -> Array:
    poses = np.tile(np.eye(4), (len(angles), 1, 1))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    poses[:, a, a] = poses[:, b, b] = np.cos(angles)
    poses[:, b, a] = np.sin(angles)
    poses[:, a, b] = -poses[:, b, a]
    return poses


def _shift(x: float, y: float, z: float) -> Array:
    pose = np.eye(4)
    pose[:3, 3] = x, y, z
    return pose

"""An orientation with a tolerance about each axis, as MoveIt constrains one."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..inputs import Array
from .upright import MIN_TILT, Upright

FREE = 3.14  # a tolerance from which the turn about that axis is free
_SHARE = 0.95  # of a tolerance, for a cone


class OrientationBox(NamedTuple):
    """Of a frame that turns with the TCP. Rotations are 3x3.

    The error is XYZ Euler angles about the target's own axes; or, with `rotation_axes_in_base`,
    a rotation vector's parts along those axes.
    """

    rotation_frame_in_tcp: Array
    rotation_target_in_base: Array
    tolerances: Array
    rotation_axes_in_base: Array | None = None

    def errors(self, poses_tcp: Array) -> Array:
        """(n, 3) radians, for (n, 4, 4) poses of the TCP."""
        turns = self.rotation_target_in_base.T @ poses_tcp[:, :3, :3] @ self.rotation_frame_in_tcp
        if self.rotation_axes_in_base is not None:
            return np.abs(Rotation.from_matrix(turns).as_rotvec() @ self._axes_in_target)
        x = np.arctan2(-turns[:, 1, 2], turns[:, 2, 2])
        y = np.arcsin(turns[:, 0, 2].clip(-1, 1))
        z = np.arctan2(-turns[:, 0, 1], turns[:, 0, 0])
        return np.abs(np.column_stack([x, y, z]))

    def holds(self, poses_tcp: Array) -> bool:
        errors = self.errors(poses_tcp)
        return bool(np.all((errors <= self.tolerances + 1e-9) | (self.tolerances >= FREE)))

    def cones(self) -> list[Upright]:
        """Cones inside the box: one on the tilt of its loosest axis, one on the turn about it."""
        tight, middle, loose = np.argsort(self.tolerances, kind="stable")
        tilt, turn = _SHARE * self.tolerances[[tight, loose]]
        if self.rotation_axes_in_base is not None:
            tilt *= np.sinc(min(turn, math.pi) / (2 * math.pi))  # a turn magnifies the other parts
        elif loose == 1:
            tilt *= math.sqrt(1 - math.sin(min(turn, 1.3)))  # x and z draw together as y turns
        bounds = [(tight, loose, tilt), (loose, middle, turn / (1 + tilt))]
        return [
            Upright(
                max(angle, 1.01 * MIN_TILT),
                self.rotation_frame_in_tcp @ self._axes_in_target[:, axis],
                self.rotation_target_in_base @ self._axes_in_target[:, axis],
            )
            for bounded, axis, angle in bounds
            if self.tolerances[bounded] < FREE
        ]

    @property
    def _axes_in_target(self) -> Array:
        axes = self.rotation_axes_in_base
        return np.eye(3) if axes is None else self.rotation_target_in_base.T @ axes

"""An arm's model against its measurements: the misses, and how each parameter changes them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..inputs import Array, Indices, Mask
from ..model.chain import frame_poses, jacobians
from ..model.poses import turns
from ..model.vectors import packed


@dataclass(frozen=True)
class Measurements:
    q: Array  # (rows, dof) readings
    poses: Array  # (rows, 4, 4), in the tracker's frame
    size: int  # 3 if only their positions were measured, else 6

    def __getitem__(self, rows: Mask | Indices) -> "Measurements":
        return replace(self, q=self.q[rows], poses=self.poses[rows])


@dataclass(frozen=True)
class MeasuredArm:
    """A chain whose first frame stands in the tracker's, and whose last is the reflector's."""

    nominal: Array  # the chain, for its joints
    origins: Array  # (rows, 4, 4)

    @property
    def chain(self) -> Array:
        return np.hstack([list(map(packed, self.origins)), self.nominal[:, 12:]])

    def frames(self, q: Array) -> Array:
        return frame_poses(self.chain, q, 0)

    def misses(self, data: Measurements, offsets: Array | float = 0.0) -> Array:
        """(rows, size): from the model to the measurement, in the tracker's axes."""
        reached = self.frames(data.q + offsets)[:, -1]
        turn = np.einsum("nij,nj->ni", reached[:, :3, :3], turns(reached, data.poses))
        return np.hstack([data.poses[:, :3, 3] - reached[:, :3, 3], turn])[:, : data.size]

    def by_joints(self, q: Array, size: int) -> Array:
        """(rows, size, dof): the reflector's motion for each joint's."""
        return jacobians(self.chain, q).swapaxes(1, 2)[:, :size]

    def by_geometry(self, q: Array, size: int) -> Array:
        """(rows, size, 6 * origins): its motion for each origin's, as `moved` takes them."""
        frames = self.frames(q)
        parents = np.roll(frames, 1, axis=1)
        parents[:, 0] = np.eye(4)
        own = parents @ self.origins
        axes, levers = own[..., :3, :3], frames[:, -1:, :3, 3] - own[..., :3, 3]
        swings = np.cross(axes, levers[..., None], axis=2)
        blocks = np.block([[axes, swings], [np.zeros_like(axes), axes]])
        return blocks.swapaxes(1, 2).reshape(len(q), 6, -1)[:, :size]

    def moved(self, step: Array) -> "MeasuredArm":
        """Each origin shifted along, and turned about, its own axes."""
        moves, parts = np.tile(np.eye(4), (len(self.origins), 1, 1)), step.reshape(-1, 6)
        moves[:, :3, 3] = parts[:, :3]
        moves[:, :3, :3] = Rotation.from_rotvec(parts[:, 3:]).as_matrix()
        return replace(self, origins=self.origins @ moves)

    def departure_from(self, origins: Array) -> Array:
        """(origins, 6): the step that `moved` would take from those."""
        shifts = (np.linalg.inv(origins) @ self.origins)[:, :3, 3]
        return np.hstack([shifts, turns(origins, self.origins)])


def aligned_with(arm: MeasuredArm, data: Measurements) -> MeasuredArm:
    """A first guess at the tracker's frame and at the reflector's turn, wherever they are."""
    reached, measured = arm.frames(data.q)[:, -1], data.poses
    own, theirs = (poses[:, :3, 3] for poses in (reached, measured))
    own_middle, their_middle = np.median(own, axis=0), np.median(theirs, axis=0)
    # Unit vectors, so that a wild row counts for no more than any other.
    rays = [
        _unit(points - middle) for points, middle in ((theirs, their_middle), (own, own_middle))
    ]
    left, _, right = np.linalg.svd(rays[0].T @ rays[1])
    base, spin = np.eye(4), np.eye(4)
    base[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    base[:3, 3] = np.median(theirs - own @ base[:3, :3].T, axis=0)
    if data.size == 6:
        spin[:3, :3] = Rotation.from_rotvec(turns(base @ reached, measured)).mean().as_matrix()
    first, *middle, last = arm.origins
    return replace(arm, origins=np.array([base @ first, *middle, last @ spin]))


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

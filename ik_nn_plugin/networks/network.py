"""A trained IK network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array
from ..model import bundled
from ..model.layout import Layout
from ..model.poses import rigid_poses
from ..model.robot import FilePath
from .encoding import decode, encode
from .experts import SHAPES, Weights, evaluate
from .model_file import read_model, write_model

KINDS = tuple(SHAPES)
_BLOCK = 1024  # poses whose hidden layers are in memory at once
_SAME_ARM = 0.01  # metres or radians; Newton steps absorb a calibration's worth of difference


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Guesses joint values for an arm with a spherical wrist. `IKSolver` makes them exact."""

    kind: str
    robot_name: str
    layout: Layout  # of the arm, and the tool, that it was trained with
    lower: Array  # the box of joint values that it was trained on
    upper: Array
    experts: tuple[Weights, ...]

    @classmethod
    def load(cls, path: FilePath) -> "Network":
        return cls(*read_model(Path(path)))

    def save(self, path: FilePath) -> None:
        box = (self.lower, self.upper)
        write_model(Path(path), self.kind, self.robot_name, self.layout, *box, self.experts)

    def __repr__(self) -> str:
        return f"<Network {self.kind} for {self.robot_name}>"

    def propose(self, wrists: Array) -> Array:
        """(n, k, 6): a guess on each branch, for poses from `Layout.wrist_poses`."""
        inputs, heading = encode(wrists)
        outputs = np.stack([evaluate(self.kind, expert, inputs) for expert in self.experts], axis=1)
        return self.layout.joints(decode(self.layout, wrists, heading, outputs))

    def predict(self, poses: ArrayLike) -> Array:
        """(n, 6): the best raw guess in the training box. For study, never for motion."""
        wrists = self.layout.wrist_poses(rigid_poses(poses))
        blocks = np.split(wrists, range(_BLOCK, len(wrists), _BLOCK))
        return np.vstack(
            [self._best(block) if len(block) else np.empty((0, 6)) for block in blocks]
        )

    def _best(self, wrists: Array) -> Array:
        middle = (self.lower + self.upper) / 2
        q = middle + np.angle(np.exp(1j * (self.propose(wrists) - middle)))
        reached = self.layout.wrist_fk(self.layout.angles(q.reshape(-1, 6)))
        miss = np.linalg.norm(reached.reshape(*q.shape[:2], 4, 4) - wrists[:, None], axis=(2, 3))
        outside = np.linalg.norm(q - np.clip(q, self.lower, self.upper), axis=2)
        return q[np.arange(len(q)), np.argmin(miss + outside, axis=1)]

    def fits(self, layout: Layout) -> bool:
        """Whether this is the arm that it was trained for, whatever the tool and the mounting."""
        ours = self.layout
        differences = (
            layout.lengths - ours.lengths,
            np.exp(1j * layout.zeros) - np.exp(1j * ours.zeros),
            layout.signs - ours.signs,
        )
        return layout.spherical and bool(np.abs(differences).max() < _SAME_ARM)

    def require_fit(self, layout: Layout) -> None:
        if not self.fits(layout):
            raise Error(
                f"The network was trained for {self.robot_name}, whose geometry differs from this "
                "arm's. Train one for it with ik-nn train."
            )


def bundled_network(kind: str, layout: Layout) -> Network:
    for path in bundled.network_paths(kind):
        if (network := Network.load(path)).fits(layout):
            return network
    raise Error(f"No bundled {kind} network fits this arm. Train one with ik-nn train.")

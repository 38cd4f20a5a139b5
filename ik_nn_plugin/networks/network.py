"""A trained IK network."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, floats
from ..model import bundled
from ..model.chain import periodic_joints
from ..model.layers import aligned, in_blocks
from ..model.poses import rigid_poses
from ..model.robot import FilePath, Robot
from ..model.vectors import packed
from .encoding import arm_length
from .experts import Experts, pack
from .fingerprint import Fingerprint, match
from .network_file import Contents, read_network, write_network
from .proposals import Proposer, best_guesses


@dataclass(frozen=True, eq=False, repr=False)
class Network(Contents):
    """Guesses joint values. `IKSolver` makes them exact."""

    @classmethod
    def load(cls, path: FilePath) -> "Network":
        return cls(**vars(read_network(Path(path))))

    def save(self, path: FilePath) -> None:
        write_network(Path(path), self)

    def __repr__(self) -> str:
        return f"<Network {self.kind} for {self.robot_name}>"

    def predict(self, poses: ArrayLike) -> Array:
        """(n, dof), or (dof,) for one pose: the best raw guess. For study, never for motion.

        The poses are those of the tool that it was trained with.
        """
        targets = floats(poses, "The list of poses")
        if targets.shape == (4, 4):
            return self.predict(targets[None])[0]
        if targets.shape[1:] != (4, 4):
            targets = rigid_poses(targets)
        best = np.empty((len(targets), len(self.lower)))
        if not best_guesses(self._own_proposer, self._box, targets, best):
            rigid_poses(targets)  # says which pose is at fault, and why
        return best

    def fits(self, robot: Robot) -> bool:
        """Whether this is the arm that it was trained for, whatever the tool and the mounting."""
        return match(self.fingerprint, robot, self.encoding) is not None

    def proposer(self, robot: Robot) -> Proposer:
        """The form that the kernels take, for this robot's base and tool."""
        if (arm := match(self.fingerprint, robot, self.encoding)) is None:
            raise Error(
                f"The network was trained for {self.robot_name}, whose geometry differs from "
                f"{robot.name}'s. Train one for this arm with ik-nn train."
            )
        return self._proposer(arm)

    @cached_property
    def experts(self) -> Experts:
        return pack(self.weights)

    @cached_property
    def _own_proposer(self) -> Proposer:
        return self._proposer(self.fingerprint)

    @cached_property
    def _box(self) -> Array:
        return np.array([self.lower, self.upper, periodic_joints(self.fingerprint.chain)])

    @cached_property
    def _gates(self) -> Array:
        rows = self.gates.shape[1] * self.gates.shape[2]
        return aligned(in_blocks(self.gates.reshape(-1, rows).T)) if rows else np.empty(0)

    def _proposer(self, arm: Fingerprint) -> Proposer:
        ends = np.array([packed(np.linalg.inv(end)) for end in (arm.base, arm.tool)])
        parts = self.experts, self.patches, self._gates
        return Proposer(self.encoding, arm.chain, arm_length(arm.chain), ends, *parts)


def bundled_network(kind: str, robot: Robot) -> Network:
    for path in bundled.network_paths(kind):
        if (network := Network.load(path)).fits(robot):
            return network
    raise Error(f"No bundled {kind} network fits this arm. Train one with ik-nn train.")

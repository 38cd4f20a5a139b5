"""What measuring one real arm found, and its file. docs/calibration.md describes the format."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import Error
from ..inputs import Array
from .accuracy import Report
from .chain import SLIDES, require_chain
from .correction import Correction, Terms, joint_offsets, pack_correction
from .poses import gaps, rigid_pose, rigid_poses
from .stored import FileFormat, Tensors, Texts, shaped

FORMAT = FileFormat("calibration", 1, "ik-nn calibrate")
MOST_CHANGE = 0.1  # metres or radians; more is another arm, or a fault
_SAME_MODEL = 1e-5
_NUDGE = 1e-5
_SAMPLES, _ROOM = 20_000, 1.5  # for the largest offset, and what sampling may have missed of it
_SHAPES = {"fingerprint": "rc", "shifts": "r44", "down": "3", "lower": "d", "upper": "d"}
_TERM_SHAPES = {"centres": "ud", "sharpness": "ud", "weights": "ud", "sag": "jj3"}


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Give it to `Robot.with_calibration`."""

    robot_name: str
    fingerprint: Array  # the chain of the model that was calibrated
    shifts: Array  # (rows, 4, 4): of each joint's frame, in itself; of the tip, in the last joint's
    down: Array  # gravity's direction in the fingerprint's base frame
    lower: Array  # the box of joint values that was measured
    upper: Array
    terms: Terms
    tracker: Array  # the pose in the base frame of the frame that the measurements were in
    reflector: Array  # the pose of what was measured, in the frame of the TCP
    report: Report | None = None  # of `calibrate`; it is not stored

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Calibration":
        return FORMAT.read(Path(path), _unpack)

    def save(self, path: str | os.PathLike[str]) -> None:
        tensors = {name: getattr(self, name) for name in (*_SHAPES, "tracker", "reflector")}
        FORMAT.write(Path(path), {"robot": self.robot_name}, tensors | self.terms._asdict())

    def __repr__(self) -> str:
        return f"<Calibration of {self.robot_name}>"

    @cached_property
    def correction(self) -> Correction:
        return pack_correction(self.fingerprint, self.down, self.terms)

    def offsets(self, q: Array) -> Array:
        """The true joint values less the readings, for (..., dof) readings."""
        return joint_offsets(self.correction, q.reshape(-1, q.shape[-1])).reshape(q.shape)

    def offset_slopes(self, q: Array) -> Array:
        """(..., dof, dof): a row for each reading, of how the offsets change with it."""
        around, steps = q[..., None, :], _NUDGE * np.eye(q.shape[-1])
        return (self.offsets(around + steps) - self.offsets(around - steps)) / (2 * _NUDGE)

    @cached_property
    def largest_offsets(self) -> Array:
        """(dof,): an estimate, from above, of the most that `offsets` gives."""
        turning, travel = self.correction.periodic, self.upper - self.lower
        box = np.where(turning, [[-np.pi], [np.pi]], [self.lower - travel, self.upper + travel])
        q = np.random.default_rng(0).uniform(box[0], box[1], (_SAMPLES, len(turning)))
        return _ROOM * np.abs(self.offsets(q)).max(axis=0)

    @property
    def largest_change(self) -> float:
        """To any frame or joint, in metres or radians."""
        moves = gaps(self.shifts, np.eye(4)[None])
        return float(np.max([np.max(moves), self.largest_offsets.max()]))

    def require_model(self, chain: Array, name: str) -> None:
        """Refuse an uncalibrated chain that is another arm's. The base and the tip may differ."""
        same = chain.shape == self.fingerprint.shape
        if same:
            difference = np.abs(chain - self.fingerprint)[:-1]
            difference[0, :SLIDES] = 0
            same = difference.max() <= _SAME_MODEL
        if not same:
            raise Error(
                f"The calibration was made for {self.robot_name}, whose geometry differs from "
                f"{name}'s. Load the URDF that it was made with, or run ik-nn calibrate again."
            )

    def applied(self, origins: Array) -> Array:
        """The calibrated form of an `Arm`'s origins."""
        return np.vstack([origins[:-1] @ self.shifts[:-1], self.shifts[-1:] @ origins[-1]])


def _unpack(texts: Texts, tensors: Tensors) -> Calibration:
    sizes = {"3": 3, "4": 4, "c": 16}
    parts = shaped(tensors, _SHAPES, sizes)
    require_chain(parts["fingerprint"], sizes["d"])
    terms = Terms(**shaped(tensors, _TERM_SHAPES, sizes | {"j": sizes["r"] - 1}))
    parts |= {name: rigid_pose(tensors[name], name) for name in ("tracker", "reflector")}
    parts["shifts"] = rigid_poses(parts["shifts"])
    calibration = Calibration(texts["robot"], terms=terms, **parts)  # type: ignore[arg-type]
    if terms.sharpness.min() < 0 or not calibration.largest_change <= MOST_CHANGE:
        raise Error("it changes the arm by more than a calibration can.")
    return calibration

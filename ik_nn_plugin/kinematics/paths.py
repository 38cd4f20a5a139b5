"""Choosing the branch and the turns on which a whole path of poses can be followed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs import Array
from ..model.calibration import Calibration
from ..model.poses import gaps
from .bounds import ANY_TURN, LIMIT_BAND, LIMITS, PERIODIC, TURN, WEIGHT
from .corrected import read_path
from .methods import Problem
from .tracking import track

# Between two poses a joint may move this far, plus _SWING_GAIN for each radian or metre that
# the tool moves. More is a flip near a singularity, however continuous.
_SWING, _SWING_GAIN = 1.0, 8.0


@dataclass(frozen=True)
class PathSolver:
    problem: Problem
    rigid_bounds: Array  # of `corrected.rigid_arm`
    calibration: Calibration | None
    any_start: bool  # False where the user has named the first pose's branch

    @property
    def bounds(self) -> Array:
        return self.problem.bounds

    def follow(self, poses: Array, start: Array, box: int = LIMITS) -> Array:
        """Rows for as many of the rigid `poses` as can be followed from `start`."""
        q, poses = np.empty((len(poses), len(start))), np.ascontiguousarray(poses)
        q[0] = start if self.calibration is None else start + self.calibration.offsets(start)
        count = track(self.problem.chain, self.rigid_bounds, self.problem.goal, box, poses, q)
        if self.calibration is not None:
            q[0], correction = start, self.calibration.correction
            count = 1 + read_path(correction, *self.problem, box, poses[1:], q[1:count])
        return q[:count]

    def best(self, poses: Array, seed: Array, solve_all: Callable[[Array, Array], Array]) -> Array:
        """The whole path from the start nearest the seed; failing that, the longest beginning."""
        longest, least, hidden = np.empty((0, len(seed))), np.inf, False
        # A singular pose hides the start that the path needs, so later poses suggest some too.
        for anchor in sorted({0, len(poses) // 2, len(poses) - 1}) if self.any_start else [0]:
            for answer in solve_all(poses[anchor], seed):
                if anchor == 0 and self._travel(answer, seed) >= least:
                    break
                back = self.follow(poses[anchor::-1], answer, ANY_TURN)
                if len(back) <= anchor:
                    continue
                q = (
                    self._on_best_turns(poses, back[-1], seed)
                    if self.any_start
                    else self.follow(poses, answer)
                )
                q = q[: _first_swing(poses, q)]
                hidden |= len(q) < len(poses)
                if len(q) == len(poses) and self._travel(q[0], seed) < least:
                    longest, least = q, self._travel(q[0], seed)
                longest = max(longest, q, key=len)
            if not hidden:
                break
        return longest

    def _travel(self, q: Array, seed: Array) -> float:
        return float(np.linalg.norm(self.bounds[WEIGHT] * (q - seed)))

    def _on_best_turns(self, poses: Array, start: Array, seed: Array) -> Array:
        """Follow with the joints that can circle set free, then shift each by whole turns."""
        q = self.follow(poses, start, ANY_TURN)
        lower, upper = self.bounds[LIMITS], self.bounds[LIMITS + 1]
        for j in np.flatnonzero(np.isinf(self.bounds[ANY_TURN]) & (self.bounds[PERIODIC] > 0)):
            nearest = np.round((np.clip(seed[j], lower[j], upper[j]) - q[0, j]) / TURN)
            reach = np.ceil(np.ptp(q[:, j]) / TURN) + 1
            shifted = q[:, j] + TURN * (nearest + np.arange(-reach, reach + 1))[:, None]
            inside = (shifted >= lower[j] - LIMIT_BAND) & (shifted <= upper[j] + LIMIT_BAND)
            lasts = np.logical_and.accumulate(inside, axis=1).sum(axis=1)
            q[:, j] = shifted[np.lexsort((np.abs(shifted[:, 0] - seed[j]), -lasts))[0]]
        if np.all((q >= lower) & (q <= upper)):
            return q
        # Rounding can put a path that rides a limit just past it. The first pose is solved again.
        return self.follow(np.concatenate([poses[:1], poses]), np.clip(q[0], lower, upper))[1:]


def _first_swing(poses: Array, q: Array) -> int:
    """The index of the first row that is a flip away from the one before, or len(q)."""
    steps = np.abs(np.diff(q, axis=0)).max(axis=1)
    long = np.flatnonzero(steps > _SWING)
    if not len(long):
        return len(q)
    flips = long[steps[long] > _SWING + _SWING_GAIN * sum(gaps(poses[long], poses[long + 1]))]
    return int(flips[0]) + 1 if len(flips) else len(q)

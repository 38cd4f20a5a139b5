"""Motions that trade time, energy and clearance, and choosing among them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, Mask, finite, number
from ..trajectory.trajectory import Trajectory

FEWEST = 5
_GRID = np.indices((22, 22, 22)).reshape(3, -1).T / 20 + 0.025  # over the scaled objectives
_FAR = 100.0  # metres of clearance, where there is no obstacle


def objectives(motions: Iterable[Trajectory]) -> Array:
    """(n, 3), each to be made small: time, energy, and minus the clearance."""
    rows = [(m.duration, energy_of(m), -min(m.clearance, _FAR)) for m in motions]
    return np.array(rows).reshape(-1, 3)


def energy_of(motion: Trajectory) -> float:
    """Zero without effort limits, where the arm may have no inertia either."""
    return motion.energy if "effort" in motion.robot.limits.known else 0.0


def non_dominated(values: Array) -> Mask:
    """The rows that no other matches in every column; of equal rows, the first."""
    kept = np.zeros(len(values), bool)
    for row in np.lexsort(values.T[::-1]):
        kept[row] = not (values[kept] <= values[row]).all(axis=1).any()
    return kept


def scaled(values: Array) -> Array:
    """From 0 for each column's best to 1 for its worst, unless they differ by less than 2%."""
    best = values.min(axis=0)
    return (values - best) / np.maximum(np.ptp(values, axis=0), 0.02 * np.abs(best) + 1e-12)


class Options(list[Trajectory]):
    """Trajectories, the quickest first. None is as good as another in all three objectives."""

    @classmethod
    def among(cls, motions: list[Trajectory], count: int) -> "Options":
        """The best in each objective, then each time the one that dominates the most new volume."""
        values = objectives(motions)
        front = np.flatnonzero(non_dominated(values))
        front = front[values[front, 0].argsort()]
        places = scaled(values[front])
        beaten = np.array([(place <= _GRID).all(axis=1) for place in places])
        taken = set(places.argmin(axis=0).tolist())
        while len(taken) < min(count, len(front)):
            gains = np.count_nonzero(beaten[:, ~beaten[list(taken)].any(axis=0)], axis=1)
            if not gains.any() and len(taken) >= FEWEST:
                break
            gains[list(taken)] = -1
            taken.add(int(gains.argmax()))
        return cls(motions[front[k]] for k in sorted(taken))

    def pick(
        self,
        weights: ArrayLike | None = None,
        *,
        time: float | None = None,
        energy: float | None = None,
        clearance: float | None = None,
    ) -> Trajectory:
        """The best for `weights` on time, energy and clearance, each scaled to the options' range.

        Wanted values come first: the most seconds, the most energy, and the least metres. If no
        option meets them all, it takes the one whose worst miss is the smallest share.
        """
        weights = finite((1, 1, 1) if weights is None else weights, "The weights", (3,))
        if weights.min() < 0 or not weights.any():
            raise Error("The weights on time, energy and clearance must be 0 or more, not all 0.")
        scores = scaled(objectives(self)) @ weights
        return self[int(np.lexsort((scores, self.misses(time, energy, clearance)))[0])]

    def misses(self, time: float | None, energy: float | None, clearance: float | None) -> Array:
        """For each option, the largest share by which it misses a wanted value, or 0."""
        misses, wishes = (
            np.zeros(len(self)),
            {"time": time, "energy": energy, "clearance": clearance},
        )
        for column, best, (name, wish) in zip(objectives(self).T, (1, 1, -1), wishes.items()):
            if wish is not None:
                misses = np.maximum(
                    misses, column / number(wish, f"The wanted {name}", above=0) - best
                )
        return misses

"""What a calibration's measurements say of its accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..inputs import Array


class Errors(NamedTuple):
    """In metres and radians."""

    mean: float
    largest: float
    mean_angle: float  # NaN if only positions were measured

    @classmethod
    def of(cls, misses: Array) -> "Errors":
        """From rows of a position's miss, and perhaps an orientation's."""
        distances = np.linalg.norm(misses[:, :3], axis=1)
        angle = np.linalg.norm(misses[:, 3:], axis=1).mean() if misses.shape[1] > 3 else np.nan
        return cls(float(distances.mean()), float(distances.max()), float(angle))


@dataclass(frozen=True)
class Report:
    """The errors are on held-out rows, outliers aside, of a model fitted to the other rows."""

    rows: int
    held_out: int
    before: Errors
    geometry: Errors  # after fitting the geometry alone
    after: Errors
    outliers: Sequence[int]  # rows that were left out, from 0
    outlier_misses: Sequence[Errors]

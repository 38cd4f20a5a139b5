"""A Mamdani fuzzy controller with two inputs, and the file that holds tuned ones."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import yaml

from ..errors import Error
from ..inputs import Array, Indices, finite
from ..model.bundled import CONFIG
from ..model.yaml_file import read_yaml, settings

SETS = 5
GENES = 3 + 3 * (SETS - 1) + SETS**2
TUNED = CONFIG / "fuzzy.yaml"
_UNIVERSE = np.linspace(0, 1, 101)
_SCALE_RANGE = 4.0  # the factor by which tuning may change a scale, either way
_EVEN = np.tile(np.linspace(0, 1, SETS), (3, 1))
_SHAPES = {"scales": (3,), "peaks": (3, SETS), "rules": (SETS, SETS)}


@dataclass(frozen=True, eq=False)
class Mamdani:
    """Each variable has triangular sets on [0, 1], whose feet are at their neighbours' peaks."""

    scales: Array  # factors on the two inputs, and on the output
    peaks: Array  # (3, SETS)
    rules: Indices  # the output's set, by the first input's and the second's

    def __call__(self, first: float, second: float) -> float:
        """Minimum for "and" and for implication, maximum over the rules, then the centroid."""
        strengths = np.minimum.outer(
            _memberships(first * self.scales[0], self.peaks[0]),
            _memberships(second * self.scales[1], self.peaks[1]),
        )
        heights = np.zeros(SETS)
        np.maximum.at(heights, self.rules, strengths)
        shape = np.minimum(_memberships(_UNIVERSE, self.peaks[2]), heights[:, None]).max(axis=0)
        return float(self.scales[2] * (shape @ _UNIVERSE) / shape.sum())

    def varied(self, genes: Array) -> "Mamdani":
        """From GENES numbers in [0, 1]. All at a half leave an untuned controller as it is."""
        factors, widths, shifts = np.split(2 * genes - 1, [3, GENES - SETS**2])
        peaks = np.pad(np.cumsum(3.0 ** widths.reshape(3, -1), axis=1), ((0, 0), (1, 0)))
        rules = self.rules + np.rint(2.49 * shifts).astype(np.int64).reshape(SETS, SETS)
        return Mamdani(
            self.scales * _SCALE_RANGE**factors, peaks / peaks[:, -1:], rules.clip(0, SETS - 1)
        )


def _memberships(value: float | Array, peaks: Array) -> Array:
    return np.array([np.interp(value, peaks, heights) for heights in np.eye(SETS)])


Controllers = tuple[Mamdani, Mamdani]  # of the path, and of the torques
_NAMES = ("path", "torque")
_ROW, _COLUMN = np.indices((SETS, SETS))
UNTUNED: Controllers = (
    Mamdani(np.array([1.0, 1.0, 0.1]), _EVEN, np.maximum(_ROW, _COLUMN)),  # more excess, more step
    Mamdani(np.array([2.0, 2.0, 2.0]), _EVEN, (2 + _COLUMN - _ROW).clip(0, SETS - 1)),
)


def read_controllers(path: Path) -> Controllers:
    data = settings(read_yaml(path), str(path), _NAMES)
    first, second = (_controller(data.get(name), f"{path}, {name}") for name in _NAMES)
    return first, second


def _controller(data: object, where: str) -> Mamdani:
    given = settings(data, where, _SHAPES)
    scales, peaks, rules = (
        finite(given.get(k, ()), f"{where}: {k}", s) for k, s in _SHAPES.items()
    )
    if scales.min() <= 0 or any(b - a < 0.01 for row in peaks for a, b in pairwise(row)):
        raise Error(f"{where}: scales must be above 0, and peaks must rise by 0.01 or more.")
    if peaks.min() < 0 or peaks.max() > 1 or not np.isin(rules, range(SETS)).all():
        raise Error(f"{where}: peaks must be from 0 to 1, and rules whole numbers below {SETS}.")
    return Mamdani(scales, peaks, rules.astype(np.int64))


def controllers_yaml(controllers: Controllers) -> str:
    data = {
        name: {key: getattr(controller, key).round(4).tolist() for key in _SHAPES}
        for name, controller in zip(_NAMES, controllers)
    }
    return "# Fuzzy controllers from ik-nn tune.\n" + yaml.safe_dump(
        data, default_flow_style=None, sort_keys=False
    )

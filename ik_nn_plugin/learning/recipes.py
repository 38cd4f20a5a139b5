"""Which fit, of what size, teaches each kind of network its lessons."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..inputs import Array
from ..networks.encoding import EULER, WRIST
from ..networks.experts import Weights, join
from .fit_lmbp import fit_lmbp
from .fit_rbf import fit_rbf, grow_rbf
from .fitting import Fit, fit_scaled, usable_device
from .lessons import Lesson

MOST_GROWN_UNITS = 1000
_AT_ONCE = 32  # experts of patches, which then stay in a processor's cache

WRIST_FITS: dict[str, Fit] = {
    # Over a whole workspace the outputs are nearly linear in the tool axis, but not in the wrist
    # centre. Stretching the axis by little spends the units on the centre.
    "rbf": partial(
        fit_rbf,
        most_units=768,
        widths=(0.35, 0.5, 1.0, 2.0, 4.0, 7.0),
        stretches=[(1, 1, s, s, s) for s in (1, 1 / 4, 1 / 60)],
        refits=2,
    ),
    "lmbp": partial(fit_lmbp, units=24, steps=220, most_rows=4000),
}
_PATCH_FITS: dict[str, Fit] = {
    "rbf": partial(fit_rbf, most_units=64, widths=(3.0,)),
    "lmbp": partial(fit_lmbp, units=10, steps=20, most_rows=400),
}


def choose_fit(kind: str, encoding: int, error_goal: float) -> Fit:
    if encoding == EULER:
        return partial(grow_rbf, goal=error_goal, most_units=MOST_GROWN_UNITS)
    return (WRIST_FITS if encoding == WRIST else _PATCH_FITS)[kind]


def teach(
    fit: Fit,
    encoding: int,
    lessons: Sequence[Lesson],
    device: str,
    random: np.random.Generator,
    report: Callable[[float, float], None],
) -> Weights:
    """`report` is told the share done, and the mean squared error of the experts in hand."""
    hardware, size = usable_device(device), 1 if encoding == EULER else _AT_ONCE
    groups = [
        Lesson(inputs[k : k + size], outputs[k : k + size])
        for inputs, outputs in lessons
        for k in range(0, len(inputs), size)
    ]
    parts: list[Weights] = []

    def report_part(done: float, error: float) -> None:
        report((len(parts) + done) / len(groups), error)

    for inputs, outputs in groups:
        scale = _input_scale(encoding, inputs)
        parts.append(fit_scaled(fit, inputs, outputs, scale, hardware, random, report_part))
    return join(parts)


def _input_scale(encoding: int, inputs: Array) -> Array:
    """To a range of two, as in the papers; otherwise to a spread of one."""
    if encoding == EULER:
        return 2 / np.maximum(np.ptp(inputs, axis=1), 1e-6)
    variances = inputs.var(axis=1)
    if encoding == WRIST:  # a scale a column would stretch the way in which the axis hardly varies
        shared = [variances[:, :2].mean(axis=1), variances[:, 2:].mean(axis=1)]
        return 1 / np.maximum(np.sqrt(np.repeat(shared, [2, 3], axis=0).T), 1e-6)
    return 1 / np.maximum(np.sqrt(variances), 0.01)  # a patch may hold an input constant

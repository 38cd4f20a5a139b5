"""Scaling a network's inputs."""

import numpy as np

from ..inputs import Array


def input_scaling(inputs: Array) -> tuple[Array, Array]:
    """The mean and scale that give the wrist centre, and the tool axis, a spread of one each.

    A scale for each column would stretch the direction in which a unit vector hardly varies.
    """
    variances = inputs.var(axis=0)
    spreads = np.sqrt(np.repeat([variances[:2].mean(), variances[2:].mean()], [2, 3]))
    return inputs.mean(axis=0), 1 / np.maximum(spreads, 1e-6)

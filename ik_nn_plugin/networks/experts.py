"""The two kinds of network, as NumPy arithmetic on named weights."""

from collections.abc import Mapping

import numpy as np

from ..inputs import Array
from .encoding import INPUTS, OUTPUTS

Weights = Mapping[str, Array]

# The shape of each weight. A letter is a size that must be the same wherever it stands.
_SCALING = {"input_mean": (INPUTS,), "input_scale": (INPUTS,)}
SHAPES: dict[str, dict[str, tuple[int | str, ...]]] = {
    "rbf": {**_SCALING, "centres": ("u", INPUTS), "weights": ("u", OUTPUTS), "bias": (OUTPUTS,)},
    "lmbp": {
        **_SCALING,
        "weights_1": (INPUTS, "u"),
        "bias_1": ("u",),
        "weights_2": ("u", "v"),
        "bias_2": ("v",),
        "weights": ("v", OUTPUTS),
        "bias": (OUTPUTS,),
    },
}


def evaluate(kind: str, expert: Weights, inputs: Array) -> Array:
    x = (inputs - expert["input_mean"]) * expert["input_scale"]
    if kind == "rbf":  # Gaussians of unit width: the input scale holds the real width
        centres = expert["centres"]
        hidden = x @ (2 * centres.T)
        hidden -= np.sum(x**2, axis=1, keepdims=True)
        hidden -= np.sum(centres**2, axis=1)
        np.exp(hidden, out=hidden)
    else:
        hidden = np.tanh(x @ expert["weights_1"] + expert["bias_1"])
        hidden = np.tanh(hidden @ expert["weights_2"] + expert["bias_2"])
    return hidden @ expert["weights"] + expert["bias"]

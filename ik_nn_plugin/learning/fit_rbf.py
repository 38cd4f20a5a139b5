"""A Gaussian RBF network: centres by k-means, then the output layer by least squares."""

import numpy as np
import torch

from ..inputs import Array
from ..networks.experts import Weights
from .scaling import input_scaling

_MAX_UNITS, _SAMPLES_A_UNIT = 600, 4
_KMEANS_ROUNDS = 15
_WIDTHS = (0.7, 1.0, 1.5, 2.2, 3.3, 5.0)
_CENTRE_EMPHASIS = (1.0, 2.0, 4.0)  # how much finer to resolve the wrist centre than the axis
_RIDGE = 1e-13  # of the hidden layer's largest squared singular value
_MAX_SEARCH_ROWS, _BLOCK = 6000, 20_000


def fit_rbf(inputs: Array, outputs: Array, random: np.random.Generator) -> Weights:
    """The width and the emphasis are those that do best on a fifth of the samples, held out."""
    mean, scale = input_scaling(inputs)
    x, y = torch.from_numpy(inputs - mean), torch.from_numpy(outputs)
    rows = min(len(x), _MAX_SEARCH_ROWS)
    held_out, kept = slice(rows // 5), slice(rows // 5, rows)
    units = min(_MAX_UNITS, len(x) // _SAMPLES_A_UNIT)

    trials = []
    for emphasis in _CENTRE_EMPHASIS:
        stretch = torch.from_numpy(scale * [emphasis, emphasis, 1, 1, 1])
        centres = _kmeans(x[:_BLOCK] * stretch, units, random)
        for width in _WIDTHS:
            layer = _output_layer(x[kept] * stretch / width, y[kept], centres / width)
            guess = _hidden(x[held_out] * stretch / width, centres / width) @ layer
            trials.append(
                (float((guess - y[held_out]).abs().mean()), stretch / width, centres / width)
            )
    _, stretch, centres = min(trials, key=lambda trial: trial[0])
    layer = _output_layer(x * stretch, y, centres).numpy()
    return {
        "input_mean": mean,
        "input_scale": stretch.numpy(),
        "centres": centres.numpy(),
        "weights": layer[:-1],
        "bias": layer[-1],
    }


def _kmeans(x: torch.Tensor, count: int, random: np.random.Generator) -> torch.Tensor:
    centres = x[random.choice(len(x), count, replace=False)]
    for _ in range(_KMEANS_ROUNDS):
        nearest = torch.cdist(x, centres).argmin(dim=1)
        members = torch.bincount(nearest, minlength=count)[:, None]
        sums = torch.zeros_like(centres).index_add(0, nearest, x)
        centres = torch.where(members > 0, sums / members, centres)
    return centres


def _hidden(x: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    """The Gaussians, and a column of ones for the bias."""
    return torch.nn.functional.pad(torch.exp(-torch.cdist(x, centres).square()), (0, 1), value=1.0)


def _output_layer(x: torch.Tensor, y: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    blocks = zip((_hidden(block, centres) for block in x.split(_BLOCK)), y.split(_BLOCK))
    products = sum(hidden.T @ torch.hstack([hidden, wanted]) for hidden, wanted in blocks)
    gram, moments = torch.tensor_split(products, [len(centres) + 1], dim=1)
    ridge = _RIDGE * gram.trace() * torch.eye(len(gram), dtype=gram.dtype)
    return torch.linalg.solve(gram + ridge, moments)

"""A multilayer network trained by Levenberg-Marquardt."""

import numpy as np
import torch

from ..inputs import Array
from ..networks.encoding import INPUTS, OUTPUTS
from ..networks.experts import Weights
from .scaling import input_scaling

_UNITS = 24
_SHAPES = {
    "weights_1": (INPUTS, _UNITS),
    "bias_1": (_UNITS,),
    "weights_2": (_UNITS, _UNITS),
    "bias_2": (_UNITS,),
    "weights": (_UNITS, OUTPUTS),
    "bias": (OUTPUTS,),
}
_STEPS = 120
_MAX_ROWS = 3000  # each step costs rows x weights², and more rows hardly help so few weights
_MAX_DAMPING = 1e8


def fit_lmbp(inputs: Array, outputs: Array, random: np.random.Generator) -> Weights:
    inputs, outputs = inputs[:_MAX_ROWS], outputs[:_MAX_ROWS]
    mean, scale = input_scaling(inputs)
    centre, spread = outputs.mean(axis=0), max(outputs.std(axis=0).mean(), 1e-6)
    x, y = torch.from_numpy((inputs - mean) * scale), torch.from_numpy((outputs - centre) / spread)
    start = [random.normal(0, 0.5 / np.sqrt(shape[0]), shape).ravel() for shape in _SHAPES.values()]
    flat = torch.from_numpy(np.concatenate(start))
    jacobians = torch.func.vmap(torch.func.jacrev(_forward), in_dims=(None, 0))

    damping, residual = 1.0, (y - _forward(flat, x)).ravel()
    identity = torch.eye(len(flat), dtype=flat.dtype)
    for _ in range(_STEPS):
        jacobian = jacobians(flat, x).reshape(len(residual), -1)
        curvature, slope = jacobian.T @ jacobian, jacobian.T @ residual
        while damping < _MAX_DAMPING:
            trial = flat + torch.linalg.solve(curvature + damping * identity, slope)
            trial_residual = (y - _forward(trial, x)).ravel()
            if trial_residual.norm() < residual.norm():
                flat, residual, damping = trial, trial_residual, damping / 3
                break
            damping *= 2
        else:
            break

    weights = {name: value.numpy() for name, value in _named(flat).items()}
    weights.update(weights=weights["weights"] * spread, bias=weights["bias"] * spread + centre)
    return {"input_mean": mean, "input_scale": scale, **weights}


def _named(flat: torch.Tensor) -> dict[str, torch.Tensor]:
    parts = flat.split([int(np.prod(shape)) for shape in _SHAPES.values()])
    return {name: part.reshape(shape) for (name, shape), part in zip(_SHAPES.items(), parts)}


def _forward(flat: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """`networks.experts.evaluate`, in the form that torch can differentiate."""
    w = _named(flat)
    hidden = torch.tanh(x @ w["weights_1"] + w["bias_1"])
    return torch.tanh(hidden @ w["weights_2"] + w["bias_2"]) @ w["weights"] + w["bias"]

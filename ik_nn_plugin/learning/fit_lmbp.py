"""Multilayer networks trained by Levenberg-Marquardt."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from .fitting import Task, row_misses, say_of

Layers = list[Tensor]  # each (experts, inputs + 1, outputs), with the biases in its last row
Descent = Callable[[Layers, Task, int], Layers]

_TRIES = 12  # of ever more damping, in one step
_EVEN_STEPS = 150  # after which the samples are weighed, once


def fit_lmbp(
    task: Task, units: int, steps: int, most_rows: int, descend: Descent | None = None
) -> dict[str, Tensor]:
    """Two hidden layers of `units`. A step costs rows x weights², hence `most_rows`."""
    x, y = task.x[:, :most_rows], task.y[:, :most_rows]
    centre = y.mean(dim=1, keepdim=True)
    spread = y.std(dim=1, keepdim=True).mean(dim=2, keepdim=True).clamp(min=1e-6)
    sizes = x.shape[2], units, units, y.shape[2]
    layers = [
        x.new_tensor(task.random.normal(0, 0.5 / np.sqrt(inputs), (len(x), inputs + 1, outputs)))
        for inputs, outputs in pairwise(sizes)
    ]
    variance = float(spread.square().mean())
    scaled = Task(
        x,
        (y - centre) / spread,
        task.random,
        lambda done, error: task.report(done, error * variance),
    )
    first, second, last = (descend or _levenberg_marquardt)(layers, scaled, steps)
    return {
        "weights_1": first[:, :-1],
        "bias_1": first[:, -1],
        "weights_2": second[:, :-1],
        "bias_2": second[:, -1],
        "weights": last[:, :-1] * spread,
        "bias": (last[:, -1:] * spread + centre)[:, 0],
    }


def activations(layers: Layers, x: Tensor) -> list[Tensor]:
    """Each layer's inputs, with a column of ones; then the outputs."""
    values: list[Tensor] = []
    for layer in layers:
        values.append(torch.nn.functional.pad(x.tanh() if values else x, (0, 1), value=1.0))
        x = values[-1] @ layer
    return [*values, x]


def _levenberg_marquardt(layers: Layers, task: Task, steps: int) -> Layers:
    """Each expert has its own damping."""
    shapes = [layer.shape[1:] for layer in layers]

    def unflattened(flat: Tensor) -> Layers:
        parts = flat.split([shape.numel() for shape in shapes], dim=1)
        return [part.unflatten(1, shape) for part, shape in zip(parts, shapes)]

    def errors_of(flat: Tensor, which: Tensor | slice) -> Tensor:
        outputs = activations(unflattened(flat), task.x[which])[-1]
        return ((outputs - task.y[which]) * say[which]).square().mean(dim=(1, 2))

    flat = torch.cat([layer.flatten(1) for layer in layers], dim=1)
    say = torch.ones_like(task.y[..., :1])
    errors, damping = errors_of(flat, slice(None)), flat.new_ones(len(flat))
    for step in range(steps):
        if step == _EVEN_STEPS:
            say = say_of(row_misses(activations(unflattened(flat), task.x)[-1], task.y))
            errors = errors_of(flat, slice(None))
        curvature, slope = _normal_equations(unflattened(flat), task.x, task.y, say)
        waiting = torch.arange(len(flat), device=flat.device)
        for _ in range(_TRIES):
            damped = curvature[waiting]
            damped.diagonal(dim1=1, dim2=2).add_(damping[waiting, None])
            factor = torch.linalg.cholesky_ex(damped).L  # a failure only gives a step that is worse
            trial = flat[waiting] + torch.cholesky_solve(slope[waiting, :, None], factor)[..., 0]
            trial_errors = errors_of(trial, waiting)
            better = trial_errors < errors[waiting]
            flat[waiting[better]], errors[waiting[better]] = trial[better], trial_errors[better]
            damping[waiting] *= torch.where(better, 1 / 3, 2.0)
            if not len(waiting := waiting[~better]):
                break
        outputs = activations(unflattened(flat), task.x)[-1]
        task.report((step + 1) / steps, float((outputs - task.y).square().mean()))
    return unflattened(flat)


def _normal_equations(layers: Layers, x: Tensor, y: Tensor, say: Tensor) -> tuple[Tensor, Tensor]:
    """JᵀJ and Jᵀ(y - outputs), a block for each pair of layers.

    A layer's Jacobian is its inputs ⊗ the outputs' sensitivity to its sums, so a block is
    Σ (inputs ⊗ inputs) (sensitivities · sensitivities): the outputs are summed out first.
    """
    *inputs, outputs = activations(layers, x)
    count = y.shape[2]
    senses = [torch.eye(count, dtype=x.dtype, device=x.device) * say[..., None]]
    for layer, values in zip(layers[:0:-1], inputs[:0:-1]):
        back = (senses[0].flatten(1, 2) @ layer[:, :-1].mT).unflatten(1, y.shape[1:])
        senses.insert(0, back * (1 - values[:, :, None, :-1].square()))

    blocks: dict[tuple[int, int], Tensor] = {}
    for a in range(len(layers)):
        for b in range(a + 1):
            fed = (inputs[a][..., None] * inputs[b][:, :, None]).flatten(2)
            felt = (senses[a].mT @ senses[b]).flatten(2)
            sizes = layers[a].shape[1], layers[b].shape[1], layers[a].shape[2], layers[b].shape[2]
            block = (fed.mT @ felt).reshape(-1, *sizes).transpose(2, 3).flatten(3).flatten(1, 2)
            blocks[b, a], blocks[a, b] = block.mT, block
    order = range(len(layers))
    curvature = torch.cat([torch.cat([blocks[a, b] for b in order], 2) for a in order], 1)
    pulls = [(((y - outputs) * say)[..., None] * sense).sum(dim=2) for sense in senses]
    return curvature, torch.cat([(v.mT @ pull).flatten(1) for v, pull in zip(inputs, pulls)], dim=1)

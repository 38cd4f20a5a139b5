"""What the ways to fit experts share. Each takes a stack of experts at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import Error
from ..inputs import Array
from ..networks.experts import Weights


class Task(NamedTuple):
    x: Tensor  # (experts, samples, inputs), scaled
    y: Tensor  # (experts, samples, outputs)
    random: np.random.Generator
    report: Callable[[float, float], None]  # takes the share done, and the mean squared error


Fit = Callable[[Task], dict[str, Tensor]]  # its input_scale, if any, applies on top of the task's


def row_misses(outputs: Tensor, y: Tensor) -> Tensor:
    return (outputs - y).square().mean(dim=2, keepdim=True).sqrt()


def say_of(missed: Tensor) -> Tensor:
    """A weight for each sample, less for those that were missed most.

    They lie beside the arm's folds, where no smooth function fits, and at full weight they send
    ripples over the whole workspace.
    """
    return 1 / (missed / missed.median().clamp(min=1e-12)).clamp(min=1)


def usable_device(name: str) -> torch.device:
    try:
        torch.ones(1, dtype=torch.float64, device=name).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise Error(f"PyTorch cannot train on '{name}': {cause:.200}. Try cpu.") from None
    return torch.device(name)


def fit_scaled(
    fit: Fit,
    inputs: Array,
    outputs: Array,
    scale: Array,
    device: torch.device,
    random: np.random.Generator,
    report: Callable[[float, float], None],
) -> Weights:
    """Fit to the inputs about their mean, times the (experts, inputs) `scale`."""
    mean = inputs.mean(axis=1)
    x, y = (inputs - mean[:, None]) * scale[:, None], outputs
    task = Task(torch.tensor(x, device=device), torch.tensor(y, device=device), random, report)
    weights = {name: value.cpu().numpy() for name, value in fit(task).items()}
    return {**weights, "input_mean": mean, "input_scale": scale * weights.get("input_scale", 1)}

"""Gaussian RBF networks: centres by k-means or one by one, the output layer by least squares."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .fitting import Task, row_misses, say_of

_SAMPLES_A_UNIT = 4
_KMEANS_ROUNDS, _KMEANS_ROWS = 15, 10_000
_RIDGE = 1e-11  # of the largest singular value that a hidden layer can have
_SEARCH_ROWS, _BLOCK = 8000, 10_000

_SPREAD = math.sqrt(math.log(2))  # as in newrb: a unit answers one half at a distance of one
_GROWTH_ROWS, _GROWTH_CANDIDATES = 10_000, 5000
_NOTHING_NEW = 1e-12  # share of a candidate's square that the units so far cannot make


def fit_rbf(
    task: Task,
    most_units: int,
    widths: Sequence[float],
    stretches: Sequence[Sequence[float] | float] = (1.0,),
    refits: int = 0,
) -> dict[str, Tensor]:
    """Given a choice, the width and the inputs' stretch that do best on samples held out."""
    x, y = task.x, task.y
    rows, units = min(x.shape[1], _SEARCH_ROWS), min(most_units, x.shape[1] // _SAMPLES_A_UNIT)
    held_out, kept = slice(rows // 5), slice(rows // 5, rows)
    trials = []
    for stretch in map(x.new_tensor, stretches):
        centres = _kmeans(x[:, :_KMEANS_ROWS] * stretch, units, task)
        trials += [(stretch / width, centres / width) for width in widths]

    def misses(x: Tensor, y: Tensor, centres: Tensor, layer: Tensor) -> Tensor:
        outputs = torch.cat([_hidden(block, centres) @ layer for block in x.split(_BLOCK, 1)], 1)
        return row_misses(outputs, y)

    errors, say, rounds = [], torch.ones_like(y[..., :1]), len(trials) + refits + 1
    for scale, centres in trials if len(trials) > 1 else []:
        layer = _output_layer(x[:, kept] * scale, y[:, kept], say[:, kept], centres)
        missed = misses(x[:, held_out] * scale, y[:, held_out], centres, layer)
        errors.append(float(missed.mean()))
        task.report(len(errors) / rounds, float(missed.square().mean()))
    scale, centres = trials[errors.index(min(errors)) if errors else 0]
    for left in range(refits, -1, -1):
        layer = _output_layer(x * scale, y, say, centres)
        missed = misses(x * scale, y, centres, layer)
        say = say_of(missed)
        task.report(1 - left / rounds, float(missed.square().mean()))
    return _named(scale, centres, layer)


def grow_rbf(task: Task, goal: float, most_units: int) -> dict[str, Tensor]:
    """One expert, as MATLAB's newrb builds it: until the mean squared error is `goal`, add the
    sample whose Gaussian lowers it most. The search is orthogonal least squares."""
    x, y = task.x[0, :_GROWTH_ROWS] * _SPREAD, task.y[0, :_GROWTH_ROWS]
    candidates = _hidden(x, x[:_GROWTH_CANDIDATES])[:, :-1].T.contiguous()
    squares = candidates.square().sum(dim=1)
    floors, pulls, left = _NOTHING_NEW * squares, candidates @ y, y.clone()
    basis = x.new_zeros(min(most_units, len(candidates)) + 1, len(x))
    column = x.new_ones(len(x))
    chosen: list[int] = []
    for count in range(len(basis)):
        for _ in range(2):  # once leaves too much rounding
            column = column - basis[:count].T @ (basis[:count] @ column)
        basis[count] = column / column.norm()
        shares, gain = candidates @ basis[count], basis[count] @ left
        squares -= shares.square()
        pulls -= shares.outer(gain)
        left -= basis[count].outer(gain)
        error = float(left.square().mean())
        task.report(count / len(basis), error)
        merits = torch.where(squares > floors, pulls.square().sum(dim=1) / squares, -1.0)
        if (chosen and error <= goal) or count + 1 == len(basis) or (chosen and merits.max() < 0):
            break
        chosen.append(int(merits.argmax()))
        column = candidates[chosen[-1]]
    hidden = _hidden(x, x[chosen])
    layer = torch.linalg.lstsq(hidden, y, driver="gels").solution
    return _named(x.new_tensor(_SPREAD), x[None, chosen], layer[None])


def _named(scale: Tensor, centres: Tensor, layer: Tensor) -> dict[str, Tensor]:
    return {
        "input_scale": scale,
        "centres": centres,
        "weights": layer[:, :-1],
        "bias": layer[:, -1],
    }


def _kmeans(x: Tensor, count: int, task: Task) -> Tensor:
    centres = x[:, task.random.choice(x.shape[1], count, replace=False)]
    for _ in range(_KMEANS_ROUNDS):
        nearest = torch.cdist(x, centres).argmin(dim=2, keepdim=True)
        # A product, because a GPU would add scattered values in no fixed order.
        members = x.new_zeros(*x.shape[:2], count).scatter_(2, nearest, 1.0).mT
        sizes = members.sum(dim=2, keepdim=True)
        centres = torch.where(sizes > 0, members @ x / sizes, centres)
    return centres


def _hidden(x: Tensor, centres: Tensor) -> Tensor:
    """The Gaussians, and a column of ones for the bias."""
    gaussians = torch.cdist(x, centres).square_().clamp_(max=300).neg_().exp_()
    return torch.nn.functional.pad(gaussians, (0, 1), value=1.0)


def _output_layer(x: Tensor, y: Tensor, say: Tensor, centres: Tensor) -> Tensor:
    """By QR, a block of rows at a time: wide Gaussians are too alike for the normal equations."""
    size = centres.shape[1] + 1
    triangle = torch.eye(size, size + y.shape[2], dtype=x.dtype, device=x.device)
    triangle = (_RIDGE * math.sqrt(x.shape[1] * size) * triangle).expand(len(x), -1, -1)
    for block, wanted, weight in zip(*(part.split(_BLOCK, 1) for part in (x, y, say))):
        rows = torch.cat([_hidden(block, centres), wanted], dim=2).mul_(weight)
        triangle = torch.linalg.qr(torch.cat([triangle, rows], dim=1), mode="r").R[:, :size]
    return torch.linalg.solve_triangular(triangle[..., :size], triangle[..., size:], upper=True)

"""A speed profile x(s) with a continuous slope, and the times that it gives.

Inside, x is a quadratic B-spline with one control value a cell. In a cell that starts or ends at
rest, the parameter instead grows as a power of time, chosen so that the joints' jerk is constant.
"""

from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices
from .path import Path
from .polynomials import states_at


class Stretch(NamedTuple):
    """Spans of a path between two stops, on one parameter from 0."""

    path: Path
    first: int
    knots: Array

    def locate(self, places: Array, inward: Array | float = 0.0) -> tuple[Indices, Array]:
        """The span, and the place in it. On a knot, `inward` says which side is meant."""
        span = np.clip(
            np.searchsorted(self.knots, places + inward, "right") - 1, 0, len(self.knots) - 2
        )
        return self.first + span, places - self.knots[span]

    def states(self, places: Array, inward: Array | float = 0.0) -> Array:
        """(4, dof, n)."""
        return states_at(self.path.pieces, *self.locate(places, inward))


class Profile:
    """The shape of x on a grid. With `rolling`, it starts in motion, with x' = 0."""

    def __init__(self, stretch: Stretch, nodes: Array, rolling: bool = False) -> None:
        self.stretch, self.nodes, self.widths = stretch, nodes, np.diff(nodes)
        h = self.widths
        # A cell's x0 is before * c[k - 1] + opening * c[k], and its x1 likewise.
        self.before, self.after = (
            np.append(0, h[1:] / (h[:-1] + h[1:])),
            np.append(h[:-1] / (h[:-1] + h[1:]), 0),
        )
        self.opening, self.closing = 1 - self.before, 1 - self.after
        self.powers = {}  # of time, by end cell
        q, slope, *_ = stretch.states(nodes[[0, 1, -2, -1]])
        for cell, inner, (rest, moving) in ((0, 1, (0, 1)), (-1, -2, (3, 2)))[rolling:]:
            order = (
                h[cell]
                * np.abs(slope[:, moving]).max()
                / (np.abs(q[:, moving] - q[:, rest]).max() + 1e-300)
            )
            self.powers[cell] = 3 / np.clip(order, 1, 2.5)
            own = 1 / (1 + (1 - 1 / self.powers[cell]) * h[inner] / h[cell])
            neighbour, shared = (
                (self.before, self.opening) if cell == 0 else (self.after, self.closing)
            )
            neighbour[inner], shared[inner] = 0, own

    def maps(self, shares: Array) -> tuple[Array, Array]:
        """(samples, 3, 3, cells), from c[k - 1 : k + 2] to x, x' and x''; and the places."""
        u, h = shares[:, None], self.widths
        bases = [((1 - u) ** 2, 2 * u * (1 - u), u**2), (2 * u - 2, 2 - 4 * u, 2 * u), (2, -4, 2)]
        maps, places = np.empty((len(shares), 3, 3, len(h))), self.nodes[:-1] + u * h
        for order, (first, middle, last) in enumerate(bases):
            maps[:, order, 0], maps[:, order, 2] = first * self.before, last * self.after
            maps[:, order, 1] = first * self.opening + middle + last * self.closing
            maps[:, order] /= h**order
        for cell, power in self.powers.items():
            rise, way = 2 - 2 / power, 1 if cell == 0 else -1
            out = np.maximum(shares if cell == 0 else 1 - shares, 0.02)  # from the point of rest
            x, run = (
                out**rise * (self.opening[1] if cell == 0 else self.closing[-2]),
                way * out * h[cell],
            )
            maps[..., cell] = 0
            maps[:, :, 1 + way, cell] = np.column_stack(
                [x, rise * x / run, rise * (rise - 1) * x / run**2]
            )
            places[:, cell] = self.nodes[cell] + run
        return maps, places

    def weights(self, rule: Array) -> Array:
        """(samples, cells): time is the sum of these over √x."""
        weights = np.outer(rule, self.widths)
        for cell, power in self.powers.items():
            weights[:, cell] = 0
            weights[-1 - cell, cell] = power * self.widths[cell]
        return weights

    def motion(self, c: Array) -> tuple[Array, Array, Array]:
        """Each cell's exact duration; and the parameter's speed and acceleration at the nodes."""
        h = self.widths
        x0, x1 = (
            self.before * np.roll(c, 1) + self.opening * c,
            self.closing * c + self.after * np.roll(c, -1),
        )
        x, push = (
            np.append(x0[:-1], [x1[-2], 0]),
            np.append(((c - x0) / h)[:-1], [(x1[-2] - c[-2]) / h[-2], 0]),
        )
        if 0 in self.powers:
            x[0] = push[0] = 0
        speed = np.sqrt(x)
        both = speed[:-1] + speed[1:]
        bend = (x[:-1] - 2 * c + x[1:]) / both**2
        bend[list(self.powers)] = 0
        root = np.sqrt(np.abs(bend)) + 1e-100
        durations = (
            2 * h / both * np.where(bend > 0, np.arctanh(root * (bend > 0)), np.arctan(root)) / root
        )
        for cell, power in self.powers.items():
            durations[cell] *= power / 2
        return durations, speed, push

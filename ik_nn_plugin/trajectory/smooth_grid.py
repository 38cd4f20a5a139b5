"""Cells for a smooth speed profile, from an estimate of how the motion will go."""

import numpy as np

from ..inputs import Array, Indices
from ..jit import kernel
from ..model.limits import Limits
from .profile import Stretch

SHORTEST_CELL = 3e-4  # seconds; shorter ones turn the rounding of positions into jerk
_CELLS_A_SPAN, _LEAST_CELLS, _USUAL_CELLS = 12, 160, 700
_LEAST_A_SPAN = 3
_SPEED_STEP, _RAMP_STEP = 0.7, 0.18  # of ln x in a cell; and of ln distance, near a stop
_END_SHARE = 0.3  # of the time that the first ramp of acceleration takes, for the end cell
_TOWARD_THE_END = 0.5 * 0.7 ** np.arange(1, 70)


def smooth_grid(stretch: Stretch, places: Array, x: Array, limits: Limits) -> tuple[Array, Array]:
    """Nodes, and a guess of each cell's x, from the fastest `x` at `places` without jerk."""
    length = stretch.knots[-1]
    fine = np.unique(
        np.concatenate([places, length * _TOWARD_THE_END, length * (1 - _TOWARD_THE_END)])
    )
    speeds, widths = np.sqrt(np.interp(fine, places, x)), np.diff(fine)
    _, slope, _, kink = np.abs(stretch.states(fine[:-1] + widths / 2))
    jerk = np.minimum(limits.jerk, limits.acceleration / (4 * SHORTEST_CELL))[:, None]
    seconds = np.maximum(
        2 * widths / (speeds[:-1] + speeds[1:]), widths * np.cbrt((kink / jerk).max(axis=0))
    )
    effort = widths * (slope / jerk).max(axis=0)
    # The time in which constant jerk would cover the distance from each end.
    ramps = (
        np.cbrt(6 * np.append(0, np.cumsum(effort))),
        np.cbrt(6 * np.append(np.cumsum(effort[::-1])[::-1], 0)),
    )
    seconds = np.maximum(seconds, 1.2 * np.maximum(np.diff(ramps[0]), -np.diff(ramps[1])))
    seconds *= max(1, 24 * SHORTEST_CELL / seconds.sum())
    clock, log_x = np.append(0, np.cumsum(seconds)), 2 * np.log(widths / seconds)

    spans = len(stretch.knots) - 1
    cost = seconds / clock[-1] * np.clip(_CELLS_A_SPAN * spans, _LEAST_CELLS, _USUAL_CELLS)
    cost = np.maximum(cost, np.abs(np.gradient(log_x)) / _SPEED_STEP)
    ends = []
    for ramp, elapsed in ((ramps[0], clock), (ramps[1][::-1], clock[-1] - clock[::-1])):
        # The ramp is over where the motion falls behind one at constant jerk.
        over = elapsed[
            min(int(np.argmax(np.append(elapsed[1:] > 1.3 * ramp[1:], True))), len(elapsed) - 1)
        ]
        ends.append(
            np.clip(_END_SHARE * over / 4, 4 * SHORTEST_CELL, clock[-1] / 12 + 2 * SHORTEST_CELL)
        )
    from_rest = np.maximum(np.minimum(clock[1:], clock[-1] - clock[:-1]), 1e-12)
    cost = np.minimum(
        np.maximum(cost, 3 * seconds / from_rest / _RAMP_STEP), seconds / SHORTEST_CELL
    )

    knot_times = np.interp(stretch.knots, fine, clock)
    inner = knot_times[
        (knot_times > ends[0] + SHORTEST_CELL) & (knot_times < clock[-1] - ends[1] - SHORTEST_CELL)
    ]
    marks = np.concatenate(
        [[ends[0]], inner[_spaced(inner, 2 * SHORTEST_CELL)], [clock[-1] - ends[1]]]
    )
    total = np.append(0, np.cumsum(cost))
    at_marks = np.interp(marks, clock, total)
    least = np.clip(np.diff(marks) // (4 * SHORTEST_CELL), 1, _LEAST_A_SPAN)
    counts = np.append(0, np.cumsum(np.maximum(np.round(np.diff(at_marks)), least)))
    nodes = np.interp(np.interp(np.arange(counts[-1] + 1), counts, at_marks), total, fine)
    nodes = np.concatenate([[0], nodes, [length]])

    guess = np.interp((nodes[:-1] + nodes[1:]) / 2, fine[:-1] + widths / 2, log_x)
    for _ in range(3):
        guess[1:-1] = (guess[:-2] + 2 * guess[1:-1] + guess[2:]) / 4
    return nodes, np.exp(guess)


@kernel
def _spaced(times: Array, apart: float) -> Indices:
    kept, count = np.empty(len(times), np.int64), 0
    for k in range(len(times)):
        if count == 0 or times[k] - times[kept[count - 1]] >= apart:
            kept[count], count = k, count + 1
    return kept[:count]

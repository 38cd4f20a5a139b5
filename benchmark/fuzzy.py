"""Hu's two optimisations on the PUMA560: before and after, with untuned and tuned controllers."""

import numpy as np

import ik_nn_plugin as ik
from ik_nn_plugin.planning import fuzzy
from ik_nn_plugin.planning.evaluator import Evaluator
from ik_nn_plugin.planning.mamdani import TUNED, UNTUNED, Controllers, read_controllers
from ik_nn_plugin.planning.tuning import blocked_moves, shortfall

from .timing import heading, row
from .trade_off import PUMA_CELL

MOVES, SEED = 12, 1  # the shipped controllers were tuned on the moves of seed 0


def smoothing(move: Evaluator, controllers: Controllers | None) -> list[float]:
    curve, wanted = move.safest[0], fuzzy.smoothing_aim(move)
    curves = (
        [] if controllers is None else list(fuzzy.smoothed(move, curve, controllers[0], wanted))
    )
    curve = [curve, *curves][-1]
    reached = fuzzy.nearness(move.checker, curve), fuzzy.smoothness(curve)
    met = all(value <= wish for value, wish in zip(reached, wanted))
    return [*reached, ik.retime(move.robot, curve).duration, len(curves), met]


def three_objectives(move: Evaluator, controllers: Controllers | None) -> list[float]:
    """From the roadmap's route, toward a tenth less time and energy with the clearance kept."""
    first = move.safest[1]
    wanted = fuzzy.Wanted(0.9 * first.duration, 0.9 * first.energy, 0.9 * first.clearance)
    motions = (
        [] if controllers is None else list(fuzzy.pursued(move, move.safest, controllers, wanted))
    )
    last = [first, *motions][-1]
    met = not wanted.excesses(last).any()
    return [last.duration, last.energy, 1000 * last.clearance, len(motions), met]


def run() -> None:
    cell = ik.Cell.load(PUMA_CELL)
    moves = blocked_moves(ik.Planner(cell.robot, cell.scene), MOVES, SEED)
    rivals = {"before": None, "untuned": UNTUNED, "tuned": read_controllers(TUNED)}
    for title, measure, columns in (
        ("One controller", smoothing, ("J1, 1/m", "J2, 1/rad", "Time s")),
        ("Two controllers", three_objectives, ("Time s", "Energy s", "Clearance mm")),
    ):
        heading(f"{title}: means of {MOVES} moves", "", *columns, "Rounds", "Share met")
        for name, controllers in rivals.items():
            means = np.mean([measure(move, controllers) for move in moves], axis=0)
            row(name, *(f"{value:.3g}" for value in means))
    untuned, tuned = (shortfall(moves, pair) for pair in (UNTUNED, read_controllers(TUNED)))
    print(f"\nThe mean excess that tuning lowers: {untuned:.3f} untuned, {tuned:.3f} tuned.")

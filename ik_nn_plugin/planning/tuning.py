"""Tuning the scales, sets and rules of both fuzzy controllers with a genetic algorithm."""

from collections.abc import Sequence

import numpy as np

from ..errors import Error, OutOfTime
from ..inputs import Array, whole
from .evaluator import Evaluator
from .fuzzy import ROUNDS, Wanted, pursued, smoothed, smoothing_aim, smoothing_excesses
from .genetic import evolve, require_pymoo
from .mamdani import GENES, UNTUNED, Controllers
from .options import energy_of
from .parts import sampling_box
from .planner import Planner
from .roadmap import SAFE

_DRAWS = 2000
# Wanted time, energy and clearance, as shares of those of the roadmap's route.
_AIMS = np.array([(0.9, 0.9, 0.9), (0.85, 1.1, 0.5), (1.05, 0.85, 0.7)])


def blocked_moves(planner: Planner, count: int, seed: int) -> list[Evaluator]:
    """Random moves between roomy configurations, which the straight line cannot make."""
    robot, rng, found = planner.robot, np.random.default_rng(seed), []
    box = sampling_box(robot, np.zeros((1, robot.dof)))
    q = rng.uniform(box[0], box[1], (_DRAWS, robot.dof))
    q = q[planner.is_clear(q) & (planner.clearance(q) > planner.scene.margin + 0.05)]
    for start, goal in zip(q[::2], q[1::2]):
        line = np.linspace(start, goal, 100)
        if np.min(planner.clearance(line)) <= planner.scene.margin:
            try:
                found.append(planner.evaluator(start, goal))
            except OutOfTime:
                continue
        if len(found) == count:
            return found
    raise Error(f"Only {len(found)} of {count} random moves had to avoid an obstacle. Add some.")


def shortfall(evaluators: Sequence[Evaluator], controllers: Controllers) -> float:
    """The mean excess over the wanted values, in both loops and all rounds, so speed counts too."""
    total = []
    for evaluator in evaluators:
        wanted = smoothing_aim(evaluator)
        curves = smoothed(evaluator, evaluator.safest[0], controllers[0], wanted)
        total.append(sum(smoothing_excesses(evaluator.checker, c, wanted).sum() for c in curves))
        first = evaluator.safest[1]
        for shares in _AIMS:
            aim = Wanted(*shares * (first.duration, energy_of(first), min(first.clearance, SAFE)))
            motions = pursued(evaluator, evaluator.safest, controllers, aim)
            total.append(sum(aim.excesses(motion).sum() for motion in motions))
        evaluator.motions.clear()
    return float(np.mean(total)) / ROUNDS


def tune(
    evaluators: Sequence[Evaluator], population: int, generations: int, seed: int
) -> Controllers:
    """The untuned controllers are in the first generation, so the result is no worse on these."""
    require_pymoo()
    from pymoo.algorithms.soo.nonconvex.ga import GA

    def controllers(genes: Array) -> Controllers:
        return UNTUNED[0].varied(genes[:GENES]), UNTUNED[1].varied(genes[GENES:])

    population = whole(population, "The population", 4, 1000)
    first = np.random.default_rng(seed).normal(0.5, 0.2, (population, 2 * GENES)).clip(0, 1)
    first[0] = 0.5
    evaluations = population * whole(generations, "The generations", 1, 10_000)
    result = evolve(
        GA(population, sampling=first),
        2 * GENES,
        (1, 0),
        lambda genes: [shortfall(evaluators, controllers(genes))],
        evaluations,
        seed,
    )
    return controllers(result.X)

"""Trading time, energy and clearance with pymoo's NSGA-II."""

from types import ModuleType
from typing import Any

import numpy as np
from scipy.interpolate import BSpline

from ..errors import Error
from ..inputs import Array
from .evaluator import Evaluator
from .options import objectives

EVALUATIONS, _POPULATION = 10_000, 100
_BUMPS, _REACH = 5, 0.6  # places along a path at which its joints may move, and by how many radians
_FIRST_SPREAD = 0.1  # of the reach, in the first generation
_MOST_THRIFT = 20.0


def require_pymoo() -> ModuleType:
    try:
        import pymoo.optimize
    except ImportError:
        raise Error("Genetic searches need pymoo: pip install pymoo") from None
    return pymoo.optimize


def evolve(
    algorithm: Any, size: int, outputs: tuple[int, int], measure: Any, evaluations: int, seed: int
) -> Any:
    """Run a pymoo algorithm on genes in [0, 1]. `measure` gives objectives, then constraints."""
    from pymoo.core.problem import Problem

    class Genes(Problem):
        def _evaluate(self, genes: Array, out: dict[str, Array], *_: Any, **__: Any) -> None:
            values = np.array([measure(row) for row in genes])
            out["F"] = values[:, : outputs[0]]
            if outputs[1]:
                out["G"] = values[:, outputs[0] :]

    problem = Genes(n_var=size, n_obj=outputs[0], n_ieq_constr=outputs[1], xl=0.0, xu=1.0)
    return require_pymoo().minimize(problem, algorithm, ("n_eval", evaluations), seed=seed)


def optimise(evaluator: Evaluator, evaluations: int = EVALUATIONS) -> None:
    """The genes choose a seed, a weight on energy, and smooth moves of its control points."""
    require_pymoo()
    from pymoo.algorithms.moo.nsga2 import NSGA2

    def measure(genes: Array) -> list[float]:
        curve = _moved(evaluator, seeds[round(genes[0] * (count - 1))][0], genes[2:])
        motion = evaluator(curve, max((_MOST_THRIFT + 1) ** (1.25 * genes[1] - 0.25) - 1, 0.0))
        if motion is not None:
            return [*objectives([motion])[0], 0.0]
        room = evaluator.checker.clearances(curve(np.linspace(0, curve.t[-1], 64)), 1.0)
        return [0.0, 0.0, 0.0, 1e-6 + np.maximum(evaluator.checker.margin - room, 0).sum()]

    seeds = [*evaluator.seeds, evaluator.safest]
    rng, count = np.random.default_rng(evaluator.query.seed()), len(seeds)
    size = 2 + _BUMPS * evaluator.robot.dof
    first = 0.5 + rng.normal(size=(_POPULATION, size)) * rng.uniform(
        0, _FIRST_SPREAD, (_POPULATION, 1)
    )
    first[:, :2], first[:count, 2:] = rng.random((_POPULATION, 2)), 0.5
    first[:count, 0], first[:count, 1] = np.linspace(0, 1, count), 0
    algorithm = NSGA2(_POPULATION, sampling=first.clip(0, 1))
    evolve(algorithm, size, (3, 1), measure, evaluations, evaluator.query.seed())


def _moved(evaluator: Evaluator, curve: BSpline, genes: Array) -> BSpline:
    knots, limits = curve.t, evaluator.robot.limits
    at = (knots[1:-3] + knots[2:-2] + knots[3:-1]) / 3 / knots[-1]
    moves = np.pad(_REACH * (2 * genes.reshape(_BUMPS, -1) - 1), ((1, 1), (0, 0)))
    bumps = BSpline(np.pad(np.linspace(0, 1, _BUMPS), 3, "edge"), moves, 3)
    controls = curve.c.copy()
    controls[1:-1] = np.clip(controls[1:-1] + bumps(at[1:-1]), limits.lower, limits.upper)
    return BSpline.construct_fast(knots, controls, 3)

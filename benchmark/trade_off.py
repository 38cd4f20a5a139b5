"""`trade_off`: its quickest option against a shortened RRT-Connect path, and its three methods."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from pymoo.indicators.hv import HV

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array
from ik_nn_plugin.planning import genetic
from ik_nn_plugin.planning.options import objectives
from ik_nn_plugin.planning.tuning import blocked_moves

from .planning import timed
from .problems import Roboplan, problems, ur5
from .timing import heading, row

PUMA_CELL = Path(__file__).parents[1] / "examples/puma_cell.yaml"
Request = tuple[ik.Robot, ik.Scene, Array, Array]


def quickest_option() -> None:
    """The rival path is timed as it stands, with a stop at each corner, and with those rounded."""
    robot, rows = ur5().with_limits(effort=np.inf), []
    for problem in problems(every=3):
        peer, planner = Roboplan(problem), ik.Planner(ur5(), problem.scene)
        if peer.collides(problem.start) or peer.collides(problem.goal):
            continue
        path, options = peer.path(shortened=True), planner.trade_off(problem.start, problem.goal)
        stopping = sum(ik.retime(robot, ik.smooth(ends)).duration for ends in pairwise(path))
        rounded = [ik.retime(robot, ik.smooth(path, slack)).duration for slack in (0.01, 0.1)]
        bound = planner.evaluator(problem.start, problem.goal).least_time(problem.goal)
        rows.append((options[0].duration, bound, stopping, *rounded, len(options)))
    ours, bound, *rivals, counts = np.array(rows).T
    heading("The quickest option", "Against", "Its mean s", "Ours", "Mean saving", "Most possible")
    for name, its in zip(
        ("stopping at corners", "rounded by 0.01 rad", "rounded by 0.1 rad"), rivals
    ):
        savings = (f"{np.mean(1 - best / its):.1%}" for best in (ours, bound))
        row(name, f"{its.mean():.3f}", f"{ours.mean():.3f}", *savings)
    print(f"\n{len(rows)} problems, with {counts.min():.0f} to {counts.max():.0f} options each.")


def ur5_requests() -> Iterator[Request]:
    for problem in problems(every=25):
        if ik.Planner(ur5(), problem.scene).is_clear([problem.start, problem.goal]).all():
            yield ur5(), problem.scene, problem.start, problem.goal


def puma_requests() -> Iterator[Request]:
    cell = ik.Cell.load(PUMA_CELL)
    planner = ik.Planner(cell.robot, cell.scene)
    for move in blocked_moves(planner, 3, seed=2):
        yield cell.robot, planner.scene, move.query.start, move.query.goals[0]


def all_of_nsga2(planner: ik.Planner, start: Array, goal: Array) -> list[ik.Trajectory]:
    """Every motion of its 10,000 evaluations that none dominates, and not only a dozen."""
    evaluator = planner.evaluator(start, goal)
    genetic.optimise(evaluator)
    return evaluator.front()


def hypervolumes(fronts: list[Array]) -> list[float]:
    """From the best of all fronts to 10% of their range beyond the worst, and zero clearance."""
    together = np.vstack(fronts)
    best, worst = together.min(axis=0), together.max(axis=0)
    span = np.append(1.1 * (worst - best)[:2], -best[2]) + 1e-12
    return [float(HV(ref_point=np.ones(3))((front - best) / span)) for front in fronts]


def methods(name: str, requests: Iterator[Request]) -> None:
    volumes, times = [], []
    rivals: list[Callable[..., list[ik.Trajectory]]] = [
        ik.Planner.trade_off,
        partial(ik.Planner.trade_off, method="fuzzy"),
        all_of_nsga2,
    ]
    for number, (robot, scene, start, goal) in enumerate(requests):
        if not number:
            rivals[1](ik.Planner(robot, scene), start, goal)  # loads the kernels
        runs = [timed(rival, ik.Planner(robot, scene), start, goal) for rival in rivals]
        volumes.append(hypervolumes([objectives(motions) for motions, _ in runs]))
        times.append([seconds for _, seconds in runs])
    shares, seconds = np.array(volumes) / np.array(volumes)[:, -1:], np.array(times)
    for k, method in enumerate(("gradient", "fuzzy", "nsga2")):
        speed = seconds[:, -1] / seconds[:, k]
        row(
            f"{name}, {len(shares)} problems",
            method,
            f"{np.median(shares[:, k]):.2f} ({shares[:, k].min():.2f})",
            f"{np.median(seconds[:, k]):.3g}",
            f"{np.median(speed):.0f}x ({speed.min():.0f}x)",
        )


def run() -> None:
    quickest_option()
    heading(
        "Methods: median (worst)", "Arm", "Method", "Hypervolume / NSGA-II's", "Seconds", "Speed"
    )
    methods("UR5", ur5_requests())
    methods("PUMA560", puma_requests())

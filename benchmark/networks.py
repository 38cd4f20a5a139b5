"""Networks over whole workspaces: accuracy, speed beside PyTorch, and recall beside restarts."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array
from ik_nn_plugin.kinematics.bounds import pack_bounds
from ik_nn_plugin.kinematics.goals import pack_goal
from ik_nn_plugin.kinematics.newton import CAPACITY
from ik_nn_plugin.kinematics.numeric import solve_numerically
from ik_nn_plugin.learning.lessons import inputs_at
from ik_nn_plugin.model import bundled
from ik_nn_plugin.model.poses import gaps
from ik_nn_plugin.networks.experts import forward

from . import arms
from .timing import each, heading, race, row

KINDS = ("rbf", "lmbp")
_NEAR = 0.5  # radians, in every joint, at which an answer of a redundant arm covers a configuration


def accuracy() -> None:
    columns = "Robot", "Kind", "Median raw error", "95th percentile", "Finished by Newton steps"
    heading("The bundled networks, on 10,000 poses", *columns, "`solve_all`")
    for name in bundled.NAMES:
        robot = ik.Robot.load(name)
        poses = robot.fk(arms.random_joints(robot, 10_000))
        for kind in KINDS:
            solver = ik.IKSolver(robot, kind)
            assert solver.network is not None
            misses = np.percentile(
                gaps(robot.fk(solver.network.predict(poses)), poses), [50, 95], 1
            )
            solver.solve_all_batch(poses)
            finished = 1 - solver.fallbacks / len(poses)
            (seconds,) = race(each(solver.solve_all, list(poses[:500])), seconds=0.3)
            errors = (f"{1000 * metres:.2f} mm, {np.degrees(turn):.3f}°" for metres, turn in misses)
            row(name, f"`{kind}`", *errors, f"{finished:.2%}", f"{1e6 * seconds / 500:.0f} µs")
    files = [path for kind in KINDS for path in bundled.network_paths(kind)]
    print(f"\nThe {len(files)} files take {sum(f.stat().st_size for f in files) / 1e6:.2f} MB.")


def _eager(network: ik.Network) -> Callable[[torch.Tensor], torch.Tensor]:
    """The same layers in PyTorch, with all experts in each operation."""
    w = {name: torch.tensor(value) for name, value in network.weights.items()}
    w |= {name: value[:, None] for name, value in w.items() if value.ndim == 2}
    if network.kind == "rbf":
        doubled, lengths = 2 * w["centres"].mT, -w["centres"].square().sum(dim=2)[:, None]

    def layers(inputs: torch.Tensor) -> torch.Tensor:
        x = (inputs - w["input_mean"]) * w["input_scale"]
        if network.kind == "rbf":
            hidden = lengths.baddbmm(x, doubled).sub_(x.square().sum(2, keepdim=True)).exp_()
        else:
            hidden = w["bias_1"].baddbmm(x, w["weights_1"]).tanh_()
            hidden = w["bias_2"].baddbmm(hidden, w["weights_2"]).tanh_()
        return w["bias"].baddbmm(hidden, w["weights"])

    return layers


def inference() -> None:
    columns = "Kind", "Poses a call", "Numba", "PyTorch, eager", "Ratio", "All of `predict`"
    heading("The IRB140's layers, µs a pose", *columns)
    robot = ik.Robot.load("irb140")
    q = arms.random_joints(robot, 10_000)
    for kind in KINDS:
        network = ik.IKSolver(robot, kind).network
        assert network is not None
        inputs, eager = inputs_at(network.fingerprint, network.encoding, q).copy(), _eager(network)
        ours = partial(forward, network.experts)
        assert np.allclose(
            eager(torch.tensor(inputs[:99])).swapaxes(0, 1), ours(inputs[:99]), 0, 1e-4
        )
        for size, calls in ((1, 200), (100, 20), (10_000, 1)):
            batches, poses = (np.split(a[: size * calls], calls) for a in (inputs, robot.fk(q)))
            rivals = each(ours, batches), each(eager, list(map(torch.tensor, batches)))
            with torch.inference_mode():
                times = 1e6 / (size * calls) * np.array(race(*rivals, each(network.predict, poses)))
            cells = [f"{value:.3g}" for value in times]
            row(f"`{kind}`", f"{size:,}", *cells[:2], f"{times[1] / times[0]:.1f}x", cells[2])


def _restarts(robot: ik.Robot, poses: Array, starts: int) -> Array:
    """Every answer of so many starts, though that be more than the 16 that a solver returns."""
    out, counts = np.empty((len(poses), CAPACITY, robot.dof)), np.empty(len(poses), np.int64)
    problem = robot.chain, pack_bounds(robot, np.ones(robot.dof)), pack_goal(1e-5, "none", None)
    seeds = np.clip(0, robot.limits.lower, robot.limits.upper)[None]
    solve_numerically(*problem, starts, poses, seeds, out, counts)
    return out


def _recall(q: Array, answers: Array) -> float:
    """The share of the configurations that made the poses which come back among the answers."""
    apart = np.abs(np.angle(np.exp(1j * (np.nan_to_num(answers, nan=np.pi) - q[:, None]))))
    found = (apart.max(axis=2) < (1e-6 if q.shape[1] == 6 else _NEAR)) & ~np.isnan(answers[..., 0])
    return float(found.any(axis=1).mean())


def any_arm() -> None:
    columns = "Arm", "Kind", "Training", "Median raw error", "Answers", "Recall", "Network"
    heading("All answers, µs a pose", *columns, "Restarts at that recall", "Ratio", "Formula")
    for name, robot in (("CRX", arms.crx()), ("Panda", arms.panda()), ("iiwa", arms.iiwa())):
        q = arms.random_joints(robot, 4000)
        poses = robot.fk(q)
        for kind in KINDS:
            started = time.process_time()
            network = ik.train(robot, kind)
            training = time.process_time() - started
            metres, turn = np.median(gaps(robot.fk(network.predict(poses)), poses), axis=1)
            solver, plain = ik.IKSolver(robot, kind, network, audit=False), ik.IKSolver(robot)
            recall, starts = _recall(q, answers := solver.solve_all_batch(poses)), 16
            # The most starts, in steps of a tenth, that still recall no more than the network.
            while starts < 300 and _recall(q, _restarts(robot, poses, starts * 11 // 10)) < recall:
                starts = starts * 11 // 10
            rivals = [
                partial(solver.solve_all_batch, poses),
                partial(_restarts, robot, poses, starts),
                partial(plain.solve_all_batch, poses),
            ]
            ours, theirs, formula = 1e6 / len(q) * np.array(race(*rivals))
            row(
                name,
                f"`{kind}`",
                f"{training:.0f} s",
                f"{1000 * metres:.1f} mm, {np.degrees(turn):.2f}°",
                f"{np.isfinite(answers[..., 0]).sum() / len(q):.1f}",
                f"{recall:.2%}",
                f"{ours:.0f}",
                f"{theirs:.0f} ({starts} starts)",
                f"{theirs / ours:.1f}x",
                f"{formula:.0f}" if plain.method == "analytic" else "none",
            )
        if robot.dof > 6:
            single = race(partial(solver.solve_batch, poses), partial(plain.solve_batch, poses))
            ours, theirs = 1e6 / len(q) * np.array(single)
            cells = f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}x", "none"
            row(name, f"`{kind}`", "", "", "one", "", *cells)


def run() -> None:
    accuracy()
    inference()
    any_arm()

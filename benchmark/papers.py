"""The two papers on neural IK, reproduced. It redraws their figures in docs/figures."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.linalg import block_diag

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array
from ik_nn_plugin.learning.fit_lmbp import Layers, activations, fit_lmbp
from ik_nn_plugin.learning.fit_rbf import fit_rbf
from ik_nn_plugin.learning.fitting import Fit, Task
from ik_nn_plugin.learning.lessons import Lesson, euler_lesson, inputs_at, wrist_lessons
from ik_nn_plugin.learning.recipes import WRIST_FITS, choose_fit, teach
from ik_nn_plugin.networks.encoding import EULER, WRIST
from ik_nn_plugin.networks.experts import Weights, forward, pack
from ik_nn_plugin.networks.fingerprint import fingerprint

from .timing import heading, race, row

FIGURES = Path(__file__).parent.parent / "docs" / "figures"

# Wang Haiming, 2008: the legible targets of Table 6.1, in degrees, and a box that holds them.
TABLE_6_1 = np.radians(
    [
        [-0.7845, -4.1453, 3.4876, -6.7860, 11.5437, -26.5411],
        [1.4673, -4.0452, -5.2134, -5.3453, -8.2456, -32.4556],
        [1.0014, -7.0176, -5.3456, -11.0314, -16.7688, 59.4567],
        [-2.4537, -6.4478, 1.1345, 14.4867, -27.0245, 54.5643],
        [5.1074, -3.1073, 7.0314, 5.0445, 20.0468, 22.4567],
        [0.4456, -4.4102, -6.314, -4.4564, 21.4567, 57.2345],
        [3.4835, -5.6437, -4.4657, 4.0344, 22.1451, 17.7863],
    ]
)
THESIS_BOX = np.outer((-1, 1), np.radians([8, 8, 8, 15, 30, 60]))
# Xiong and others give no range. In this one a pose has a single answer, with the tool downward.
ONE_BRANCH = np.radians([[-60, 70, -20, -45, -110, -50], [60, 110, 20, 45, -50, 50]])


class Run(NamedTuple):
    weights: Weights
    seconds: Array  # of processor time, at each point of the learning curve
    errors: Array  # mean squared


def backpropagate(layers: Layers, task: Task, steps: int) -> Layers:
    """Gradient descent on all the samples, at a rate of 0.1 with a momentum of 0.9."""
    optimiser = torch.optim.SGD([layer.requires_grad_() for layer in layers], 0.1, 0.9)
    for step in range(steps):
        optimiser.zero_grad()
        error = (activations(layers, task.x)[-1] - task.y).square().mean()
        error.backward()
        optimiser.step()
        task.report((step + 1) / steps, error.item())
    return [layer.detach() for layer in layers]


def _train(fit: Fit, encoding: int, lessons: list[Lesson]) -> Run:
    curve, started = [], time.process_time()

    def note(share: float, error: float) -> None:
        curve.append((time.process_time() - started, error))

    weights = teach(fit, encoding, lessons, "cpu", np.random.default_rng(0), note)
    return Run(weights, *np.transpose(curve))


def thesis() -> None:
    robot, random = ik.Robot.load("irb140"), np.random.default_rng(2008)
    lower, upper = THESIS_BOX
    q, fresh = random.uniform(lower, upper, (3000, 6)), random.uniform(lower, upper, (10_000, 6))
    # The flange's own frame is at gimbal lock in this box, so the angles are of a level one.
    level = robot.with_tool(block_diag(robot.fk(np.zeros(6))[:3, :3].T, 1))
    wrist, euler = fingerprint(robot, WRIST), fingerprint(level, EULER)

    def their_guess(weights: Weights, truth: Array) -> Array:
        return forward(pack(weights), inputs_at(euler, EULER, truth).copy())[:, 0]

    def our_guess(weights: Weights, truth: Array) -> Array:
        kind = "rbf" if "centres" in weights else "lmbp"
        network = ik.Network(kind, robot.name, WRIST, wrist, lower, upper, weights)
        return network.predict(robot.fk(truth))

    plain = partial(fit_lmbp, units=24, steps=20_000, most_rows=len(q), descend=backpropagate)
    ours: dict[str, Fit] = {
        "Backpropagation": plain,
        "LMBP": WRIST_FITS["lmbp"],
        "RBF": WRIST_FITS["rbf"],
    }
    theirs = ours | {"RBF": partial(fit_rbf, most_units=768, widths=(0.7, 1, 1.5, 2.2, 3.3, 5, 7))}
    literal = Lesson(inputs_at(euler, EULER, q)[None], q[None])
    studies = [
        ("The thesis's", theirs, EULER, [literal], their_guess),
        ("Our", ours, WRIST, wrist_lessons(wrist, q), our_guess),
    ]

    joints = (f"Joint {j}" for j in range(1, 7))
    columns = "Inputs and outputs", "Method", "Training", "Table 6.1", "Fresh", *joints
    heading("IRB140 in the thesis box: mean errors in degrees", *columns)
    figure = Figure((10, 6.5), layout="constrained")
    panels = figure.subplots(2, 2, sharey="row").T
    for (title, fits, encoding, lessons, guess), (curves, bars) in zip(studies, panels):
        for k, (name, fit) in enumerate(fits.items()):
            run = _train(fit, encoding, lessons)
            table, errors = (
                np.degrees(np.abs(guess(run.weights, truth) - truth)).mean(axis=0)
                for truth in (TABLE_6_1, fresh)
            )
            means = (f"{mean:.2g}" for mean in (table.mean(), errors.mean(), *errors))
            row(f"{title} own", name, f"{run.seconds[-1]:.0f} s", *means)
            curves.loglog(run.seconds, np.minimum.accumulate(run.errors), label=name)
            bars.bar(np.arange(1, 7) + (k - 1) / 4, errors, 0.25, log=True)
        curves.set(title=f"{title} inputs and outputs", xlabel="seconds of training")
        bars.axhline(0.141, color="grey", linestyle=":", label="the thesis's mean")
        bars.set(xlabel="joint", ylim=(1e-5, 30))
    for panel, label in zip(panels[0], ("least mean squared error so far", "mean error, degrees")):
        panel.set_ylabel(label)
        panel.legend()
    figure.savefig(FIGURES / "thesis.png", dpi=80)


def parallel_networks() -> None:
    robot, random = ik.Robot.load("mz04"), np.random.default_rng(2017)
    arm, whole = fingerprint(robot, EULER), robot.limits.table[:2]
    columns = "Joint box", "Goal, rad²", "Network", "Units", "Weights", "Training", "Reached"
    heading("MZ04: 5,000 samples to train, 100 to test", *columns, "Test error", "A pose")
    figure = Figure((10, 3.5), layout="constrained")
    panels = dict(zip(("One branch", "Whole range"), figure.subplots(1, 2)))
    for title, box, goal in (
        ("One branch", ONE_BRANCH, 0.01),
        ("One branch", ONE_BRANCH, 1e-5),
        ("Whole range", whole, 0.01),
    ):
        q, fit = random.uniform(box[0], box[1], (5100, 6)), choose_fit("parallel-rbf", EULER, goal)
        matrices = robot.fk(q)[:, :3].reshape(1, -1, 12)
        panels[title].clear()
        for name, (x, y) in (("Pair", euler_lesson(arm, q)), ("Single", (matrices, q[None]))):
            parts = [Lesson(x[[k], :5000], y[[k], :5000]) for k in range(len(x))]
            runs, tests = [_train(fit, EULER, [part]) for part in parts], x[0, 5000:].copy()
            guess = _guesser([run.weights for run in runs], tests)
            units = [run.weights["centres"].shape[1] for run in runs]
            row(
                title,
                f"{goal:g}",
                name,
                " + ".join(map(str, units)),
                f"{sum(units) * (x.shape[2] + y.shape[2]):,}",
                f"{sum(run.seconds[-1] for run in runs):.1f} s",
                f"{np.mean([run.errors[-1] for run in runs]):.2g}",
                f"{np.degrees(np.abs(guess() - q[5000:]).mean()):.2g}°",
                f"{1e6 * race(guess, seconds=0.3)[0] / len(tests):.2g} µs",
            )
            labels = ["Pair, joints 1 to 3", "Pair, joints 4 to 6"] if len(runs) > 1 else [name]
            for run, label in zip(runs, labels):
                panels[title].loglog(np.arange(1, len(run.errors)), run.errors[1:], label=label)
        panels[title].axhline(0.01, color="grey", linestyle=":", label="the paper's goal")
        panels[title].set(title=title, xlabel="units", ylabel="mean squared error, rad²")
    panels["One branch"].legend()
    figure.savefig(FIGURES / "parallel_rbf.png", dpi=80)


def _guesser(networks: list[Weights], inputs: Array) -> Callable[[], Array]:
    packed = [pack(weights) for weights in networks]
    return lambda: np.hstack([forward(experts, inputs)[:, 0] for experts in packed])


def run() -> None:
    thesis()
    parallel_networks()

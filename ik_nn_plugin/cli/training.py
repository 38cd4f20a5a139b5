"""ik-nn train."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

import ik_nn_plugin as library

from .options import (
    Base,
    CellFile,
    Force,
    LimitsFile,
    RobotName,
    Tip,
    load_cell,
    numbers,
    progress_bar,
    require_free,
)

_TEST_POSES = 2000


def train(
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The file to write. By default <robot>_<kind>.safetensors."),
    ] = None,
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    kind: Annotated[str, Option(help="rbf, lmbp or parallel-rbf.")] = "rbf",
    samples: Annotated[
        int | None,
        Option(help="How many configurations to learn from. By default, as suits the arm."),
    ] = None,
    lower: Annotated[str | None, Option(help="The least joint values, if not the limits.")] = None,
    upper: Annotated[str | None, Option(help="The greatest, separated by commas.")] = None,
    error_goal: Annotated[float, Option(help="For parallel-rbf: the mean square, in rad².")] = 0.01,
    seed: Annotated[int, Option(help="The same seed gives the same network.")] = 0,
    device: Annotated[str, Option(help="Where PyTorch trains: cpu, cuda, cuda:1.")] = "cpu",
    force: Force = False,
) -> None:
    """Train an IK network over the joint ranges, and measure it on fresh poses. Needs PyTorch.

    Example: ik-nn train --robot mz04 --kind rbf -o mz04.safetensors
    """
    import numpy as np

    from ..model.poses import gaps

    arm = load_cell(robot, cell, limits, base, tip).robot
    output = output or Path(re.sub(r"\W", "_", f"{arm.name:.80}_{kind}") + ".safetensors")
    require_free([output], force)
    low, high = (
        numbers([text], "Each bound", arm.dof) if text else None for text in (lower, upper)
    )
    with progress_bar("Training") as progress:
        network = library.train(
            arm, kind, low, high, samples, seed, progress, device=device, error_goal=error_goal
        )
    network.save(output)
    print(f"Wrote {output}")

    box = network.lower, network.upper
    poses = arm.fk(np.random.default_rng(seed + 1).uniform(*box, (_TEST_POSES, arm.dof)))
    distances, angles = gaps(arm.fk(network.predict(poses)), poses)
    for name, share in (("median", 50), ("95th percentile", 95)):
        distance, angle = np.percentile(distances, share), np.percentile(angles, share)
        print(f"Raw error, {name}: {1000 * distance:.3g} mm, {np.degrees(angle):.3g} deg")
    solver = library.IKSolver(arm, kind, network)
    answers = np.isfinite(solver.solve_all_batch(poses)[..., 0]).sum() / _TEST_POSES
    print(f"Answers a pose: {answers:.1f}")
    print(f"Fallbacks after Newton steps: {solver.fallbacks} of {_TEST_POSES} poses")

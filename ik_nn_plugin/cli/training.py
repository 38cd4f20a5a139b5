"""ik-nn train."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ik_nn_plugin as library

from .options import Base, CellFile, Force, LimitsFile, RobotName, Tip, load_cell, require_free

_TEST_POSES = 2000


def train(
    output: Annotated[Path, Option("--output", "-o", help="The safetensors file to write.")],
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    kind: Annotated[str, Option(help="rbf or lmbp.")] = "rbf",
    samples: Annotated[int, Option(help="How many configurations to learn from.")] = 40_000,
    seed: Annotated[int, Option(help="The same seed gives the same network.")] = 0,
    force: Force = False,
) -> None:
    """Train an IK network over the joint ranges, and measure it on fresh poses. Needs PyTorch.

    Example: ik-nn train --robot mz04 --kind rbf -o mz04.safetensors
    """
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    from ..model.poses import gaps

    require_free([output], force)
    arm = load_cell(robot, cell, limits, base, tip).robot
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"Training {kind}", total=1)
        network = library.train(
            arm, kind, samples=samples, seed=seed, progress=lambda s: bar.update(task, completed=s)
        )
    network.save(output)

    q = np.random.default_rng(seed + 1).uniform(network.lower, network.upper, (_TEST_POSES, 6))
    distances, angles = gaps(arm.fk(network.predict(arm.fk(q))), arm.fk(q))
    solver = library.IKSolver(arm, network=network)
    solver.solve_batch(arm.fk(q), q)
    for name, share in (("median", 50), ("95th percentile", 95)):
        distance, angle = np.percentile(distances, share), np.percentile(angles, share)
        print(f"Raw error, {name}: {1000 * distance:.3g} mm, {np.degrees(angle):.3g} deg")
    print(f"Fallbacks after Newton steps: {solver.fallbacks} of {_TEST_POSES} poses")

"""Training a network on samples of an arm's forward kinematics."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import finite, whole
from ..model.layout import find_layout
from ..model.robot import Robot
from ..networks.encoding import EXPERTS, encode, expert_of, targets
from ..networks.network import KINDS, Network

MIN_SAMPLES, MAX_SAMPLES = 200, 1_000_000
_LEAST_FOR_AN_EXPERT = 40


def train(
    robot: Robot,
    kind: str = "rbf",
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    samples: int = 40_000,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> Network:
    """Train on joint values drawn evenly between `lower` and `upper`, by default the limits.

    The same arguments give the same network. `progress` is told the share that is done.
    """
    if kind not in KINDS:
        raise UnknownName("kind of network", kind, KINDS)
    samples = whole(samples, "samples", MIN_SAMPLES, MAX_SAMPLES)
    seed = whole(seed, "The seed", 0, 2**32)
    layout = find_layout(robot)
    if layout is None or not layout.spherical:
        raise Error(f"Networks need six axes and a spherical wrist, which {robot.name} lacks.")
    limits = np.nan_to_num([robot.limits.lower, robot.limits.upper], posinf=np.pi, neginf=-np.pi)
    low = limits[0] if lower is None else finite(lower, "lower", (6,)).copy()
    high = limits[1] if upper is None else finite(upper, "upper", (6,)).copy()
    robot.with_limits(lower=low, upper=high)  # refuses a box that is no range
    if find_spec("torch") is None:
        raise Error("Training needs PyTorch: see https://pytorch.org, or run make networks.")
    from .fit_lmbp import fit_lmbp
    from .fit_rbf import fit_rbf

    fit = fit_rbf if kind == "rbf" else fit_lmbp
    random = np.random.default_rng(seed)
    q = random.uniform(low, high, (samples, 6))
    angles = layout.angles(q)
    inputs, heading = encode(layout.wrist_poses(robot.fk(q)))
    owners = expert_of(layout, angles)
    groups = [own for k in range(EXPERTS) if (own := owners == k).sum() >= _LEAST_FOR_AN_EXPERT]
    experts = []
    for own in groups:
        experts.append(fit(inputs[own], targets(angles[own], heading[own]), random))
        progress(len(experts) / len(groups))
    return Network(kind, robot.name, layout, low, high, tuple(experts))

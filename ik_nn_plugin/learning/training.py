"""Training a network on samples of an arm's forward kinematics."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, finite, number, whole
from ..model.robot import Robot
from ..networks.encoding import EULER, WRIST
from ..networks.fingerprint import fingerprint
from ..networks.network import Network
from ..networks.network_file import KINDS
from .lessons import choose_encoding, euler_lesson, gates_around, patch_lesson, wrist_lessons

MIN_SAMPLES, MAX_SAMPLES = 200, 2_000_000
_USUAL_SAMPLES, _SAMPLES_FOR_PATCHES = {WRIST: 60_000, EULER: 5000}, 1_000_000


def train(
    robot: Robot,
    kind: str = "rbf",
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
    *,
    device: str = "cpu",
    error_goal: float = 0.01,
) -> Network:
    """Train on joint values drawn evenly between `lower` and `upper`, by default the limits.

    The same arguments give the same network. `progress` is told the share that is done.
    `device` is PyTorch's name for one. A "parallel-rbf" network gains units until its mean
    squared error is `error_goal`, in rad².
    """
    if kind not in KINDS:
        raise UnknownName("kind of network", kind, KINDS)
    encoding = EULER if kind == "parallel-rbf" else choose_encoding(robot)
    if encoding == EULER and robot.dof != 6:
        raise Error(f"A parallel-rbf network needs six joints, but {robot.name} has {robot.dof}.")
    samples = _USUAL_SAMPLES.get(encoding, _SAMPLES_FOR_PATCHES) if samples is None else samples
    samples = whole(samples, "samples", MIN_SAMPLES, MAX_SAMPLES)
    random = np.random.default_rng(whole(seed, "The seed", 0, 2**32))
    error_goal, box = number(error_goal, "The error goal", above=0), joint_box(robot, lower, upper)
    if find_spec("torch") is None:
        raise Error("Training needs PyTorch: see https://pytorch.org, or run make networks.")
    from .recipes import choose_fit, teach

    arm, extras = fingerprint(robot, encoding), {}
    if encoding in (WRIST, EULER):
        q = random.uniform(box[0], box[1], (samples, 6))
        lessons = wrist_lessons(arm, q) if encoding == WRIST else [euler_lesson(arm, q)]
    else:
        lesson, patches = patch_lesson(arm, encoding, box, samples, random)
        lessons, extras = [lesson], {"patches": patches, "gates": gates_around(lesson.inputs)}
    fit = choose_fit(kind, encoding, error_goal)
    weights = teach(fit, encoding, lessons, device, random, lambda done, error: progress(done))
    return Network(kind, robot.name, encoding, arm, box[0], box[1], weights, **extras)


def joint_box(robot: Robot, lower: ArrayLike | None, upper: ArrayLike | None) -> Array:
    """(2, dof). A joint without limits gets one turn."""
    low, high = robot.limits.lower, robot.limits.upper
    low = low if lower is None else finite(lower, "lower", (robot.dof,))
    high = high if upper is None else finite(upper, "upper", (robot.dof,))
    robot.with_limits(lower=low, upper=high)  # refuses a box that is no range
    low = np.where(np.isinf(low), np.minimum(high, np.pi) - 2 * np.pi, low)
    return np.array([low, np.where(np.isinf(high), low + 2 * np.pi, high)])

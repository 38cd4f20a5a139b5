"""Going as far along a tool path as is possible."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import Cancelled, NoPlan, NoSolution
from ..inputs import Array
from ..model.poses import gaps, turns

Motion = TypeVar("Motion")
_ANGLE_STEPS, _MOST_TRIES = 10, 20  # radians that count as a metre


def farthest(
    attempt: Callable[[Array], Motion], start: Array, poses: Array, step: float
) -> tuple[float, Motion | None, str]:
    """The share of the lines from `start` through `poses` that `attempt` can follow, to a `step`.

    Each pose counts equally. Also the motion, if there is any, and why it ends early.
    """
    corners = np.vstack([start[None], poses])
    distances, angles = gaps(corners[:-1], corners[1:])
    lengths = np.maximum(distances, angles / _ANGLE_STEPS)
    good, bad, best, cause = 0.0, float(len(poses)), None, ""
    place = bad
    for _ in range(_MOST_TRIES + len(poses).bit_length()):
        try:
            good, best = place, attempt(_up_to(corners, place))
        except Cancelled:
            raise
        except (NoSolution, NoPlan) as error:
            bad, cause = place, str(error)
        if good == bad or (bad - good <= 1 and (bad - good) * lengths[int(good)] <= step):
            break
        place = (good + bad) // 2 if bad - good > 1 else (good + bad) / 2
    return good / len(poses), best, cause


def _up_to(corners: Array, place: float) -> Array:
    whole, share = int(place), place % 1
    if not share:
        return corners[1 : whole + 1]
    before, after = corners[whole : whole + 1], corners[whole + 1 : whole + 2]
    end = before + share * (after - before)
    turn = Rotation.from_rotvec(share * turns(before, after)).as_matrix()
    end[:, :3, :3] = before[:, :3, :3] @ turn
    return np.vstack([corners[1 : whole + 1], end])

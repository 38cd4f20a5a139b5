"""`trace`: a timed motion of the TCP along a tool path, at a process speed if there is one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, NoSolution
from ..inputs import Array, number
from ..kinematics.solver import IKSolver
from ..model.chain import tcp_speeds
from ..model.poses import rigid_poses
from .curves import ToolPath, tool_path, with_leads
from .retiming import MIN_TOOL_SPEED, retime
from .tool_paths import ANGLE_TOLERANCE, TOLERANCE, joint_tolerances, line_path
from .trajectory import Trajectory

_SAG_SHARE = 0.002  # of the tolerances, for the chords of curves


def trace(
    solver: IKSolver,
    poses: ArrayLike,
    *,
    moves: str | Sequence[str] = "line",
    blend: ArrayLike = 0.0,
    lead_in: float = 0.0,
    lead_out: float = 0.0,
    tolerance: float = TOLERANCE,
    angle_tolerance: float = ANGLE_TOLERANCE,
    process_speed: float | None = None,
    speed_tolerance: float = 0.05,
    seed: ArrayLike | None = None,
    start: ArrayLike | None = None,
    velocity_scaling: float = 1.0,
    acceleration_scaling: float = 1.0,
    tool_speed: float = math.inf,
    energy_weight: float = 0.0,
) -> Trajectory:
    """Move the TCP through `poses`, within the tolerances. Lengths are metres, angles radians.

    `moves` says how it gets to each pose: "line", "spline", or "via", an arc through that pose to
    the next. `blend` is the corners' radius. Both take one value, or one a pose. The leads are
    straight runs before the first pose and after the last.

    From the first pose to the last, the TCP holds `process_speed`, or at most `speed_tolerance`
    of it less; otherwise NoSolution names the pose. `seed` and `start` are as for `line_path`,
    and the rest as for `retime`.
    """
    targets = rigid_poses(poses)
    if not len(targets):
        raise Error("A path needs at least one pose.")
    joint_tolerances(solver.robot, tolerance, angle_tolerance)  # refuses bad ones
    if process_speed is not None:
        fastest = min(tool_speed, 100)
        tool_speed = number(
            process_speed, "The process speed, in m/s,", above=MIN_TOOL_SPEED, at_most=fastest
        )
        speed_tolerance = number(speed_tolerance, "The speed tolerance", above=0.005, at_most=0.9)
        if energy_weight:
            raise Error("A process speed fixes the timing, so it cannot be traded for energy.")
    path = tool_path(targets, moves, blend, (_SAG_SHARE * tolerance, _SAG_SHARE * angle_tolerance))
    led = with_leads(path, lead_in, lead_out)
    try:
        spline = line_path(solver, led.poses, seed, tolerance, angle_tolerance, start)
    except NoSolution as error:
        row = int(led.rows[error.index or 0])
        message = str(error).replace(f"ose {error.index}", f"ose {row}", 1)
        if error.index is not None and not np.allclose(led.poses[error.index], targets[row]):
            message = message.replace(f"Pose {row}", f"The path near pose {row}", 1)
        raise NoSolution(message, error.reason, row) from None
    trajectory = retime(
        solver.robot, spline, velocity_scaling, acceleration_scaling, tool_speed, energy_weight
    )
    if process_speed is not None:
        run_up = lead_in
        if start is not None:
            run_up += float(np.linalg.norm((solver.robot.fk(start) - led.poses[0])[:3, 3]))
        _require_speed(trajectory, path, (run_up, lead_out), process_speed * (1 - speed_tolerance))
    return trajectory


def _require_speed(
    trajectory: Trajectory, path: ToolPath, leads: tuple[float, float], least: float
) -> None:
    """Refuse a motion that is ever slower than `least` between the leads."""
    times = trajectory.fine_times()
    q, qd, _ = trajectory.sample(times)
    speeds = tcp_speeds(trajectory.robot.chain, q.T.copy(), qd.T.copy())
    travelled: Array = np.append(0, np.cumsum((speeds[:-1] + speeds[1:]) / 2 * np.diff(times)))
    ends = np.array([leads[0], max(travelled[-1] - leads[1], leads[0])])
    inside = (travelled > ends[0]) & (travelled < ends[1])
    places = np.concatenate([ends[:1], travelled[inside], ends[1:]])
    slow = np.flatnonzero((speeds := np.interp(places, travelled, speeds)) < least)
    if not len(slow):
        return
    dip = slow[slow - slow[0] == np.arange(len(slow))]
    worst = dip[np.argmin(speeds[dip])]
    along = path.distances
    place = (places[worst] - ends[0]) / max(ends[1] - ends[0], 1e-12) * along[-1]
    given = along[
        np.minimum(
            np.searchsorted(path.rows, np.arange(path.rows[-1] + 1), "right") - 1, len(along) - 1
        )
    ]
    row = int(np.argmin(np.abs(given - place)))
    advice = "Blend the corner, turn the tool less, keep clear of singularities, or go slower."
    if worst in (0, len(places) - 1):
        advice = f"Give a longer lead-{'out' if worst else 'in'}."
    raise NoSolution(
        f"The process speed cannot be held near pose {row}: the TCP slows to "
        f"{1000 * speeds[worst]:.3g} mm/s there. {advice}",
        index=row,
    )

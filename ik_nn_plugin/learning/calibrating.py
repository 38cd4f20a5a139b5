"""Calibrating an arm: from joint readings and measured poses to a `Calibration`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error
from ..inputs import Array, Mask, finite
from ..model.accuracy import Errors, Report
from ..model.calibration import MOST_CHANGE, Calibration
from ..model.poses import gaps, rigid_poses
from ..model.robot import Robot
from ..model.vectors import unpacked
from .arm_fit import Fit, fit_geometry, fit_network, unfitted
from .coverage import configurations, require_coverage, require_plausible
from .error_terms import Basis, make_basis
from .measured_arm import MeasuredArm, Measurements, aligned_with

_OUTLIER = 4.0  # typical misses. Normal noise passes it once in 30 million rows.
_MOST_OUTLIERS, _OUTLIER_ROUNDS = 0.2, 5
_HELD_OUT = 5  # one configuration in this many
_WORST_FIT = 0.005  # of the arm's reach: the most that a sound geometry leaves
# Within this of the base, or of the TCP, a measured frame is taken to be that one.
SAME_PLACE, SAME_TURN = 0.01, np.radians(1.5)


def calibrate(
    robot: Robot,
    q: ArrayLike,
    measured: ArrayLike,
    *,
    in_base: bool | None = None,
    at_tcp: bool | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Calibration:
    """Fit the geometry, then an RBF network to what remains. Its `report` says how well.

    `q` is (n, dof) joint readings, and `measured` is (n, 3) positions or (n, 4, 4) poses, of any
    point fixed to the tool, in any fixed frame. `in_base` says whether that frame is the one in
    which targets will be given, and `at_tcp` whether the point is the TCP. Each defaults to
    whether the fit finds it within 10 mm and 1.5° of the model's.
    """
    robot = robot.with_calibration(None)
    data = _measurements(robot, q, measured)
    nominal = MeasuredArm(robot.chain, unpacked(robot.chain))
    require_plausible(robot, data)
    rigid, surprises = fit_geometry(aligned_with(nominal, data), nominal.origins, data)
    require_coverage(robot, rigid, data[surprises < _OUTLIER])
    _require_explained(robot, rigid, data)

    down = robot.gravity / np.linalg.norm(robot.gravity)
    basis, used = make_basis(robot.chain, down, data.q), surprises < _OUTLIER
    fit = unfitted(rigid, basis)
    for done in range(_OUTLIER_ROUNDS):
        progress((done + 1) / (_OUTLIER_ROUNDS + 2))
        fit, fitted_to = fit_network(fit, nominal.origins, data, basis, used), used
        if np.array_equal(used := fit.surprises < _OUTLIER, fitted_to):
            break
    if (count := np.sum(~fitted_to)) > _MOST_OUTLIERS * len(used):
        raise Error(
            f"{count} of the {len(used)} rows disagree with the others, too many to be outliers. "
            "Did the tracker, the reflector or the arm's base move between them?"
        )

    shifts, tracker, reflector = _split(nominal, fit.arm, in_base, at_tcp)
    box, terms = (data.q.min(axis=0), data.q.max(axis=0)), basis.terms(fit.coefficients)
    result = Calibration(robot.name, robot.chain, shifts, down, *box, terms, tracker, reflector)
    if not result.largest_change <= MOST_CHANGE:
        raise Error(
            f"The fit moves a part of {robot.name} by {result.largest_change:.2g} m or rad, more "
            f"than the {MOST_CHANGE} that a calibration may. Check the robot, the tool, the frame "
            "of the measurements and the zeros of the joints."
        )
    first, *middle, last = nominal.origins
    before = replace(
        nominal, origins=np.array([np.linalg.inv(tracker) @ first, *middle, last @ reflector])
    )
    progress(1 - 1 / (_OUTLIER_ROUNDS + 2))
    return replace(result, report=_assess(before, nominal, fit, data, basis, fitted_to))


def _measurements(robot: Robot, q: ArrayLike, measured: ArrayLike) -> Measurements:
    readings = finite(q, "The joint readings", (-1, robot.dof))
    values = finite(measured, "The measurements", (len(readings), 3), (len(readings), 4, 4))
    if values.ndim == 3:
        return Measurements(readings, rigid_poses(values), 6)
    poses = np.tile(np.eye(4), (len(values), 1, 1))
    poses[:, :3, 3] = values
    return Measurements(readings, rigid_poses(poses), 3)


def _require_explained(robot: Robot, arm: MeasuredArm, data: Measurements) -> None:
    misses = arm.misses(data)
    distance, angle = (np.median(np.linalg.norm(part, axis=1)) for part in np.split(misses, [3], 1))
    if distance > _WORST_FIT * robot.reach[0]:
        raise Error(
            f"No geometry near {robot.name}'s fits the measurements: the best misses a typical "
            f"row by {1000 * distance:.3g} mm. Check the robot, the joints' order, signs and "
            "units, and that each row's readings belong to its measurement."
        )
    if angle > SAME_TURN:
        raise Error(
            f"The positions fit, but the orientations miss by {np.degrees(angle):.3g}°. "
            "Check the quaternions' order, or leave them out."
        )


def _split(
    nominal: MeasuredArm, fitted: MeasuredArm, in_base: bool | None, at_tcp: bool | None
) -> tuple[Array, Array, Array]:
    """The shifts of the arm's own frames, the tracker's pose, and the reflector's."""
    old, new = nominal.origins, fitted.origins
    shifts = np.linalg.inv(old) @ new
    tracker, reflector = old[0] @ np.linalg.inv(new[0]), shifts[-1].copy()
    distances, angles = gaps(np.array([shifts[0], reflector]), np.eye(4)[None])
    near, parallel = distances < SAME_PLACE, angles < SAME_TURN
    if near[0] and parallel[0] if in_base is None else in_base:
        tracker = np.eye(4)
    else:
        shifts[0] = np.eye(4)
    tcp_shift = np.eye(4)
    if near[1] if at_tcp is None else at_tcp:
        tcp_shift[:3, 3] = reflector[:3, 3]
        if parallel[1]:  # a probe at the TCP may have axes of its own
            tcp_shift[:3, :3] = reflector[:3, :3]
    shifts[-1] = old[-1] @ tcp_shift @ np.linalg.inv(old[-1])
    return shifts, tracker, np.linalg.inv(tcp_shift) @ reflector


def _assess(
    before: MeasuredArm,
    nominal: MeasuredArm,
    final: Fit,
    data: Measurements,
    basis: Basis,
    used: Mask,
) -> Report:
    """Fit afresh without some configurations, repeats of them included, and measure on those."""
    labels = configurations(data.q)
    chosen = np.random.default_rng(0).permutation(labels.max() + 1)[labels] % _HELD_OUT == 0
    held, kept = used & chosen, used & ~chosen
    rigid = fit_geometry(final.arm, nominal.origins, data[kept])[0]
    fit = fit_network(unfitted(rigid, basis), nominal.origins, data, basis, kept)
    stages = before.misses(data), rigid.misses(data), fit.arm.misses(data, fit.offsets(basis))
    errors = [Errors.of(misses[held]) for misses in stages]
    outliers, left = np.flatnonzero(~used).tolist(), final.arm.misses(data, final.offsets(basis))
    wild = [Errors.of(left[[row]]) for row in outliers]
    return Report(len(used), int(held.sum()), errors[0], errors[1], errors[2], outliers, wild)

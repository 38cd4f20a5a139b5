"""The second promise: limits hold at every instant. And the motion is the fastest that does."""

from itertools import pairwise

import numpy as np
import pytest
from conftest import BUNDLED, random_joints
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import (
    Pinocchio,
    assert_holds_limits,
    awkward_waypoints,
    controller_curve,
    random_urdf,
)
from scipy.interpolate import BSpline, CubicSpline, PchipInterpolator, PPoly, make_interp_spline

import ik_nn_plugin as ik

seeds = st.integers(0, 10**6)
with_and_without_jerk = pytest.mark.parametrize("jerk", [False, True])


@pytest.fixture(scope="module")
def plain(irb140):
    return irb140.with_limits(
        lower=-9, upper=9, velocity=2, acceleration=5, jerk=np.inf, effort=np.inf
    )


def move(distance):
    return ik.smooth([np.zeros(6), distance * np.eye(6)[0]])


@with_and_without_jerk
@given(seeds, st.sampled_from(BUNDLED), st.sampled_from([1e-5, 1e-3, 0.05]))
def test_bundled_robots_hold_their_limits_on_awkward_paths(jerk, seed, name, tolerance):
    robot = ik.Robot.load(name).with_tool(mass=2.5, centre=(0.02, 0, 0.08))
    robot = robot if jerk else robot.with_limits(jerk=np.inf)
    points = awkward_waypoints(np.random.default_rng(seed), robot.limits.lower, robot.limits.upper)
    trajectory = ik.retime(robot, ik.smooth(points, tolerance))
    assert_holds_limits(trajectory)
    assert_allclose(trajectory.sample([0, trajectory.duration])[0], points[[0, -1]], atol=1e-9)


@with_and_without_jerk
@given(seeds, st.integers(1, 7), st.sampled_from([1, 2, 3, 5]))
def test_random_robots_hold_their_limits_on_any_spline(jerk, seed, joints, degree):
    rng = np.random.default_rng(seed)
    robot = ik.Robot.from_urdf(random_urdf(rng, joints))
    velocity, acceleration = 10 ** rng.uniform(-1, 1.5, (2, robot.dof))
    robot = robot.with_limits(velocity=velocity, acceleration=acceleration)
    if jerk:
        robot = robot.with_limits(
            jerk=np.append(10 ** rng.uniform(0, 4), rng.choice([5, 500, np.inf], robot.dof - 1))
        )
    controls = rng.uniform(-1, 1, (rng.integers(6, 15), robot.dof))
    breaks = np.cumsum(rng.uniform(0.05, 1, len(controls) - degree + 1)) * 10.0 ** rng.integers(
        -4, 4
    )
    path = BSpline(np.pad(breaks, degree, "edge"), controls, degree)
    q = path(np.linspace(breaks[0], breaks[-1], 1000))
    gravity = np.abs(robot.torque(q, 0 * q, 0 * q)).max(axis=0)
    assert_holds_limits(ik.retime(robot.with_limits(effort=1.2 * gravity + 0.5), path))


@pytest.mark.parametrize("distance", [1e-6, 0.1, 0.8, 8])
def test_one_joint_takes_the_textbook_time(plain, distance):
    least = 2 * np.sqrt(distance / 5) if distance < 0.8 else distance / 2 + 2 / 5
    trajectory = ik.retime(plain, move(distance))
    assert least <= trajectory.duration <= 1.005 * least
    assert_holds_limits(trajectory)


def test_scaling_and_tool_speed(plain):
    assert ik.retime(plain, move(8), 0.5, 0.1).duration == pytest.approx(8 / 1 + 1 / 0.5, rel=0.005)
    trajectory = ik.retime(plain, move(2), tool_speed=0.01)
    assert trajectory.duration == pytest.approx(2 * 0.515 / 0.01, rel=0.005)
    assert 0.00998 < ik.peak_use(plain, *trajectory.controller_points()).tool_speed <= 0.01


def test_some_limit_is_reached_nearly_all_the_time(robot):
    """The mark of a time-optimal motion."""
    robot = robot.with_limits(acceleration=60, jerk=np.inf, effort=0.6 * robot.limits.effort)
    robot = robot.with_tool(mass=2, centre=(0, 0, 0.1))
    trajectory = ik.retime(robot, ik.smooth(random_joints(robot, 5), 0.3))
    q, qd, qdd = trajectory.sample(np.linspace(0, trajectory.duration, 2000))
    torque = np.abs(robot.torque(q, qd, qdd)) / robot.limits.effort
    use = np.max([np.abs(qd) / robot.limits.velocity, np.abs(qdd) / 60, torque], axis=(0, 2))
    assert np.mean(use > 0.97) > 0.9
    assert 0.99 < torque.max() <= 1


def test_torque_holds_by_pinocchio(irb140):
    robot = irb140.with_limits(acceleration=100, jerk=np.inf).with_tool(mass=6, centre=(0, 0, 0.1))
    oracle = Pinocchio(robot)
    oracle.add_mass(6, (0, 0, 0.1))
    trajectory = ik.retime(robot, ik.smooth(random_joints(robot, 4), 0.2))
    times = np.linspace(0, trajectory.duration, 4000)
    use = (
        np.array([oracle.torque(*s) for s in zip(*trajectory.sample(times))]) / robot.limits.effort
    )
    assert 0.99 < np.abs(use).max() <= 1
    assert trajectory.energy == pytest.approx(np.sum(use**2) * times[1], rel=0.01)


def test_a_load_that_cannot_be_held_is_refused(irb140):
    robot = irb140.with_limits(effort=[300, 100, 150, 25, 25, 12]).with_tool(mass=6)
    with pytest.raises(ik.Error, match=r"joint_2 cannot hold the arm.*% along"):
        ik.retime(robot, ik.smooth([[0, -0.3, -1, 0, 0, 0], [0, 1.5, -1.5, 0, 0, 0]]))


def test_a_reversal_stops_and_returns(plain):
    trajectory = ik.retime(plain, ik.smooth(np.outer([0, 1, 0], np.eye(6)[0]), 1e-4))
    assert_holds_limits(trajectory)
    assert trajectory.sample(trajectory.duration / 2)[0][0] == pytest.approx(1, abs=2e-4)
    assert trajectory.duration == pytest.approx(2 * (1 / 2 + 2 / 5), rel=0.02)


def test_it_stops_where_the_tangent_breaks_and_only_there(plain):
    corner = np.array([[0, 0], [1, 0], [1, 1.0]]) @ np.eye(6)[:2]
    trajectory = ik.retime(plain, make_interp_spline([0, 1, 2], corner, k=1))
    assert trajectory.duration == pytest.approx(1.8, rel=0.005)
    assert_holds_limits(trajectory)
    uneven_line = make_interp_spline([0, 1, 5, 6], np.outer([0, 1, 2, 2], np.eye(6)[0]), k=1)
    assert ik.retime(plain, uneven_line).duration == pytest.approx(1.4, rel=0.005)


@pytest.mark.parametrize(
    "make", [lambda *xy: CubicSpline(*xy, bc_type="clamped"), PchipInterpolator]
)
def test_paths_whose_tangent_vanishes(plain, make):
    points = random_joints(plain, 7) / 5
    points[3] = points[2]
    for robot in (plain, plain.with_limits(jerk=50)):
        assert_holds_limits(ik.retime(robot, make(np.arange(7), points)))


def test_a_single_waypoint_is_no_motion(irb140):
    trajectory = ik.retime(irb140, ik.smooth([[0.1] * 6]))
    assert trajectory.duration == trajectory.energy == 0
    assert_allclose(trajectory.controller_points()[1], [[0.1] * 6])


def test_the_arm_rests_before_and_after(plain):
    q, qd, qdd = ik.retime(plain, move(1)).sample([-1, 99])
    assert_allclose(q[:, 0], [0, 1], atol=1e-12)
    assert not np.any([qd, qdd])


@with_and_without_jerk
@given(seeds, st.floats(0, 1))
def test_a_stop_stays_on_the_path_and_within_the_limits(jerk, seed, share):
    robot = ik.Robot.load("puma560")
    robot = robot if jerk else robot.with_limits(jerk=np.inf)
    whole = ik.retime(robot, ik.smooth(random_joints(robot, 3, seed), 0.1))
    stopped = whole.stopped(share * whole.duration)
    assert_holds_limits(stopped)
    before = np.linspace(0, share * whole.duration, 50)
    assert_allclose(stopped.sample(before)[0], whole.sample(before)[0], atol=1e-9)
    assert stopped.duration < share * whole.duration + 0.8
    path = whole.sample(np.linspace(0, whole.duration, 20_000))[0]
    assert np.abs(path - stopped.sample(stopped.duration)[0]).max(axis=1).min() < 1e-3


def test_peak_use_measures_the_curve_between_points(plain):
    rng = np.random.default_rng(0)
    times, points = np.arange(5.0), rng.normal(size=(3, 5, 6))
    points[1:, [0, -1]] = 0
    at = np.linspace(0, 4, 40_001)
    at = np.append(at, times[1:] - 1e-12)
    for given_fields in (points[:2], points):
        curve, use = (
            controller_curve(times, *given_fields),
            ik.peak_use(plain, times, *given_fields),
        )
        assert use.velocity == pytest.approx(np.abs(curve(at, 1)).max() / 2, rel=1e-6)
        assert use.acceleration == pytest.approx(np.abs(curve(at, 2)).max() / 5, rel=1e-6)
        assert not use.holds


@pytest.mark.parametrize(
    ("change", "path", "cause"),
    [
        ({"velocity": np.inf}, move(1), "No velocity limit.*with_limits"),
        ({"upper": 0.5}, move(1), "joint_1 at .*outside its limits"),
        ({"upper": 1}, CubicSpline([0, 1, 2, 3], np.outer([0, 1, 1, 0], np.ones(6))), "outside"),
        ({}, ik.smooth([[0.0], [1.0]]), "6 joint values"),
        ({}, np.zeros((2, 6)), "ik.smooth"),
        ({}, PPoly(np.full((4, 1, 6), np.nan), [0, 1]), "not finite"),
        ({}, PPoly(np.ones((4, 2, 6)), [0, 1, 2]), "jumps"),
    ],
)
def test_bad_requests(plain, change, path, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.retime(plain.with_limits(**change), path)


def test_the_tool_stays_on_straight_lines(irb140):
    robot = irb140.with_tool(ik.pose_from((0, 0.02, 0.2), (0.3, 0, 0)))
    corners = np.array([[0.4, -0.2, 0.2], [0.6, -0.2, 0.2], [0.6, 0.2, 0.3]])
    poses = [ik.pose_from(corner, (np.pi, 0, 0)) for corner in corners]
    trajectory = ik.retime(robot, ik.line_path(ik.IKSolver(robot), poses, tolerance=1e-4))
    assert_holds_limits(trajectory)
    reached = robot.fk(trajectory.sample(np.linspace(0, trajectory.duration, 3000))[0])
    distances = []
    for a, b in pairwise(corners):
        share = np.clip((reached[:, :3, 3] - a) @ (b - a) / np.sum((b - a) ** 2), 0, 1)
        distances.append(np.linalg.norm(reached[:, :3, 3] - a - np.outer(share, b - a), axis=1))
    assert np.min(distances, axis=0).max() < 1e-4
    assert np.abs(reached[:, :3, :3] - poses[0][:3, :3]).max() < 0.005

"""Timing with continuous acceleration, the trade against energy, and Hu's programme."""

import numpy as np
import pytest
import ruckig
from conftest import random_joints
from numpy.testing import assert_allclose
from oracle import assert_holds_limits, from_dh
from scipy.interpolate import CubicSpline, make_interp_spline

import ik_nn_plugin as ik

ONE_JOINT = from_dh([0], [0.5], [0])


def ruckig_time(limits, distance=None, velocity=0.0, acceleration=0.0):
    """Ruckig's least time to rest: after a distance, or anywhere."""
    request, motion = ruckig.InputParameter(1), ruckig.Trajectory(1)
    request.max_velocity, request.max_acceleration, request.max_jerk = ([value] for value in limits)
    request.current_position, request.target_position = [0], [distance or 0]
    request.current_velocity, request.current_acceleration = [velocity], [acceleration]
    if distance is None:
        request.control_interface = ruckig.ControlInterface.Velocity
    ruckig.Ruckig(1).calculate(request, motion)
    return motion.duration


def one_joint(limits):
    return ONE_JOINT.with_limits(**dict(zip(("velocity", "acceleration", "jerk"), limits)))


@pytest.mark.parametrize("limits", [(2, 5, 10), (3, 12, 200), (2.2, 15, 7500), (0.1, 20, 50)])
@pytest.mark.parametrize("distance", [0.001, 0.05, 1, 30])
def test_one_joint_is_within_two_percent_of_ruckig(limits, distance):
    trajectory = ik.retime(one_joint(limits), ik.smooth([[0], [distance]]))
    assert 1 <= trajectory.duration / ruckig_time(limits, distance) <= 1.02
    assert_holds_limits(trajectory)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.2, 0.5, 0.7, 0.95])
def test_a_stop_is_about_as_quick_as_ruckigs(share):
    limits = (3, 12, 200)
    whole = ik.retime(one_joint(limits), ik.smooth([[0], [3]]))
    now = share * whole.duration
    _, (velocity,), (acceleration,) = whole.sample(now)
    stopped = whole.stopped(now)
    assert_holds_limits(stopped)
    assert stopped.duration - now < 1.08 * ruckig_time(limits, None, velocity, acceleration)


def test_without_jerk_limits_a_stop_starts_at_once():
    whole = ik.retime(one_joint((1, 10, np.inf)), ik.smooth([[0], [500]]))
    assert whole.stopped(123.4567).duration == pytest.approx(123.5567, abs=0.01)


def test_it_stops_where_the_curvature_breaks():
    bends = make_interp_spline([0, 1, 2, 3, 4], np.array([[0], [1], [1.5], [3], [4]]), k=2)
    trajectory = ik.retime(one_joint((2, 5, 50)), bends)
    assert_holds_limits(trajectory)
    q, qd, _ = trajectory.sample(trajectory.fine_times())
    assert_allclose(q[np.abs(qd) < 1e-12], bends(np.unique(bends.t)).ravel(), atol=1e-9)


def test_a_microradian(irb140):
    trajectory = ik.retime(irb140, ik.smooth([np.zeros(6), np.full(6, 1e-6)]))
    assert trajectory.duration < 0.02
    assert_holds_limits(trajectory)


@pytest.mark.parametrize("noise", [1e-5, 2e-3, 6e-3])
def test_a_noisy_recording(irb140, noise):
    at = np.linspace(0, 1, 100_000)[:, None]
    points = 0.6 * np.sin(at * [5, 7, 3, 9, 4, 6]) + np.random.default_rng(0).uniform(
        -noise, noise, (len(at), 6)
    )
    trajectory = ik.retime(irb140, ik.smooth(points))
    assert trajectory.duration < 4
    assert_holds_limits(trajectory)


@pytest.mark.parametrize("jerk", [200, np.inf])
def test_a_spline_with_far_more_spans_than_milliseconds(irb140, jerk):
    at, robot = np.linspace(0, 1, 20_000), irb140.with_limits(jerk=jerk)
    dense, sparse = (
        CubicSpline(t, 0.5 * np.sin(np.outer(t, np.arange(1, 7))))
        for t in (at, at[::7][::-1] * -1 + 1)
    )
    trajectory = ik.retime(robot, dense)
    assert trajectory.duration == pytest.approx(ik.retime(robot, sparse).duration, rel=0.03)
    assert_holds_limits(trajectory)


@pytest.mark.parametrize("jerk", [200, np.inf])
def test_energy_is_bought_with_time(jerk):
    robot = ik.Robot.load("puma560").with_limits(jerk=jerk, acceleration=50)
    path = ik.smooth(random_joints(robot, 4), 0.2)
    weights = [0, 3, 10, 30]
    options = [ik.retime(robot, path, energy_weight=weight) for weight in weights]
    assert np.all(np.diff([option.duration for option in options]) > 0)
    assert np.all(np.diff([option.energy for option in options]) < 0)
    for weight, option in zip(weights, options):
        assert_holds_limits(option)
        assert option.duration + weight * option.energy <= 1.002 * min(
            o.duration + weight * o.energy for o in options
        )


def test_the_work_of_a_slow_lift_is_its_gain_in_height(irb140):
    robot = irb140.with_tool(mass=5)
    low, high = [0, 1.2, 0, 0, 0, 0], [0, 0.3, 0, 0, 0, 0]
    height = [
        sum((pose @ m[:, 3])[2] for pose, m in zip(robot.body_poses(q)[1:], robot.moments))
        for q in (low, high)
    ]
    lift = ik.retime(robot, ik.smooth([low, high]), 0.01, 0.01)
    assert lift.work == pytest.approx(9.81 * (height[1] - height[0]), rel=1e-3)


def test_hus_programme_converges_to_the_least_time_on_the_puma():
    robot = ik.Robot.load("puma560").with_limits(velocity=100, acceleration=1000, jerk=np.inf)
    path = ik.smooth(random_joints(robot, 3), 0.5)  # only torque limits it
    least = ik.retime(robot, path).duration
    found = [ik.retime(robot, path, method="dp", levels=levels) for levels in (300, 1000, 4000)]
    excess = np.array([trajectory.duration for trajectory in found]) / least - 1
    assert excess[0] > excess[1] > excess[2] > -1e-3
    assert excess[2] < 0.001
    assert_holds_limits(found[0])
    robot = ik.Robot.load("puma560").with_limits(acceleration=100, jerk=np.inf)
    costs = [
        t.duration + 5 * t.energy
        for t in (
            ik.retime(robot, path, energy_weight=5, method=m, levels=1000) for m in ("auto", "dp")
        )
    ]
    assert_allclose(*costs, rtol=0.02)


def test_peak_use_sees_jumps(irb140):
    cubic = ik.retime(
        irb140.with_limits(jerk=np.inf), ik.smooth(random_joints(irb140, 3))
    ).controller_points()
    assert ik.peak_use(irb140, *cubic).jerk == np.inf
    assert ik.peak_use(irb140, *cubic[:2]).acceleration == np.inf


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"method": "dp"}, "jerk"),
        ({}, {"method": "topp"}, "Unknown timing method"),
        ({}, {"energy_weight": -1}, "energy_weight"),
        ({"effort": np.inf}, {"energy_weight": 1}, "effort limits"),
    ],
)
def test_bad_options(irb140, change, options, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.retime(irb140.with_limits(**change), ik.smooth(random_joints(irb140, 2)), **options)


def test_a_stop_is_found_at_every_moment_of_a_motion_on_its_limits(irb140):
    motion = ik.retime(irb140, ik.smooth([[0, 0, 0, 0, 0.8, 0], [2.5, 0.5, -0.5, 0, 0.8, 0]]))
    for time in np.linspace(0.018, 0.618, 31):  # the last has a stop only from a little later
        assert motion.stopped(time).duration < motion.duration - 0.05

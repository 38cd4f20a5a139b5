"""Paths of poses: no jumps, and a refusal that names the pose."""

import numpy as np
import pytest
from conftest import random_joints
from numpy.testing import assert_allclose
from oracle import assert_answers

import ik_nn_plugin as ik


@pytest.mark.parametrize("rounding", [lambda p: p, lambda p: p.round(6)])
@pytest.mark.parametrize("count", [11, 100, 101])
def test_joints_4_and_6_stay_continuous_through_a_straight_wrist(irb140, count, rounding):
    q = np.linspace([0.1, 0.2, 0, 0.4, 0.3, 0.2], [0.3, 0.3, 0.1, 0.5, -0.3, 0.1], count)
    assert_allclose(ik.IKSolver(irb140).solve_path(rounding(irb140.fk(q)), q[0]), q, atol=0.03)


def test_a_path_along_the_singularity(irb140):
    q = np.linspace([0, 0, 0, 0.4, 0, 0.2], [0.5, 0.3, -0.2, 0.4, 0, 0.2], 200)
    assert_allclose(ik.IKSolver(irb140).solve_path(irb140.fk(q).round(6), q[0]), q, atol=0.03)


def test_a_singular_start_takes_the_roll_that_the_path_needs(irb140):
    q = np.linspace([0, 0, 0, 1.5, 0, -1.5], [0, 0, 0, 1.5, 0.5, -1.5], 50)
    assert_allclose(ik.IKSolver(irb140).solve_path(irb140.fk(q), np.zeros(6)), q, atol=0.03)


def test_dense_paths_keep_their_branch(robot):
    solver = ik.IKSolver(robot)
    for start, end in random_joints(robot, 40).reshape(-1, 2, 6):
        q = np.linspace(start, end, 1500)
        path = solver.solve_path(robot.fk(q), start)
        assert_answers(robot, path, robot.fk(q), 1e-5)
        assert_allclose(path[0], start, atol=1e-6)
        assert np.abs(np.diff(path, axis=0)).max() < 0.35


def test_the_start_leaves_room_for_the_whole_turn(irb140):
    q = np.tile([0, 0.2, 0, 0.3, 1, 0], (200, 1))
    q[:, 5] = np.linspace(0.1, 10, 200)
    path = ik.IKSolver(irb140).solve_path(irb140.fk(q), q[0])
    assert_answers(irb140, path, irb140.fk(q))
    assert path[-1, 5] - path[0, 5] == pytest.approx(9.9)
    with pytest.raises(ik.NoSolution, match="without a jump"):
        ik.IKSolver(irb140).follow(irb140.fk(q), q[0])


def test_a_path_that_rides_a_limit(irb140):
    q = np.linspace([0, 0, 0, 0.3, 0, 0], [1, 0.3, 0.2, 0.6, 0, 1], 100)
    q[:, 4] = irb140.limits.upper[4]
    path = ik.IKSolver(irb140).solve_path(irb140.fk(q).round(6), q[0])
    assert_answers(irb140, path, irb140.fk(q), 1.2e-5)
    assert_allclose(path, q, atol=1e-4)


def test_a_line_that_no_branch_can_follow_names_the_pose(irb140):
    robot = irb140.with_limits(lower=[-3, -1, -1, -3, -2, -7], upper=[3, 1, 0.8, 3, 2, 7])
    q = np.linspace([2.5, 0.2, 0, 0, 1, 0], [3.8, 0.2, 0, 0, 1, 0], 4)
    with pytest.raises(ik.NoSolution, match="Pose 2 cannot be reached without a jump") as refusal:
        ik.IKSolver(robot).solve_path(robot.fk(q))
    assert refusal.value.index == 2


def test_an_unreachable_pose_in_a_path_is_named(irb140):
    poses = [ik.pose_from((x, 0, 0.4), (np.pi, 0, 0)) for x in (0.5, 0.6, 0.7, 0.9, 0.7)]
    with pytest.raises(ik.NoSolution, match=r"Pose 3 at \(0.9, 0, 0.4\) m is out of reach"):
        ik.IKSolver(irb140).solve_path(poses)

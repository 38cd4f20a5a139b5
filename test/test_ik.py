"""The first promise: an IK answer is exact and inside the limits, or it is refused."""

import itertools
import math

import numpy as np
import pytest
import roboticstoolbox as rtb
from conftest import load_public, public_arms, random_joints
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import Pinocchio, assert_answers, contains, disguised

import ik_nn_plugin as ik
from ik_nn_plugin.model import trig


@pytest.fixture(scope="module")
def solver(robot):
    return ik.IKSolver(robot)


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_trigonometry_matches_the_c_library(y, x):
    assert_allclose(trig.cos_sin(y), (math.cos(y), math.sin(y)), rtol=0, atol=1e-15)
    if math.hypot(x, y) > 1e-200 and x:
        assert trig.atan2(y, x) == pytest.approx(math.atan2(y, x), abs=1e-15)


def test_every_answer_is_exact_by_pinocchio(robot, solver):
    oracle = Pinocchio(robot)
    for q in random_joints(robot, 200):
        pose = oracle.fk(q)
        answers = solver.solve_all(pose)
        assert contains(answers, q)
        assert_allclose([oracle.fk(a) for a in answers], [pose] * len(answers), rtol=0, atol=1e-9)
        assert_allclose(solver.solve(pose, seed=q + 1e-3), q, atol=1e-7)


def test_all_eight_branches_match_roboticstoolbox():
    robot = ik.Robot.load("puma560").with_limits(lower=-np.inf, upper=np.inf)
    oracle, solver = rtb.models.DH.Puma560(), ik.IKSolver(robot)
    for q in random_joints(robot, 20):
        answers = solver.solve_all(robot.fk(q))
        assert len(answers) == 8
        for sides in itertools.product("lr", "ud", "nf"):
            assert contains(answers, oracle.ikine_a(oracle.fkine(q), "".join(sides)).q)


def test_limits_only_remove_branches(robot, solver):
    free = ik.IKSolver(robot.with_limits(lower=-np.inf, upper=np.inf))
    turns = 2 * np.pi * np.arange(-2, 3)[:, None, None]
    for pose in robot.fk(random_joints(robot, 200, seed=3)):
        shifted = free.solve_all(pose) + turns
        inside = (shifted >= robot.limits.lower) & (shifted <= robot.limits.upper)
        assert len(solver.solve_all(pose)) == inside.any(axis=0).all(axis=1).sum()


def test_batches_equal_single_calls(robot, solver):
    poses = robot.fk(random_joints(robot, 101))
    poses[7, :3, 3] += 5
    seeds = random_joints(robot, 101, seed=1)
    every, nearest = solver.solve_all_batch(poses, seeds), solver.solve_batch(poses, seeds)
    assert every.shape == (101, 8, 6)
    assert np.isnan(every[7]).all()
    assert_allclose(nearest, every[:, 0])
    for pose, seed, rows in zip(poses, seeds, every):
        answers = solver.solve_all(pose, seed)
        assert_allclose(rows[: len(answers)], answers, atol=1e-12)
        assert np.isnan(rows[len(answers) :]).all()
        assert np.all(np.diff(np.linalg.norm(answers - seed, axis=1)) >= 0)
    assert solver.solve_batch([]).shape == (0, 6)


def test_any_array_layout_gives_the_same_answers(irb140):
    solver, pose = ik.IKSolver(irb140), irb140.fk([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    frozen = pose.copy()
    frozen.flags.writeable = False
    for form in (pose.tolist(), np.asfortranarray(pose), frozen, pose.astype(">f8")):
        assert_allclose(solver.solve_all(form), solver.solve_all(pose))


def test_the_answer_stays_on_the_seeds_turn(irb140):
    q = np.radians([10, 20, -200, 195, 40, 350])
    assert_allclose(ik.IKSolver(irb140).solve(irb140.fk(q), seed=q + 0.05), q, atol=1e-9)


@pytest.mark.parametrize("rounding", [lambda p: p, np.float32, lambda p: p.round(6)])
def test_round_angles_find_their_own_configuration(robot, solver, rounding):
    """Multiples of 45° put the arm on wrist, elbow and shoulder singularities, and on limits."""
    q = np.round(random_joints(robot, 1500) / (np.pi / 4)) * (np.pi / 4)
    q = np.clip(q, robot.limits.lower, robot.limits.upper)
    poses = rounding(robot.fk(q))
    answers = solver.solve_batch(poses, q)
    assert_answers(robot, answers, robot.fk(q), 1.2e-5)
    assert np.abs(answers - q).max() < 0.2
    assert not np.isnan(solver.solve_batch(poses)).any()


def test_a_singular_wrist_keeps_joint_4_at_the_seed(irb140):
    pose = irb140.fk([0.2, 0.1, 0.3, 0.5, 0, 0.25])
    answer = ik.IKSolver(irb140).solve(pose, seed=[0.2, 0.1, 0.3, 1.0, 0, 0])
    assert_allclose(answer, [0.2, 0.1, 0.3, 1.0, 0, -0.25], atol=1e-9)


def test_a_wrist_on_axis_1_keeps_joint_1_at_the_seed(irb140):
    pose = ik.pose_from((0, 0, 1.0))
    for heading in (-2.0, 0.7):
        answer = ik.IKSolver(irb140).solve(pose, seed=[heading, 0, -1, 0, 0.5, 0])
        assert answer[0] == pytest.approx(heading)
        assert_answers(irb140, answer[None], pose[None])


def test_home_with_noise_in_its_last_digit(irb140):
    noise = np.random.default_rng(0).normal(scale=2e-16, size=(50, 4, 4))
    for pose in irb140.fk(np.zeros(6)) + noise:
        assert contains(ik.IKSolver(irb140).solve_all(pose), np.zeros(6))


def test_slack_ends_at_the_tolerance(irb140):
    solver = ik.IKSolver(irb140)
    stretched = irb140.fk([0, np.pi / 2, -np.pi / 2, 0, 0.5, 0])
    assert len(solver.solve_all(ik.pose_from((5e-6, 0, 0)) @ stretched)) == 2
    assert len(solver.solve_all(ik.pose_from((5e-5, 0, 0)) @ stretched)) == 0
    q = np.array([0.3, 0.2, 0.1, 0.4, irb140.limits.upper[4], 0.6])
    past = np.eye(6)[4]
    assert solver.solve(irb140.fk(q + 2e-6 * past), q)[4] == q[4]
    assert not contains(solver.solve_all(irb140.fk(q + 1e-4 * past)), q, 1e-2)


@pytest.mark.parametrize("method", ["analytic", "numeric", "rbf"])
def test_refusals_say_why(irb140, method):
    narrow = irb140.with_limits(lower=[-0.1, -1, -1, -3, -2, -3], upper=[0.1, 1, 0.8, 3, 2, 3])
    solver = ik.IKSolver(narrow, method)
    for pose, reason, words in [
        (ik.pose_from((3, 0, 0)), ik.Reason.OUT_OF_REACH, "out of reach"),
        (ik.pose_from((0.9, 0, 0.9)), ik.Reason.OUT_OF_REACH, "out of reach"),
        (ik.pose_from((500, 0, 300)), ik.Reason.OUT_OF_REACH, "in metres"),
        (irb140.fk([1, 0, 0, 0, 1, 0]), ik.Reason.OUTSIDE_LIMITS, "outside the joint limits"),
    ]:
        assert solver.solve_all(pose).shape == (0, 6)
        with pytest.raises(ik.NoSolution, match=words) as refusal:
            solver.solve(pose)
        assert refusal.value.reason is reason


@pytest.mark.parametrize("method", ["analytic", "numeric", "lmbp"])
@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (np.full((4, 4), np.nan), "finite"),
        (np.diag([1, 1, -1, 1.0]), "mirrored"),
        (np.diag([1.01, 1.01, 1.01, 1]), "scaled"),
        (ik.pose_from((0.5, 0, 0.5)).T, "transposed"),
        (np.eye(3), "shape"),
        ("here", "numbers"),
    ],
)
def test_what_is_no_pose_is_refused(irb140, method, pose, cause):
    solver = ik.IKSolver(irb140, method)
    for call in (solver.solve, solver.solve_all):
        with pytest.raises(ik.Error, match=cause):
            call(pose)
    for call in (solver.solve_batch, solver.solve_all_batch, solver.solve_path):
        with pytest.raises(ik.Error, match=cause):
            call([pose, pose])


@pytest.mark.parametrize("seed", [[0] * 5, [np.nan] * 6, [1e9] * 6])
def test_bad_seeds_are_refused(irb140, seed):
    solver, pose = ik.IKSolver(irb140), irb140.fk([0.5] * 6)
    for call in (lambda: solver.solve(pose, seed), lambda: solver.solve_batch([pose], seed)):
        with pytest.raises(ik.Error, match="seed"):
            call()


@given(st.integers(0, 10**6), st.sampled_from(["irb140", "mz04", "puma560"]))
def test_the_closed_form_sees_through_frames_zeros_signs_and_tools(seed, name):
    robot = disguised(ik.Robot.load(name), np.random.default_rng(seed))
    solver = ik.IKSolver(robot, "analytic")
    q = random_joints(robot, 50, seed)
    assert_allclose(solver.solve_batch(robot.fk(q), q), q, atol=1e-7)


@pytest.mark.parametrize("arm", public_arms())
def test_every_public_arm_is_solved(arm):
    robot = load_public(arm)
    poses = robot.fk(random_joints(robot, 100))
    assert_answers(robot, ik.IKSolver(robot).solve_batch(poses), poses)


def test_numeric_search_agrees_with_the_closed_form(robot, solver):
    poses, seeds = robot.fk(random_joints(robot, 50)), random_joints(robot, 50, seed=1)
    numeric = ik.IKSolver(robot, "numeric")
    assert_allclose(numeric.solve_batch(poses, seeds), solver.solve_batch(poses, seeds), atol=1e-3)

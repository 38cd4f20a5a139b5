"""Networks for arms without a spherical wrist, judged by the complete solvers and Pinocchio."""

import numpy as np
import pytest
from conftest import random_joints
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Pinocchio, assert_answers, contains, random_urdf

import ik_nn_plugin as ik
from benchmark import arms
from ik_nn_plugin.model.poses import gaps


@pytest.fixture(scope="module")
def crx():
    return arms.crx(), ik.train(arms.crx(), samples=200_000)


@pytest.fixture(scope="module")
def panda():
    return arms.panda(), ik.train(arms.panda(), samples=150_000)


def test_every_branch_of_an_arm_without_a_closed_form(crx):
    robot = crx[0].with_tool(ik.pose_from((0.1, 0, 0.2), (1, 0, 2)))
    poses = robot.fk(random_joints(robot, 300))
    every = ik.IKSolver(robot).solve_all_batch(poses)
    alone = ik.IKSolver(robot, "rbf", crx[1], audit=False).solve_all_batch(poses)
    found = [contains(own, q) for own, row in zip(alone, every) for q in row[~np.isnan(row[:, 0])]]
    assert np.mean(found) > 0.99

    audited = ik.IKSolver(robot, "rbf", crx[1])
    assert_allclose(audited.solve_all_batch(poses), every, atol=1e-6)
    assert audited.fallbacks < 15


def test_many_different_answers_for_a_redundant_arm(panda):
    robot, network = panda
    solver, oracle = ik.IKSolver(robot, "rbf", network), Pinocchio(robot)
    counts, covered = [], []
    for q in random_joints(robot, 100):
        answers = solver.solve_all(oracle.fk(q))
        assert_answers(robot, answers, oracle.fk(q))
        assert_allclose(oracle.fk(answers[-1]), oracle.fk(q), atol=1e-9)
        apart = np.linalg.norm(answers[:, None] - answers, axis=2) + np.triu(np.ones(len(answers)))
        counts.append(np.sum(apart.min(axis=1) > 0.1))
        covered.append(contains(answers, q, 0.5))
    assert np.median(counts) >= 10
    assert np.mean(covered) > 0.7
    assert solver.fallbacks == 0


def test_a_redundant_arm_stays_near_its_seed(panda):
    robot, q = panda[0], random_joints(panda[0], 200)
    answers = ik.IKSolver(robot, "rbf", panda[1]).solve_batch(robot.fk(q), q + 0.01)
    assert np.abs(answers - q).max() < 0.1


def test_the_fallback_takes_what_a_poor_network_leaves(panda):
    robot, middle = panda[0], panda[0].limits.table[:2].mean(axis=0)
    network = ik.train(robot, lower=middle - 0.1, upper=middle + 0.1, samples=300)
    solver, poses = ik.IKSolver(robot, "rbf", network), robot.fk(random_joints(robot, 100))
    assert_answers(robot, solver.solve_batch(poses), poses)
    assert (fallbacks := solver.fallbacks) > 10
    with pytest.raises(ik.NoSolution, match="out of reach"):
        solver.solve(ik.pose_from((5, 0, 0)))
    with pytest.raises(ik.Error, match="finite"):
        solver.solve(np.full((4, 4), np.nan))
    assert solver.fallbacks == fallbacks


def test_auto_takes_what_measured_better(crx, panda):
    assert ik.IKSolver(crx[0], network=crx[1]).method == "analytic"
    robot, network = panda
    auto, pose = ik.IKSolver(robot, network=network), robot.fk(random_joints(robot, 1)[0])
    assert_array_equal(auto.solve_all(pose), ik.IKSolver(robot, "rbf", network).solve_all(pose))
    assert_array_equal(auto.solve(pose), ik.IKSolver(robot, "numeric").solve(pose))


@pytest.mark.parametrize("seed", range(10))
def test_random_chains_with_sliding_and_mimic_joints(seed, tmp_path):
    robot = ik.Robot.from_urdf(random_urdf(np.random.default_rng(seed), 1 + seed % 8))
    kind = "lmbp" if seed % 3 == 0 else "rbf"
    low = np.clip(0, robot.limits.lower, robot.limits.upper - 0.4)
    ik.train(robot, kind, low, low + 0.4, 2000).save(tmp_path / "arm.safetensors")
    network = ik.Network.load(tmp_path / "arm.safetensors")
    poses = robot.fk(np.random.default_rng(1).uniform(low, low + 0.4, (40, robot.dof)))
    assert np.median(gaps(robot.fk(network.predict(poses)), poses)) < 0.01
    solver = ik.IKSolver(robot, kind, network, audit=False)
    assert_answers(robot, solver.solve_batch(poses), poses)
    assert solver.fallbacks == 0


def test_a_network_is_refused_for_another_arm(crx, panda):
    for robot, network in ((arms.ur5(), crx[1]), (arms.iiwa(), panda[1]), (crx[0], panda[1])):
        with pytest.raises(ik.Error, match="trained for"):
            ik.IKSolver(robot, network=network)

"""Pose, Jacobian and torque against independent models and published figures."""

import numpy as np
import pytest
import roboticstoolbox as rtb
from conftest import PUBLIC, load_public, public_arms, random_joints
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import Pinocchio, random_urdf

import ik_nn_plugin as ik
from ik_nn_plugin.model.poses import pose_from


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


def states(robot, count=20):
    rates = np.random.default_rng(1).normal(scale=3, size=(2, count, robot.dof))
    return zip(random_joints(robot, count), *rates)


def assert_matches(robot, oracle):
    weighed = all(body.moments is not None for body in robot.arm.bodies[1:])
    for q, qd, qdd in states(robot):
        assert_close(robot.fk(q), oracle.fk(q))
        assert_close(robot.jacobian(q), oracle.jacobian(q))
        if weighed:
            assert_close(robot.torque(q, qd, qdd), oracle.torque(q, qd, qdd))


def test_bundled_robots_match_pinocchio(robot):
    without_drives = ik.Robot.from_urdf(robot.urdf)
    assert_matches(without_drives, Pinocchio(robot))


@pytest.mark.parametrize("arm", public_arms())
def test_public_arms_match_pinocchio(arm):
    robot = load_public(arm)
    assert robot.dof == arm["dof"]
    assert_matches(robot, Pinocchio(robot))


@given(st.integers(0, 10**6), st.integers(1, 8))
def test_random_chains_match_pinocchio(seed, count):
    robot = ik.Robot.from_urdf(random_urdf(np.random.default_rng(seed), count), base="l0")
    assert_matches(robot, Pinocchio(robot))


def test_puma_matches_roboticstoolbox_with_motors_and_friction():
    robot, oracle = ik.Robot.load("puma560"), rtb.models.DH.Puma560()
    for q, qd, qdd in states(robot, 100):
        assert_close(robot.fk(q), oracle.fkine(q).A)
        assert_close(robot.torque(q, qd, qdd), oracle.rne(q, qd, qdd))
    assert_close(robot.torque(*np.zeros((3, 6))), oracle.gravload(np.zeros(6)))


def test_irb140_matches_roboticstoolbox(irb140):
    oracle = rtb.models.DH.IRB140()
    for q in random_joints(irb140, 20):
        assert_close(irb140.fk(q), oracle.fkine(q + np.radians([0, -90, 0, 0, 0, 180])).A)


def test_mz04_uses_pendant_angles():
    robot = ik.Robot.load("mz04")
    assert_close(robot.fk([0] * 6)[:3, 3], [0.285, 0, -0.012])
    upright = robot.fk(np.radians([0, 90, 0, 0, 0, 0]))
    assert_close(upright[:3].T[[0, 2, 3]], [[0, 0, 1], [1, 0, 0], [0.352, 0, 0.625]])


def test_tool_and_mounting_change_pose_and_torque(irb140):
    tcp, mounting = pose_from((0.05, 0, 0.2), (0, 0.5, 0)), pose_from((1, 2, 3), (0.4, 2, -1))
    robot = irb140.with_tool(mass=9).with_tool(tcp, 2.5, (0, 0.02, 0.1)).with_mounting(mounting)
    oracle = Pinocchio(irb140)
    oracle.add_mass(2.5, (0, 0.02, 0.1))
    oracle.model.gravity.linear = mounting[:3, :3].T @ [0, 0, -9.81]
    for q, qd, qdd in states(robot):
        assert_close(robot.fk(q), oracle.fk(q) @ tcp)
        assert_close(robot.torque(q, qd, qdd), oracle.torque(q, qd, qdd))


@pytest.mark.parametrize(("name", "payload"), [("irb140", 6), ("mz04", 4), ("puma560", 2.5)])
def test_bundled_robots_hold_their_rated_payload(name, payload):
    robot = ik.Robot.load(name).with_tool(mass=payload, centre=(0, 0, 0.08))
    q = random_joints(robot, 5000)
    assert np.all(np.abs(robot.torque(q, 0 * q, 0 * q)) < 0.7 * robot.limits.effort)


def test_one_and_many_configurations_agree(robot):
    q = random_joints(robot, 3)
    assert_close(robot.fk(q), [robot.fk(row.tolist()) for row in q])
    assert_close(robot.jacobian(np.asfortranarray(q))[2], robot.jacobian(q[2]))
    assert robot.fk(np.empty((0, 6))).shape == (0, 4, 4)


def test_every_link_has_primitive_shapes(robot):
    assert all({s.kind for s in body.shapes} <= {"box", "cylinder"} for body in robot.bodies)
    assert all(body.shapes for body in robot.bodies)


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public MoveIt files are absent")
@pytest.mark.parametrize("name", ["abb_irb2400", "fanuc_m10ia", "franka_panda"])
def test_public_moveit_files(name):
    folder = PUBLIC / "moveit" / name
    urdf = PUBLIC / "urdf" / f"{name}.urdf"
    robot = ik.Robot.load(urdf, limits=folder / "joint_limits.yaml", srdf=folder / f"{name}.srdf")
    assert robot.tip in ("tool0", "panda_link8")
    stated = (folder / "joint_limits.yaml").read_text().count("has_acceleration_limits: true") > 0
    assert np.isfinite(robot.limits.acceleration).all() == stated

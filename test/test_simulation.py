"""The simulated arm, and its reading of the controller's topic."""

import numpy as np
import pytest
from conftest import random_joints
from numpy.testing import assert_allclose
from oracle import controller_curve
from ros_cell import CELL, HOME, TOPIC, running
from trajectory_msgs.msg import JointTrajectory

import ik_nn_plugin as ik
from ik_nn_plugin.model.physics import STEP, SimulatedArm
from ik_nn_plugin.ros.messages import flat, read_trajectory, stamp_at, trajectory_message
from ik_nn_plugin.trajectory.playback import Playback

NAMES = [f"joint_{k}" for k in range(1, 7)]


def worst_error(robot, trajectory):
    times = np.arange(0, trajectory.duration, STEP)
    q, qd, qdd = trajectory.sample(times)
    arm, worst = SimulatedArm(robot, q[0]), 0
    for k in range(0, len(times), 10):
        worst = max(worst, np.abs(arm.q - q[k]).max())
        arm.follow(q[k : k + 10], qd[k : k + 10], qdd[k : k + 10])
        assert np.all(np.abs(arm.torque) <= robot.limits.effort)
    return worst


def test_mujoco_can_follow_a_motion_only_if_it_holds_the_torque_limits(robot):
    weak = robot.with_tool(mass=2, centre=(0, 0, 0.1)).with_mounting(ik.pose_from(rpy=(0.3, 0, 0)))
    weak = weak.with_limits(effort=0.6 * robot.limits.effort, acceleration=200, jerk=np.inf)
    path = ik.smooth(0.9 * random_joints(robot, 4))
    assert worst_error(weak, ik.retime(weak, path)) < 0.02
    assert worst_error(weak, ik.retime(weak.with_limits(effort=np.inf), path)) > 0.04


@pytest.mark.parametrize("fields", [1, 2, 3])
def test_playback_is_linear_cubic_or_quintic(fields):
    times, points = np.array([0, 0.5, 2.0]), np.random.default_rng(0).normal(size=(3, fields, 4))
    playback, at = Playback(times, [tuple(p) for p in points], ()), np.linspace(0, 1.99, 50)
    if fields == 1:
        wanted = np.transpose([np.interp(at, times, joint) for joint in points[:, 0].T])
    else:
        wanted = controller_curve(times, *points.swapaxes(0, 1))(at)
    assert_allclose(playback.sample(at)[0], wanted, atol=1e-12)
    assert_allclose(playback.sample(np.array([5.0]))[:, 0], [points[-1, 0], [0] * 4, [0] * 4])


def test_a_later_first_point_is_approached_and_a_due_one_is_a_step():
    measured, goal, at = (np.zeros(1),) * 3, [(np.ones(1),)], np.array([0.0, 1.0])
    assert_allclose(Playback(np.array([2.0]), goal, measured).sample(at)[0, :, 0], [0, 0.5])
    assert_allclose(Playback(np.array([0.0]), goal, measured).sample(at)[0, :, 0], [1, 1])


def message_to(q, seconds=0.5, names=NAMES):
    return trajectory_message(
        names, np.array([seconds]), np.array([q]), np.zeros((1, len(q))), None
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda m: m.joint_names.pop(), "each of"),
        (lambda m: m.joint_names.append("gripper"), "Unknown joint"),
        (lambda m: m.points.clear(), "needs points"),
        (lambda m: m.points.append(m.points[0]), "strictly increase"),
        (lambda m: m.points[0].positions.pop(), "positions must have shape"),
        (lambda m: setattr(m.points[0], "positions", flat([np.nan] * 6)), "finite"),
        (lambda m: setattr(m.points[0], "velocities", flat([1e-6] * 6)), "must be zero"),
        (lambda m: setattr(m.points[0], "effort", flat([1] * 6)), "efforts"),
    ],
)
def test_what_the_controller_rejects_is_rejected(spoil, cause):
    message = message_to(HOME, names=list(NAMES))
    spoil(message)
    with pytest.raises(ik.Error, match=cause):
        read_trajectory(message, NAMES)


def test_sim_node_takes_the_controllers_topic():
    goal = np.array([0.3, 0.2, -0.1, 0.4, 0.5, -0.6])
    with running(listen=False, sim_node={"cell": CELL, "initial_positions": HOME}) as client:
        topic = client.node.create_publisher(JointTrajectory, TOPIC, 10)
        client.wait_for(topic.get_subscription_count, "the simulation", 10)
        assert_allclose(client.position(after=0.3), HOME, atol=1e-6)
        topic.publish(message_to(goal[::-1], names=NAMES[::-1]))
        expired = message_to(HOME)
        expired.header.stamp = stamp_at(client.now() - 10**9)
        topic.publish(expired)
        assert_allclose(client.position(after=1.0), goal, atol=1e-4)
        assert "ends in the past" in client.nodes.log("sim_node")

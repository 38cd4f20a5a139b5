"""The action to sim_node's controller: scaled speed, pauses, and controllers that fail."""

import signal

import numpy as np
import pytest
from ik_nn_interfaces.msg import Outcome
from numpy.testing import assert_allclose
from ros_cell import CELL, FAR, HOME, SIM, TOPIC, assert_braked_on_the_line_to_far, running
from std_msgs.msg import String
from upstream import needs

import ik_nn_plugin as ik
from ik_nn_plugin.ros.messages import LATCHED, trajectory_message

pytestmark = needs("control_msgs")
NEAR = [0.1, 0.0, 0.0, 0.0, 0.8, 0.0]
ROBOT = ik.Cell.load(CELL).robot


@pytest.fixture(scope="module")
def nodes():
    settings = {"cell": CELL, "simulated": True, "max_pause": 4}
    with running(trajectory_node=settings, sim_node=SIM) as watcher:
        yield watcher


@pytest.fixture
def client(nodes):
    nodes.scale_speed(1)
    assert nodes.move(HOME, timeout=30).outcome.code == Outcome.OK
    nodes.forget()
    yield nodes
    assert not nodes.sent, "the topic was used in place of the action"


def test_at_a_tenth_of_the_speed_it_arrives_ten_times_later(client):
    from control_msgs.msg import SpeedScalingFactor

    topic = "joint_trajectory_controller/speed_scaling_input"
    client.publish(topic, SpeedScalingFactor(factor=0.1), LATCHED)
    began = client.now()
    result = client.move(NEAR, timeout=30)
    assert result.outcome.code == Outcome.OK
    assert (client.now() - began) / 1e9 > 10 * result.duration > 2
    assert_allclose(client.position(), NEAR, atol=1e-3)


@pytest.mark.parametrize("share", [1.0, 0.7, 0.4, 0.1])
def test_a_cancel_brakes_from_where_the_controller_is(client, share):
    client.scale_speed(share)
    handle = client.start_far_move()
    asked_at = client.position()[0]
    handle.cancel_goal_async()
    assert client.finish_move(handle, 20).outcome.code == Outcome.CANCELED
    assert_braked_on_the_line_to_far(client, ROBOT)
    q = np.array([state.position[0] for state in client.states])
    assert np.diff(q).min() > -1e-4
    assert 0 < q[-1] - asked_at < 0.3


def test_a_pause_is_no_timeout(client):
    handle = client.start_far_move(0.5)
    client.scale_speed(0)
    paused = client.position(after=0.5)
    assert_allclose(client.position(after=2.8), paused, atol=1e-4)
    client.scale_speed(1)
    assert client.finish_move(handle, 20).outcome.code == Outcome.OK
    assert_allclose(client.position(), FAR, atol=1e-3)


@pytest.mark.parametrize("ending", ["stop", "stop, then pause", "long pause"])
def test_a_motion_that_ended_in_a_pause_does_not_resume(client, ending):
    handle = client.start_far_move(0.1)
    if ending == "stop, then pause":
        client.scale_speed(0.05)
        client.idle(0.3)
        client.publish("trajectory_execution_event", String(data="stop"))
        client.idle(0.3)
    client.scale_speed(0)
    paused = client.position(after=0.3)
    if ending == "stop":
        client.publish("trajectory_execution_event", String(data="stop"))
    outcome = client.finish_move(handle, 20).outcome
    assert outcome.code == (Outcome.CANCELED if "stop" in ending else Outcome.EXECUTION_FAILED)
    assert "stop" in outcome.message
    client.scale_speed(1)
    assert_allclose(client.position(after=0.7), paused, atol=1e-3)


def test_a_rival_on_the_topic_is_no_success(client):
    handle = client.start_far_move()
    home = np.ones(1), np.array([HOME]), np.zeros((1, 6)), None
    client.publish(TOPIC, trajectory_message(ROBOT.joint_names, *home))
    outcome = client.finish_move(handle, 20).outcome
    assert (outcome.code, "off the plan" in outcome.message) == (Outcome.EXECUTION_FAILED, True)
    client.sent.clear()


def test_a_frozen_controller_does_not_resume_when_it_thaws(client):
    handle = client.start_far_move(0.1)
    controller = client.nodes.processes["sim_node"]
    controller.send_signal(signal.SIGSTOP)
    try:
        outcome = client.finish_move(handle, 20).outcome
    finally:
        controller.send_signal(signal.SIGCONT)
    assert (outcome.code, "silent" in outcome.message) == (Outcome.EXECUTION_FAILED, True)
    stopped = client.position(after=0.7)
    assert stopped[0] < 1
    assert_allclose(client.position(after=0.5), stopped, atol=1e-3)


def test_an_arm_that_stands_while_its_reference_runs_on_is_withdrawn():
    """As in a protective stop. Here the servos are too weak to follow."""
    weak = {"robot": "irb140", "robot_description": ROBOT.urdf, "initial_positions": HOME}
    axis = ROBOT.urdf.index("<limit", ROBOT.urdf.index('name="joint_1"'))
    end = ROBOT.urdf.index("/>", axis)
    stuck = '<limit lower="-3.2" upper="0.001" velocity="3" effort="20" '
    weak["robot_description"] = ROBOT.urdf[:axis] + stuck + ROBOT.urdf[end:]
    with running(trajectory_node={"robot": "irb140"}, sim_node=weak) as client:
        outcome = client.move(FAR, velocity_scaling=0.005, timeout=30).outcome
        assert outcome.code == Outcome.EXECUTION_FAILED
        assert "joint_1 fell" in outcome.message
        assert 0.01 < float(outcome.message.split("joint_1 fell ")[1].split()[0]) < 0.05

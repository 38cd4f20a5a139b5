"""`ros2 launch`, with the real controller manager and trajectory controller."""

import os
import signal
import subprocess

import numpy as np
import pytest
from conftest import BUNDLED, ROOT
from ik_nn_interfaces.msg import Outcome
from numpy.testing import assert_allclose
from oracle import assert_within_limits
from ros_cell import CELL, FAR, HOME, Watcher
from std_msgs.msg import String
from upstream import CONTROL, GAZEBO, launch_command, launched, needing, needs, workspace

import ik_nn_plugin as ik
from ik_nn_plugin.ros.messages import nanoseconds

pytestmark = needs(*CONTROL)
MOCK = {"robot": "irb140", "hardware": "mock", "initial_positions": ",".join(map(str, HOME))}


class Logger(Watcher):
    """It also records what the controller commands, in each cycle."""

    def __init__(self, launch):
        from control_msgs.msg import JointTrajectoryControllerState as State

        super().__init__(launch)
        self.cycles, topic = [], "joint_trajectory_controller/controller_state"
        self.node.create_subscription(State, topic, self.cycles.append, 5000)
        self.wait_for(lambda: self.cycles, "the controller's log", 30)

    def assert_smooth_within(self, robot):
        """Return the peak shares of the velocity and acceleration limits."""
        self.idle(0.3)
        times = np.array([nanoseconds(cycle.header.stamp) for cycle in self.cycles])
        steps = np.diff(times)[:, None] / 1e9
        q, qd, qdd = (
            np.array([getattr(cycle.reference, field) or [0.0] * 6 for cycle in self.cycles])
            for field in ("positions", "velocities", "accelerations")
        )
        assert_within_limits(robot, q, qd, qdd)
        # The positions agree with those rates, and so have no jump where a motion is replaced.
        slack = robot.limits.acceleration * steps**2 / 4 + 3e-4
        assert np.all(np.abs(np.diff(q, axis=0) - (qd[1:] + qd[:-1]) / 2 * steps) < slack)
        assert np.all(np.abs(np.diff(qd, axis=0)) <= robot.limits.acceleration * steps + 0.02)
        assert_allclose(self.cycles[-1].output.positions, q[-1], atol=1e-9)
        return np.abs(qd / robot.limits.velocity).max(), np.abs(
            qdd / robot.limits.acceleration
        ).max()


@pytest.fixture(scope="module")
def mock():
    with launched(**MOCK) as launch, Logger(launch) as logger:
        yield logger


@pytest.fixture
def client(mock):
    assert mock.move(HOME, timeout=30).outcome.code == Outcome.OK
    mock.forget()
    mock.cycles.clear()
    return mock


def test_the_controllers_log_holds_the_limits(client, irb140):
    for goal in (FAR, [-1, 0.3, 0.2, 2, -1, 5], HOME):
        result = client.move(goal, timeout=30)
        assert result.outcome.code == Outcome.OK
        assert_allclose(client.position(), goal, atol=1e-6)
    shares = client.assert_smooth_within(irb140)
    print(f"{len(client.cycles)} cycles; peak velocity and acceleration {np.round(shares, 4)}")
    assert min(shares) > 0.95
    assert not client.sent


@pytest.mark.parametrize(("how", "scaling"), [("cancel", 1.0), ("cancel", 0.2), ("stop", 0.5)])
def test_it_brakes_along_the_path(client, irb140, how, scaling):
    client.publish("trajectory_execution_event", String(data="nothing"))
    handle = client.start_far_move(scaling)
    if how == "cancel":
        handle.cancel_goal_async()
    else:
        client.publish("trajectory_execution_event", String(data="stop"))
    assert client.finish_move(handle, 20).outcome.code == Outcome.CANCELED
    client.assert_smooth_within(irb140)
    q = np.array([state.position for state in client.states])
    assert q[-1, 0] < 2.45
    assert_allclose(q, HOME + np.outer(q[:, 0] / FAR[0], np.subtract(FAR, HOME)), atol=1e-3)


def test_a_deactivated_controller_fails_and_nothing_resumes(client):
    from controller_manager_msgs.srv import SwitchController

    def switch(**change):
        service = "controller_manager/switch_controller"
        assert client.call(SwitchController, service, strictness=2, **change).ok

    handle = client.start_far_move()
    switch(deactivate_controllers=["joint_trajectory_controller"])
    outcome = client.finish_move(handle, 20).outcome
    assert (outcome.code, "The controller" in outcome.message) == (Outcome.EXECUTION_FAILED, True)
    stopped = client.position()
    assert "rejected the motion" in client.move(HOME, timeout=20).outcome.message
    switch(activate_controllers=["joint_trajectory_controller"])
    assert_allclose(client.position(after=0.5), stopped, atol=1e-6)


def test_a_second_arm_has_its_own_names_and_motions(client):
    names = [f"left_joint_{k}" for k in range(1, 7)]
    arm = {"cell": CELL, "hardware": "mock", "prefix": "left_"}
    with launched(**arm) as launch, Watcher(launch) as other:
        handle = client.start_far_move(0.1)
        goal = other.solve_ik([0.5, 0, 0.2, 0, 1, 0, 0], frame_id="left_base_link")
        assert goal.joint_names == other.state().name == names
        rival = other.start_move(goal.positions, joint_names=names, velocity_scaling=0.1)
        other.publish("trajectory_execution_event", String(data="stop"))
        assert other.finish_move(rival, 20).outcome.code == Outcome.CANCELED
        assert other.move(goal.positions, timeout=20).outcome.code == Outcome.OK
        assert client.finish_move(handle, 30).outcome.code == Outcome.OK
        assert_allclose(other.position(), goal.positions, atol=1e-6)
    assert_allclose(client.position(), FAR, atol=1e-6)
    assert not any("left" in name for state in client.states for name in state.name)


def test_ctrl_c_brakes_before_the_controller_ends(irb140):
    with launched(**MOCK) as launch, Logger(launch) as client:
        client.start_far_move()
        launch.interrupt()
        client.idle(1.2)
        client.assert_smooth_within(irb140)
        assert not any(client.cycles[-1].reference.velocities)
        assert client.cycles[-1].reference.positions[0] < 1.5
        assert launch.process.wait(20) == 0


@pytest.mark.parametrize("victim", ["ros2_control_node", "trajectory_node"])
def test_a_kill_in_mid_motion_is_no_success(victim):
    with launched(**MOCK) as launch, Watcher(launch) as client:
        handle = client.start_far_move()
        os.kill(launch.pid_of(victim), signal.SIGKILL)
        if victim == "trajectory_node":
            with pytest.raises(ik.Error, match="without a result"):
                client.finish_move(handle, 60)
        else:
            outcome = client.finish_move(handle, 20).outcome
            assert (outcome.code, "silent" in outcome.message) == (Outcome.EXECUTION_FAILED, True)


def test_our_nodes_join_a_running_cell_as_on_real_hardware():
    limits = ROOT / "config/irb140/joint_limits.yaml"
    with launched(**MOCK) as cell:
        for program in ("ik_node", "trajectory_node"):
            os.kill(cell.pid_of(program), signal.SIGINT)
            cell.wait_for(f"[{program}-", cell.log().count(f"[{program}-") + 1)
        with launched("nodes.launch.py", namespace=cell.namespace, limits=limits) as ours:
            with Watcher(ours) as client:
                result = client.move([0.3, 0, 0, 0, 0.8, 0], timeout=30)
            assert result.outcome.code == Outcome.OK
            assert max(result.peak_velocity, result.peak_acceleration) <= 0.25


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"robot": "irb140", "hardware": "abb"}, "needs the robot controller's address"),
        ({"robot": "mz04", "hardware": "nachi"}, "needs the robot controller's address"),
        ({"robot": "irb140", "hardware": "kuka"}, "not valid"),
        ({"robot": "irb141"}, "not valid"),
        ({"urdf": "nowhere.urdf"}, "is not a file"),
        ({"robot": "irb140", "max_scaling": "fast"}, "max_scaling"),
        ({"robot": "irb140", "initial_positions": "0,9,0,0,0,0"}, "joint_2"),
        ({}, "Name the arm"),
    ],
)
def test_bad_arguments_start_nothing(arguments, words):
    command = launch_command("bringup.launch.py", **arguments)
    done = subprocess.run(command, env=workspace(), capture_output=True, text=True, timeout=60)
    assert done.returncode
    assert words in done.stdout + done.stderr
    assert "process started" not in done.stdout


@pytest.mark.parametrize("file", ["bringup.launch.py", "nodes.launch.py"])
def test_every_argument_is_described_and_documented(file):
    shown = subprocess.check_output([*launch_command(file), "-s"], env=workspace(), text=True)
    names = [line.strip(" ':") for line in shown.splitlines() if line.endswith("':")]
    assert len(names) > 12
    assert "no description given" not in shown
    assert [n for n in names if f"`{n}`" not in (ROOT / "docs/cell.md").read_text()] == []


def follow_a_trajectory(name, hardware):
    robot = ik.Robot.load(name)
    home = {"irb140": HOME, "mz04": [0, 1.57, 0, 0, -0.8, 0], "puma560": [0, 0.8, -1.5, 0, 0.8, 0]}
    start = np.array(home[name])
    arguments = {"robot": name, "hardware": hardware, "initial_positions": str(home[name])}
    with launched(**arguments) as launch, Watcher(launch) as client:
        errors = []
        for goal in (start + np.array([1, 0.4, -0.4, 1, 0.3, 1]), start):
            result = client.move(goal, timeout=60)
            assert result.outcome.code == Outcome.OK, result.outcome.message
            assert_allclose(client.position(after=0.3), goal, atol=1e-3)
            errors.append(result.tracking_error)
        assert client.state().name == robot.joint_names
    print(f"FIGURE {name} in {hardware}: {1000 * max(errors):.3g} mrad from the plan at most")
    return max(errors)


@needing(*GAZEBO)
@pytest.mark.parametrize("name", BUNDLED)
def test_each_robot_follows_a_trajectory_in_gazebo(name):
    assert 0 < follow_a_trajectory(name, "gazebo") < 0.15


def test_mujoco_stands_in_for_ros2_control():
    assert 0 < follow_a_trajectory("puma560", "mujoco") < 0.005

"""The three nodes as separate processes, over real rclpy and DDS."""

import signal

import numpy as np
import pytest
from conftest import ROOT
from ik_nn_interfaces.msg import Outcome
from ik_nn_interfaces.srv import SolveIK
from numpy.testing import assert_allclose
from oracle import assert_answers, assert_within_limits, controller_curve
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_cell import CELL, FAR, HOME, SIM, TOPIC, assert_braked_on_the_line_to_far, running
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

import ik_nn_plugin as ik
from ik_nn_plugin.ros.demo import saddle_seam
from ik_nn_plugin.ros.messages import nanoseconds, read_trajectory, trajectory_message

DOWN = [0.5, 0, 0.2, 0, 1, 0, 0]


@pytest.fixture(scope="module")
def cell():
    return ik.Cell.load(CELL)


@pytest.fixture(scope="module")
def nodes():
    fast = {"cell": CELL, "simulated": True, "interface": "topic"}
    with running(ik_node={"cell": CELL}, trajectory_node=fast, sim_node=SIM) as watcher:
        yield watcher


@pytest.fixture
def client(nodes):
    assert nodes.move(HOME, timeout=30).outcome.code == Outcome.OK
    nodes.forget()
    yield nodes
    assert all(process.poll() is None for process in nodes.nodes.processes.values())


@pytest.mark.parametrize("method", ["", "analytic", "numeric", "rbf", "lmbp"])
def test_each_method_solves_the_seam(nodes, cell, method):
    seam = saddle_seam(20)
    reply = nodes.solve_ik(seam, HOME, frame_id="pipe", method=method)
    assert (reply.outcome.code, reply.branches, reply.fallbacks) == (Outcome.OK, 1, 0)
    assert_answers(cell.robot, np.reshape(reply.positions, (20, 6)), cell.to_base(seam, "pipe"))


def test_all_branches_in_another_joint_order(nodes, cell):
    q, names = np.array([0.1, 0.2, 0.3, 3.3, 0.5, 6.0]), cell.robot.joint_names
    pose = cell.robot.fk(q)
    reply = nodes.solve_ik(pose, q[::-1], joint_names=names[::-1], mode=SolveIK.Request.ALL)
    assert (reply.joint_names, reply.branches) == (names, 8)
    assert_allclose(reply.positions[:6], q, atol=1e-9)


def test_named_branches_and_loose_goals(nodes, cell):
    reply = nodes.solve_ik(DOWN, mode=SolveIK.Request.ALL, branch="flip", with_labels=True)
    assert (reply.labels[0], reply.labels[-1]) == ("front up flip", "")
    reply = nodes.solve_ik([0.5, 0, 0.2, 0, 0, 0, 1], HOME, free="orientation")
    assert_allclose(cell.robot.fk(reply.positions)[:3, 3], [0.5, 0, 0.2], atol=1e-9)
    assert "Unknown branch" in nodes.solve_ik(DOWN, branch="left").outcome.message


def test_a_batch_keeps_the_answers_that_it_has(nodes):
    reply = nodes.solve_ik([DOWN, [3, 0, 0, 0, 0, 0, 1], DOWN])
    assert reply.outcome.code == Outcome.OUT_OF_REACH
    assert "Pose 1" in reply.outcome.message
    assert np.isnan(np.reshape(reply.positions, (3, 6))).any(axis=1).tolist() == [
        False,
        True,
        False,
    ]


def test_the_arm_follows_a_seam_as_planned(client, cell):
    robot, seam = cell.robot, saddle_seam(60)[:30]
    assert client.move(poses=seam[:1], frame_id="pipe").outcome.code == Outcome.OK
    client.forget()
    plan = client.move(
        poses=seam, frame_id="pipe", straight=True, max_tool_speed=0.2, plan_only=True
    )
    assert plan.outcome.code == Outcome.OK
    assert not client.sent

    result = client.move(plan_id=plan.plan_id)
    assert result.outcome.code == Outcome.OK
    assert [sent.points for sent in client.sent] == [plan.trajectory.points]
    assert_allclose(robot.fk(client.position()), cell.to_base(seam, "pipe")[-1], atol=1e-3)
    times, points = read_trajectory(client.sent[0], robot.joint_names)
    curve, at = controller_curve(times, *np.swapaxes(points, 0, 1)), np.linspace(0, times[-1], 5000)
    assert_within_limits(robot, curve(at), curve(at, 1), curve(at, 2))
    speeds = np.linalg.norm(np.diff(robot.fk(curve(at))[:, :3, 3], axis=0), axis=1) / at[1]
    assert 0.19 < speeds.max() <= 0.2
    start = nanoseconds(client.sent[0].header.stamp)
    reported = np.array([nanoseconds(s.header.stamp) - start for s in client.states]) / 1e9
    errors = [s.position for s in client.states] - curve(np.clip(reported, 0, times[-1]))
    assert 0 < result.tracking_error < 0.002
    assert np.abs(errors).max() < 0.002
    assert "from the start of the plan" in client.move(plan_id=plan.plan_id).outcome.message


BAD_POSES = [
    ({"poses": [2, 0, 0, 0, 0, 0, 1]}, Outcome.OUT_OF_REACH, "out of reach"),
    ({"poses": [0.1, 0, -0.55, 0, 1, 0, 0]}, Outcome.OUTSIDE_LIMITS, "outside the joint limits"),
    ({"poses": [np.nan, *DOWN[1:]]}, Outcome.BAD_INPUT, "NaN"),
    ({"poses": [0.5, 0, 0.2, 0, 0, 0, 0]}, Outcome.BAD_INPUT, "quaternion of length 0"),
    ({"poses": DOWN[:6]}, Outcome.BAD_INPUT, "7 numbers"),
    ({"poses": DOWN, "frame_id": "table"}, Outcome.BAD_INPUT, "Unknown frame 'table'"),
    ({"poses": DOWN, "tool": "gun"}, Outcome.BAD_INPUT, "Unknown tool 'gun'"),
    ({"poses": DOWN, "method": "magic"}, Outcome.BAD_INPUT, "Unknown IK method"),
    ({"poses": DOWN, "joint_names": ["elbow"]}, Outcome.BAD_INPUT, "Unknown joint 'elbow'"),
    ({"poses": []}, Outcome.BAD_INPUT, "poses"),
]
BAD_GOALS = [
    ({"poses": [DOWN, [2, 0, 0, 0, 1, 0, 0]], "straight": True}, Outcome.OUT_OF_REACH, "Pose 1"),
    ({"positions": [0, 3, 0, 0, 0, 0]}, Outcome.BAD_INPUT, "joint_2 at 3"),
    ({"positions": [np.inf] * 6}, Outcome.BAD_INPUT, "finite"),
    ({"positions": FAR, "joint_names": ["joint_1"] * 6}, Outcome.BAD_INPUT, "once"),
    ({"positions": FAR, "straight": True}, Outcome.BAD_INPUT, "needs poses"),
    ({"positions": FAR, "poses": DOWN}, Outcome.BAD_INPUT, "exactly one"),
    ({"positions": FAR, "velocity_scaling": 0.0}, Outcome.BAD_INPUT, "velocity_scaling"),
    ({"positions": FAR, "acceleration_scaling": 2.0}, Outcome.BAD_INPUT, "acceleration_scaling"),
    ({"positions": FAR, "max_tool_speed": -1.0}, Outcome.BAD_INPUT, "tool speed"),
    ({"positions": FAR, "tolerance": np.nan}, Outcome.BAD_INPUT, "tolerance"),
    ({"plan_id": "mine"}, Outcome.BAD_INPUT, "Unknown plan_id"),
]


def test_a_process_speed_is_held_or_refused(client):
    corner = [[0.5, 0, 0.2, 0, 1, 0, 0], [0.6, 0, 0.2, 0, 1, 0, 0], [0.6, 0.1, 0.2, 0, 1, 0, 0]]
    assert client.move(poses=[0.47, *DOWN[1:]]).outcome.code == Outcome.OK
    weld = {
        "poses": corner,
        "straight": True,
        "process_speed": 0.15,
        "lead_in": 0.03,
        "lead_out": 0.03,
    }
    assert "near pose 1" in client.move(**weld).outcome.message
    result = client.move(**weld, blend=[0.03])
    assert result.outcome.code == Outcome.OK
    assert min(result.peak_jerk, result.energy, result.work) > 0


def test_bad_requests_get_their_cause_and_no_motion(client):
    for call, cases in ((client.solve_ik, BAD_POSES), (client.move, BAD_POSES + BAD_GOALS)):
        for fields, code, cause in cases:
            outcome = call(**fields).outcome
            assert (outcome.code, cause in outcome.message) == (code, True), outcome
    assert_allclose(client.position(after=0.2), HOME, atol=1e-4)
    assert not client.sent
    assert client.solve_ik(DOWN).outcome.code == client.move(poses=DOWN).outcome.code == Outcome.OK


def test_cancel_brakes_along_the_path_and_a_second_goal_waits(client, cell):
    handle = client.start_far_move()
    assert "Another goal" in client.move(HOME).outcome.message
    handle.cancel_goal_async()
    assert client.finish_move(handle, 20).outcome.code == Outcome.CANCELED
    assert_braked_on_the_line_to_far(client, cell.robot)


def test_an_arm_that_leaves_the_plan_is_no_success(client, cell):
    rival = client.node.create_publisher(JointTrajectory, TOPIC, 1)
    client.wait_for(lambda: rival.get_subscription_count() == 2, "the controller", 10)
    handle = client.start_far_move()
    rival.publish(
        trajectory_message(
            cell.robot.joint_names, np.ones(1), np.array([HOME]), np.zeros((1, 6)), None
        )
    )
    outcome = client.finish_move(handle, 20).outcome
    assert outcome.code == Outcome.EXECUTION_FAILED
    assert "joint_1 fell" in outcome.message
    client.node.destroy_publisher(rival)


def test_every_parameter_is_described_and_documented(nodes):
    manual = (ROOT / "docs/ros.md").read_text()

    for node in nodes.nodes.processes:
        listed = nodes.call(ListParameters, f"{node}/list_parameters").result.names
        names = sorted({*listed} - {"use_sim_time", "start_type_description_service"})
        assert len(names) >= 8
        for found in nodes.call(
            DescribeParameters, f"{node}/describe_parameters", names=names
        ).descriptors:
            assert found.description
            assert f"`{found.name}`" in manual


def test_by_default_it_moves_slowly_and_brakes_at_shutdown(cell):
    with running(trajectory_node={"cell": CELL}, sim_node=SIM) as client:
        plan = client.move(FAR, plan_only=True)
        assert max(plan.peak_velocity, plan.peak_acceleration) <= 0.25
        times, points = read_trajectory(plan.trajectory, cell.robot.joint_names)
        assert 0.24 < ik.peak_use(cell.robot, times, *np.swapaxes(points, 0, 1)).tool_speed <= 0.25
        client.start_far_move()
        node = client.nodes.processes["trajectory_node"]
        node.send_signal(signal.SIGINT)
        client.wait_for(lambda: node.poll() is not None, "the node's end", 10)
        assert node.returncode == 0
        assert_braked_on_the_line_to_far(client, cell.robot)


def test_no_motion_without_an_arm_or_a_controller():
    wrong = {"cell": CELL, "controller": "another_controller"}
    with running(listen=False, trajectory_node=wrong) as client:
        assert "joint_states does not report" in client.move(FAR).outcome.message
        client.nodes.start("sim_node", **SIM)
        client.state()
        outcome = client.move(FAR).outcome
        assert (outcome.code, "No controller" in outcome.message) == (Outcome.NOT_READY, True)


def test_an_arm_that_falls_silent_is_no_success():
    with running(trajectory_node={"cell": CELL}, sim_node=SIM) as client:
        handle = client.start_far_move()
        client.nodes.processes["sim_node"].kill()
        outcome = client.finish_move(handle, 20).outcome
        assert outcome.code == Outcome.EXECUTION_FAILED
        assert "joint_states stopped" in outcome.message


def test_a_broken_urdf_is_reported_and_the_nodes_stay_up(irb140):
    broken = {"robot_description": irb140.urdf.replace('<parent link="link_2"', '<parent link="x"')}
    with running(ready=False, ik_node=broken, trajectory_node=broken, sim_node=broken) as client:
        for outcome in (client.solve_ik(DOWN).outcome, client.move(FAR).outcome):
            assert outcome.code == Outcome.NOT_READY
            assert "joint_3: 'x'" in outcome.message
        client.wait_for(lambda: "joint_3: 'x'" in client.nodes.log("sim_node"), "the error", 30)
        assert all(process.poll() is None for process in client.nodes.processes.values())
        assert not client.states


def test_the_robot_can_come_from_the_description_topic():
    robot = ik.Robot.load("mz04")
    with running(ready=False, ik_node={}) as client:
        assert "No robot yet" in client.solve_ik(DOWN).outcome.message
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = client.node.create_publisher(String, "robot_description", latched)
        publisher.publish(String(data=robot.urdf))
        client.nodes.wait_until_ready()
        q = [0.1, 1.2, 0.3, 0.4, 0.5, 0.6]
        assert_allclose(client.solve_ik(robot.fk(q), q).positions, q, atol=1e-9)


def test_ctrl_c_inside_a_callback_waits_for_it_and_then_cancels(client):
    handle, finished = client.start_far_move(), []

    def interrupted():
        timer.cancel()
        signal.raise_signal(signal.SIGINT)
        finished.append(True)

    timer = client.node.create_timer(0.05, interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        client.finish_move(handle, 20)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert finished
    assert client.finish_move(handle, 20).outcome.code == Outcome.CANCELED


def test_the_nodes_put_a_calibrated_tool_on_the_target(irb140):
    file = ROOT / "test/data/calibration_v1.safetensors"
    arm, robot = {"robot": "irb140", "calibration": str(file)}, irb140.with_calibration(file)
    sim = {"robot": "irb140", "initial_positions": HOME}
    with running(ik_node=arm, trajectory_node=arm | {"simulated": True}, sim_node=sim) as client:
        target = ik.pose_from(DOWN[:3], (0, np.pi, 0))
        assert_answers(robot, np.array(client.solve_ik(DOWN, HOME).positions), target)
        result = client.move(poses=DOWN, straight=True, timeout=60)
        assert result.outcome.code == Outcome.OK
        assert_answers(robot, np.array(result.trajectory.points[-1].positions), target, 1e-6)
        assert np.abs(irb140.fk(client.position()) - target).max() > 1e-3

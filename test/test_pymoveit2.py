"""The unmodified pymoveit2 on a UR5e with a gripper, over ros2_control's mock hardware."""

import subprocess
import threading
import time

import numpy as np
import pytest
import rclpy
import yaml
from conftest import PUBLIC
from numpy.testing import assert_allclose
from rclpy.executors import SingleThreadedExecutor
from upstream import CONTROL, launched, needs, workspace

import ik_nn_plugin as ik

UR5E = PUBLIC / "urdf/ur5e.urdf"
pytestmark = [
    *needs(*CONTROL, "moveit_msgs", "pymoveit2", "gripper_controllers", "ur_description"),
    pytest.mark.skipif(not UR5E.exists(), reason=f"{UR5E} is absent"),
]
HOME, DOWN = [0.0, -1.57, 1.57, -1.57, -1.57, 0.0], (1.0, 0.0, 0.0, 0.0)
FINGERS = ["left_finger", "right_finger"]
MASS = '<inertial><mass value="0.2"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>'  # noqa: E501
GRIPPER = f"""
<link name="hand">{MASS}<collision><origin xyz="0 0 0.025"/>
  <geometry><box size="0.05 0.12 0.05"/></geometry></collision></link>
<joint name="hand" type="fixed"><parent link="tool0"/><child link="hand"/></joint>
<link name="grip"/>
<joint name="grip" type="fixed"><parent link="hand"/><child link="grip"/><origin xyz="0 0 0.11"/>
</joint>""" + "".join(
    f"""
<link name="{name}">{MASS}<collision><origin xyz="0 {0.005 * side} 0.04"/>
  <geometry><box size="0.02 0.01 0.08"/></geometry></collision></link>
<joint name="{name}_joint" type="prismatic"><parent link="hand"/><child link="{name}"/>
  <origin xyz="0 0 0.05"/><axis xyz="0 {side} 0"/>{mimic}
  <limit lower="0" upper="0.04" velocity="0.1" effort="50"/></joint>"""
    for name, side, mimic in zip(FINGERS, (1, -1), ("", '<mimic joint="left_finger_joint"/>'))
)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ur5e")
    urdf, limits, settings = (folder / name for name in ("ur5e.urdf", "limits.yaml", "hand.yaml"))
    urdf.write_text(UR5E.read_text().replace("</robot>", f"{GRIPPER}</robot>"))
    robot = ik.Robot.load(urdf, tip="grip")
    each = {"has_acceleration_limits": True, "max_acceleration": 5}
    limits.write_text(yaml.safe_dump({"joint_limits": {n: dict(each) for n in robot.joint_names}}))
    hand = {"type": "position_controllers/GripperActionController", "joint": "left_finger_joint"}
    hand["goal_tolerance"] = 1e-4
    settings.write_text(yaml.safe_dump({"/**/hand": {"ros__parameters": hand}}))
    with launched(urdf=urdf, limits=limits, tip_link="grip", initial_positions=HOME) as launch:
        spawn = ["ros2", "run", "controller_manager", "spawner", "hand", "-p", settings]
        spawn += ["--ros-args", "-r", f"__ns:={launch.namespace}"]
        subprocess.run(spawn, env=workspace(), check=True, timeout=60)
        rclpy.init()
        node = rclpy.create_node("user", namespace=launch.namespace)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        spinner = threading.Thread(target=executor.spin, daemon=True)
        spinner.start()
        yield node, robot
        executor.shutdown()
        spinner.join(10)
        rclpy.shutdown()


@pytest.fixture(params=[False, True], ids=["plan and execute", "move_action"])
def arm(cell, request):
    from pymoveit2 import MoveIt2

    node, robot = cell
    links = {"base_link_name": "base_link", "end_effector_name": "grip"}
    arm = MoveIt2(node, robot.joint_names, **links, use_move_group_action=request.param)
    arm.allowed_planning_time = 10.0
    assert arm.wait_for_joint_state(20)
    time.sleep(1)  # for discovery, because it publishes obstacles without waiting for a subscriber
    arm.move_to_configuration(HOME)
    assert arm.wait_until_executed()
    yield arm
    cleared = arm.clear_all_collision_objects()
    time.sleep(0.3)
    assert arm.process_clear_all_collision_objects_future(cleared)
    arm.destroy()


def joints(arm):
    time.sleep(0.05)
    values = dict(zip(arm.joint_state.name, arm.joint_state.position))
    return np.array([values[name] for name in arm.joint_names])


def go(arm, robot, position, **options):
    arm.move_to_pose(position=position, quat_xyzw=DOWN, **options)
    assert arm.wait_until_executed(), arm.get_last_execution_error_code()
    assert_allclose(robot.fk(joints(arm))[:3, 3], position, atol=1e-3)


def test_ik_obstacles_goals_lines_and_cancel(cell, arm):
    robot = cell[1]
    found = arm.compute_ik((0.4, 0.3, 0.3), DOWN)
    assert found.name == [*robot.joint_names, "left_finger_joint"]
    assert_allclose(robot.fk(found.position[:6])[:3, 3], (0.4, 0.3, 0.3), atol=1e-9)
    assert arm.compute_fk(found).pose.position.y == pytest.approx(0.3)
    go(arm, robot, (0.4, 0.3, 0.3))
    arm.add_collision_box("wall", (0.4, 0.02, 0.5), position=(0.5, 0.0, 0.25), quat_xyzw=DOWN)
    time.sleep(0.2)
    assert arm.compute_ik((0.5, 0.0, 0.3), DOWN) is None
    go(arm, robot, (0.4, -0.3, 0.3))
    go(arm, robot, (0.4, -0.3, 0.1), cartesian=True)
    line = {"cartesian": True, "cartesian_fraction_threshold": 0.99}
    assert arm.plan(position=(0.4, 0.3, 0.1), quat_xyzw=DOWN, **line) is None

    start, arm.max_velocity = joints(arm), 0.05
    arm.move_to_configuration((start - np.array([1.0, 0, 0, 0, 0, 0])).tolist())
    time.sleep(1.5)
    arm.cancel_execution()
    assert not arm.wait_until_executed()
    stopped = joints(arm)
    time.sleep(0.5)
    assert 0.01 < start[0] - stopped[0] < 0.9
    assert_allclose(joints(arm), stopped, atol=1e-9)


def test_pick_and_place(cell, arm):
    from pymoveit2 import GripperCommand

    node, robot = cell
    names = {"gripper_command_action_name": "hand/gripper_cmd"}
    hand = GripperCommand(node, ["left_finger_joint"], [0.04], [0.02], **names)

    def grip(closed):
        (hand.close if closed else hand.open)()
        assert hand.wait_until_executed()
        time.sleep(0.2)

    level = {"quat_xyzw": (0.0, 0.0, 0.0, 1.0)}
    arm.add_collision_box("table", (2, 2, 0.1), position=(0.0, 0.0, -0.05), **level)
    arm.add_collision_box("wall", (0.3, 0.02, 0.3), position=(0.5, 0.0, 0.15), **level)
    arm.add_collision_box("part", (0.04, 0.04, 0.06), position=(0.5, 0.3, 0.03), **level)
    go(arm, robot, (0.5, 0.3, 0.2))
    grip(closed=True)
    down = {"quat_xyzw": DOWN, "cartesian": True, "cartesian_fraction_threshold": 0.99}
    assert arm.plan(position=(0.5, 0.3, 0.04), **down) is None, "the closed fingers hit the part"
    grip(closed=False)
    go(arm, robot, (0.5, 0.3, 0.04), cartesian=True)
    grip(closed=True)
    arm.attach_collision_object("part", "grip", [*FINGERS, "table"], 0.5)
    go(arm, robot, (0.5, 0.3, 0.2), cartesian=True)
    arm.set_path_orientation_constraint(DOWN, tolerance=(0.2, 0.2, 3.1416), parameterization=1)
    go(arm, robot, (0.5, -0.3, 0.2))
    go(arm, robot, (0.5, -0.3, 0.04), cartesian=True)
    grip(closed=False)
    arm.detach_collision_object("part")
    go(arm, robot, (0.5, -0.3, 0.2), cartesian=True)

    assert arm.update_planning_scene()
    places = {o.id: o.pose.position for o in arm.planning_scene.world.collision_objects}
    assert_allclose([getattr(places["part"], a) for a in "xyz"], (0.5, -0.3, 0.03), atol=1e-3)
    allowed = arm.allow_collisions("wall", True)
    time.sleep(0.3)
    assert arm.process_allow_collision_future(allowed)
    assert arm.compute_ik((0.5, 0.0, 0.25), DOWN) is not None
    hand.destroy()

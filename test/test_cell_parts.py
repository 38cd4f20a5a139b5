"""What the nodes and launch files rest on, tested without a running node."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pinocchio
import pytest
from conftest import BUNDLED, PUBLIC, ROOT, random_joints
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import assert_within_limits, controller_curve
from ros_cell import CELL, FAR, HOME
from scipy.spatial.transform import Rotation

import ik_nn_plugin as ik
from ik_nn_plugin.planning.orientation_box import OrientationBox
from ik_nn_plugin.ros.description import describe
from ik_nn_plugin.ros.sources import read_cell, read_srdf
from ik_nn_plugin.ros.world import World
from ik_nn_plugin.trajectory.listed import curve_through, listed, starting_at
from ik_nn_plugin.trajectory.progress import Progress


def described(sources, hardware, address=""):
    given = {"hardware": hardware, "address": address, "initial_positions": ""}
    found = describe(sources, given | {"namespace": "", "use_sim_time": "false"}, "settings.yaml")
    return ElementTree.fromstring(found["urdf"]), found["settings"]


@pytest.mark.parametrize(
    ("robot", "hardware", "key", "interfaces", "rate"),
    [
        ("irb140", "abb", "rws_ip", ["position", "velocity"], 250),
        ("mz04", "nachi", "nachi_ip", ["position"], 40),
    ],
)
def test_a_driver_gets_its_address_and_interfaces(robot, hardware, key, interfaces, rate):
    urdf, settings = described({"robot": robot}, hardware, "127.0.0.1")
    assert urdf.findtext(f"ros2_control/hardware/param[@name='{key}']") == "127.0.0.1"
    joints = urdf.findall("ros2_control/joint")
    assert [joint.get("name") for joint in joints] == [f"joint_{k}" for k in range(1, 7)]
    assert all([each.get("name") for each in joint] == 2 * interfaces for joint in joints)
    assert settings["/**/controller_manager"]["ros__parameters"]["update_rate"] == rate
    with pytest.raises(ik.Error, match="address"):
        described({"robot": robot}, hardware)
    with pytest.raises(ik.Error, match="cannot drive"):
        described({"robot": "puma560"}, hardware, "127.0.0.1")


def test_a_simulation_never_loads_the_urdfs_own_driver(tmp_path, irb140):
    own = "<ros2_control name='x'><hardware><plugin>real/Arm</plugin></hardware></ros2_control>"
    (file := tmp_path / "arm.urdf").write_text(irb140.urdf.replace("</robot>", f"{own}</robot>"))
    sources = {"robot": str(file), "limits": str(ROOT / "config/irb140/joint_limits.yaml")}
    plugins = described(sources, "mock")[0].findall("ros2_control/hardware/plugin")
    assert [plugin.text for plugin in plugins] == ["mock_components/GenericSystem"]


@pytest.mark.parametrize("name", BUNDLED)
def test_gazebos_inertias_are_physical_and_keep_the_gravity_torque(name):
    robot = ik.Robot.load(name)
    text = ElementTree.tostring(described({"robot": name}, "gazebo")[0], "unicode")
    model = pinocchio.buildModelFromXML(text)
    for body in model.inertias[1:]:
        moments = np.linalg.eigvalsh(body.inertia)
        assert min(body.mass, moments[0] + moments[1] - moments[2]) > 0
    for q in random_joints(robot, 5):
        gravity = pinocchio.computeGeneralizedGravity(model, model.createData(), q)
        assert_allclose(gravity, robot.torque(q, 0 * q, 0 * q), atol=1e-6)


def test_a_prefixed_arm_stands_where_its_description_says():
    sources = {"cell": CELL, "prefix": "left_"}
    text = ElementTree.tostring(described(sources, "mock")[0], "unicode")
    model, cell = pinocchio.buildModelFromXML(text), read_cell(sources)
    assert list(model.names)[1:] == cell.robot.joint_names
    for q in random_joints(cell.robot, 5):
        pinocchio.framesForwardKinematics(model, data := model.createData(), q)
        snapshot = World(cell).snapshot().with_joints(dict(zip(cell.robot.joint_names, q)))
        for link in cell.robot.arm.tree.links:
            pose = np.linalg.inv(snapshot.pose_of("world")) @ snapshot.pose_of(link)
            assert_allclose(pose, data.oMf[model.getFrameId(link, pinocchio.BODY)], atol=1e-9)
        assert_allclose(snapshot.pose_of("torch"), cell.robot.fk(q), atol=1e-12)


@pytest.mark.skipif(not (PUBLIC / "mbm").exists(), reason="the public UR5 is absent")
def test_a_prefix_reaches_the_srdf():
    sources = {
        "robot": str(PUBLIC / "mbm/ur5_spherized.urdf"),
        "srdf": str(PUBLIC / "mbm/ur5.srdf"),
    }
    plain, named = read_cell(sources).robot, read_cell(sources | {"prefix": "a_"}).robot
    assert 'tip_link="a_ee_link"' in read_srdf(sources | {"prefix": "a_"})
    q = random_joints(plain, 200)
    assert ik.Planner(named).is_clear(q).tolist() == ik.Planner(plain).is_clear(q).tolist()


@pytest.mark.parametrize("jerk", [200, np.inf])
def test_listed_points_brake_along_their_path(irb140, jerk):
    robot = irb140.with_limits(jerk=jerk)
    points = ik.retime(robot, ik.smooth([HOME, FAR]), 0.5, 0.5).controller_points()
    for time in (0.1, 0.5, 1.0):
        rest = starting_at(listed(robot, np.inf, points).stopped(time).controller_points(), 0.05)
        curve, at = controller_curve(*rest), np.linspace(0, rest[0][-1], 2000)
        assert_within_limits(robot, curve(at), curve(at, 1), curve(at, 2))
        assert_allclose(curve(0), controller_curve(*points)(0.05), atol=1e-4)
        along = HOME + np.outer(curve(at)[:, 0] / FAR[0], np.subtract(FAR, HOME))
        assert_allclose(curve(at), along, atol=1e-4)
        assert rest[0][-1] < time + 0.3


@given(st.lists(st.sampled_from([0, 0.1, 0.5, 1]), min_size=20, max_size=20))
def test_progress_follows_a_controller_through_pauses_and_a_reversal(shares):
    robot = ik.Robot.load("irb140")
    points = ik.retime(robot, ik.smooth([HOME, [0.5, *HOME[1:]], HOME])).controller_points()
    curve, progress, time = controller_curve(*points), Progress(curve_through(points), 0, 0), 0
    for cycle, share in enumerate(np.repeat([1, *shares], 3), 1):
        if (time := time + 0.02 * share) < points[0][-1]:
            assert progress.update(0.02 * cycle, curve(time), curve(time, 1)) < 1e-5
            if np.abs(curve(time, 1)).max() > 0.05:
                assert progress.time == pytest.approx(time, abs=1e-4)


@given(
    tolerances=st.lists(st.sampled_from([0.01, 0.1, 0.5, 1.2, 3.1416]), min_size=3, max_size=3),
    by_vector=st.booleans(),
)
def test_a_box_of_orientations_holds_its_cones(tolerances, by_vector):
    frame, target, axes = Rotation.random(3, 1).as_matrix()
    box = OrientationBox(frame, target, np.array(tolerances), axes if by_vector else None)
    vectors = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * np.minimum(tolerances, 1.5)
    vectors[::2] *= np.logspace(-3, 0, 1000)[:, None]
    turns = Rotation.from_rotvec(vectors @ (axes.T @ target if by_vector else np.eye(3)))
    poses = np.tile(np.eye(4), (len(vectors), 1, 1))
    poses[:, :3, :3] = target @ turns.as_matrix() @ frame.T
    assert_allclose(
        box.errors(poses), np.abs(vectors if by_vector else turns.as_euler("XYZ")), 0, 1e-9
    )
    inside = np.ones(len(poses), bool)
    for tilt, axis, direction in box.cones():
        inside &= poses[:, :3, :3] @ axis @ direction > np.cos(tilt)
    assert inside.any()
    # Euler angles magnify a tilt as y nears 90°, so there only the final check can tell.
    if by_vector or tolerances[1] < 1:
        assert box.holds(poses[inside])


def test_a_missing_dependency_prints_the_command_that_installs_it():
    code = "import sys; sys.modules['numba'] = None; import ik_nn_plugin.start as s; s.ik_node()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    for words in ("cannot import numba", "-m pip install", f"numpy=={np.__version__}"):
        assert words in done.stderr


def test_frames_on_a_calibrated_arm_are_the_calibrated_ones(irb140):
    robot = irb140.with_calibration(ROOT / "test/data/calibration_v1.safetensors")
    for q in random_joints(robot, 5):
        snapshot = World(ik.Cell(robot)).snapshot().with_joints(dict(zip(robot.joint_names, q)))
        assert np.abs(robot.fk(q) - irb140.fk(q)).max() > 1e-5
        assert_allclose(snapshot.pose_of("tool0"), robot.fk(q), atol=1e-12)
        assert_allclose(
            snapshot.pose_of("flange"), robot.fk(q) @ snapshot.on_tip("flange"), atol=1e-12
        )

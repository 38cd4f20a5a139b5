"""Robot files as people write them, and as they get them wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ik_nn_plugin as ik

XACRO = """<robot name="two" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find parts)/segment.xacro"/>
  <xacro:arg name="length" default="0.25"/>
  <link name="l0"/>
  <xacro:segment n="1" length="0"/>
  <xacro:segment n="2" length="EXPRESSION"/>
</robot>"""
SEGMENT = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="segment" params="n length">
    <link name="l${n}"/>
    <joint name="j${n}" type="revolute">
      <parent link="l${n-1}"/><child link="l${n}"/><origin xyz="${length} 0 0"/><axis xyz="0 0 1"/>
      <limit lower="0" upper="${radians(90)}" velocity="0" effort="0"/>
    </joint>
  </xacro:macro>
</robot>"""


def write_xacro(folder, expression):
    (folder / "parts").mkdir()
    (folder / "parts/package.xml").write_text("<package><name>parts</name></package>")
    (folder / "parts/segment.xacro").write_text(SEGMENT)
    (folder / "arm.urdf.xacro").write_text(XACRO.replace("EXPRESSION", expression))
    return folder / "arm.urdf.xacro"


@pytest.mark.parametrize("expression", ["${2 * $(arg length)}", "${python.abs(-0.5)}"])
def test_xacro_is_expanded(tmp_path, expression):
    robot = ik.Robot.load(write_xacro(tmp_path, expression))
    assert_allclose(robot.fk([np.pi / 2, 0])[:3, 3], [0, 0.5, 0], atol=1e-15)
    assert "xacro:" not in robot.urdf
    assert robot.limits.lower.tolist() == [0, 0]  # a zero bound is real
    assert np.isinf([robot.limits.velocity, robot.limits.effort]).all()  # a zero rate is unknown


@pytest.mark.parametrize(
    "expression",
    [
        "${[c.__class__ for c in [1]]}",
        "${(lambda: 1)()}",
        "${python['vars'](xacro.load_yaml)}",
        "${(x for x in [1]).gi_frame}",
        "${'{0.real}'.format(1)}",
    ],
)
def test_xacro_expressions_cannot_reach_the_interpreter(tmp_path, expression):
    with pytest.raises(ik.Error, match="Cannot expand"):
        ik.Robot.load(write_xacro(tmp_path, expression))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "not valid XML"),
        ('<parent link="link_2"/>', '<parent link="link2"/>', "Unknown link.*joint_3.*link2"),
        ('<parent link="link_2"/>', '<parent link="link_4"/>', "loop"),
        ('<parent link="link_2"/>', "", "joint_3 needs <parent"),
        ('<child link="link_2"/>', '<child link="link_3"/>', "two joints"),
        ('name="joint_2"', 'name="joint_1"', "two joints named joint_1"),
        ('xyz="0.07 0 0.352"', 'xyz="0,07 0 0,352"', "joint_2.*decimal points"),
        ('xyz="0.07 0 0.352"', 'xyz="nan 0 0"', "joint_2: xyz"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="0 0 0"/>', "joint_1 has a zero axis"),
        ('lower="-3.141592653589793"', 'lower="4"', "position limits of joint_1"),
        ('type="revolute"', 'type="hinge"', "Unknown type"),
        ('type="revolute"', 'type="floating"', "joint_1 is floating"),
        ("<limit", "<limits", "needs a <limit>"),
        ('<mass value="16.12"/>', '<mass value="-1"/>', "link_2 has a negative mass"),
        ("</robot>", '<link name="stray"/></robot>', "one root link.*stray"),
    ],
)
def test_broken_urdf_names_its_fault(irb140, tmp_path, old, new, cause):
    assert old in irb140.urdf.replace(" />", "/>")
    (tmp_path / "arm.urdf").write_text(irb140.urdf.replace(" />", "/>").replace(old, new, 1))
    with pytest.raises(ik.Error, match=cause):
        ik.Robot.load(tmp_path / "arm.urdf")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_urdf_as_windows_saves_it(irb140, tmp_path, encoding):
    (tmp_path / "ARM.URDF").write_bytes(irb140.urdf.replace("\n", "\r\n").encode(encoding))
    assert_allclose(ik.Robot.load(tmp_path / "ARM.URDF").chain, irb140.chain)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda r: ik.Robot.load("irb14"), "Choose from: irb140, mz04, puma560"),
        (lambda r: ik.Robot.load("absent.urdf"), "Cannot read absent.urdf"),
        (lambda r: ik.Robot.load("irb140", tip="hand"), "Unknown link 'hand'.*tool0"),
        (lambda r: ik.Robot.load("irb140", base="tool0", tip="link_1"), "does not hang"),
        (lambda r: r.with_limits(acceleration=[1, 1, 0, 1, 1, 1]), "acceleration limit of joint_3"),
        (lambda r: r.with_limits(velocity=np.nan), "velocity limit of joint_1"),
        (lambda r: r.with_limits(speed=1), "Unknown limit"),
        (lambda r: r.with_tool(centre=(0, 0, 100), mass=1), "in metres"),
        (lambda r: r.with_tool(tcp=np.diag([1, 1, -1, 1])), "mirrored"),
        (lambda r: r.fk([0] * 5), r"shape \(6,\)"),
        (lambda r: r.fk([np.nan] * 6), "finite"),
        (lambda r: r.fk("home"), "must be numbers"),
    ],
)
def test_bad_arguments(irb140, call, cause):
    with pytest.raises(ik.Error, match=cause):
        call(irb140)


def test_torque_says_which_inertia_is_missing(tmp_path):
    robot = ik.Robot.load(write_xacro(tmp_path, "1"))
    with pytest.raises(ik.Error, match=r"<inertial>.*l1, l2"):
        robot.torque(*np.zeros((3, 2)))


def load_limits(folder, text):
    (folder / "limits.yaml").write_text(text)
    return ik.Robot.load("irb140", limits=folder / "limits.yaml").limits


def test_limits_file_overrides_only_what_it_turns_on(irb140, tmp_path):
    limits = load_limits(
        tmp_path,
        """joint_limits:
        joint_1: {has_velocity_limits: false, max_velocity: 0, Max_Acceleration: 5e-1}
        joint_2: {has_velocity_limits: True, max_velocity: 1, min_position: -0.5}""",
    )
    assert limits.velocity[:2].tolist() == [irb140.limits.velocity[0], 1]
    assert limits.acceleration[:2].tolist() == [0.5, 12]
    assert limits.lower[1] == -0.5
    assert limits.estimates == {"acceleration", "jerk", "effort"}
    assert irb140.with_limits(effort=50).limits.estimates == {"acceleration", "jerk"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no joint_limits"),
        ("joint_limits: [1", "not valid YAML"),
        ("joint_limits: {joint1: {max_velocity: 1}}", "Unknown joint.*joint1"),
        ("joint_limits: {joint_1: {max_velocty: 1}}", "Unknown key.*max_velocity"),
        ("joint_limits: {joint_1: {max_velocity: '1,5'}}", "max_velocity must be numbers"),
        ("joint_limits: {joint_1: {max_velocity: 1, max_velocity: 9}}", "given twice"),
        (
            "joint_limits: {joint_4: {has_acceleration_limits: true, max_acceleration: 0}}",
            "joint_4",
        ),
        ("joint_limits: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_limits_file(tmp_path, text, cause):
    with pytest.raises(ik.Error, match=cause):
        load_limits(tmp_path, text)

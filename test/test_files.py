"""Cell files and tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ik_nn_plugin as ik
from ik_nn_plugin.files.motions import csv_text, read_poses, read_waypoints
from ik_nn_plugin.files.tables import LENGTH, read_table

CELL = """
robot: irb140
mounting: {xyz: [0, 0, 2], rpy_deg: [180, 0, 0]}
tool: torch
tools:
  torch:
    tcp: {xyz: [0, 0, 0.2], rpy: [0, 0.5, 0]}
    mass: 2
    centre: [0, 0, 0.1]
    shapes: [{box: {size: [0.1, 0.1, 0.2]}, xyz: [0, 0, 0.1]}]
  pointer: {tcp: {xyz: [0, 0, 0.05]}, mass: 0}
work_objects:
  table: {xyz: [0.5, 0, 1.5], quaternion: [0, 0, 1, 0]}
"""


def load_cell(folder, text):
    (folder / "cell.yaml").write_text(text)
    return ik.Cell.load(folder / "cell.yaml")


def test_a_cell_mounts_the_arm_and_its_tools(irb140, tmp_path):
    cell, q = load_cell(tmp_path, CELL), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert_allclose(cell.robot.gravity, [0, 0, 9.81], atol=1e-12)
    assert_allclose(cell.robot.fk(q), irb140.fk(q) @ ik.pose_from((0, 0, 0.2), (0, 0.5, 0)))
    assert_allclose(cell.robot_with("pointer").fk(q), irb140.fk(q) @ ik.pose_from((0, 0, 0.05)))
    assert cell.robot.moments[-1][3, 3] == pytest.approx(2.05)
    assert cell.robot.bodies[-1].shapes[-1].size == (0.1, 0.1, 0.2)
    point = ik.pose_from((0.1, 0.2, 0.3))
    assert_allclose(cell.to_base([point], "table")[0, :3, 3], [0.4, 0.2, 0.2])
    assert_allclose(cell.to_base([point], "world")[0, :3, 3], [0.1, -0.2, 1.7])
    with pytest.raises(
        ik.Error, match=r"Unknown frame 'desk'. Choose from: base_link, world, table"
    ):
        cell.frame("desk")


def test_a_cell_finds_its_files_beside_itself(irb140, tmp_path):
    (tmp_path / "arm.urdf").write_text(irb140.urdf)
    (tmp_path / "limits.yaml").write_text("joint_limits: {joint_1: {max_velocity: 0.5}}")
    cell = load_cell(
        tmp_path, "Robot: arm.urdf\nlimits: limits.yaml\ntip: link_5\nignore_torque: true"
    )
    assert (cell.robot.dof, cell.robot.limits.velocity[0]) == (5, 0.5)
    assert np.isinf(cell.robot.limits.effort).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("robot: irb140", "", "must name a robot"),
        ("mounting:", "mountings:", "Unknown key.*mounting"),
        ("rpy_deg: [180", "rpy: [180", "looks like degrees"),
        ("[0, 0, 0.2]", "[0, 0, 200]", "torch, tcp: xyz looks like millimetres"),
        ("[0, 0, 1, 0]", "[0, 0, 0, 0]", "table has a quaternion of length 0"),
        ("tool: torch", "", "Name the mounted one"),
        ("tool: torch", "tool: gun", "Unknown tool 'gun'"),
        ("    mass: 2\n", "", "torch needs its mass"),
        ("mass: 2", "mass: -2", "torch.*negative"),
        ("0.1, 0.1, 0.2", "0.1, 0.1", "shape 1: size"),
        ("table:", "world:", "cannot be named"),
    ],
)
def test_a_faulty_cell_file_names_its_fault(tmp_path, old, new, cause):
    assert old in CELL
    with pytest.raises(ik.Error, match=cause):
        load_cell(tmp_path, CELL.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,qx,qy,qz,qw\n0.5,-0.25,0.4,0,1,0,0\n",
        "\ufeffSeam 4;;\r\n\r\nX;Y;Z;QX;QY;QZ;QW;\r\n;;;\r\n0,5;-0,25;0,4;0;1;0;0;\r\n\r\n",
        "name\tqw\tqx\tqy\tqz\tx [mm]\ty (mm)\tZ [cm]\nstart\t0\t0\t1\t0\t500\t-250\t40",
        '# x, y, z, q_x, q_y, q_z, q_w\n# first\n"0,5", -.25 ,4e-1,0,1.000,0,0',
    ],
)
def test_pose_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "seam.csv").write_bytes(text.encode())
    poses = read_poses(tmp_path / "seam.csv").poses
    assert_allclose(poses, [ik.pose_from((0.5, -0.25, 0.4), (0, np.pi, 0))], atol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column named x"),
        ("0.5,0,0.4,0,1,0,0", "header"),
        ("x,y,z,qx,qy,qz\n1,1,1,0,0,0", "no column named qw"),
        ("x,y,z,qx,qy,qz,qw", "no rows"),
        ("x,y,z,qx,qy,qz,qw,X\n1,1,1,0,0,0,1,1", "two columns named x"),
        ("x [ft],y,z,qx,qy,qz,qw\n1,1,1,0,0,0,1", "in 'ft'"),
        ("x,y,z,qx,qy,qz,qw\n0,5,0,0,4,0,1,0,0", "line 2 has more values"),
        ("x,y,z,qx,qy,qz,qw\n1,1,1,0,0,0,1\n1,nan,1,0,0,0,1", "line 3: y must be a finite"),
        ("x,y,z,qx,qy,qz,qw\n#DIV/0!,1,1,0,0,0,1\n1,1,1,0,0,0,1", "line 2.*#DIV/0!"),
        ("x,y,z,qx,qy,qz,qw\n1,1,1,0,0,0", "line 2: qw"),
        ("x,y,z,qx,qy,qz,qw\n\n1,1,1,0,0,0,0", "line 3 has a quaternion of length 0"),
    ],
)
def test_a_faulty_table_names_its_fault(tmp_path, text, cause):
    (tmp_path / "seam.csv").write_text(text)
    with pytest.raises(ik.Error, match=cause):
        read_poses(tmp_path / "seam.csv")


def test_waypoints_are_read_by_name_and_unit(irb140, tmp_path):
    table = tmp_path / "waypoints.csv"
    table.write_text(
        "Joint 6 (deg),joint_5,joint_4,joint_3,joint_2,joint_1\n90,0.5,0.4,0.3,0.2,0.1"
    )
    assert_allclose(read_waypoints(table, irb140), [[0.1, 0.2, 0.3, 0.4, 0.5, np.pi / 2]])
    table.write_text(table.read_text().replace(" (deg)", ""))
    with pytest.raises(ik.Error, match=r"line 2 has joint_6 at 90.*\[deg\]"):
        read_waypoints(table, irb140)


def test_names_stay_text_in_a_spreadsheet():
    assert csv_text(["=1+1", "a,b"], [[-1.5, 0.1]]) == '\'=1+1,"a,b"\n-1.5,0.1\n'


def test_grouped_thousands_are_read_and_a_total_is_refused(tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("name;x [mm]\na;1,512.25\nb;-1.512,25\nc;1\u00a0512,25\nd;1,512\n")
    values = read_table(file, {"x": LENGTH}).values[:, 0]
    assert_allclose(values, [1.51225, -1.51225, 1.51225, 0.001512])
    for row, cause in (("Total:;3", "line 3 looks like a total"), ("b;1.512.25", "finite number")):
        file.write_text(f"name;x\na;1\n{row}\n")
        with pytest.raises(ik.Error, match=cause):
            read_table(file, {"x": LENGTH})

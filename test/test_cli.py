"""The ik-nn command, as a user runs it."""

import re
import subprocess
import sys

import numpy as np
import pytest
from collision_oracle import Coal
from conftest import ROOT
from numpy.testing import assert_allclose
from oracle import assert_within_limits

import ik_nn_plugin as ik

SEAM, WAYPOINTS = ROOT / "examples/seam.csv", ROOT / "examples/waypoints.csv"
CELL = ROOT / "config/demo_cell.yaml"


def test_help_imports_no_numerics():
    code = (
        "import sys, ik_nn_plugin.cli; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_info_marks_each_estimate(run):
    _, out, _ = run("info", "--robot", "irb140")
    row = next(line for line in out.splitlines() if line.startswith("joint_2")).split()
    assert row[1:] == ["-1.5708", "1.9199", "3.4907", "12*", row[5], "400*"]
    assert "spherical wrist" in out
    assert "* An estimate" in out


def test_fk_and_ik_undo_each_other_in_a_work_object(run):
    q, options = "0.1,-0.2,-0.3,0.4,0.5,-0.6", ("--cell", CELL, "--frame", "pipe")
    pose = run("fk", *q.split(","), *options)[1].splitlines()[1]
    rows = run("ik", *pose.split(","), "--seed", q, "--all", *options)[1].splitlines()
    assert rows[0].startswith("joint_1,")
    assert len(rows) > 2
    assert_allclose(
        np.array(rows[1].split(",")[:6], float), np.array(q.split(","), float), atol=1e-9
    )


@pytest.mark.parametrize(("verb", "source"), [("retime", WAYPOINTS), ("path", SEAM)])
def test_motions_are_written_within_limits(run, tmp_path, irb140, verb, source):
    code, out, _ = run(verb, source, "--robot", "irb140", "-o", "out.csv", "--report", "out.html")
    assert code == 0
    assert "motion time" in out
    table = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)
    times, (q, qd, qdd) = table[:, 0], np.split(table[:, 1:], 3, axis=1)
    assert times[0] == 0
    assert np.all(np.diff(times) > 0)
    assert_within_limits(irb140, q, qd, qdd)
    assert_allclose(np.gradient(q, times, axis=0), qd, atol=0.1)
    given = np.loadtxt(source, delimiter=",", skiprows=1)[[0, -1]]
    ends = q[[0, -1]] if verb == "retime" else irb140.fk(q[[0, -1]])[:, :3, 3]
    assert_allclose(ends, given[:, : ends.shape[1]], atol=1e-9)
    assert "<script src=" not in (tmp_path / "out.html").read_text()


def test_nothing_is_overwritten_unasked(run, tmp_path):
    (tmp_path / "in.csv").write_text(WAYPOINTS.read_text())
    (tmp_path / "out.csv").write_text("mine")
    command = ("retime", "in.csv", "--robot", "irb140", "-o")
    assert "--force" in run(*command, "out.csv")[2]
    assert "already the input" in run(*command, "in.csv", "--force")[2]
    assert "tolerance" in run(*command, "out.csv", "--force", "--tolerance", "nan")[2]
    assert (tmp_path / "out.csv").read_text() == "mine"
    assert run(*command, "out.csv", "--force")[0] == 0


def test_a_joints_name_stays_text_in_the_report(run, tmp_path, irb140):
    name = "</script><img src=x>"
    (tmp_path / "arm.urdf").write_text(
        irb140.urdf.replace('"joint_1"', '"&lt;/script>&lt;img src=x>"')
    )
    (tmp_path / "in.csv").write_text(WAYPOINTS.read_text().replace("joint_1", name))
    limits = (ROOT / "config/irb140/joint_limits.yaml").read_text().replace("joint_1", f'"{name}"')
    (tmp_path / "limits.yaml").write_text(limits)
    robot = ("--robot", "arm.urdf", "--limits", "limits.yaml")
    assert run("retime", "in.csv", *robot, "-o", "out.csv", "--report", "out.html")[0] == 0
    assert "<img src=x>" not in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("ik 2 0 0 0 0 0 1 --robot irb140", 3, "out of reach"),
        ("ik 0.5 0 0.4 0 0 0 0 --robot irb140", 2, "quaternion"),
        ("ik nan 0 0.4 0 0 0 1 --robot irb140", 2, "finite"),
        ("ik 0.5 0 0.4 0 1 0 0 --robot irb140 --frame table", 2, "Unknown frame"),
        ("ik 0.5 0 0.4 0 1 0 0 --robot mz04 --method parallel-rbf", 2, "ik-nn train"),
        ("fk 0 0 --robot irb140", 2, "6 numbers"),
        ("fk 0 90 0 0 0 0 --robot irb140", 2, "joint_2 at 90"),
        ("info", 2, "--robot"),
        ("info --robot absent.urdf", 2, "Cannot read"),
        (f"path {SEAM} --robot mz04 -o out.csv", 3, "line 2.*out of reach"),
        (f"path {SEAM} --robot irb140 -o absent/out.csv", 2, "folder that exists"),
    ],
)
def test_errors_name_their_cause(run, tmp_path, words, code, cause):
    ended, out, err = run(*words.split())
    assert (ended, out) == (code, "")
    assert re.search(cause, err)
    assert not list(tmp_path.iterdir())


def test_train_writes_a_network_that_solves(run, tmp_path):
    code, out, _ = run("train", "--robot", "mz04", "--samples", 1500, "-o", "net.safetensors")
    assert code == 0
    assert "Raw error, median" in out
    robot = ik.Robot.load("mz04")
    solver = ik.IKSolver(robot, "rbf", ik.Network.load(tmp_path / "net.safetensors"))
    q = [0.3, 1.2, 0.2, 0.4, -0.9, 0.1]
    assert_allclose(solver.solve(robot.fk(q), q), q, atol=1e-8)
    assert solver.fallbacks == 0


def test_ik_takes_a_branch_and_a_loose_goal(run):
    pose = ("ik", 0.5, 0, 0.4, 0, 1, 0, 0, "--robot", "irb140")
    assert run(*pose, "--branch", "front flip", "--confdata")[1].split(",")[-5::4] == [
        "front up flip",
        "1\n",
    ]
    assert run(*pose, "--free", "spin", "--spin-range", "0.2,0.3")[0] == 0


def test_workspace(run, tmp_path):
    code, out, _ = run("workspace", "--robot", "irb140", "--samples", 20_000, "-o", "points.csv")
    assert (code, "radius about the base's z: 0.87" in out) == (0, True)
    assert np.loadtxt(tmp_path / "points.csv", delimiter=",", skiprows=1).shape == (20_000, 3)


def test_a_table_can_hold_arcs_and_blends(run, tmp_path):
    weld = (
        "path",
        ROOT / "examples/weld.csv",
        "--robot",
        "irb140",
        "-o",
        "out.csv",
        "--process-speed",
        0.05,
    )
    code, _, err = run(*weld)
    assert (code, "line 2: The process speed" in err) == (3, True)
    code, out, _ = run(*weld, "--lead-in-mm", 10, "--lead-out-mm", 10)
    assert (code, bool(re.search(r"peak tool speed +(49|50)", out))) == (0, True)


PUMA_CELL = ROOT / "examples/puma_cell.yaml"
MOVE = ("--cell", PUMA_CELL, "--start", "0.9,-0.1,-1.3,0,0,0", "--goal", "-0.7,-0.1,-1.3,0,0,0")


def test_plan_writes_a_clear_motion_and_draws_the_scene(run, tmp_path):
    code, out, _ = run("plan", *MOVE, "-o", "out.csv", "--report", "out.html", "--margin", 0.03)
    q = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 1:7]
    cell = ik.Cell.load(PUMA_CELL)
    assert code == 0
    assert_allclose(q[[0, -1], 0], [0.9, -0.7])
    assert min(map(Coal(cell.robot, cell.scene).clearance, q)) > 0.03
    assert re.search(r"clearance +\d+", out)
    assert '"obstacles"' in (tmp_path / "out.html").read_text()


def test_plan_goes_to_a_pose_and_names_what_blocks_one(run, tmp_path):
    assert run("plan", *MOVE[:4], "--pose", "0.5,-0.4,0.7,0,1,0,0", "-o", "a.csv")[0] == 0
    end = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[-1, 1:7]
    assert_allclose(ik.Robot.load("puma560").fk(end)[:3, 3], [0.5, -0.4, 0.7], atol=1e-8)
    code, _, error = run("plan", *MOVE[:4], "--pose", "0.7,0,0.7,0,1,0,0", "-o", "b.csv")
    assert code == 3
    assert re.search("The goal collides.*divider", error)
    assert run("plan", *MOVE[:4], "-o", "b.csv")[0] == 2
    assert not (tmp_path / "b.csv").exists()


def test_waypoints_and_lines_are_checked_against_the_scene(run, tmp_path):
    names = ",".join(f"joint_{k}" for k in range(1, 7))
    (tmp_path / "joints.csv").write_text(f"{names}\n{MOVE[3]}\n{MOVE[5]}\n")
    (tmp_path / "line.csv").write_text("x,y,z,qx,qy,qz,qw\n.6,.3,.7,0,1,0,0\n.6,-.3,.7,0,1,0,0\n")
    for verb, table in (("retime", "joints.csv"), ("path", "line.csv")):
        code, _, error = run(verb, table, "--cell", PUMA_CELL, "-o", "out.csv")
        assert (code, "divider" in error, (tmp_path / "out.csv").exists()) == (3, True, False)


def test_trade_off_lists_options_and_writes_the_picked_one(run, tmp_path):
    _, out, _ = run("trade-off", *MOVE, "--weights", "1,0,0", "--clearance-mm", 40, "-o", "a.csv")
    rows = re.findall(r"^([ *]) +([\d.]+) +[\d.]+ +([\d.]+)$", out, re.MULTILINE)
    ((_, seconds, clearance),) = (row for row in rows if row[0] == "*")
    assert len(rows) >= 5
    assert float(clearance) >= 40
    end = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[-1, 0]
    assert end == pytest.approx(float(seconds), abs=1e-3)


def test_tune_writes_controllers_that_trade_off_takes(run):
    sizes = ("--moves", 1, "--population", 4, "--generations", 2)
    _, out, _ = run("tune", "--cell", PUMA_CELL, *sizes, "-o", "mine.yaml")
    untuned, tuned = map(float, re.search(r"tuned on +(\S+) +(\S+)", out).groups())
    assert tuned <= untuned
    assert run("trade-off", *MOVE, "--method", "fuzzy", "--controllers", "mine.yaml")[0] == 0

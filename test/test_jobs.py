"""Whole jobs, and moves among obstacles: the library's seam, the nodes, and `ik-nn run`."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
import yaml
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from ik_nn_interfaces.msg import Outcome
from numpy.testing import assert_allclose
from oracle import assert_within_limits, controller_curve
from ros_cell import HOME, running
from std_msgs.msg import Bool
from upstream import needing

import ik_nn_plugin as ik
from ik_nn_plugin.files.seams import read_seam
from ik_nn_plugin.ros.messages import LATCHED, read_trajectory
from ik_nn_plugin.trajectory.seam import time_seam

WALL = {"box": {"size": [0.3, 0.02, 0.5]}, "xyz": [0.6, -0.25, 0.25]}
BEYOND = [-0.9, 0.5, 0, 0, 1.07, 0]  # the wall
SEAM = """x [mm],y [mm],z [mm],qx,qy,qz,qw,speed [mm/s],dwell [s],process
500,0,300,0,1,0,0,,0.2,
500,40,300,0,1,0,0,100,,
500,60,300,0,1,0,0,50,0.3,
530,60,300,0,1,0,0,200,,off
"""


def down(*places):
    return np.array([ik.pose_from(place, (0, np.pi, 0)) for place in places])


@settings(max_examples=15)
@given(
    speeds=st.lists(st.floats(0.005, 0.12), min_size=4, max_size=4),
    dwells=st.lists(st.sampled_from([0, 0, 0.25]), min_size=4, max_size=4),
)
def test_each_row_has_its_speed_and_its_dwell(speeds, dwells):
    irb140 = ik.Robot.load("irb140")
    poses, solver = down(*[(0.5, y, 0.3) for y in (-0.2, -0.1, 0.05, 0.2)]), ik.IKSolver(irb140)
    start = solver.solve(poses[0], HOME)
    seam = time_seam(solver, irb140, poses, start, speeds, dwells, moves=["line"] * 4)
    curve = controller_curve(*seam.trajectory.controller_points())
    at = np.linspace(0, seam.trajectory.duration, 20_000)
    assert_within_limits(irb140, curve(at), curve(at, 1), curve(at, 2))
    places = irb140.fk(curve(at))[:, :3, 3]
    assert np.abs(places[:, [0, 2]] - (0.5, 0.3)).max() < 5e-4
    along = np.diff(places[:, 1]) / at[1]
    for row in (1, 2, 3):
        first, last = poses[row - 1 : row + 1, 1, 3]
        inside = (places[1:, 1] > first + 0.02) & (places[1:, 1] < last - 0.02)
        assert_allclose(along[inside], speeds[row], rtol=0.02)
        assert {seam.row_at(time) for time in at[1:][inside][::50]} == {row}
        standing = np.abs(irb140.fk(seam.trajectory.sample(at)[0])[:, 1, 3] - last) < 1e-8
        assert standing.sum() * at[1] == pytest.approx(dwells[row], abs=0.02)


def test_a_corner_is_held_to_the_tolerance_or_refused_by_row(irb140):
    poses, solver = down((0.5, 0, 0.3), (0.5, 0.1, 0.3), (0.6, 0.1, 0.3)), ik.IKSolver(irb140)
    given = (solver, irb140, poses, solver.solve(poses[0], HOME))
    trajectory = time_seam(*given, 0.01, moves=["line"] * 3).trajectory
    at = np.linspace(0.2, trajectory.duration - 0.2, 20_000)
    places = irb140.fk(controller_curve(*trajectory.controller_points())(at))[:, :3, 3]
    assert np.abs(places[:, :2] - (0.5, 0.1)).min(axis=1).max() < 5e-4
    assert_allclose(np.linalg.norm(np.diff(places, axis=0), axis=1) / (at[1] - at[0]), 0.01, 0.05)
    with pytest.raises(ik.NoSolution, match="near row 1"):
        time_seam(*given, 0.2, moves=["line"] * 3)
    with pytest.raises(ik.Error, match="Row 2 has a speed of 300 mm/s, above the cap"):
        time_seam(*given, [0, 0.1, 0.3], moves=["line"] * 3, tool_speed=0.25)


def test_a_seams_table(tmp_path):
    (file := tmp_path / "seam.csv").write_text(SEAM.replace("mm/s", "cm/min"))
    table = read_seam(file, 0.01)
    assert_allclose(table.speeds, [0.01, 1 / 60, 1 / 120, 1 / 30])
    assert (table.dwells.tolist(), table.process) == ([0.2, 0, 0.3, 0], [True, True, True, False])
    for old, new, words in (
        ("off", "of", "line 5"),
        (",100,", ",0,", "line 3"),
        ("0.3", "-1", "4"),
    ):
        file.write_text(SEAM.replace(old, new))
        with pytest.raises(ik.Error, match=words):
            read_seam(file, 0.01)


@pytest.fixture(scope="module")
def cell_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("cell") / "cell.yaml"
    file.write_text(yaml.safe_dump({"robot": "irb140", "scene": {"wall": WALL}, "margin": 0.01}))
    return file


@pytest.fixture(scope="module")
def nodes(cell_file):
    fast = {"cell": str(cell_file), "max_scaling": 1, "max_tool_speed": 2}
    sim = {"cell": str(cell_file), "initial_positions": HOME}
    with running(trajectory_node=fast, sim_node=sim) as watcher:
        watcher.process = []
        watcher.node.create_subscription(
            Bool, "process", lambda on: watcher.process.append(on.data), LATCHED
        )
        yield watcher


@pytest.fixture
def client(nodes):
    assert nodes.move(HOME, timeout=30).outcome.code == Outcome.OK
    nodes.forget()
    nodes.process.clear()
    return nodes


def run(client, folder, *options, text=SEAM):
    (folder / "seam.csv").write_text(text)
    command = [sys.executable, "-m", "ik_nn_plugin", "run", folder / "seam.csv", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([*command, "--namespace", client.nodes.namespace], text=True, **pipes)


def finished(client, process, answer=""):
    process.stdin.write(answer)
    process.stdin.close()
    client.wait_for(lambda: process.poll() is not None, "ik-nn run", 60)
    return process.returncode, process.stdout.read()


def test_a_free_move_goes_around_and_any_other_is_checked(client, cell_file, irb140):
    near = [0, *BEYOND[1:]]
    assert client.move(near, timeout=30).outcome.code == Outcome.OK
    client.forget()
    for goal in (
        {"positions": [BEYOND, BEYOND]},
        {"poses": irb140.fk(BEYOND), "straight": True},
        {"positions": [-0.43, *BEYOND[1:]]},
    ):
        outcome = client.move(**goal, timeout=30).outcome
        assert (outcome.code, "wall" in outcome.message) == (Outcome.COLLISION, True), outcome
    assert_allclose(client.position(), near, atol=1e-3)
    assert client.move(BEYOND, timeout=30).outcome.code == Outcome.OK
    planner = ik.Planner(irb140, ik.Cell.load(cell_file).scene)
    assert planner.clearance([state.position for state in client.states]).min() > 0.009


def test_it_asks_and_then_runs_exactly_what_it_showed(client, tmp_path, irb140):
    code, out = finished(client, run(client, tmp_path))
    assert (code, "Nothing was moved" in out, "50 to 200 mm/s" in out) == (1, True, True), out
    assert_allclose(client.position(), HOME, atol=1e-3)
    code, out = finished(client, run(client, tmp_path, "--robot", "irb140"), "y\n")
    assert code == 0, out
    rows = [f"seam, row {k} (line {k + 2})" for k in range(4)]
    events = ["approach", "entry", rows[0], "process on", *rows[1:3], "process off", rows[3]]
    assert out.split("[y/N] ")[1].splitlines()[:-1] == [*events, "retreat"]
    assert_allclose(irb140.fk(client.position())[:3, 3], (0.53, 0.06, 0.35), atol=1e-3)
    assert (True in client.process, client.process[-1]) == (True, False)


def test_the_executed_job_is_the_planned_one(client, irb140):
    job = {"poses": down((0.5, 0, 0.3), (0.5, 0.05, 0.3)), "speeds": [0.2]}
    plan = client.finish_move(client.start_job(**job, plan_only=True), 30)
    assert "Unknown plan_id" in client.move(plan_id=plan.plan_id).outcome.message
    result = client.finish_move(client.start_job(plan_id=plan.plan_id), 30)
    assert (result.outcome.code, result.trajectories) == (Outcome.OK, plan.trajectories)
    planned = []
    for motion in plan.trajectories:
        times, points = read_trajectory(motion, irb140.joint_names)
        curve = controller_curve(times, *np.swapaxes(points, 0, 1))
        planned += list(curve(np.linspace(0, times[-1], 3000)))
    for state in client.states[::5]:
        assert np.abs(np.array(planned) - state.position).max(axis=1).min() < 2e-3


@needing("control_msgs")
def test_the_process_is_off_while_the_controller_is_paused(client, tmp_path):
    process = run(client, tmp_path, "--yes", text=SEAM.replace(",100,", ",5,"))
    client.wait_for(lambda: client.process[-6:] == [True] * 6, "the process", 60)
    for share, on in ((0, False), (1, True)):
        client.scale_speed(share)
        client.wait_for(lambda on=on: client.process[-3:] == [on] * 3, "the process", 4)
    process.send_signal(signal.SIGINT)
    assert finished(client, process)[0] == 4


def test_an_abort_turns_the_process_off(client, tmp_path):
    process = run(client, tmp_path, "--yes", text=SEAM.replace(",100,", ",5,"))
    client.wait_for(lambda: client.process[-3:] == [True] * 3, "the process", 60)
    process.send_signal(signal.SIGINT)
    code, out = finished(client, process)
    assert (code, "process off" in out, "Stopped in the seam" in out) == (4, True, True), out
    assert client.process[-1] is False


def test_a_job_that_cannot_be_done_whole_is_not_begun(client, tmp_path):
    text = SEAM.replace("530,60", "530,-400")
    code, out = finished(client, run(client, tmp_path, "--yes", text=text))
    assert (code, "line 5" in out, "wall" in out) == (3, True, True), out
    other = ["--yes", "--cell", ROOT / "config/demo_cell.yaml"]
    assert (
        "another robot, calibration, tool or frame"
        in finished(client, run(client, tmp_path, *other))[1]
    )
    poses = down((0.5, 0, 0.3), (0.5, 0.05, 0.3))
    for fields, words in (
        ({"speeds": [2.5]}, "above the cap"),
        ({"speeds": []}, "speeds"),
        ({"speeds": [np.nan]}, "finite"),
        ({"dwells": [-1.0]}, "dwell"),
        ({"standoff": 1.5}, "standoff"),
        ({"poses": poses[:1]}, "two rows"),
        ({"poses": poses[[0, 0]]}, "does not travel"),
        ({"poses": down((0.5, 0, 0.3), (2, 0, 0.3))}, "Pose 1"),
    ):
        goal = {"poses": poses, "speeds": [0.1]} | fields
        assert words in client.finish_move(client.start_job(**goal), 30).outcome.message, fields
    assert_allclose(client.position(), HOME, atol=1e-3)
    assert True not in client.process


@pytest.mark.parametrize("checking", [True, False])
def test_an_arm_without_shapes_moves_only_if_declared_blind(irb140, checking):
    bare = re.sub("<collision>.*?</collision>", "", irb140.urdf, flags=re.DOTALL)
    arm = {"robot": "irb140", "robot_description": bare}
    settings = {"check_collisions": checking, "move_group": "replace", **arm}
    with running(trajectory_node=settings, sim_node=arm) as client:
        outcome = client.move([0.05, 0, 0, 0, 0, 0], timeout=30).outcome
        assert outcome.code == (Outcome.NOT_READY if checking else Outcome.OK)
        assert ("<collision>" in outcome.message) == checking

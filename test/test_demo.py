"""`make demo`'s program, and the launch file that starts the same nodes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from ik_nn_interfaces.msg import Outcome
from upstream import launch_command, needing, workspace

from ik_nn_plugin.ros.client import Client

DEMO = [sys.executable, "-m", "ik_nn_plugin.ros.demo"]


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start_demo(page):
    """Return once the table's first line shows that the nodes are serving."""
    hostile = {"ROS_DOMAIN_ID": "7", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    demo = subprocess.Popen([*DEMO, page], env=os.environ | hostile, **pipes)
    while "IK of" not in (line := demo.stdout.readline()):
        assert line, "the demo ended early"
    return demo, children(demo)


def test_the_demo_arrives_and_keeps_to_itself(tmp_path):
    demo, nodes = start_demo(tmp_path / "demo.html")
    assert len(nodes) == 3
    for pid in nodes:
        environment = Path(f"/proc/{pid}/environ").read_text().split("\0")
        assert "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST" in environment
        assert not {"ROS_DOMAIN_ID=7", "ROS_DOMAIN_ID=0"} & set(environment)
    out = demo.stdout.read()
    assert demo.wait(10) == 0, out
    for words in ("rbf", "lmbp", "motion time", "peak torque", "tracking error", "arrived"):
        assert words in out
    assert "measured TCP" in (tmp_path / "demo.html").read_text()
    assert not any(map(alive, nodes))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_demo_leaves_no_process(tmp_path, how):
    demo, nodes = start_demo(tmp_path / "demo.html")
    time.sleep(1.5)
    demo.send_signal(how)
    out = demo.stdout.read()
    assert demo.wait(20) != 0
    assert "Traceback" not in out
    wait_until(lambda: not any(map(alive, nodes)), 0 if how == signal.SIGINT else 10)


def test_a_ready_node_has_nothing_left_to_compile():
    code = """
import gc, numba, numpy as np, ik_nn_plugin as ik
from ik_nn_interfaces.action import Move
from ik_nn_plugin.ros import move_plans, plans, solvers
def compiled():
    kernels = [k for k in gc.get_objects() if isinstance(k, numba.core.registry.CPUDispatcher)]
    return {k.__name__: len(k.signatures) for k in kernels if "ik_nn" in k.py_func.__module__}
solvers._compile_kernels(), move_plans.compile_kernels()
before = compiled()
for name, jerk in (("puma560", 200), ("irb140", 200), ("mz04", np.inf)):
    robot = ik.Robot.load(name).with_limits(jerk=jerk)
    solver, q = ik.IKSolver(robot), np.full(6, 0.3)
    solver.solve_all_batch(robot.fk([q, 0 * q])), solver.refusal(ik.pose_from((0.9, 0, 0.9)))
    pose = ik.model.poses.rows_from_poses(robot.fk([q + 0.1]))[0].tolist()
    lines = {"poses": pose, "straight": True}
    for fields in ({"positions": [0.0] * 6, "energy_weight": 1.0}, {"poses": pose}, lines):
        given = (Move.Goal(**fields), ik.Cell(robot), solver, ik.Planner(robot), q)
        trajectory = move_plans.plan_move(*given, plans.Caps(0.25, 0.25))
        for time in (0.0, 0.2):
            trajectory.stopped(time).controller_points(since=time - 0.1)
late = {(k, n) for k, n in compiled().items() if n != before[k] or n > 1}
assert not late, late
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@needing("launch_ros", "ros2launch")
def test_the_launch_file_starts_a_working_cell():
    launcher = subprocess.Popen(launch_command("demo.launch.py"), env=workspace())
    try:
        with Client("/ik_nn_demo") as client:
            goal = client.solve_ik([0.5, 0, 0.2, 0, 1, 0, 0], method="rbf", timeout=200).positions
            assert (
                client.finish_move(client.start_move(goal, timeout=200)).outcome.code == Outcome.OK
            )
        nodes = children(launcher)
    finally:
        launcher.send_signal(signal.SIGINT)
        launcher.wait(30)
    assert len(nodes) == 3
    assert not any(map(alive, nodes))

"""Inverse kinematics through our public API, against each peer's rawest binding."""

import numpy as np
import py_opw_kinematics as opw

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

from .timing import each, heading, race, row


def random_joints(robot: ik.Robot, count: int) -> Array:
    return np.random.default_rng(2027).uniform(
        robot.limits.lower, robot.limits.upper, (count, robot.dof)
    )


def share_found(answers: Array, q: Array) -> float:
    """How often the true joints, on any turn, are among a pose's (n, k, dof) answers."""
    apart = np.abs((answers - q[:, None] + np.pi) % (2 * np.pi) - np.pi).max(axis=2)
    return float(np.mean(np.any(apart < 1e-5, axis=1)))


def report(job: str, peer: str, seconds: list[float], count: int, quality: str) -> None:
    ours, theirs = (1e6 * value / count for value in seconds)
    row(job, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.1f}x", quality)


def spherical_wrist() -> None:
    robot = ik.Robot.load("irb140")
    model = opw.KinematicModel(
        a1=0.07, c1=0.352, c2=0.36, c3=0.38, c4=0.065, offsets=(0, 0, -np.pi / 2, 0, 0, 0)
    )
    solver, peer = ik.IKSolver(robot), opw._internal.Robot(model, degrees=False)
    q = random_joints(robot, 10_000)
    poses = robot.fk(q)
    np.testing.assert_allclose(peer.forward(tuple(q[0])), poses[0], atol=1e-9)
    found = f"true joints found: {share_found(solver.solve_all_batch(poses), q):.2%}"

    singles, rows = list(poses[:2000]), poses.reshape(-1, 16)
    seconds = race(each(solver.solve_all, singles), each(peer.inverse, singles))
    report("`solve_all`, IRB140", "py-opw-kinematics", seconds, len(singles), found)
    # With limits the peer skips work on the branches outside them, which is its quickest way.
    limits = list(zip(robot.limits.lower, robot.limits.upper))
    seconds = race(lambda: solver.solve_all_batch(poses), lambda: peer.reach(rows, limits))
    report("`solve_all_batch`, 10,000 poses", "py-opw-kinematics", seconds, len(poses), found)


def run() -> None:
    heading("Inverse kinematics", "Job", "Ours, µs a pose", "Peer", "Peer, µs", "Ratio", "Ours")
    spherical_wrist()

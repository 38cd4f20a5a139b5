"""Inverse kinematics through our public API, against each peer's rawest binding."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import cartan
import ik_geo
import numpy as np
import py_ikgeo_kinematics as ikgeo
import py_opw_kinematics as opw
from ssik.prebuilt.fanuc import crx10ial_ik

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

from . import arms
from .arms import random_joints
from .timing import each, heading, race, row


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


def compare_all(
    job: str, robot: ik.Robot, name: str, peer: Callable[[Any], object], count: int
) -> None:
    solver, q = ik.IKSolver(robot), random_joints(robot, 20_000)
    poses = robot.fk(q)
    found = f"true joints found: {share_found(solver.solve_all_batch(poses), q):.2%}"
    singles = list(poses[:count])
    seconds = race(each(solver.solve_all, singles), each(peer, singles))
    report(job, name, seconds, count, found)


def three_parallel_axes() -> None:
    robot = arms.ur5()
    peer = ik_geo.Robot.three_parallel_two_intersecting(*(v.tolist() for v in arms.screws(robot)))
    q = random_joints(robot, 1)[0]
    pose = robot.fk(q)
    answers = [joints for joints, _ in peer.get_ik(pose[:3, :3].T.tolist(), pose[:3, 3].tolist())]
    assert share_found(np.array([answers]), q[None]) == 1
    solver, poses = ik.IKSolver(robot), list(robot.fk(random_joints(robot, 2000)))
    requests = [(pose[:3, :3].T.tolist(), pose[:3, 3].tolist()) for pose in poses]

    def peer_loop() -> None:
        for rotation, position in requests:
            peer.get_ik(rotation, position)

    found = share_found(solver.solve_all_batch(poses), random_joints(robot, 2000))
    seconds = race(each(solver.solve_all, poses), peer_loop)
    report("`solve_all`, UR5", "ik-geo", seconds, len(poses), f"true joints found: {found:.2%}")


def redundant() -> None:
    robot = arms.panda()
    with tempfile.NamedTemporaryFile("w", suffix=".urdf") as file:
        file.write(robot.urdf)
        file.flush()
        chain = cartan.load_urdf(file.name).chain
    solver, seed = ik.IKSolver(robot), (robot.limits.lower + robot.limits.upper) / 2
    poses = robot.fk(random_joints(robot, 100_000))
    solved = np.mean(~np.isnan(solver.solve_batch(poses, seed)[:, 0]))
    singles = list(poses[:1000])
    targets = [cartan.SE3.from_matrix(pose) for pose in singles]
    its_share = np.mean([cartan.solve_ik(chain, target, seed).converged for target in targets])
    seconds = race(
        each(lambda pose: solver.solve(pose, seed), singles),
        each(lambda target: cartan.solve_ik(chain, target, seed), targets),
    )
    quality = f"solved: {solved:.3%} (the peer {its_share:.1%})"
    report("`solve`, Panda, seed mid-range", "cartan-bindings", seconds, len(singles), quality)


def calibrated() -> None:
    robot = arms.calibrated_irb140()
    axes, offsets = arms.screws(robot)
    model = ikgeo.KinematicModel(axes.T.copy(), offsets.T.copy())
    peer = ikgeo._internal.Robot(model, degrees=False, axis_tolerance=0.01)
    np.testing.assert_allclose(peer.forward((1.0,) * 6), robot.fk([1] * 6), atol=1e-9)
    compare_all("`solve_all`, calibrated IRB140", robot, "py-ikgeo-kinematics", peer.inverse, 2000)


def offset_wrist() -> None:
    robot = arms.crx()
    np.testing.assert_allclose(crx10ial_ik.fk(np.ones(6)), robot.fk([1] * 6), atol=1e-9)
    compare_all(
        "`solve_all`, CRX-10iA/L",
        robot,
        "ssik",
        partial(crx10ial_ik.solve, enumerate_windings=False),
        500,
    )


def run() -> None:
    heading("Inverse kinematics", "Job", "Ours, µs a pose", "Peer", "Peer, µs", "Ratio", "Ours")
    for job in (spherical_wrist, three_parallel_axes, redundant, calibrated, offset_wrist):
        job()

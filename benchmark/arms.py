"""The arms that the peers are measured on, from their makers' published dimensions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

X, Y, Z = np.eye(3)


def chain_urdf(
    axes: ArrayLike, offsets: ArrayLike, lower: Sequence[float], upper: Sequence[float]
) -> str:
    """Links parallel at zero: an axis a joint, and an offset before each and after the last."""

    def words(values: Array) -> str:
        return " ".join(map(repr, values.tolist()))

    directions, parts = np.asarray(axes, dtype=float), ['<link name="l0"/>']
    for i, offset in enumerate(np.asarray(offsets, dtype=float)):
        moves = i < len(directions)
        kind = "revolute" if moves else "fixed"
        parts.append(
            f'<link name="l{i + 1}"/><joint name="j{i + 1}" type="{kind}">'
            f'<parent link="l{i}"/><child link="l{i + 1}"/><origin xyz="{words(offset)}"/>'
        )
        if moves:
            limit = f'lower="{lower[i]}" upper="{upper[i]}" velocity="1" effort="1"'
            parts.append(f'<axis xyz="{words(directions[i])}"/><limit {limit}/>')
        parts.append("</joint>")
    return f'<robot name="arm">{"".join(parts)}</robot>'


def random_joints(robot: ik.Robot, count: int) -> Array:
    limits = robot.limits
    return np.random.default_rng(2027).uniform(limits.lower, limits.upper, (count, robot.dof))


def screws(robot: ik.Robot) -> tuple[Array, Array]:
    """An arm's axes and offsets, as `chain_urdf` and the IK-Geo solvers take them."""
    frames = robot.body_poses(np.zeros(robot.dof))
    points = np.vstack([frames[:, :3, 3], robot.fk(np.zeros(robot.dof))[:3, 3]])
    return frames[1:, :3, 2].copy(), np.diff(points, axis=0)


def ur5() -> ik.Robot:
    offsets: list[Any] = [
        0.089159 * Z,
        0.13585 * Y,
        (0.425, -0.1197, 0),
        0.39225 * X,
        (0, 0.093, -0.09465),
        0 * X,
        0.0823 * Y,
    ]
    ranges = [2 * np.pi, 2 * np.pi, np.pi, 2 * np.pi, 2 * np.pi, 2 * np.pi]
    return ik.Robot.from_urdf(
        chain_urdf([Z, Y, Y, Y, -Z, Y], offsets, [-r for r in ranges], ranges)
    )


def panda() -> ik.Robot:
    offsets: list[Any] = [
        0.333 * Z,
        0 * Z,
        0.316 * Z,
        0.0825 * X,
        (-0.0825, 0, 0.384),
        0 * Z,
        0.088 * X,
        -0.107 * Z,
    ]
    lower = [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973]
    upper = [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]
    return ik.Robot.from_urdf(chain_urdf([Z, Y, Z, -Y, Z, -Y, -Z], offsets, lower, upper))


def iiwa() -> ik.Robot:
    """KUKA LBR iiwa 14 R820."""
    offsets = [0 * Z, 0.36 * Z, 0 * Z, 0.42 * Z, 0 * Z, 0.4 * Z, 0 * Z, 0.126 * Z]
    ranges = np.radians([170, 120, 170, 120, 170, 120, 175]).tolist()
    urdf = chain_urdf([Z, Y, Z, -Y, Z, Y, Z], offsets, [-r for r in ranges], ranges)
    return ik.Robot.from_urdf(urdf)


def crx() -> ik.Robot:
    """FANUC CRX-10iA/L."""
    offsets = [0.245 * Z, 0 * Z, 0.71 * Z, 0 * Z, 0.54 * X, -0.15 * Y, 0.16 * X]
    ranges = np.radians([180, 180, 270, 190, 180, 225]).tolist()
    urdf = chain_urdf([Z, Y, -Y, -X, -Y, -X], offsets, [-r for r in ranges], ranges)
    return ik.Robot.from_urdf(urdf).with_tool(ik.pose_from(rpy=(np.pi, -np.pi / 2, 0)))


def calibrated_irb140() -> ik.Robot:
    """With errors of 1 mm and 0.1° (standard deviations) in every direction of each joint."""
    nominal, random = ik.Robot.load("irb140"), np.random.default_rng(140)
    axes, offsets = screws(nominal)
    axes += np.cross(random.normal(0, np.radians(0.1), (6, 3)), axes)
    offsets += random.normal(0, 0.001, (7, 3))
    limits = nominal.limits
    return ik.Robot.from_urdf(
        chain_urdf(axes, offsets, limits.lower.tolist(), limits.upper.tolist())
    )

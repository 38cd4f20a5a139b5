"""`retime` against copp-py at 1,000 grid points, each from the same SciPy spline."""

from collections.abc import Callable
from typing import Any

import copp_py as copp
import numpy as np
import pinocchio
from scipy.interpolate import BSpline, make_interp_spline

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

from .timing import heading, race, row

GRID = np.linspace(0, 1, 1000)
Sampler = Callable[[Array], tuple[Array, Array, Array]]


def random_path(waypoints: int) -> BSpline:
    points = np.random.default_rng(waypoints).uniform(-1.5, 1.5, (waypoints, 6))
    return make_interp_spline(np.linspace(0, 1, waypoints), points)


class Peer:
    """copp-py, with Pinocchio for torque."""

    def __init__(self, robot: ik.Robot, path: BSpline) -> None:
        self.robot, self.path = robot, path
        self.model = pinocchio.buildModelFromXML(robot.urdf)
        self.data = self.model.createData()

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        return pinocchio.rnea(self.model, self.data, q, qd, qdd)

    def solve(self) -> tuple[float, Sampler]:
        limits, path = self.robot.limits, self.path
        torque = self.torque if "effort" in limits.known else None
        problem = copp.Robot(6, capacity=len(GRID), inverse_dynamics=torque)
        problem.append_s(GRID)
        problem.set_q(path(GRID), path(GRID, 1), path(GRID, 2), 0)
        problem.add_velocity_limits(limits.velocity, -limits.velocity, start_idx_s=0)
        problem.add_acceleration_limits(limits.acceleration, -limits.acceleration, start_idx_s=0)
        if torque:
            problem.add_torque_limits(limits.effort, -limits.effort, start_idx_s=0)
        method: Any = copp.solver.topp2_ra
        x = method.solve(method.Problem(problem.constraints, (0, len(GRID) - 1)))
        duration, nodes = copp.interpolation.s_to_t_topp2(GRID, x)

        def sample(times: Array) -> tuple[Array, Array, Array]:
            cell = np.clip(np.searchsorted(nodes, times, "right") - 1, 0, len(GRID) - 2)
            push, elapsed = (np.diff(x) / np.diff(GRID))[cell] / 2, times - nodes[cell]
            speed = np.sqrt(x[cell]) + push * elapsed
            s = GRID[cell] + elapsed * (speed - push * elapsed / 2)
            slope, speed = path(s, 1), speed[:, None]
            return path(s), slope * speed, slope * push[:, None] + path(s, 2) * speed**2

        return duration, sample


def overshoot(robot: ik.Robot, duration: float, sample: Sampler) -> str:
    """The worst excess over a limit, at 1 kHz."""
    q, qd, qdd = sample(np.arange(0, duration, 0.001))
    limits = robot.limits
    uses = qd / limits.velocity, qdd / limits.acceleration, robot.torque(q, qd, qdd) / limits.effort
    excess = np.abs(uses).max() - 1
    return f"{excess:.1%}" if excess > 0 else "none"


def compare(name: str, robot: ik.Robot, waypoints: int) -> None:
    path = random_path(waypoints)
    peer = Peer(robot, path)
    ours, theirs = race(lambda: ik.retime(robot, path), peer.solve)
    trajectory, (duration, sample) = ik.retime(robot, path), peer.solve()
    row(
        name,
        waypoints,
        f"{1e3 * ours:.3g}",
        f"{1e3 * theirs:.3g}",
        f"{theirs / ours:.1f}x",
        f"{trajectory.duration / duration - 1:+.1%}",
        overshoot(robot, trajectory.duration, trajectory.sample),
        overshoot(robot, duration, sample),
    )


def run() -> None:
    robot = ik.Robot.load("irb140").with_limits(lower=-np.inf, upper=np.inf, jerk=np.inf)
    jobs = {
        "Velocity, acceleration": robot.with_limits(effort=np.inf),
        "With torque": robot.with_limits(effort=[40, 150, 45, 2, 1, 1]),
    }
    columns = "Ours, ms", "copp-py, ms", "Ratio", "Our duration", "Our overshoot", "Its overshoot"
    heading("Retiming", "Limits", "Waypoints", *columns)
    for name, limited in jobs.items():
        for waypoints in (5, 20, 200):
            compare(name, limited, waypoints)

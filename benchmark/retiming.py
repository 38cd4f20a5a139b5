"""`retime` against copp-py at 1,000 grid points, each from the same SciPy spline."""

import itertools
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import copp_py as copp
import numpy as np
import pinocchio
import ruckig
from scipy.interpolate import BSpline, make_interp_spline

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

from .arms import X, Z, chain_urdf
from .timing import heading, race, row

GRID = np.linspace(0, 1, 1000)
STEP = 0.001
Sampler = Callable[[Array], tuple[Array, Array, Array]]


def random_path(waypoints: int) -> BSpline:
    points = np.random.default_rng(waypoints).uniform(-1.5, 1.5, (waypoints, 6))
    return make_interp_spline(np.linspace(0, 1, waypoints), points)


class Peer:
    """copp-py, with Pinocchio for torque."""

    def __init__(self, robot: ik.Robot, path: BSpline, energy: float) -> None:
        self.robot, self.path, self.energy = robot, path, energy
        self.model = pinocchio.buildModelFromXML(robot.urdf)
        self.data = self.model.createData()

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        return pinocchio.rnea(self.model, self.data, q, qd, qdd)

    def solve(self) -> tuple[float, Sampler]:
        limits, path, solver = self.robot.limits, self.path, cast(Any, copp.solver)
        torque, last = self.torque if "effort" in limits.known else None, len(GRID) - 1
        problem = copp.Robot(6, capacity=len(GRID), inverse_dynamics=torque)
        problem.append_s(GRID)
        third = path(GRID, 3) if "jerk" in limits.known else None
        problem.set_q(path(GRID), path(GRID, 1), path(GRID, 2), 0, dddq=third)
        problem.add_velocity_limits(limits.velocity, -limits.velocity, start_idx_s=0)
        problem.add_acceleration_limits(limits.acceleration, -limits.acceleration, start_idx_s=0)
        if torque:
            problem.add_torque_limits(limits.effort, -limits.effort, start_idx_s=0)
        if self.energy:
            costs = [
                copp.objective.Time(1.0),
                copp.objective.ThermalEnergy(self.energy, 1 / limits.effort),
            ]
            x = solver.copp2_socp.solve(solver.copp2_socp.Problem(problem, costs, (0, last)))
        else:
            x = solver.topp2_ra.solve(solver.topp2_ra.Problem(problem.constraints, (0, last)))
        if third is None:
            duration, nodes = copp.interpolation.s_to_t_topp2(GRID, x)
            return duration, partial(self.second_order, x, nodes)
        problem.add_jerk_limits(limits.jerk, -limits.jerk, start_idx_s=0)
        profile = solver.topp3_lp.solve(solver.topp3_lp.Problem(problem.constraints, x))
        duration, nodes = copp.interpolation.s_to_t_topp3(GRID, profile)
        return duration, partial(self.third_order, profile, nodes)

    def second_order(self, x: Array, nodes: Array, times: Array) -> tuple[Array, Array, Array]:
        cell = np.clip(np.searchsorted(nodes, times, "right") - 1, 0, len(GRID) - 2)
        push, elapsed = (np.diff(x) / np.diff(GRID))[cell] / 2, times - nodes[cell]
        speed = np.sqrt(x[cell]) + push * elapsed
        s = GRID[cell] + elapsed * (speed - push * elapsed / 2)
        slope, speed = self.path(s, 1), speed[:, None]
        return self.path(s), slope * speed, slope * push[:, None] + self.path(s, 2) * speed**2

    def third_order(self, profile: Any, nodes: Array, times: Array) -> tuple[Array, Array, Array]:
        q = self.path(copp.interpolation.t_to_s_topp3_samples(GRID, profile, nodes, times))
        qd = np.gradient(q, times, axis=0)
        return q, qd, np.gradient(qd, times, axis=0)


def measure(robot: ik.Robot, energy: float, duration: float, sample: Sampler) -> tuple[float, str]:
    """The cost, and the worst excess over a limit, from samples at 1 kHz."""
    q, qd, qdd = sample(np.arange(0, duration, STEP))
    limits = robot.limits
    torque = robot.torque(q, qd, qdd) / limits.effort
    jerk = np.diff(qdd[3:-3], axis=0) / STEP / limits.jerk
    excess = (
        np.abs(np.vstack([qd / limits.velocity, qdd / limits.acceleration, jerk, torque])).max() - 1
    )
    return duration + energy * STEP * float(
        np.sum(torque**2)
    ), f"{excess:.1%}" if excess > 0 else "none"


def compare(name: str, robot: ik.Robot, energy: float, waypoints: int) -> None:
    path = random_path(waypoints)
    ours, peer = partial(ik.retime, robot, path, energy_weight=energy), Peer(robot, path, energy)
    our_seconds, its_seconds = race(ours, peer.solve)
    cost, overshoot = measure(robot, energy, ours().duration, ours().sample)
    its_cost, its_overshoot = measure(robot, energy, *peer.solve())
    times = (
        f"{1e3 * our_seconds:.3g}",
        f"{1e3 * its_seconds:.3g}",
        f"{its_seconds / our_seconds:.1f}x",
    )
    row(name, waypoints, *times, f"{cost / its_cost - 1:+.1%}", overshoot, its_overshoot)


def run() -> None:
    robot = ik.Robot.load("irb140").with_limits(lower=-np.inf, upper=np.inf)
    weak = robot.with_limits(jerk=np.inf, effort=[40, 150, 45, 2, 1, 1])  # so that torque binds
    jobs = {
        "Velocity, acceleration": (robot.with_limits(jerk=np.inf, effort=np.inf), 0.0),
        "With torque": (weak, 0.0),
        "With jerk": (robot.with_limits(effort=np.inf), 0.0),
        "Time and energy": (weak, 1.0),
    }
    columns = "Ours, ms", "copp-py, ms", "Ratio", "Our cost", "Our overshoot", "Its overshoot"
    heading("Retiming", "Limits", "Waypoints", *columns)
    for name, (limited, energy) in jobs.items():
        for waypoints in (5, 20, 200):
            compare(name, limited, energy, waypoints)
    growth(robot)
    one_joint()


def growth(robot: ik.Robot) -> None:
    heading("Growth with the path, under every limit", "Waypoints", "ms", "Peak memory, MB")
    for waypoints in (200, 2000, 20_000):
        retime = partial(ik.retime, robot, random_path(waypoints))
        (seconds,) = race(retime)
        tracemalloc.start()
        retime()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(f"{waypoints:,}", f"{1e3 * seconds:.0f}", f"{peak / 1e6:.0f}")


def one_joint() -> None:
    """Against Ruckig's exact optimum."""
    joint, excesses = ik.Robot.from_urdf(chain_urdf([Z], [Z, X], [-99], [99])), []
    for limits in itertools.product((0.1, 3), (5, 20), (10, 200, 7500)):
        velocity, acceleration, jerk = limits
        robot = joint.with_limits(
            velocity=velocity, acceleration=acceleration, jerk=jerk, effort=np.inf
        )
        for distance in (0.001, 0.05, 1, 30):
            request, optimum = ruckig.InputParameter(1), ruckig.Trajectory(1)
            request.max_velocity, request.max_acceleration, request.max_jerk = ([v] for v in limits)
            request.current_position, request.target_position = [0], [distance]
            ruckig.Ruckig(1).calculate(request, optimum)
            excesses.append(
                ik.retime(robot, ik.smooth([[0.0], [distance]])).duration / optimum.duration - 1
            )
    heading("One joint with a jerk limit", "Moves", "Median time over Ruckig's", "Worst")
    row(len(excesses), f"{np.median(excesses):+.1%}", f"{max(excesses):+.1%}")

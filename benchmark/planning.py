"""`plan` against roboplan's RRT-Connect followed by copp-py; and the memory of large scenes."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array
from ik_nn_plugin.trajectory.playback import Playback

from .problems import Roboplan, problems, ur5
from .retiming import Peer
from .timing import heading, row

BATCH = 25
Result = TypeVar("Result")


def timed(function: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[Result, float]:
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def spline_through(path: Array) -> BSpline:
    """What copp-py can time: a cubic through the nodes. It may collide, which is not counted."""
    places = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1) + 1e-9))
    return make_interp_spline(places / places[-1], path, bc_type="natural")


def collides(peer: Roboplan, trajectory: ik.Trajectory) -> bool:
    """At 1 kHz, on the motion and on the controller's interpolation of its points."""
    times = np.arange(0, trajectory.duration + 0.001, 0.001)
    ticks, *fields = trajectory.controller_points()
    points = list(zip(*(field for field in fields if field is not None)))
    sent = Playback(ticks, points, points[0]).sample(times)[0]
    return any(peer.collides(q.copy()) for q in np.vstack([trajectory.sample(times)[0], sent]))


def benchmark_problems() -> None:
    """Each tool takes a batch of problems in turn, once each, with their scenes set up."""
    robot, everything = ur5().with_limits(effort=np.inf), list(problems())
    ik.Planner(robot, everything[0].scene).plan(
        everything[0].start, everything[0].goal
    )  # loads the kernels
    ours, its, cold, collisions = [], [], [], 0
    for first in range(0, len(everything), BATCH):
        batch = [
            (problem, *timed(Roboplan, problem)) for problem in everything[first : first + BATCH]
        ]
        batch = [
            (p, peer, setup)
            for p, peer, setup in batch
            if not any(map(peer.collides, (p.start, p.goal)))
        ]
        planners = [timed(ik.Planner, robot, problem.scene) for problem, _, _ in batch]
        plans = [
            timed(planner.plan, p.start, p.goal) for (planner, _), (p, _, _) in zip(planners, batch)
        ]
        for (problem, peer, its_setup), (planner, setup), (motion, seconds) in zip(
            batch, planners, plans
        ):
            ours.append((seconds, setup, motion.duration))
            path, search = timed(peer.path)
            (duration, _), timing = timed(Peer(robot, spline_through(path), 0).solve)
            its.append((search + timing, its_setup, duration))
            cold.append(
                (timed(planner.plan, problem.start, problem.goal)[1], setup, motion.duration)
            )
            collisions += collides(peer, motion)
    heading(
        "MotionBenchMaker, UR5",
        "Tool",
        "Median ms",
        "95th percentile",
        "Set-up ms",
        "Mean motion s",
        "Ratio",
    )
    rivals = {"plan": ours, "plan, straight after the peer": cold, "roboplan and copp-py": its}
    for name, rows in rivals.items():
        times, setups, durations = np.array(rows).T
        figures = *1e3 * np.percentile(times, (50, 95)), 1e3 * np.median(setups), durations.mean()
        ratio = np.median(its, axis=0)[0] / np.median(times)
        row(name, *(f"{value:.3g}" for value in figures), f"{ratio:.1f}x")
    print(
        f"\nAll {len(ours)} valid problems of {len(everything)} were solved; {collisions} collide "
        f"at 1 kHz. A scene reads in {1e3 * np.median([p.seconds for p in everything]):.2g} ms."
    )


def many_objects(count: int) -> ik.Scene:
    """Small things in a shell around an IRB140, some within its reach."""
    rng, scene = np.random.default_rng(0), ik.Scene()
    for k in range(count):
        way = rng.normal(size=3)
        pose = ik.pose_from(way / np.linalg.norm(way) * rng.uniform(0.75, 2) + (0, 0, 0.35), way)
        scene.add_box(f"box {k}", rng.uniform(0.1, 0.5, 3) / count ** (1 / 3), pose)
    return scene


def large_mesh(count: int) -> ik.Scene:
    """A rough, closed wall around it."""
    side = round((count / 2) ** 0.5)
    around, z = np.meshgrid(np.linspace(0, 2 * np.pi, side + 1), np.linspace(0, 1.3, side + 1))
    radius = 0.85 + 0.2 * np.sin(5 * around) * np.cos(7 * z)
    vertices = np.stack([radius * np.cos(around), radius * np.sin(around), z], -1).reshape(-1, 3)
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    triangles = np.vstack(
        [first + np.array(k) for k in ((0, 1, side + 1), (1, side + 2, side + 1))]
    )
    scene = ik.Scene()
    scene.add_mesh("wall", vertices, triangles)
    return scene


def large_scene(build: Callable[[int], ik.Scene], count: int) -> list[str]:
    robot = ik.Robot.load("irb140")
    ik.Planner(robot).plan(np.zeros(6), np.full(6, 0.1))
    planner, setup = timed(lambda: ik.Planner(robot, build(count)))
    q = np.random.default_rng(1).uniform(robot.limits.lower, robot.limits.upper, (200, 6))
    ends = q[planner.is_clear(q)]
    seconds = [timed(planner.plan, start, goal)[1] for start, goal in zip(ends[:20], ends[20:])]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return [
        *(f"{v:.3g}" for v in (setup, 1e3 * np.median(seconds), 1e3 * max(seconds))),
        f"{peak:,.0f}",
    ]


def run() -> None:
    heading("Large scenes, IRB140", "Scene", "Set-up s", "Median plan ms", "Worst ms", "Process MB")
    for build, name, count in ((many_objects, "boxes", 1000), (large_mesh, "triangles", 200_000)):
        for size in (count, 10 * count):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                row(f"{size:,} {name}", *pool.apply(large_scene, (build, size)))
    benchmark_problems()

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
    robot = ur5().with_limits(effort=np.inf)
    rows: list[tuple[float, ...]] = []
    invalid, unsolved, collisions = 0, 0, 0
    for problem in problems():
        peer, peer_setup = timed(Roboplan, problem)
        if peer.collides(problem.start) or peer.collides(problem.goal):
            invalid += 1
            continue
        planner, setup = timed(ik.Planner, robot, problem.scene)
        try:
            if not rows:
                planner.plan(problem.start, problem.goal)  # loads the kernels
            trajectory, ours = timed(planner.plan, problem.start, problem.goal)
        except ik.NoPlan:
            unsolved += 1
            continue
        path, search = timed(peer.path)
        (duration, _), timing = timed(Peer(robot, spline_through(path), 0).solve)
        collisions += collides(peer, trajectory)
        rows.append(
            (
                ours,
                setup,
                trajectory.duration,
                search + timing,
                peer_setup,
                duration,
                problem.seconds,
            )
        )
    table = np.array(rows)
    heading(
        "MotionBenchMaker, UR5",
        "Tool",
        "Median ms",
        "95th percentile",
        "Set-up ms",
        "Mean motion s",
    )
    for name, (seconds, setup, duration) in (
        ("plan", table.T[:3]),
        ("roboplan, copp-py", table.T[3:6]),
    ):
        figures = 1e3 * np.median(seconds), 1e3 * np.percentile(seconds, 95), 1e3 * np.median(setup)
        row(name, *(f"{value:.3g}" for value in (*figures, np.mean(duration))))
    print(
        f"\n{np.median(table[:, 3]) / np.median(table[:, 0]):.1f}x by the medians. {len(rows)} "
        f"solved, {unsolved} not, {invalid} invalid; {collisions} collide at 1 kHz. "
        f"Reading a scene's YAML takes {1e3 * np.median(table[:, 6]):.2g} ms."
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
    return [f"{value:.3g}" for value in (setup, 1e3 * np.median(seconds), 1e3 * max(seconds), peak)]


def run() -> None:
    heading("Large scenes, IRB140", "Scene", "Set-up s", "Median plan ms", "Worst ms", "Process MB")
    for build, name, count in ((many_objects, "boxes", 1000), (large_mesh, "triangles", 200_000)):
        for size in (count, 10 * count):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                row(f"{size:,} {name}", *pool.apply(large_scene, (build, size)))
    benchmark_problems()

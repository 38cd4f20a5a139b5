"""Memory for a million poses, the gain from threads, and the time to take on a new arm."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import ik_nn_plugin as ik

from . import arms
from .timing import heading, race, row


def resident(field: str) -> int:
    """Bytes, from Linux's account of this process."""
    return 1024 * int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0])


def million_poses() -> None:
    robot = ik.Robot.load("irb140")
    solver, some = ik.IKSolver(robot), robot.fk(arms.random_joints(robot, 10_000))
    solver.solve_all_batch(some)
    before = resident("VmRSS")
    poses = some.repeat(100, axis=0)
    answers = solver.solve_all_batch(poses)
    ratio = (resident("VmHWM") - before) / (poses.nbytes + answers.nbytes)
    row("A million poses, `solve_all_batch`: peak memory over input and output", f"{ratio:.2f}x")
    one, every = race(*(partial(solver.solve_all_batch, poses, None, n) for n in (1, 0)))
    row(f"The same on one thread, and on {os.cpu_count()}", f"{one:.2f} s, {every:.2f} s")


def new_arm(name: str) -> None:
    started = time.perf_counter()
    robot = getattr(arms, name)()
    ik.IKSolver(robot).solve(robot.fk(arms.random_joints(robot, 1)[0]))
    row(
        f"URDF to first answer in a new process, after imports: {name}",
        f"{time.perf_counter() - started:.2f} s",
    )


def run() -> None:
    heading("Scale", "Job", "Result")
    subprocess.run([sys.executable, "-m", __name__], check=True)
    for name in ("ur5", "crx", "panda"):
        command = [sys.executable, "-m", __name__, name]
        subprocess.run(command, check=True, capture_output=True)  # fills the cache
        subprocess.run(command, check=True)


if __name__ == "__main__":
    new_arm(sys.argv[1]) if sys.argv[1:] else million_poses()

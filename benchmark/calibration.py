"""Calibrating simulated arms, judged by where their true tools land."""

import time
from functools import partial

import numpy as np

import ik_nn_plugin as ik
from ik_nn_plugin.model.poses import gaps

from .simulated_arm import SimulatedArm
from .timing import heading, race, row

_CASES = [  # the robot, its bearings' tilt, the rows, and whether whole poses are measured
    ("irb140", 0.0, 500, False),
    ("irb140", 0.0, 500, True),
    ("irb140", 0.3, 100, False),
    ("irb140", 0.3, 500, False),
    ("irb140", 0.3, 5000, False),
    ("mz04", 0.3, 500, False),
    ("puma560", 0.3, 500, False),
]


def run() -> None:
    columns = "Robot", "Bearings yield", "Rows", "Before", "Geometry", "After", "True miss"
    heading("Simulated arms: mean errors in mm", *columns, "Fitting", "IK, µs")
    for seed, (name, tilt, rows, whole) in enumerate(_CASES, 2027):
        robot = ik.Robot.load(name).with_tool(ik.pose_from((0.05, 0, 0.15)))
        arm = SimulatedArm(robot, seed, tilt)
        measured = arm.measure(q := arm.random_joints(rows))
        started = time.process_time()
        calibration = ik.calibrate(robot, q, measured if whole else measured[:, :3, 3])
        fitting, report = time.process_time() - started, calibration.report
        assert report is not None

        targets = arm.fk(seeds := arm.random_joints(2000))
        solve = partial(
            ik.IKSolver(robot.with_calibration(calibration)).solve_batch, targets, seeds
        )
        solved = ~np.isnan((answers := solve())[:, 0])
        missed = gaps(arm.fk(answers[solved]), targets[solved])[0].mean()
        means = report.before.mean, report.geometry.mean, report.after.mean, missed
        row(
            name,
            "yes" if tilt else "no",
            f"{rows:,} {'poses' if whole else 'positions'}",
            *(f"{1000 * mean:.3f}" for mean in means),
            f"{fitting:.0f} s",
            f"{1e6 * race(solve, seconds=0.3)[0] / len(seeds):.0f} ({solved.mean():.1%} solved)",
        )

"""Calibration, judged on arms that Pinocchio simulates with errors of their own."""

import numpy as np
import pytest
import safetensors.numpy
from conftest import ROOT, random_joints
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_answers, contains

import ik_nn_plugin as ik
from benchmark import arms
from benchmark.simulated_arm import SimulatedArm
from ik_nn_plugin.files.measurements import read_measurements
from ik_nn_plugin.model.poses import gaps, rows_from_poses, turns

TORCH = ik.pose_from((0.05, 0, 0.15), (0, 0.4, 0))
STORED = ROOT / "test/data/calibration_v1.safetensors"
OUTLIERS = {7: 4e-4, 100: 0.5, 311: -0.003}  # the first hides under what geometry leaves


@pytest.fixture(scope="module")
def real(irb140):
    return SimulatedArm(irb140.with_tool(TORCH), seed=5, tilt=0.2)


@pytest.fixture(scope="module")
def rows(real):
    q = real.random_joints(500)
    return q, real.measure(q)


@pytest.fixture(scope="module")
def calibration(real, rows):
    points = rows[1][:, :3, 3].copy()
    points[list(OUTLIERS), 0] += list(OUTLIERS.values())
    return ik.calibrate(real.robot, rows[0], points)


@pytest.fixture(scope="module")
def calibrated(real, calibration):
    return real.robot.with_calibration(calibration)


def true_miss(real, robot, count=200):
    """The mean distance from the real tool to the targets that IK was given."""
    targets = real.fk(q := random_joints(robot, count, seed=8))
    answers = ik.IKSolver(robot).solve_batch(targets, q)
    solved = ~np.isnan(answers[:, 0])
    assert solved.mean() > 0.95  # the others lie within a millimetre of the workspace's edge
    return gaps(real.fk(answers[solved]), targets[solved])[0].mean()


def test_the_real_tool_lands_on_the_target(real, calibrated):
    assert true_miss(real, real.robot) > 1e-3
    assert true_miss(real, calibrated) < 5e-5


def test_the_report_has_held_out_errors_and_names_the_outliers(calibration):
    report = calibration.report
    assert (report.rows, list(report.outliers)) == (500, list(OUTLIERS))
    assert_allclose(
        [m.mean for m in report.outlier_misses], np.abs([*OUTLIERS.values()]), atol=1e-4
    )
    assert 95 <= report.held_out <= 100
    assert report.before.mean > 1e-3
    assert 2e-5 < report.after.mean < min(1e-4, report.geometry.mean / 2)


def test_poses_of_a_probe_in_a_trackers_own_frame(real, rows):
    tracker = ik.pose_from((2.5, -1, 1.2), (0.1, 3.0, 2))
    probe = ik.pose_from((0.03, -0.08, 0.05), (1, 2, 3))
    q, poses = rows[0][:200], np.linalg.inv(tracker) @ rows[1][:200] @ probe
    poses[3] = poses[3] @ ik.pose_from(rpy=(0.01, 0, 0))
    found = ik.calibrate(real.robot, q, poses)
    assert list(found.report.outliers) == [3]
    # The arm's own base and TCP stay, so the two frames are known to the geometry's errors.
    assert_allclose(found.tracker, tracker, atol=0.02)
    assert_allclose(found.reflector, probe, atol=0.01)
    unseen = rows[0][200:]
    seen = np.linalg.inv(found.tracker) @ real.robot.with_calibration(found).fk(unseen)
    distance, angle = gaps(seen @ found.reflector, np.linalg.inv(tracker) @ real.fk(unseen) @ probe)
    assert distance.mean() < 1e-4
    assert angle.mean() < 3e-4


def test_a_tcp_that_is_far_off_is_corrected_on_request(real, rows):
    wrong = real.robot.with_tool(TORCH @ ik.pose_from((0, 0, 0.03)))
    found = ik.calibrate(wrong, rows[0][:150], rows[1][:150, :3, 3], at_tcp=True)
    assert true_miss(real, wrong.with_calibration(found)) < 2e-4


def test_a_perfect_arm_is_left_as_it_is(irb140):
    q = random_joints(irb140, 60)
    robot = irb140.with_calibration(ik.calibrate(irb140, q, irb140.fk(q)))
    assert_allclose(robot.fk(q / 2), irb140.fk(q / 2), atol=1e-8)


@pytest.mark.parametrize("method", ["auto", "numeric", "lmbp"])
def test_answers_are_exact_for_the_calibrated_model_even_on_the_limits(calibrated, method):
    q, limits = random_joints(calibrated, 240), calibrated.limits
    for k in range(120):
        q[k, k % 6] = (limits.lower, limits.upper)[k // 6 % 2][k % 6]
    answers = ik.IKSolver(calibrated, method).solve_batch(calibrated.fk(q), q)
    assert_answers(calibrated, answers, calibrated.fk(q))
    assert_allclose(answers, q, atol=1e-5)


def test_readings_just_past_a_limit_are_not_answers(calibrated):
    q = np.array([0.2, calibrated.limits.upper[1] + 2e-4, -1, 0.3, 0.8, 0.1])
    solver = ik.IKSolver(calibrated)
    every = solver.solve_all(calibrated.fk(q), q)
    assert not contains(every, q, 0.01)
    assert_array_equal(solver.solve_batch([calibrated.fk(q)], q)[: len(every)], every[:1])

    q[1], q[5] = 0.5, calibrated.limits.upper[5] + 2e-4  # a turn back, it is inside them
    assert_allclose(solver.solve(calibrated.fk(q), q)[5], q[5] - 2 * np.pi, atol=1e-8)


def test_a_seed_at_the_wrist_singularity_stays(calibrated):
    q = np.array([0.3, 0.2, -0.4, 0.7, 0, -0.2])
    assert_allclose(ik.IKSolver(calibrated).solve(calibrated.fk(q), q), q, atol=1e-5)


def test_paths_follow_the_calibrated_model_and_stop_at_a_limit(calibrated):
    solver = ik.IKSolver(calibrated)
    q = np.linspace([0, 0.2, -0.4, 0.2, 0.9, 0], [1, calibrated.limits.upper[1], -1, 1, 1, 5], 80)
    assert_allclose(solver.solve_path(calibrated.fk(q), q[0]), q, atol=1e-6)
    q[-1, 1] += 3e-4
    with pytest.raises(ik.NoSolution) as refusal:
        solver.follow(calibrated.fk(q), q[0])
    assert refusal.value.index == 79


def test_the_jacobian_is_the_slope_of_the_calibrated_pose(calibrated):
    q, step = random_joints(calibrated, 1)[0], 1e-6 * np.eye(6)
    before, after = calibrated.fk(q - step), calibrated.fk(q + step)
    turn = turns(before, after) @ calibrated.fk(q)[:3, :3].T
    slopes = np.hstack([(after - before)[:, :3, 3], turn]).T / 2e-6
    assert_allclose(calibrated.jacobian(q), slopes, atol=1e-8)


def test_a_redundant_arm():
    panda = arms.panda().with_tool(TORCH)
    q = random_joints(panda, 150)
    found = ik.calibrate(panda, q, panda.fk(q + 2e-3 * np.sin(2 * q) + 1e-3))
    assert found.report.after.mean < found.report.geometry.mean / 10
    robot = panda.with_calibration(found)
    poses = robot.fk(random_joints(panda, 500, seed=1))
    assert_answers(robot, ik.IKSolver(robot).solve_batch(poses), poses)


def test_it_replaces_an_earlier_one_and_serves_another_tool(irb140, calibration, calibrated):
    q = random_joints(irb140, 5)
    assert_array_equal(calibrated.with_calibration(calibration).fk(q), calibrated.fk(q))
    assert_array_equal(calibrated.with_calibration(None).fk(q), irb140.with_tool(TORCH).fk(q))
    assert_allclose(
        irb140.with_calibration(calibration).fk(q) @ TORCH, calibrated.fk(q), atol=1e-12
    )


def swapped(q):
    return q[:, [1, 0, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q, arm: (q[:12], arm.fk(q[:12])), "Too few.*12 different"),
        (lambda q, arm: (q[:10].repeat(30, 0), arm.fk(q[:10].repeat(30, 0))), "10 different"),
        (lambda q, arm: (q := q * (1, 1, 0, 1, 1, 1), arm.fk(q)), "range of joint_3:"),
        (lambda q, arm: (q / 50, arm.fk(q / 50)), "cannot fix the model"),
        (lambda q, arm: (q := q[:, :1] * np.full(6, 0.3), arm.fk(q)), "cannot fix the model"),
        (lambda q, arm: (q, 1000 * arm.fk(q)[:, :3, 3]), "millimetres"),
        (lambda q, arm: (swapped(q), arm.fk(q)), "No geometry"),
        (lambda q, arm: (q, np.roll(arm.fk(q), 1, axis=0)), "No geometry"),
        (lambda q, arm: (q, np.zeros((len(q), 3))), "No geometry"),
        (lambda q, arm: (q, ik.Robot.load("mz04").fk(q)), "No geometry"),
        (lambda q, arm: (q, arm.fk(q)[:, :3, 3] + 0.05 * (np.arange(200) < 60)[:, None]), "move"),
        (lambda q, arm: (q, arm.fk(q)[1:]), "shape"),
        (lambda q, arm: (q * np.nan, arm.fk(q)), "finite"),
    ],
)
def test_data_that_cannot_fix_the_model_are_refused(real, rows, spoil, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.calibrate(real.robot, *spoil(rows[0][:200], real))


def test_a_saved_calibration_loads_unchanged_from_a_cell(calibration, calibrated, tmp_path):
    calibration.save(tmp_path / "arm.safetensors")
    (tmp_path / "cell.yaml").write_text("robot: irb140\ncalibration: arm.safetensors\n")
    q = random_joints(calibrated, 5)
    loaded = ik.Cell.load(tmp_path / "cell.yaml").robot.with_tool(TORCH)
    assert_allclose(loaded.fk(q), calibrated.fk(q), atol=1e-14)


def test_a_file_of_format_version_1_still_loads(real):
    """This file is never regenerated: it stands for the ones that users have stored."""
    assert true_miss(real, real.robot.with_calibration(STORED)) < 5e-5


def test_another_arms_file_is_refused(irb140):
    with pytest.raises(ik.Error, match=r"made for irb140.*mz04"):
        ik.Robot.load("mz04").with_calibration(STORED)
    with pytest.raises(ik.Error, match="not a calibration"):
        irb140.with_calibration(ROOT / "test/data/network_v1.safetensors")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda tensors, meta: meta.update(version="2"), "newer release"),
        (lambda tensors, meta: tensors.pop("sag"), "damaged.*sag"),
        (lambda tensors, meta: tensors.update(weights=tensors["weights"] * 1e4), "more than"),
        (lambda tensors, meta: tensors.update(fingerprint=tensors["fingerprint"] + 9), "joints"),
    ],
)
def test_damaged_files(tmp_path, damage, cause):
    with safetensors.safe_open(STORED, "numpy") as file:
        tensors, metadata = safetensors.numpy.load_file(STORED), file.metadata()
    damage(tensors, metadata)
    safetensors.numpy.save_file(tensors, tmp_path / "bad.safetensors", metadata)
    with pytest.raises(ik.Error, match=f"bad.safetensors.*{cause}"):
        ik.Calibration.load(tmp_path / "bad.safetensors")


def test_a_table_in_a_trackers_units_and_one_with_gaps(irb140, rows, tmp_path):
    q, poses = rows[0][:3], rows[1][:3]
    names = [f"{name.upper()} (deg)" for name in irb140.joint_names]
    lines = [[*names, "X [mm]", "Y [mm]", "Z [mm]", "qx", "qy", "qz", "qw"]]
    lines += np.hstack([np.degrees(q), rows_from_poses(poses) * ([1000] * 3 + [1] * 4)]).tolist()
    text = "Tracker export\n\n" + "\n".join(";".join(map(str, line)) for line in lines)
    (tmp_path / "m.csv").write_text(text.replace(".", ","))
    table = read_measurements(tmp_path / "m.csv", irb140)
    assert_allclose(table.q, q)
    assert_allclose(table.measured, poses, atol=1e-12)
    assert table.lines == [4, 5, 6]

    for spoilt, cause in (
        (text.rsplit(";", 1)[0], "line 6 has no qw"),
        (text.replace(" (deg)", ""), "deg"),
    ):
        (tmp_path / "m.csv").write_text(spoilt)
        with pytest.raises(ik.Error, match=cause):
            read_measurements(tmp_path / "m.csv", irb140)


def test_the_command_calibrates_and_the_others_use_it(run, irb140, tmp_path):
    real = SimulatedArm(irb140, seed=6)
    table = np.hstack([q := real.random_joints(200), real.measure(q)[:, :3, 3]])
    table[9, 6] += 0.01
    header = ",".join([*irb140.joint_names, "x,y,z"])
    np.savetxt(tmp_path / "measured.csv", table, delimiter=",", header=header, comments="")
    code, out, _ = run("calibrate", "measured.csv", "--robot", "irb140", "-o", "arm.safetensors")
    assert code == 0
    assert "Outliers, left out: 1\n  line 11: off by 10" in out
    assert "What was measured is the TCP" in out

    arm = "--robot", "irb140", "--calibration", "arm.safetensors"
    _, out, _ = run("ik", 0.5, 0.1, 0.4, 0, 1, 0, 0, *arm)
    answer = np.array([out.splitlines()[1].split(",")[:6]], float)
    assert_allclose(real.fk(answer)[0, :3, 3], (0.5, 0.1, 0.4), atol=1e-4)

    assert run("path", ROOT / "examples/seam.csv", *arm, "-o", "out.csv")[0] == 0
    ends = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[[0, -1], 1:7]
    seam = np.loadtxt(ROOT / "examples/seam.csv", delimiter=",", skiprows=1)[[0, -1], :3]
    assert_allclose(real.fk(ends)[:, :3, 3], seam, atol=1e-4)
    assert run("calibrate", "measured.csv", "--robot", "irb140", "-o", "arm.safetensors")[0] == 2


def test_what_the_real_arm_touches_is_never_called_clear(real, calibration):
    """A ball on the tool, in a URDF's own exact shape, against a ball that it just touches."""
    ball = ik.Shape("sphere", (0.01,), TORCH)
    robot = real.robot.with_tool(TORCH, shapes=[ball]).with_calibration(calibration)
    q = random_joints(robot, 40, seed=3)
    for readings, pose in zip(q, real.fk(q)):
        for depth, touches in ((1e-4, True), (-0.02, False)):
            scene = ik.Scene()
            scene.add_sphere("ball", 0.01, pose @ ik.pose_from((0, 0, 0.02 - depth)))
            contacts = ik.Planner(robot, scene).contacts(readings)
            assert (("tool", "ball") in [contact[:2] for contact in contacts]) == touches

"""Networks propose, Newton finishes, and model files hold only data."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from conftest import ROOT, random_joints
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_answers

import ik_nn_plugin as ik
from ik_nn_plugin.model.poses import gaps

BOX = np.radians([8, 8, 8, 15, 30, 60])


@pytest.fixture(scope="module", params=["rbf", "lmbp"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def boxed(irb140, kind):
    return ik.train(irb140, kind, lower=-BOX, upper=BOX, samples=2000 if kind == "rbf" else 200)


def test_bundled_networks_solve_the_workspace_on_their_own(irb140, kind):
    robot = irb140.with_tool(ik.pose_from((0.05, 0, 0.3), (0, 0.7, 0)))
    q, solver = random_joints(robot, 1000), ik.IKSolver(robot, kind)
    answers = solver.solve_batch(robot.fk(q), q)
    assert_answers(robot, answers, robot.fk(q))
    assert_allclose(answers, q, atol=1e-6)
    assert solver.fallbacks <= 10
    distance, angle = gaps(irb140.fk(solver.network.predict(irb140.fk(q))), irb140.fk(q))
    assert 1e-6 < np.median(distance) < 0.003
    assert np.median(angle) < np.radians(0.3)


def test_training_fits_a_box_with_the_wrist_singularity_in_it(irb140, boxed):
    q = np.random.default_rng(9).uniform(-BOX, BOX, (300, 6))
    assert np.degrees(np.median(np.abs(boxed.predict(irb140.fk(q)) - q))) < 0.014


def test_poses_that_a_network_never_saw_fall_back_and_are_counted(irb140, boxed):
    solver, poses = ik.IKSolver(irb140, network=boxed), irb140.fk(random_joints(irb140, 50))
    assert_allclose(
        solver.solve_all_batch(poses), ik.IKSolver(irb140).solve_all_batch(poses), atol=1e-6
    )
    assert 25 < solver.fallbacks <= 50


def test_training_is_repeatable(irb140):
    first, second = (ik.train(irb140, samples=400, seed=3) for _ in range(2))
    assert_array_equal(first.experts[0]["weights"], second.experts[0]["weights"])


def test_a_saved_network_loads_unchanged(irb140, boxed, tmp_path):
    boxed.save(tmp_path / "arm.safetensors")
    poses = irb140.fk([BOX / 2, -BOX / 3])
    assert_allclose(
        ik.Network.load(tmp_path / "arm.safetensors").predict(poses), boxed.predict(poses)
    )


def test_a_file_of_format_version_1_still_loads(irb140):
    """This file is never regenerated: it stands for the ones that users have stored."""
    network = ik.Network.load(ROOT / "test/data/network_v1.safetensors")
    assert_allclose(network.predict(irb140.fk([BOX / 2])), [BOX / 2], atol=0.01)


def test_a_network_is_refused_for_another_arm(boxed):
    with pytest.raises(ik.Error, match="trained for irb140"):
        ik.IKSolver(ik.Robot.load("mz04"), network=boxed)


def test_inference_imports_neither_torch_nor_ros():
    code = (
        "import sys, ik_nn_plugin as ik; r = ik.Robot.load('irb140');"
        "ik.IKSolver(r, 'rbf').solve(r.fk([0.3] * 6)); [getattr(ik, n) for n in ik.__all__];"
        "sys.exit('torch' in sys.modules or 'rclpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda tensors, meta: meta.clear(), "not a network"),
        (lambda tensors, meta: meta.update(version="99"), "newer release"),
        (lambda tensors, meta: tensors.pop("expert1.centres"), "damaged.*expert1.centres"),
        (lambda tensors, meta: tensors.update({"expert0.weights": np.ones((3, 6))}), "shape"),
        (lambda tensors, meta: tensors.update({"expert0.bias": np.full(6, np.nan)}), "finite"),
    ],
)
def test_damaged_model_files(tmp_path, damage, cause):
    source = ROOT / "config/irb140/rbf.safetensors"
    with safetensors.safe_open(source, "numpy") as file:
        tensors, metadata = safetensors.numpy.load_file(source), file.metadata()
    damage(tensors, metadata)
    safetensors.numpy.save_file(tensors, tmp_path / "bad.safetensors", metadata or None)
    with pytest.raises(ik.Error, match=cause):
        ik.Network.load(tmp_path / "bad.safetensors")


def test_a_pickle_is_not_opened(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"cos\ngetcwd\n(tR.")
    with pytest.raises(ik.Error, match="safetensors"):
        ik.Network.load(tmp_path / "model.pt")

"""Networks propose, Newton finishes, and model files hold only data."""

import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from conftest import ROOT, random_joints
from numpy.testing import assert_allclose
from oracle import assert_answers

import ik_nn_plugin as ik
from benchmark.papers import ONE_BRANCH, TABLE_6_1, THESIS_BOX
from ik_nn_plugin.model.poses import gaps
from ik_nn_plugin.networks.experts import forward

BOX = THESIS_BOX[1]


@pytest.fixture(scope="module", params=["rbf", "lmbp"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def boxed(irb140, kind):
    return ik.train(irb140, kind, lower=-BOX, upper=BOX, samples=1500 if kind == "rbf" else 400)


def test_bundled_networks_solve_the_workspace_on_their_own(robot, kind):
    tooled = robot.with_tool(ik.pose_from((0.05, 0, 0.3), (0, 0.7, 0)))
    q, solver = random_joints(robot, 2000), ik.IKSolver(tooled, kind)
    answers = solver.solve_batch(tooled.fk(q), q)
    assert_answers(tooled, answers, tooled.fk(q))
    assert_allclose(answers, q, atol=1e-6)
    solver = ik.IKSolver(tooled, kind)
    solver.solve_all_batch(tooled.fk(q))
    assert solver.fallbacks <= 20
    distance, angle = gaps(robot.fk(solver.network.predict(robot.fk(q))), robot.fk(q))
    assert 1e-6 < np.median(distance) < 0.002
    assert np.median(angle) < np.radians(0.2)


def test_the_compiled_layers_are_the_documented_arithmetic(irb140, kind):
    network = ik.IKSolver(irb140, kind).network
    inputs, w = np.random.default_rng(0).normal(0, 0.5, (50, 5)), network.weights
    inputs[0] *= 1e4
    x = (inputs - w["input_mean"][:, None]) * w["input_scale"][:, None]
    if kind == "rbf":
        hidden = np.exp(-np.square(x[:, :, None] - w["centres"][:, None]).sum(axis=3))
    else:
        hidden = np.tanh(x @ w["weights_1"] + w["bias_1"][:, None])
        hidden = np.tanh(hidden @ w["weights_2"] + w["bias_2"][:, None])
    wanted = hidden @ w["weights"] + w["bias"][:, None]
    rounding = 1e-13 * np.abs(w["weights"]).max()
    assert_allclose(forward(network.experts, inputs), wanted.swapaxes(0, 1), atol=rounding)


def test_a_tenth_of_the_thesis_error_with_the_wrist_singularity_in_the_box(irb140, boxed):
    for q in (TABLE_6_1, np.random.default_rng(9).uniform(-BOX, BOX, (1000, 6))):
        assert np.degrees(np.abs(boxed.predict(irb140.fk(q)) - q).mean()) < 0.014


def test_parallel_networks_gain_units_until_the_goal_is_met(tmp_path):
    robot, sizes = ik.Robot.load("mz04"), []
    q = np.random.default_rng(4).uniform(*ONE_BRANCH, (100, 6))
    for goal in (0.01, 0.0003):
        ik.train(robot, "parallel-rbf", *ONE_BRANCH, 1000, error_goal=goal).save(tmp_path / "n")
        network = ik.Network.load(tmp_path / "n")
        assert goal / 4 < np.square(network.predict(robot.fk(q)) - q).mean() < 2 * goal
        experts, units, inputs = network.weights["centres"].shape
        assert (experts, inputs, network.weights["bias"].shape[1]) == (2, 6, 3)
        sizes.append(units)
    assert sizes[0] < sizes[1]
    solver = ik.IKSolver(robot, "rbf", network)
    assert_allclose(solver.solve_batch(robot.fk(q), q), q, atol=1e-8)
    assert solver.fallbacks <= 2


def test_predict_takes_one_pose_or_none_and_refuses_bad_ones(irb140, boxed):
    assert boxed.predict(irb140.fk(BOX / 2)).shape == (6,)
    assert boxed.predict([]).shape == (0, 6)
    with pytest.raises(ik.Error, match="Pose 1 is scaled"):
        boxed.predict([np.eye(4), np.diag([2, 2, 2, 1])])


def test_poses_that_a_network_never_saw_fall_back_and_are_counted(irb140, boxed):
    solver, poses = ik.IKSolver(irb140, network=boxed), irb140.fk(random_joints(irb140, 50))
    assert_allclose(
        solver.solve_all_batch(poses), ik.IKSolver(irb140).solve_all_batch(poses), atol=1e-6
    )
    assert 25 < solver.fallbacks <= 50


def test_training_is_repeatable_to_the_byte_and_shows_progress(irb140, tmp_path):
    files, shares = [tmp_path / name for name in "abc"], []
    for file, seed in zip(files, (3, 3, 4)):
        shares.clear()
        ik.train(irb140, samples=400, seed=seed, progress=shares.append).save(file)
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < shares[-1] == 1


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta"])
def test_a_device_that_is_absent_is_named(irb140, device):
    with pytest.raises(ik.Error, match=f"cannot train on '{device}'"):
        ik.train(irb140, samples=200, device=device)


def test_a_saved_network_loads_unchanged(irb140, boxed, tmp_path):
    boxed.save(tmp_path / "arm.safetensors")
    poses = irb140.fk([BOX / 2, -BOX / 3])
    assert_allclose(
        ik.Network.load(tmp_path / "arm.safetensors").predict(poses), boxed.predict(poses)
    )


@pytest.mark.parametrize("name", ["v1", "v1_lmbp", "v2", "v2_patches"])
def test_stored_files_give_the_guesses_of_the_release_that_wrote_them(name, tmp_path):
    """These files are never regenerated: they stand for the ones that users have stored."""
    case = json.loads((ROOT / "test/data/network_guesses.json").read_text())[name]
    network = ik.Network.load(ROOT / f"test/data/network_{name}.safetensors")
    network.save(tmp_path / "again.safetensors")
    for loaded in (network, ik.Network.load(tmp_path / "again.safetensors")):
        guesses, then = loaded.predict(case["poses"]), np.array(case["guesses"])
        assert_allclose(guesses[:, :3], then[:, :3], atol=1e-5)
        reached = loaded.fingerprint.chain_poses  # either side of the wrist is as good a guess
        assert_allclose(reached(guesses), reached(then), atol=1e-5)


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
        (lambda tensors, meta: tensors.pop("centres"), "damaged.*centres"),
        (lambda tensors, meta: tensors.update(weights=np.ones((3, 6))), "shape"),
        (lambda tensors, meta: tensors.update(bias=np.full((4, 6), np.nan)), "finite"),
        (lambda tensors, meta: meta.update(encoding="frame"), "shape"),
        (lambda tensors, meta: tensors["fingerprint.chain"].fill(99), "fingerprint"),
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


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_file_that_is_cut_short_is_named(tmp_path, kept):
    (tmp_path / "cut").write_bytes((ROOT / "config/irb140/lmbp.safetensors").read_bytes()[:kept])
    with pytest.raises(ik.Error, match="cut is cut short"):
        ik.Network.load(tmp_path / "cut")


def test_a_pickle_is_not_opened(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"cos\ngetcwd\n(tR.")
    with pytest.raises(ik.Error, match="safetensors"):
        ik.Network.load(tmp_path / "model.pt")

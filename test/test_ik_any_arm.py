"""Arms of every family, seen and unseen; loose goals; named branches."""

import itertools

import numpy as np
import pytest
from conftest import load_public, public_arms, random_joints
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Pinocchio, assert_answers, calibrated, contains, disguised, from_dh, random_urdf

import ik_nn_plugin as ik

seeds = st.integers(0, 10**6)
UR5 = from_dh(
    [0.089159, 0, 0, 0.10915, 0.09465, 0.0823],
    [0, -0.425, -0.39225, 0, 0, 0],
    [90, 0, 0, 90, -90, 0],
)
CRX = from_dh([0.245, 0, 0, 0.54, 0.15, 0.16], [0, 0.71, 0, 0, 0, 0], [90, 0, 90, -90, 90, 0])
XARM = from_dh(
    [0.267, 0, 0, 0.3425, 0, 0.097], [0, 0.2895, 0.0775, 0, 0.076, 0], [-90, 0, -90, 90, -90, 0]
)
SKEW = from_dh(
    [0.3, 0.05, -0.1, 0.3, 0.08, 0.1], [0.1, 0.4, 0.12, 0.07, 0.05, 0], [80, 20, -100, 70, -60, 0]
)
ARMS = {
    "three parallel axes": UR5,
    "swept over joint 6": CRX,
    "axes 4 and 5 meet": XARM,
    "elimination": SKEW,
}
six_axis = pytest.mark.parametrize("arm", ARMS.values(), ids=["ur5", "crx", "xarm", "skew"])


def share_found(robot, count=2000):
    q = random_joints(robot, count)
    poses, every = robot.fk(q), ik.IKSolver(robot).solve_all_batch(robot.fk(q))
    solved = ~np.isnan(every[..., 0])
    assert_answers(robot, every[solved], poses[np.nonzero(solved)[0]], 1e-5)
    exact = np.abs(robot.fk(every[solved]) - poses[np.nonzero(solved)[0]]).max(axis=(1, 2)) < 1e-9
    assert exact.mean() > 0.998
    return np.mean([contains(rows, truth, 1e-5) for rows, truth in zip(every, q)])


@settings(max_examples=8)
@given(seeds)
@pytest.mark.parametrize("family", ARMS)
def test_the_family_is_recognised_in_any_disguise(family, seed):
    robot = disguised(ARMS[family], np.random.default_rng(seed))
    assert family in ik.IKSolver(robot).explanation
    assert share_found(robot, 300) > 0.995


@pytest.mark.parametrize("arm", public_arms("spherical wrist", "three parallel axes", "general 6R"))
def test_public_six_axis_arms_give_every_branch(arm):
    robot = load_public(arm)
    assert (ik.IKSolver(robot).method == "analytic") == robot.six_revolute
    assert share_found(robot, 1000 if robot.six_revolute else 100) >= 0.999


@six_axis
def test_no_search_finds_a_branch_that_the_formulas_miss(arm):
    oracle, solver, search = Pinocchio(arm), ik.IKSolver(arm), ik.IKSolver(arm, "numeric")
    for pose in arm.fk(random_joints(arm, 60, seed=4)):
        answers = solver.solve_all(pose)
        assert all(contains(answers, q, 1e-5) for q in search.solve_all(pose))
        assert not any(contains(a[None], b) for a, b in itertools.combinations(answers, 2))
        assert_allclose(oracle.fk(answers[0]) @ arm.tcp, pose, rtol=0, atol=1e-9)


def test_an_offset_wrist_has_up_to_sixteen_branches():
    every = ik.IKSolver(CRX).solve_all_batch(CRX.fk(random_joints(CRX, 2000)))
    assert np.sum(~np.isnan(every[..., 0]), axis=1).max() == 16


@settings(max_examples=15)
@given(seeds)
def test_random_six_axis_arms(seed):
    rng = np.random.default_rng(seed)
    robot = from_dh(rng.uniform(-0.3, 0.3, 6), rng.uniform(0, 0.4, 6), rng.uniform(-170, 170, 6))
    assert share_found(robot, 200) == 1


@pytest.mark.parametrize(("arm", "share"), [("irb140", 0.999), (UR5, 0.998), (CRX, 0.99)], ids=str)
def test_calibrated_arms_are_solved_for_their_true_geometry(arm, share):
    robot = calibrated(
        ik.Robot.load(arm) if isinstance(arm, str) else arm, np.random.default_rng(1)
    )
    assert "Newton" in ik.IKSolver(robot).explanation
    assert share_found(robot, 5000) >= share


def test_a_ur_whose_parallel_axes_are_tilted():
    robot = from_dh(
        [0.089, 0, 0, 0.109, 0.095, 0.082],
        [0, -0.425, -0.392, 0, 0, 0],
        [90, 0.344, -0.344, 90, -90, 0],
    )
    assert "three parallel axes" in ik.IKSolver(robot).explanation
    assert share_found(robot) >= 0.998


def test_a_ur_pointing_straight_down_has_all_eight_branches():
    pose = ik.pose_from((-0.2, -0.2, 0.2), (np.pi, 0, 0))
    assert len(ik.IKSolver(UR5).solve_all(pose)) == 8


@six_axis
@pytest.mark.parametrize("rounding", [lambda p: p, lambda p: p.round(6)])
def test_round_angles(arm, rounding):
    q = np.random.default_rng(0).integers(-4, 5, (400, 6)) * (np.pi / 4)
    solver, poses = ik.IKSolver(arm), rounding(arm.fk(q))
    near_seed = solver.solve_batch(poses, q)
    assert_answers(arm, near_seed, arm.fk(q), 1.2e-5)
    assert np.abs(near_seed - q).max() < 0.2
    every = solver.solve_all_batch(poses)
    assert_answers(arm, every[:, 0], arm.fk(q), 1.2e-5)
    regular = np.linalg.svd(arm.jacobian(q), compute_uv=False)[:, -1] > 1e-3
    assert all(contains(rows, truth, 1e-2) for rows, truth in zip(every[regular], q[regular]))


def test_a_urs_straight_wrist_keeps_joint_6_at_the_seed():
    q = np.array([0.3, -1.0, 1.2, 0.4, 0, 0.5])
    answer = ik.IKSolver(UR5).solve(UR5.fk(q), q + 0.3 * np.eye(6)[5])
    assert answer[5] == pytest.approx(0.8)
    assert_answers(UR5, answer[None], UR5.fk([q]))


@given(seeds, st.integers(1, 9))
def test_any_chain_is_solved_inside_its_limits(seed, joints):
    robot = ik.Robot.from_urdf(random_urdf(np.random.default_rng(seed), joints))
    poses = robot.fk(random_joints(robot, 10, seed))
    assert_answers(robot, ik.IKSolver(robot).solve_batch(poses), poses)


def test_a_search_that_fails_says_so(irb140):
    five = ik.Robot.load("irb140", tip="link_5")
    with pytest.raises(ik.NoSolution, match=r"within its budget.*free the spin") as refusal:
        ik.IKSolver(five, budget=50).solve(irb140.fk([0.3] * 6))
    assert refusal.value.reason is ik.Reason.NOT_FOUND
    with pytest.raises(ik.Error, match="5 joints, fewer than six"):
        ik.IKSolver(five, "analytic")


def test_position_only_goals():
    robot = ik.Robot.load("irb140", tip="link_5").with_limits(lower=-1, upper=0.8)
    places = robot.fk(random_joints(robot, 200))[:, :3, 3]
    answers = ik.IKSolver(robot, free="orientation").solve_batch([ik.pose_from(p) for p in places])
    assert_allclose(robot.fk(answers)[:, :3, 3], places, rtol=0, atol=1e-9)


def spins(robot, q, poses):
    """The TCP's turn about its z, after checking that nothing else differs from the poses."""
    relative = np.linalg.inv(poses) @ robot.fk(q)
    assert_allclose(
        relative[:, :3, 2:], np.broadcast_to([[0, 0], [0, 0], [1, 0]], (len(q), 3, 2)), atol=1e-9
    )
    return np.arctan2(relative[:, 1, 0], relative[:, 0, 0])


@pytest.mark.parametrize(
    ("spin_range", "least", "most"), [(None, -4, 4), ((-0.9, -0.5), -0.9, -0.5)]
)
def test_a_free_spin_reaches_what_a_stiff_joint_6_cannot(irb140, spin_range, least, most):
    lower, upper = np.append(irb140.limits.lower[:5], -0.1), np.append(irb140.limits.upper[:5], 0.1)
    robot = irb140.with_limits(lower=lower, upper=upper)
    poses = robot.fk(random_joints(robot, 100)) @ ik.pose_from(rpy=(0, 0, 0.7))
    assert np.isnan(ik.IKSolver(robot).solve_batch(poses)).mean() > 0.5
    answers = ik.IKSolver(robot, free="spin", spin_range=spin_range).solve_batch(poses)
    assert np.all(np.abs(answers[:, 5]) <= 0.1)
    assert np.all(
        np.abs(spins(robot, answers, poses) - (least + most) / 2) <= (most - least) / 2 + 1e-9
    )


def test_a_free_spin_lets_a_path_circle_without_winding_up(irb140):
    robot = irb140.with_tool(ik.pose_from((0, 0, 0.1)))
    angles = np.linspace(0, 6 * np.pi, 300)
    poses = [
        ik.pose_from((0.5 + 0.1 * np.cos(a), 0.1 * np.sin(a), 0.3), (np.pi, 0, a)) for a in angles
    ]
    with pytest.raises(ik.NoSolution, match="without a jump"):
        ik.IKSolver(robot).solve_path(poses)
    solver = ik.IKSolver(robot, free="spin")
    q = solver.solve_path(poses)
    spins(robot, q, poses)
    assert np.abs(np.diff(q, axis=0)).max() < 0.05
    assert ik.retime(robot, ik.line_path(solver, poses)).duration < 10


def test_a_redundant_arm_follows_a_path():
    robot = from_dh([0.36, 0, 0.42, 0, 0.4, 0, 0.126], [0] * 7, [-90, 90, 90, -90, -90, 90, 0])
    robot = robot.with_limits(lower=-2.1, upper=2.1)
    poses = [ik.pose_from((0.5, y, 0.3), (np.pi, 0, 0)) for y in np.linspace(-0.4, 0.4, 200)]
    q = ik.IKSolver(robot).solve_path(poses)
    assert_answers(robot, q, np.array(poses))
    assert np.abs(np.diff(q, axis=0)).max() < 0.1


@pytest.mark.parametrize("name", ["irb140", "mz04", "puma560", "ur5"])
def test_the_eight_branches_have_eight_labels(name):
    robot = UR5 if name == "ur5" else ik.Robot.load(name).with_limits(lower=-np.inf, upper=np.inf)
    solver, pose = ik.IKSolver(robot), ik.pose_from((0.3, 0.2, 0.45), (2.5, 0.3, 0.2))
    answers = solver.solve_all(pose)
    assert len({solver.label(q) for q in answers}) == 8
    for q in answers:
        assert_allclose(ik.IKSolver(robot, branch=solver.label(q)).solve_all(pose), [q])
    heights = {
        side: robot.body_poses(ik.IKSolver(robot, branch=f"back {side}").solve(pose))[3, 2, 3]
        for side in ("up", "down")
    }
    assert heights["up"] > heights["down"]
    assert len(ik.IKSolver(robot, branch="Front").solve_all(pose)) == 4


def test_working_postures_are_front_and_up():
    for name, degrees in (("irb140", [0, 0, 0, 0, 30, 0]), ("mz04", [0, 90, 0, 0, 30, 0])):
        assert str(ik.IKSolver(ik.Robot.load(name)).label(np.radians(degrees))) == "front up noflip"


def test_confdata_follows_abbs_definition(irb140):
    solver = ik.IKSolver(irb140)
    assert solver.confdata(np.zeros(6)) == (0, 0, 0, 0)
    for q in random_joints(irb140, 40):
        ahead = 0.07 + 0.36 * np.sin(q[1]) + 0.38 * np.cos(q[1] + q[2])
        cfx = 4 * (ahead < 0) + 2 * (q[2] < -np.pi / 2) + (q[4] < 0)
        confdata = (*np.floor(np.degrees(q[[0, 3, 5]]) / 90), cfx)
        assert solver.confdata(q) == confdata
        assert_allclose(ik.IKSolver(irb140, branch=confdata).solve(irb140.fk(q)), q, atol=1e-8)


def test_a_path_starts_on_the_named_branch(irb140):
    poses = [ik.pose_from((0.5, y, 0.4), (np.pi, 0, 0)) for y in (-0.1, 0, 0.1)]
    solver = ik.IKSolver(irb140, branch="flip")
    assert {solver.label(q).wrist for q in solver.solve_path(poses)} == {"flip"}
    with pytest.raises(ik.NoSolution, match="none on the branch front down"):
        ik.IKSolver(irb140, branch="front down").solve_path(poses)


def test_weights_rank_the_branches(irb140):
    pose, seed = irb140.fk([0, 0.2, 0, 0.1, 0.8, 0.1]), [0, 0.2, 0, 2.0, 0.8, 2.0]
    assert ik.IKSolver(irb140).solve(pose, seed)[4] < 0
    assert ik.IKSolver(irb140, weights=[1, 1, 1, 0.1, 1, 0.1]).solve(pose, seed)[4] > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"branch": "left"}, "Unknown branch"),
        ({"branch": "up down"}, "both sides"),
        ({"branch": "0,0,0,9"}, "cfx"),
        ({"branch": (5, 0, 0, 0)}, "outside the joint limits"),
        ({"free": "roll"}, "Unknown freedom"),
        ({"spin_range": (0, 1)}, "needs free='spin'"),
        ({"free": "spin", "spin_range": (-30, 30)}, "radians"),
        ({"free": "spin", "method": "rbf"}, "free to turn"),
        ({"weights": 0}, "weights"),
        ({"budget": 0}, "budget"),
    ],
)
def test_bad_options(irb140, options, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.IKSolver(irb140, **options)


@pytest.mark.parametrize("method", ["analytic", "rbf"])
def test_threads_change_nothing(irb140, method):
    solver, seeds = ik.IKSolver(irb140, method), random_joints(irb140, 5000, seed=1)
    poses = irb140.fk(random_joints(irb140, 5000))
    assert_allclose(
        solver.solve_batch(poses, seeds, threads=0), solver.solve_batch(poses, seeds), atol=1e-8
    )
    poses[4321, 0, 0] = np.nan
    with pytest.raises(ik.Error, match="Pose 4321"):
        solver.solve_all_batch(poses, threads=3)


def test_the_workspace_of_two_equal_links_on_a_turntable_is_a_ball():
    found = ik.workspace(from_dh([0.3, 0, 0], [0, 0.5, 0.5], [90, 0, 0]))
    assert found.volume == pytest.approx(4 / 3 * np.pi, abs=4 * found.volume_error)
    assert_allclose([found.lower, found.upper], [[-1, -1, -0.7], [1, 1, 1.3]], atol=0.01)
    assert_array_equal(found.points.shape, (100_000, 3))

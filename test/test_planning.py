"""Planned and checked motions, against coal on the curve that a controller runs."""

import tarfile

import numpy as np
import pytest
import yaml
from collision_oracle import Coal, as_controller_runs, clutter
from conftest import PUBLIC, random_joints
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from test_collisions import gripper_arm

import ik_nn_plugin as ik

LEFT, RIGHT = np.array([0.9, 0.5, 0, 0, 1, 0]), np.array([-0.9, 0.5, 0, 0, 1, 0])


@pytest.fixture
def wall():
    scene = ik.Scene()
    scene.add_box("wall", (0.5, 0.04, 0.6), ik.pose_from((0.65, 0, 0.3)))
    return scene


@pytest.fixture(scope="module")
def planar():
    return ik.Robot.from_urdf(gripper_arm()).with_limits(acceleration=2.0)


def assert_sound(trajectory, robot, scene, start, goal):
    q, oracle = as_controller_runs(trajectory, 0.01), Coal(robot, scene)
    assert q[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-9)
    assert ik.peak_use(robot, *trajectory.controller_points()).holds
    true = min(oracle.clearance(row) for row in q)
    assert scene.margin - 2e-4 < trajectory.clearance <= true + 3e-4
    assert true > scene.margin
    assert not any(oracle.touching_links(row) - {("link_4", "link_6")} for row in q[::5])


@pytest.mark.parametrize("jerk", [None, np.inf])
def test_plans_through_clutter_are_clear(robot, jerk):
    robot = robot if jerk is None else robot.with_limits(jerk=jerk)
    scene = clutter(np.random.default_rng(3), 12, robot.reach[1])
    scene.margin = 0.01
    planner, q = ik.Planner(robot, scene), random_joints(robot, 80, seed=5)
    ends = q[planner.is_clear(q)]
    for start, goal in zip(ends[:3], ends[3:6]):
        assert_sound(planner.plan(start, goal), robot, scene, start, goal)


def test_a_plan_goes_round_what_blocks_the_straight_move(irb140, wall):
    planner = ik.Planner(irb140, wall)
    straight = ik.retime(irb140, ik.smooth([LEFT, RIGHT]))
    with pytest.raises(ik.Collision, match="touches wall") as refusal:
        planner.check(straight)
    before, then = straight.sample([refusal.value.time - 0.002, refusal.value.time + 0.002])[0]
    assert planner.is_clear([before, then]).tolist() == [True, False]
    planner.check(straight.stopped(0.05))
    trajectory = planner.plan(LEFT, RIGHT)
    assert_sound(trajectory, irb140, wall, LEFT, RIGHT)
    assert planner.plan(LEFT, RIGHT).duration == trajectory.duration


@given(st.floats(-0.9, 0.9), st.floats(-6, -3), st.booleans(), st.booleans())
def test_a_graze_between_any_samples_is_found(planar, angle, exponent, touches, jerk):
    """The finger sweeps a circle, and a speck sits a hair inside or outside its reach."""
    hair, scene = 10**exponent, ik.Scene()
    radius = 1.051 + (-hair if touches else hair)
    scene.add_sphere(
        "speck", 0.001, ik.pose_from((radius * np.cos(angle), radius * np.sin(angle), 0))
    )
    robot = planar.with_limits(jerk=20) if jerk else planar
    planner, sweep = ik.Planner(robot, scene), ik.retime(robot, ik.smooth([[-1, 0], [1, 0]]))
    assert max(hair - 1.1e-4, 0) * (not touches) <= planner.clearance(sweep) <= hair * (not touches)
    if touches:
        with pytest.raises(ik.Collision, match="finger touches speck"):
            planner.check(sweep)
    else:
        planner.check(sweep)


def test_the_controllers_curve_is_checked_where_it_leaves_the_motion(planar):
    motion = ik.retime(planar, ik.smooth([[-1, 0.5], [0, 1.2], [1, 0.3]], 0.2))
    dense = planar.fk(motion.sample(np.linspace(0, motion.duration, 100_001))[0])[:, :3, 3]
    tips = planar.fk(as_controller_runs(motion, 0.02))[20:-20, :3, 3]
    feet = KDTree(dense).query(tips)[1]
    outward = np.cross(dense[feet + 1] - dense[feet - 1], (0, 0, 1))
    outward /= np.linalg.norm(outward, axis=1)[:, None]
    strays = np.einsum("ij,ij->i", tips - dense[feet], outward)
    k, scene = strays.argmax(), ik.Scene()
    place = dense[feet[k]] + (0.051 + strays[k] / 2) * outward[k]
    scene.add_sphere("speck", 0.001, ik.pose_from(place))
    assert np.linalg.norm(dense - place, axis=1).min() > 0.051 + 1e-6
    with pytest.raises(ik.Collision):
        ik.Planner(planar, scene).check(motion)


def test_a_goal_a_hair_from_an_obstacle_is_reached(planar):
    scene = ik.Scene()
    scene.add_box("stop", (0.2, 0.2, 0.2), ik.pose_from((1, 0.15 + 2e-5, 0)))
    trajectory = ik.Planner(planar, scene).plan([-1, 0.5], [0, 0])
    oracle = Coal(planar, scene)
    assert min(map(oracle.clearance, as_controller_runs(trajectory, 0.002)[-100:])) > 0


def test_a_pose_is_reached_on_another_branch_if_the_nearest_is_blocked(irb140):
    start, nearest = np.zeros(6), np.array([0.3, 0.2, -0.6, 0, 0.8, 0])
    pose, scene = irb140.fk(nearest), ik.Scene()
    planner = ik.Planner(irb140, scene)
    assert planner.plan(start, pose).sample(99)[0] == pytest.approx(nearest)
    start = np.array([-1.5, 0.2, -0.6, 0, 0.8, 0])
    scene.add_sphere("lamp", 0.03, irb140.body_poses(nearest)[3])
    end = planner.plan(start, pose).sample(99)[0]
    assert irb140.fk(end) == pytest.approx(pose, abs=1e-8)
    assert np.abs(end - nearest).max() > 0.5
    scene.add_sphere("ball", 0.03, pose)
    with pytest.raises(ik.GoalCollides, match="IK branches"):
        planner.plan(start, pose)
    with pytest.raises(ik.NoSolution, match="out of reach"):
        planner.plan(start, ik.pose_from((5, 0, 0)))


def test_refusals_tell_their_causes_apart(irb140, wall, planar):
    planner, inside = ik.Planner(irb140, wall), (LEFT + RIGHT) / 2
    with pytest.raises(ik.StartCollides, match=r"The start collides: link_. touches wall"):
        planner.plan(inside, LEFT)
    with pytest.raises(ik.GoalCollides, match="touches wall") as refusal:
        planner.plan(LEFT, inside)
    assert refusal.value.contact.other == "wall"
    with pytest.raises(ik.Cancelled):
        planner.plan(LEFT, RIGHT, cancel=lambda: True)
    with pytest.raises(ik.Error, match="The goal has joint_1 at 9"):
        planner.plan(LEFT, [9, 0, 0, 0, 0, 0])
    fenced = ik.Scene()
    fenced.add_box("fence", (0.2, 0.001, 0.2), ik.pose_from((0.25, 0, 0)))
    with pytest.raises(ik.OutOfTime, match="20,000 steps"):
        ik.Planner(planar, fenced, budget=20_000).plan([1, 0], [-1, 0])
    with pytest.raises(ik.OutOfTime, match=r"0\.05 s"):
        ik.Planner(planar, fenced, budget=10**12).plan([1, 0], [-1, 0], timeout=0.05)


def test_the_arm_may_retreat_from_inside_the_margin_but_not_enter_it(irb140, wall):
    planner, near = ik.Planner(irb140, wall), np.array([0.25, 0.5, 0, 0, 1, 0])
    gap = planner.clearance(near)
    wall.margin = gap + 0.03
    assert "inside the safety margin" in str(planner.contacts(near)[0])
    trajectory = planner.plan(near, RIGHT)
    q = as_controller_runs(trajectory, 0.001)
    gaps = planner.clearance(q)
    assert gaps.min() > gap - 3e-5
    assert gaps[np.linalg.norm(q - near, axis=1) > 0.5].min() > wall.margin
    planner.check(ik.retime(irb140, ik.smooth([near, LEFT])))
    with pytest.raises(ik.GoalCollides, match="margin"):
        planner.plan(RIGHT, near)
    with pytest.raises(ik.Collision, match="margin"):
        planner.check(ik.retime(irb140, ik.smooth([near, near - [0.01, 0, 0, 0, 0, 0]])))


@pytest.mark.parametrize("tilt", [0.2, 0.01, 0.001])
def test_the_tool_stays_upright(irb140, wall, tilt):
    planner = ik.Planner(irb140, wall)
    trajectory = planner.plan(
        LEFT * [1, 1, 1, 1, 1.0708, 1],
        RIGHT * [1, 1, 1, 1, 1.0708, 1],
        upright=ik.Upright(tilt, direction=(0, 0, -1)),
    )
    axes = irb140.fk(as_controller_runs(trajectory, 0.002))[:, :3, 2]
    assert np.arccos(-axes[:, 2].max()) <= tilt
    planner.check(trajectory, ik.Upright(2 * tilt))
    with pytest.raises(ik.NoPlan, match="goal tilts"):
        planner.plan(LEFT, RIGHT * [1, 1, 1, 1, 0, 1], upright=ik.Upright(tilt))
    with pytest.raises(ik.NoPlan, match="tilts the tool too far"):
        planner.check(ik.retime(irb140, ik.smooth([LEFT, LEFT / 1.3])), ik.Upright(tilt))


def test_a_move_to_where_the_arm_is_takes_no_time(irb140, wall):
    planner = ik.Planner(irb140, wall)
    trajectory = planner.plan(LEFT, LEFT)
    assert trajectory.duration == 0
    assert trajectory.clearance == pytest.approx(planner.clearance(LEFT), abs=1e-3)


def test_a_heavy_part_slows_the_plan_and_keeps_the_torque_limits(wall):
    robot, scene = ik.Robot.load("puma560"), ik.Scene()
    planner, ends = ik.Planner(robot, scene), ([0, 0, -1.5, 0, 0, 0], [1.5, 0.8, -1, 0, 0, 0])
    light = planner.plan(*ends)
    scene.attach(
        "ingot", "link_6", [ik.Shape("sphere", (0.03,))], ik.pose_from((0, 0, 0.1)), mass=9
    )
    heavy = planner.plan(*ends)
    assert heavy.duration > light.duration
    assert ik.peak_use(
        robot.with_tool(mass=9, centre=(0, 0, 0.1)), *heavy.controller_points()
    ).holds


@pytest.mark.skipif(not (PUBLIC / "mbm").exists(), reason="MotionBenchMaker's problems are absent")
@pytest.mark.parametrize("kind", ["cage", "bookshelf_thin", "table_under_pick"])
def test_a_motionbenchmaker_problem_is_solved_in_its_own_frame(kind, tmp_path):
    files = {"source": PUBLIC / "mbm/ur5_spherized.urdf", "srdf": PUBLIC / "mbm/ur5.srdf"}
    robot = ik.Robot.load(**files).with_limits(acceleration=1)
    with tarfile.open(PUBLIC / "mbm/problems.tar.bz2") as archive:
        scene, request = (
            archive.extractfile(f"problems/{kind}_ur5/{name}0003.yaml").read()
            for name in ("scene", "request")
        )
    (tmp_path / "scene.yaml").write_bytes(scene)
    scene, request = ik.Scene.load(tmp_path / "scene.yaml"), yaml.safe_load(request)
    start = request["start_state"]["joint_state"]["position"][:6]
    goal = [joint["position"] for joint in request["goal_constraints"][0]["joint_constraints"]]
    trajectory, oracle = ik.Planner(robot, scene).plan(start, goal), Coal(robot, scene)
    true = min(map(oracle.clearance, as_controller_runs(trajectory, 0.02)))
    assert 0 < trajectory.clearance == pytest.approx(true, abs=0.002)

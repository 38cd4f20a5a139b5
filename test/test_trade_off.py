"""The roadmap, the trade-offs, and Hu's fuzzy optimisation."""

import numpy as np
import pytest
from conftest import ROOT
from scipy.interpolate import make_interp_spline
from test_planning import LEFT, RIGHT, assert_sound

import ik_nn_plugin as ik
from ik_nn_plugin.planning import fuzzy, genetic, tuning
from ik_nn_plugin.planning.mamdani import GENES, TUNED, UNTUNED, read_controllers

START, GOAL = [0.9, -0.1, -1.3, 0, 0, 0], [-0.7, -0.1, -1.3, 0, 0, 0]


@pytest.fixture(scope="module")
def planner():
    cell = ik.Cell.load(ROOT / "examples/puma_cell.yaml")
    return ik.Planner(cell.robot, cell.scene)


@pytest.fixture(scope="module")
def options(planner):
    return planner.trade_off(START, GOAL)


def assert_non_dominated(options):
    values = np.array([(m.duration, m.energy, -m.clearance) for m in options])
    assert len(options) >= 5
    assert (values[:, None] <= values).all(axis=2).sum() == len(options)
    assert np.all(np.diff(values[:, 0]) >= 0)


def test_the_roadmap_keeps_further_from_obstacles(planner):
    quick, safe = (planner.plan(START, GOAL, method=method) for method in ("connect", "roadmap"))
    assert_sound(safe, planner.robot, planner.scene, START, GOAL)
    assert safe.clearance > 2 * quick.clearance


def test_the_roadmap_follows_a_change_of_scene(irb140):
    planner = ik.Planner(irb140)
    assert planner.plan(LEFT, LEFT, method="roadmap").duration == 0
    planner.scene.add_box("wall", (0.5, 0.04, 0.6), ik.pose_from((0.65, 0, 0.3)))
    assert_sound(planner.plan(LEFT, RIGHT, method="roadmap"), irb140, planner.scene, LEFT, RIGHT)


def test_options_are_sound_and_beat_the_plan_in_each_objective(planner, options):
    assert_non_dominated(options)
    for option in options[::6]:
        assert_sound(option, planner.robot, planner.scene, START, GOAL)
    plan = planner.plan(START, GOAL)
    assert options[0].duration < plan.duration
    assert min(option.energy for option in options) < 0.95 * plan.energy
    assert max(o.clearance for o in options) > 0.9 * planner.clearance([START, GOAL]).min()


def test_pick_follows_weights_and_wanted_values(options):
    assert options.pick((1, 0, 0)) is options[0]
    assert options.pick((0, 1, 0)).energy == min(option.energy for option in options)
    assert options.pick((0, 0, 1)).clearance == max(option.clearance for option in options)
    wish = np.median([option.clearance for option in options])
    assert options.pick((1, 0, 0), clearance=wish) is next(
        o for o in options if o.clearance >= wish
    )
    assert options.pick(time=0.01) is options[0]
    with pytest.raises(ik.Error, match="weights"):
        options.pick((0, 0, 0))


def test_there_are_options_without_obstacles_too(irb140):
    assert_non_dominated(ik.Planner(irb140).trade_off(LEFT, RIGHT, count=5))
    assert [option.duration for option in ik.Planner(irb140).trade_off(LEFT, LEFT)] == [0]


def test_options_keep_the_tool_upright_and_the_scaled_limits(irb140):
    planner, ends = ik.Planner(irb140), np.array([LEFT, RIGHT]) * [1, 1, 1, 1, 1.0708, 1]
    planner.scene.add_box("wall", (0.5, 0.04, 0.6), ik.pose_from((0.65, 0, 0.3)))
    slower = irb140.with_limits(velocity=irb140.limits.velocity / 2)
    options = planner.trade_off(*ends, count=5, upright=ik.Upright(0.1), velocity_scaling=0.5)
    assert_non_dominated(options)
    for option in options:
        assert ik.peak_use(slower, *option.controller_points()).holds
        assert irb140.fk(option.sample(option.fine_times())[0])[:, 2, 2].max() < -np.cos(0.1001)


def test_the_other_methods_give_sound_options(planner):
    options = planner.trade_off(START, GOAL, method="fuzzy")
    assert_non_dominated(options)
    assert_sound(options[0], planner.robot, planner.scene, START, GOAL)
    evaluator = planner.evaluator(START, GOAL)
    genetic.optimise(evaluator, 200)
    thriftiest = min(evaluator.front(), key=lambda motion: motion.energy)
    assert thriftiest.energy < min(motion.energy for _, motion in evaluator.seeds)
    assert_sound(thriftiest, planner.robot, planner.scene, START, GOAL)


def test_a_timeout_gives_what_has_been_found(planner, options):
    assert planner.trade_off(START, GOAL, method="nsga2", timeout=0.5)


def test_smoothness_is_a_circles_curvature():
    angles = np.linspace(0, 1, 200) ** 1.5 * 3
    arc = make_interp_spline(np.linspace(0, 1, 200), np.c_[np.cos(angles), np.sin(angles)] / 4)
    assert fuzzy.smoothness(arc) == pytest.approx(4, rel=1e-3)


def test_the_controller_gives_the_centroid_of_its_clipped_sets():
    path = UNTUNED[0]
    assert path(0.5, 0) == pytest.approx(0.05)  # the middle set, whole
    assert path(0.375, 0) == pytest.approx(0.0375)  # two sets, each clipped at a half
    assert path(9, 9) == pytest.approx(0.1 * (1 - 0.25 / 3), abs=5e-4)  # the last, a right triangle
    assert path.varied(np.full(GENES, 0.5))(0.3, 0.6) == pytest.approx(path(0.3, 0.6))


def test_hus_loops_stop_when_the_wanted_values_are_met(planner):
    move, controllers = planner.evaluator(START, GOAL), UNTUNED
    curve, first = move.safest
    wanted = 1.3 * fuzzy.nearness(move.checker, curve), 0.8 * fuzzy.smoothness(curve)
    *_, last = curves = list(fuzzy.smoothed(move, curve, controllers[0], wanted))
    assert len(curves) < fuzzy.ROUNDS
    assert fuzzy.smoothness(last) <= wanted[1] < fuzzy.smoothness(curve)
    assert fuzzy.nearness(move.checker, last) <= wanted[0]
    aim = fuzzy.Wanted(0.95 * first.duration, 0.95 * first.energy, 0.5 * first.clearance)
    *_, last = fuzzy.pursued(move, move.safest, controllers, aim)
    assert not aim.excesses(last).any()


def test_the_shipped_controllers_beat_the_untuned_on_other_moves(planner):
    moves = tuning.blocked_moves(planner, 3, seed=7)
    assert tuning.shortfall(moves, read_controllers(TUNED)) < tuning.shortfall(moves, UNTUNED)


def test_a_faulty_controller_file_is_refused(planner, tmp_path):
    (tmp_path / "a.yaml").write_text(TUNED.read_text().replace("rules", "rule"))
    with pytest.raises(ik.Error, match="Unknown key"):
        planner.trade_off(START, GOAL, method="fuzzy", controllers=tmp_path / "a.yaml")

"""Lines, arcs, splines, blends and process speeds, measured on the TCP."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import assert_holds_limits

import ik_nn_plugin as ik


@pytest.fixture(scope="module")
def solver(irb140):
    return ik.IKSolver(irb140.with_tool(ik.pose_from((0, 0, 0.15)), 1.5, (0, 0, 0.05)))


def down(x, y, spin=0.0):
    return ik.pose_from((x, y, 0.2), (0, np.pi, spin))


def tcp(trajectory):
    """Poses, and the speed that follows each."""
    assert_holds_limits(trajectory)
    times = np.linspace(0, trajectory.duration, 4000)
    poses = trajectory.robot.fk(trajectory.sample(times)[0])
    return poses[:-1], np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1) / times[1]


CORNER = [down(0.45, -0.1), down(0.6, -0.1), down(0.6, 0.1)]


@pytest.mark.parametrize("turning", [0, 1])
def test_two_arcs_make_a_circle(solver, turning):
    angles = np.arange(5) * np.pi / 2
    poses = [down(0.5 + 0.08 * np.cos(a), 0.08 * np.sin(a), turning * a) for a in angles]
    reached, _ = tcp(
        ik.trace(solver, poses, moves=["line", "via", "line", "via", "line"], tolerance=1e-4)
    )
    spokes = reached[:, 0, 3] - 0.5 + 1j * reached[:, 1, 3]
    assert_allclose(np.abs(spokes), 0.08, atol=1e-4)
    assert np.ptp(np.unwrap(np.angle(spokes))) == pytest.approx(2 * np.pi, abs=1e-3)
    assert_allclose(
        -(reached[:, 0, 0] + 1j * reached[:, 1, 0]), (spokes / 0.08) ** turning, atol=0.007
    )


def test_a_spline_passes_through_its_poses_without_slowing(solver):
    poses = [down(0.5 + 0.04 * (-1) ** k, 0.08 * k - 0.2, 0.1 * k) for k in range(6)]
    reached, speeds = tcp(
        ik.trace(solver, [*poses[:3], *poses[2:]], moves="spline", tool_speed=0.1)
    )
    for pose in poses:
        assert np.abs(reached - pose).max(axis=(1, 2)).min() < 1e-3
    assert speeds[100:-100].min() > 0.095


def test_a_blend_leaves_the_lines_only_near_its_corner(solver):
    reached, _ = tcp(ik.trace(solver, CORNER, blend=0.03))
    x, y = reached[:, 0, 3] - 0.6, reached[:, 1, 3] + 0.1
    off_line = np.minimum(np.abs(x), np.abs(y)) > 5e-4
    assert 0.005 < np.hypot(x, y).min() < np.hypot(x, y)[off_line].max() < 0.03
    assert ik.trace(solver, CORNER, blend=0.03).duration < ik.trace(solver, CORNER).duration
    assert_holds_limits(ik.trace(solver, [*CORNER, down(0.45, 0.1)], blend=9))  # two that meet


@pytest.mark.parametrize("speed", [0.008, 0.2])
def test_a_process_speed_holds_from_the_first_pose_to_the_last(solver, speed):
    weld = ik.trace(
        solver,
        CORNER,
        blend=0.04,
        lead_in=0.03,
        lead_out=0.03,
        process_speed=speed,
        speed_tolerance=0.02,
    )
    reached, speeds = tcp(weld)
    assert_allclose(reached[[0, -1], :2, 3], [[0.42, -0.1], [0.6, 0.13]], atol=1e-5)
    on_seam = (reached[:, 0, 3] >= 0.45) & (reached[:, 1, 3] <= 0.1)
    assert 0.98 * speed <= speeds[on_seam].min() <= speeds.max() <= speed


@pytest.mark.parametrize(
    ("options", "row", "advice"),
    [
        ({"lead_in": 0.03, "lead_out": 0.03}, 1, "Blend the corner"),
        ({"blend": 0.04, "lead_out": 0.03}, 0, "longer lead-in"),
        ({"blend": 0.04, "lead_in": 0.03, "lead_out": 0.001}, 2, "longer lead-out"),
    ],
)
def test_a_weld_that_would_slow_is_refused(solver, options, row, advice):
    with pytest.raises(ik.NoSolution, match=f"near pose {row}.*{advice}") as refusal:
        ik.trace(solver, CORNER, process_speed=0.2, **options)
    assert refusal.value.index == row


@pytest.mark.parametrize("miss", [0.01, 0.0005])
def test_near_a_singularity_the_tool_slows_and_stays_on_the_line(irb140, miss):
    solver, home = ik.IKSolver(irb140), irb140.fk(np.zeros(6))
    line = [ik.pose_from((0, miss, z)) @ home for z in (-0.1, 0.1)]
    reached, speeds = tcp(ik.trace(solver, line, tool_speed=0.25))
    assert_allclose(reached[:, :2, 3], np.broadcast_to([0.515, miss], (len(reached), 2)), atol=5e-4)
    assert speeds[np.argmin(np.abs(reached[:, 2, 3] - 0.712))] < 0.1
    with pytest.raises(ik.NoSolution, match="process speed"):
        ik.trace(
            solver,
            line,
            process_speed=0.25,
            lead_in=0.03,
            lead_out=0.03,
            start=solver.solve(ik.pose_from((0, 0, -0.03)) @ line[0]),
        )


def test_an_arc_that_leaves_the_reach_names_its_row(solver):
    poses = [down(0.5, 0.1), down(0.5, -0.3), down(0.75, -0.25), down(0.7, 0.35)]
    with pytest.raises(ik.NoSolution, match="near pose 3") as refusal:
        ik.trace(solver, poses, moves=["line", "line", "via", "line"])
    assert refusal.value.index == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"moves": "circle"}, "Unknown move"),
        ({"moves": ["line", "line", "via"]}, "Pose 2 is an arc's via"),
        ({"moves": ["line"]}, "for each"),
        ({"blend": -1}, "0 or more"),
        ({"lead_in": 30}, "in metres"),
        ({"process_speed": 0.5, "tool_speed": 0.25}, "at most 0.25"),
        ({"tolerance": 0}, "tolerance"),
    ],
)
def test_bad_options(solver, options, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.trace(solver, CORNER, **options)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import awkward_waypoints

import ik_nn_plugin as ik


@given(st.integers(0, 10**6), st.sampled_from([1e-6, 1e-3, 0.01, 0.5]))
def test_the_curve_follows_the_polyline_in_order(seed, tolerance):
    rng = np.random.default_rng(seed)
    points = awkward_waypoints(rng, -np.ones(3), np.ones(3))
    path = ik.smooth(points, tolerance)
    chords = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    chords /= chords[-1] or 1
    at = np.union1d(np.linspace(0, 1, 5000), chords)
    polyline = np.column_stack([np.interp(at, chords, column) for column in points.T])
    assert np.abs(path(at) - polyline).max() <= tolerance
    assert_array_equal(path.c[[0, -1]], points[[0, -1]])
    assert np.all((path.c >= points.min(axis=0)) & (path.c <= points.max(axis=0)))
    assert path.k == 3
    assert np.all(np.diff(path.t[3:-3]) > 0)  # single knots: C2


def test_repeats_change_nothing():
    points = np.random.default_rng(0).uniform(-1, 1, (6, 4))
    repeated = np.repeat(points, 3, axis=0)
    repeated[1::3] += 1e-9
    at = np.linspace(0, 1, 100)
    assert_allclose(ik.smooth(repeated)(at), ik.smooth(points)(at), atol=1e-7)


def test_noise_within_the_tolerance_is_smoothed_away():
    at = np.linspace(0, 3, 100_000)[:, None]
    points = np.sin(at * [1, 2, 3]) + np.random.default_rng(0).normal(scale=2e-4, size=(len(at), 3))
    assert len(ik.smooth(points, 0.01).t) < 200


@pytest.mark.parametrize(
    ("points", "tolerance", "cause"),
    [
        ([], 0.01, "shape"),
        ([[0, 1], [2]], 0.01, "numbers"),
        ([[0.0], [np.nan]], 0.01, "finite.*index 1"),
        ([[0.0], [1.0]], 0, "tolerance"),
    ],
)
def test_bad_input(points, tolerance, cause):
    with pytest.raises(ik.Error, match=cause):
        ik.smooth(points, tolerance)

"""The terms that a calibration may use for what geometry cannot explain."""

import itertools
from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices
from ..model.chain import DRIVER, SLIDES, periodic_joints
from ..model.correction import Terms, joint_offsets, pack_correction

# Widths, in radians. A sliding joint's measured travel counts as half a turn.
_OWN_WIDTHS = (1.5, 0.7, 0.3)  # of units on one joint: its gear, to about the sixth harmonic
_PAIR_WIDTH = 1.2  # of units on two neighbours: the bending of the links between them
_ARM_WIDTH, _ARM_UNITS = 3.0, 60  # of units on every joint: whatever else is smooth


class Basis(NamedTuple):
    """Coefficients that each move one joint. Those of a group share a prior."""

    blank: Terms
    places: list[tuple[int, ...]]  # in `weights`, or if of three indices, in `sag`
    joints: Indices
    groups: Indices
    values: Array  # (rows, coefficients): the joint's offset for a coefficient of one

    def terms(self, coefficients: Array) -> Terms:
        return _filled(self.blank, self.places, coefficients)


def make_basis(chain: Array, down: Array, q: Array) -> Basis:
    """For the (rows, dof) readings that were measured."""
    dof, rows, turning = q.shape[1], len(chain) - 1, periodic_joints(chain)
    radian = np.where(turning, 1.0, np.maximum(np.ptp(q, axis=0), 1e-3) / np.pi)

    def grid(joints: list[int], width: float) -> Array:
        """Centres about a width apart, over the measured range."""
        lines = [np.zeros(1)] * dof
        for j in joints:
            span = min(np.ptp(q[:, j]) / radian[j], 2 * np.pi)
            count = int(np.ceil(span / width)) + 1
            lines[j] = q[:, j].min() + np.linspace(0, span * radian[j], count)
        return np.array(list(itertools.product(*lines)))

    families = [([j], width, grid([j], width)) for j in range(dof) for width in _OWN_WIDTHS]
    families += [([j, j + 1], _PAIR_WIDTH, grid([j, j + 1], _PAIR_WIDTH)) for j in range(dof - 1)]
    families.append(
        (list(range(dof)), _ARM_WIDTH, np.random.default_rng(0).permutation(q)[:_ARM_UNITS])
    )

    centres: list[Array] = []
    sharpness: list[Array] = []
    groups: list[tuple[int, list[tuple[int, ...]]]] = []  # the joint, and the places
    for joints, width, points in families:
        units = range(len(centres), len(centres) + len(points))
        centres += list(points)
        sharpness += [np.isin(range(dof), joints) / (width * radian) ** 2] * len(points)
        groups += [(j, [(unit, j) for unit in units]) for j in joints]
    for i in np.flatnonzero(chain[:-1, SLIDES] == 0):
        moments = itertools.product([int(i)], range(i, rows), range(3))
        groups.append((int(chain[i, DRIVER]), list(moments)))

    blank = Terms(
        np.array(centres),
        np.array(sharpness),
        np.zeros((len(centres), dof)),
        np.zeros((rows, rows, 3)),
    )
    places = [place for _, own in groups for place in own]
    sizes = [len(own) for _, own in groups]
    joints_moved = np.repeat([joint for joint, _ in groups], sizes)
    values = [
        joint_offsets(pack_correction(chain, down, _alone(blank, place)), q)[:, joint]
        for place, joint in zip(places, joints_moved)
    ]
    numbers = np.repeat(range(len(groups)), sizes)
    return Basis(blank, places, joints_moved, numbers, np.transpose(values))


def _filled(blank: Terms, places: list[tuple[int, ...]], coefficients: Array) -> Terms:
    weights, sag = blank.weights.copy(), blank.sag.copy()
    for place, coefficient in zip(places, coefficients):
        (sag if len(place) == 3 else weights)[place] = coefficient
    return blank._replace(weights=weights, sag=sag)


def _alone(blank: Terms, place: tuple[int, ...]) -> Terms:
    """One coefficient of one, with no more units than that takes."""
    centres, sharpness, weights, sag = _filled(blank, [place], np.ones(1))
    unit = slice(place[0], place[0] + 1)
    return Terms(centres[unit], sharpness[unit], weights[unit], sag)

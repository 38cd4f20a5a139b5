"""Fitting an arm to its measurements by Gauss-Newton steps, with Gaussian priors."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from ..inputs import Array, Mask
from .error_terms import Basis
from .measured_arm import MeasuredArm, Measurements

# Standard deviations in metres and radians. The priors settle what no measurement can: a shift
# along a joint's axis may belong to either link.
_LINK_PRIOR = np.repeat([0.003, 0.005], 3)
_END_STRIDE = 0.1  # the first and last frames have no prior: this only damps their steps
_LEAST_NOISE = 1e-6
_FIRST_PRIOR, _PRIOR_RANGE = 3e-4, (1e-8, 1e-3)  # of the network's coefficients

_GEOMETRY_STEPS, _NETWORK_STEPS, _EVIDENCE_ROUNDS = 40, 2, 10
_TYPICAL = 1.538  # the median length of three standard normal values
_DOUBT = 3.0  # typical misses at which a row counts half, in the geometry's fit


class Fit(NamedTuple):
    arm: MeasuredArm
    coefficients: Array
    priors: Array  # the standard deviation of each group of coefficients
    surprises: Array  # each row's miss, had it been left out, as a multiple of the typical one

    def offsets(self, basis: Basis) -> Array:
        """(rows, dof), for the rows of the basis."""
        joints = np.eye(basis.blank.weights.shape[1])[basis.joints]
        return (basis.values * self.coefficients) @ joints


def _lengths(misses: Array) -> Array:
    """(rows, 1 or 2): of the position's miss, and of the orientation's."""
    return np.linalg.norm(misses.reshape(len(misses), -1, 3), axis=2)


def _typical(lengths: Array) -> Array:
    return np.maximum(np.median(lengths, axis=0), _TYPICAL * _LEAST_NOISE)


def _geometry_prior(arm: MeasuredArm, nominal: Array) -> tuple[Array, Array]:
    """Each parameter's value, and its standard deviation."""
    values, spreads = arm.departure_from(nominal), np.tile(_LINK_PRIOR, (len(nominal), 1))
    values[[0, -1]], spreads[[0, -1]] = 0, _END_STRIDE
    return values.ravel(), spreads.ravel()


def _covariance(gram: Array, spreads: Array) -> Array:
    scales = np.outer(spreads, spreads)
    factor = scipy.linalg.cho_factor(gram * scales + np.eye(len(gram)))
    return scipy.linalg.cho_solve(factor, np.eye(len(gram))) * scales


def fit_geometry(arm: MeasuredArm, nominal: Array, data: Measurements) -> tuple[MeasuredArm, Array]:
    """The arm, and each row's miss as a multiple of the typical one. Wild rows hardly count."""
    for _ in range(_GEOMETRY_STEPS):
        misses = arm.misses(data)
        lengths = _lengths(misses)
        surprises = (lengths / _typical(lengths)).max(axis=1)
        weights = _TYPICAL / np.outer(np.hypot(1, surprises / _DOUBT), _typical(lengths).repeat(3))
        slopes = (arm.by_geometry(data.q, data.size) * weights[..., None]).reshape(misses.size, -1)
        values, spreads = _geometry_prior(arm, nominal)
        pull = slopes.T @ (misses * weights).ravel() - values / spreads**2
        step = _covariance(slopes.T @ slopes, spreads) @ pull
        arm = arm.moved(step)
        if np.abs(step).max() < 1e-7:
            break
    return arm, surprises


def fit_network(start: Fit, nominal: Array, data: Measurements, basis: Basis, used: Mask) -> Fit:
    """Fit the network to the `used` rows, while the geometry gives back what it had absorbed.

    The priors and the noise are those that make the measurements likeliest (MacKay's evidence),
    which switches off the groups of terms that the arm does not need.
    """
    fit, shapes, parts = start, 6 * len(nominal), data.size // 3
    for _ in range(_NETWORK_STEPS):
        offsets = fit.offsets(basis)
        misses, true = fit.arm.misses(data, offsets), data.q + offsets
        by_terms = fit.arm.by_joints(true, data.size)[..., basis.joints] * basis.values[:, None]
        slopes = np.concatenate([fit.arm.by_geometry(true, data.size), by_terms], axis=2)
        values, spreads = _geometry_prior(fit.arm, nominal)
        values = np.append(values, fit.coefficients)
        # In the linear model, the targets of the parameters themselves: one set a part of a pose.
        blocks = [block.reshape(-1, len(values)) for block in np.split(slopes[used], parts, axis=1)]
        wanted = [t.ravel() for t in np.split((misses + slopes @ values)[used], parts, axis=1)]
        noise = _typical(_lengths(misses[used])) / _TYPICAL
        solution, covariance, priors, noise = _most_evident(
            blocks, wanted, spreads, basis, fit.priors, noise
        )
        step = solution - values
        fit = Fit(fit.arm.moved(step[:shapes]), solution[shapes:], priors, fit.surprises)

    # A row that was used has drawn the model toward itself; one that was not meets its doubt.
    scale = noise.repeat(3)
    left, slopes = (misses - slopes @ step) / scale, slopes / scale[:, None]
    leverage = slopes @ covariance @ slopes.swapaxes(1, 2)
    scatter = np.eye(data.size) * (1 + 1e-9) + np.where(used, -1, 1)[:, None, None] * leverage
    squares = (left * np.linalg.solve(scatter, left[..., None])[..., 0]).sum(axis=1)
    lengths = np.sqrt(np.abs(squares))
    return fit._replace(surprises=lengths / max(np.median(lengths), 1.0))


def unfitted(arm: MeasuredArm, basis: Basis) -> Fit:
    priors = np.full(basis.groups.max() + 1, _FIRST_PRIOR)
    return Fit(arm, np.zeros(len(basis.groups)), priors, np.zeros(len(basis.values)))


def _most_evident(
    blocks: list[Array],
    wanted: list[Array],
    fixed: Array,
    basis: Basis,
    priors: Array,
    noise: Array,
) -> tuple[Array, Array, Array, Array]:
    """The parameters, their covariance, the groups' priors and each block's noise."""
    grams = [block.T @ block for block in blocks]
    pulls = [block.T @ target for block, target in zip(blocks, wanted)]
    for left in range(_EVIDENCE_ROUNDS, -1, -1):
        spreads = np.append(fixed, priors[basis.groups])
        covariance = _covariance(np.tensordot(noise**-2, grams, 1), spreads)
        solution = covariance @ (noise**-2 @ pulls)
        if not left:
            break
        settled = np.maximum(1 - np.diag(covariance) / spreads**2, 1e-12)[len(fixed) :]
        squares = np.bincount(basis.groups, solution[len(fixed) :] ** 2)
        priors = np.sqrt(squares / np.bincount(basis.groups, settled)).clip(*_PRIOR_RANGE)
        variances = [
            np.sum((target - block @ solution) ** 2)
            / max(len(target) - np.sum(covariance * gram) / spread**2, 1)
            for block, target, gram, spread in zip(blocks, wanted, grams, noise)
        ]
        noise = np.maximum(np.sqrt(variances), _LEAST_NOISE)
    return solution, covariance, priors, noise

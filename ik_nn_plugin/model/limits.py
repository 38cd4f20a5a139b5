"""Joint limits, and which of them are only estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..errors import Error, UnknownName
from ..inputs import Array, RowName, floats, name_of
from .urdf import Joint

RATES = ("velocity", "acceleration", "jerk", "effort")
KINDS = ("lower", "upper", *RATES)
LOWER, UPPER, VELOCITY, ACCELERATION, JERK, EFFORT = range(len(KINDS))  # rows of `table`


@dataclass(frozen=True, eq=False)
class Limits:
    """One value a joint in SI units, infinite where unknown. The arrays are read-only."""

    joint_names: tuple[str, ...]
    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    jerk: Array
    effort: Array
    estimates: frozenset[str] = frozenset()  # the kinds that no maker has published

    def __post_init__(self) -> None:
        for kind in KINDS:
            getattr(self, kind).flags.writeable = False
        for j, name in enumerate(self.joint_names):
            lower, upper = self.lower[j], self.upper[j]
            if not (lower <= upper and lower < np.inf and upper > -np.inf):
                raise Error(f"The position limits of {name}, {lower:g} to {upper:g}, are no range.")
            for kind in RATES:
                if not (value := getattr(self, kind)[j]) > 0:
                    raise Error(f"The {kind} limit of {name} must be above 0, not {value:g}.")

    @cached_property
    def table(self) -> Array:
        """A row for each of KINDS, for the kernels."""
        return np.array([getattr(self, kind) for kind in KINDS])

    @cached_property
    def known(self) -> frozenset[str]:
        """The kinds that some joint has."""
        return frozenset(kind for kind in KINDS if np.isfinite(getattr(self, kind)).any())

    @cached_property
    def complete(self) -> frozenset[str]:
        """The kinds that every joint has."""
        return frozenset(kind for kind in KINDS if np.isfinite(getattr(self, kind)).all())

    def changed(self, **changes: ArrayLike) -> "Limits":
        """A copy with a scalar, or one value a joint, for each kind given."""
        dof = len(self.joint_names)
        arrays = {}
        for kind, values in changes.items():
            if kind not in KINDS:
                raise UnknownName("limit", kind, KINDS)
            array = floats(values, f"The {kind} limit")
            if array.shape not in ((), (dof,)):
                raise Error(f"The {kind} limit must be one number or {dof}, not {array.shape}.")
            arrays[kind] = np.full(dof, array)
        return replace(self, estimates=self.estimates.difference(changes), **arrays)  # type: ignore[arg-type]

    def require_inside(self, q: Array, name: RowName) -> None:
        """Refuse (n, dof) positions outside the limits."""
        for row, j in np.argwhere((q < self.lower) | (q > self.upper))[:1]:
            raise Error(
                f"{name_of(row, name)} has {self.joint_names[j]} at {q[row, j]:.9g}, outside its "
                f"limits of {self.lower[j]:.9g} to {self.upper[j]:.9g} (radians or metres)."
            )


def urdf_limits(joints: Sequence[Joint]) -> Limits:
    """The limits of the driving joints, narrowed so that their mimic joints keep theirs too."""
    names = [joint.name for joint in joints if joint.leader is None]
    lower = np.full(len(names), -np.inf)
    upper, velocity, acceleration, jerk, effort = np.full((5, len(names)), np.inf)
    for joint in joints:
        j = names.index(joint.leader or joint.name)
        if joint.leader is None:
            effort[j] = joint.effort
        if joint.multiplier:
            ends = (np.array([joint.lower, joint.upper]) - joint.offset) / joint.multiplier
            low, high = ends if joint.multiplier > 0 else ends[::-1]
            lower[j], upper[j] = max(lower[j], low), min(upper[j], high)
            velocity[j] = min(velocity[j], joint.velocity / abs(joint.multiplier))
    return Limits(tuple(names), lower, upper, velocity, acceleration, jerk, effort)

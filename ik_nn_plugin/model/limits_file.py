"""MoveIt's joint_limits.yaml, with two sections of our own: `drives` and `estimates`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, number
from .dynamics import DRIVE_KEYS
from .limits import KINDS, RATES, Limits
from .yaml_file import entries, read_yaml, settings

_SECTIONS = (
    "joint_limits",
    "drives",
    "estimates",
    # MoveIt's clients read these; our scaling factors come with each request.
    "default_velocity_scaling_factor",
    "default_acceleration_scaling_factor",
    "cartesian_limits",
)
_JOINT_KEYS = (
    "has_position_limits",
    "min_position",
    "max_position",
    *(key for kind in (*RATES, "deceleration") for key in (f"has_{kind}_limits", f"max_{kind}")),
    "angle_wraparound",
)


def read_limits_file(
    path: Path, limits: Limits, drives: Array, all_joints: Collection[str]
) -> tuple[Limits, Array]:
    """`limits` and `drives` with the file's values. It may name joints outside the arm."""
    sections = settings(read_yaml(path), str(path), _SECTIONS)
    if not sections.get("joint_limits") and not sections.get("drives"):
        raise Error(f"{path} has no joint_limits section.")

    def joints_in(section: str, keys: Collection[str]) -> Iterator[tuple[int, dict[str, Any], str]]:
        for name, data in entries(sections.get(section), f"{path}, {section}").items():
            if name not in all_joints:
                raise UnknownName(f"joint in {path}:", name, limits.joint_names)
            if name in limits.joint_names:
                where = f"{path}, {name}"
                yield limits.joint_names.index(name), settings(data, where, keys), where

    values = {kind: getattr(limits, kind).copy() for kind in KINDS}
    changed = set()
    for j, data, where in joints_in("joint_limits", _JOINT_KEYS):
        for kind, value in _joint_limits(data, where).items():
            values[kind][j] = value
            changed.add(kind)
    drives = drives.copy()
    for j, data, where in joints_in("drives", DRIVE_KEYS):
        for key, value in data.items():
            drives[j, DRIVE_KEYS.index(key)] = abs(number(value, f"{where}: {key}"))

    estimates = sections.get("estimates") or []
    if not isinstance(estimates, list) or not all(kind in KINDS for kind in estimates):
        raise Error(f"{path}: estimates must be a list of some of {', '.join(KINDS)}.")
    # A kind stays an estimate until every joint has a value of the user's.
    renewed = {kind for kind in changed if np.all(values[kind] != getattr(limits, kind))}
    marks = (limits.estimates - renewed) | frozenset(estimates)
    return replace(limits.changed(**values), estimates=marks), drives


def _joint_limits(data: dict[str, Any], where: str) -> dict[str, float]:
    """A value counts unless its flag is false. A false flag leaves the URDF's limit in force."""
    found = {}
    for kind, key in (("lower", "min_position"), ("upper", "max_position")):
        if key in data:
            found[kind] = number(data[key], f"{where}: {key}")
    for kind in (*RATES, "deceleration"):
        flag = data.get(f"has_{kind}_limits", f"max_{kind}" in data)
        if not isinstance(flag, int):
            raise Error(f"{where}: has_{kind}_limits must be true or false.")
        if flag and f"max_{kind}" in data:
            found[kind] = number(data[f"max_{kind}"], f"{where}: max_{kind}")
    if "deceleration" in found:  # Pilz writes it as a negative number
        braking = abs(found.pop("deceleration"))
        found["acceleration"] = min(braking, found.get("acceleration", braking))
    return found

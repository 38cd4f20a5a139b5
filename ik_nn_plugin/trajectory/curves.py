"""The TCP's path through poses: lines, arcs and splines, with blended corners and leads."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, RotationSpline

from ..errors import Error, UnknownName
from ..inputs import Array, Indices, finite, number
from ..model.poses import gaps, halfway, turns
from .interpolation import subdivided
from .smoothing import MAX_WAYPOINTS

MOVES = ("line", "via", "spline")
_REPEAT = 1e-9  # metres or radians between poses that are one

Curve = Callable[[Array], Array]  # from parameters to (n, 4, 4) poses


class ToolPath(NamedTuple):
    """Poses so close together that straight lines between them are the path."""

    poses: Array
    rows: Indices  # the given pose that each leads to

    @property
    def distances(self) -> Array:
        """Metres along the path to each pose."""
        return np.append(
            0, np.cumsum(np.linalg.norm(np.diff(self.poses[:, :3, 3], axis=0), axis=1))
        )


def tool_path(
    poses: Array, moves: str | Sequence[str], blend: ArrayLike, sag: tuple[float, float]
) -> ToolPath:
    """`sag` is how far a chord may be from its curve, in metres and radians."""
    kinds = [moves] * len(poses) if isinstance(moves, str) else list(moves)
    for kind in set(kinds) - set(MOVES):
        raise UnknownName("move", kind, MOVES)
    radii = finite(blend, "blend", (), (len(poses),)) + np.zeros(len(poses))
    if len(kinds) != len(poses) or radii.min() < 0:
        raise Error("Give one move, and one blend radius of 0 or more, for all poses or for each.")

    parts, corners, first = [ToolPath(poses[:1], np.zeros(1, np.int64))], [0], 0
    while first < len(poses) - 1:
        last = first + 1
        if kinds[last] == "via":
            last += 1
            if last == len(poses) or kinds[last] != "line":
                raise Error(
                    f"Pose {last - 1} is an arc's via, so the next must be its end, a line."
                )
        while kinds[last] == "spline" and kinds[last + 1 : last + 2] == ["spline"]:
            last += 1
        if last == first + 1:
            parts.append(ToolPath(poses[last : last + 1], np.array([last])))
        else:
            keys, curve = (_arc if kinds[last] == "line" else _spline)(
                poses[first : last + 1], first
            )
            at = _sampled(curve, np.unique(keys), sag)[1:]
            parts.append(ToolPath(curve(at), first + np.searchsorted(keys, at)))
        corners.append(first := last)
    path = ToolPath(*map(np.concatenate, zip(*parts)))
    joints = np.cumsum([len(part.rows) for part in parts]) - 1
    return _blended(path, joints, radii[corners], sag) if radii.any() else path


def with_leads(path: ToolPath, lead_in: float, lead_out: float) -> ToolPath:
    """Straight runs along the path's direction at each end, with its orientation there."""
    poses, rows = path
    for end, (name, length) in enumerate((("lead_in", lead_in), ("lead_out", lead_out))):
        if number(length, f"{name}, in metres,", above=-1e-12, at_most=10):
            edge = poses[-end].copy()
            away = edge[:3, 3] - poses[:: 1 - 2 * end, :3, 3]
            moved = np.linalg.norm(away, axis=1) > 1e-7
            if not moved.any():
                raise Error(f"{name} needs a path along which the TCP moves.")
            edge[:3, 3] += length * away[moved][0] / np.linalg.norm(away[moved][0])
            place = end * len(poses)
            poses, rows = np.insert(poses, place, edge, axis=0), np.insert(rows, place, rows[-end])
    return ToolPath(poses, rows)


def _poses(positions: Array, rotations: Rotation) -> Array:
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotations.as_matrix(), positions
    return poses


def _arc(poses: Array, first: int) -> tuple[Array, Curve]:
    """The circle through three poses. The tool turns with it, if that suits them better."""
    start, via, end = poses[:, :3, 3]
    a, b = via - start, end - start
    normal = np.cross(a, b)
    if np.linalg.norm(normal) <= 1e-6 * np.linalg.norm(a) * np.linalg.norm(b) + _REPEAT**2:
        raise Error(
            f"Poses {first} to {first + 2} are in line, so they make no arc. A circle takes two."
        )
    centre = start + np.cross((a @ a) * b - (b @ b) * a, normal) / (2 * normal @ normal)
    axis, spokes = normal / np.linalg.norm(normal), poses[:, :3, 3] - centre
    angles = (
        np.arctan2(np.cross(spokes[0], spokes) @ axis, spokes @ spokes[0]) % (2 * np.pi) * (0, 1, 1)
    )

    def around(at: Array) -> Rotation:
        return Rotation.from_rotvec(np.outer(at, axis))

    fixed = Rotation.from_matrix(poses[:, :3, :3])
    options = fixed, around(-angles) * fixed
    carried = int(np.argmin([(keys[:-1].inv() * keys[1:]).magnitude().sum() for keys in options]))
    rest = RotationSpline(angles, options[carried])
    return angles, lambda at: _poses(
        centre + around(at).apply(spokes[0]), around(carried * at) * rest(at)
    )


def _spline(poses: Array, first: int) -> tuple[Array, Curve]:
    steps, angles = gaps(poses[:-1], poses[1:])
    for k in np.flatnonzero((steps < _REPEAT) & (angles > 1e-6))[:1]:
        raise Error(
            f"A spline cannot turn the tool on the spot, as pose {first + k + 1} does. Use a line."
        )
    keys, distinct = (
        np.append(0, np.cumsum(steps * (steps >= _REPEAT))),
        np.append(True, steps >= _REPEAT),
    )
    if distinct.sum() < 2:
        return np.linspace(0, 1, len(poses)), lambda at: np.repeat(poses[:1], len(at), axis=0)
    position = CubicSpline(keys[distinct], poses[distinct, :3, 3])
    rotation = RotationSpline(keys[distinct], Rotation.from_matrix(poses[distinct, :3, :3]))
    return keys, lambda at: _poses(position(at), rotation(at))


def _sampled(curve: Curve, keys: Array, sag: tuple[float, float]) -> Array:
    """Parameters, halved until each chord is near the curve. An S-bend cannot hide from four."""
    at = subdivided(keys, 4)
    while len(at) <= MAX_WAYPOINTS:
        poses, middles = curve(at), (at[:-1] + at[1:]) / 2
        distance, angle = gaps(curve(middles), halfway(poses[:-1], poses[1:]))
        coarse = (distance > sag[0]) | (angle > sag[1])
        if not coarse.any():
            return at
        at = np.union1d(at, middles[coarse])
    raise Error("The tolerance is too small for the length of this path. Raise it.")


def _blended(path: ToolPath, joints: Indices, radii: Array, sag: tuple[float, float]) -> ToolPath:
    """Round each corner from a radius before it to one after; at most half its shorter side."""
    along, parts, done = path.distances, [], 0
    sides = np.diff(along[joints])
    reaches = np.minimum(radii[1:-1], np.minimum(sides[:-1], sides[1:]) / 2)
    for corner, reach in zip(joints[1:-1][reaches > _REPEAT], reaches[reaches > _REPEAT]):
        curve = _corner(path.poses, along, corner, reach)
        at = _sampled(curve, np.array([0.0, 0.5, 1.0]), sag)
        kept = slice(done, max(np.searchsorted(along, along[corner] - reach + _REPEAT), done))
        done = int(np.searchsorted(along, along[corner] + reach - _REPEAT))
        parts += [
            (path.poses[kept], path.rows[kept]),
            (curve(at), np.full(len(at), path.rows[corner])),
        ]
    return ToolPath(*map(np.concatenate, zip(*parts, (path.poses[done:], path.rows[done:]))))


def _corner(poses: Array, along: Array, corner: int, reach: float) -> Curve:
    """The way in slows to rest as the way out starts; their sum has continuous curvature."""

    def pose_at(distance: Array) -> Array:
        k = np.clip(np.searchsorted(along, distance) - 1, 0, len(along) - 2)
        share = ((distance - along[k]) / np.maximum(along[k + 1] - along[k], 1e-300))[:, None]
        position = poses[k, :3, 3] + share * (poses[k + 1] - poses[k])[:, :3, 3]
        turn = Rotation.from_rotvec(share * turns(poses[k], poses[k + 1]))
        return _poses(position, Rotation.from_matrix(poses[k, :3, :3]) * turn)

    def curve(u: Array) -> Array:
        way_in, way_out = (
            pose_at(along[corner] + s * reach * v**3 * (2 - v)) for s, v in ((-1, 1 - u), (1, u))
        )
        blend = way_in + way_out - poses[corner]
        blend[:, :3, :3] = way_in[:, :3, :3] @ poses[corner, :3, :3].T @ way_out[:, :3, :3]
        return blend

    return curve

"""Shapes as triangles: mesh files, users' arrays, and primitives."""

import io
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from ..errors import Error, UnknownName
from ..inputs import Array, finite, read_bytes
from .packages import package_folders
from .parts import SIZE_NAMES, Mesh, Shape
from .poses import rigid_pose

MAX_TRIANGLES, MAX_MEGABYTES = 2_000_000, 200
MAX_SIZE, MAX_MESH_SIZE = 1000.0, 50.0  # metres; anything larger is in millimetres
FORMATS = ("stl", "obj", "dae", "ply", "off", "glb")
_SIDES = 32


def make_mesh(vertices: ArrayLike, triangles: ArrayLike, name: str) -> Mesh:
    points = finite(vertices, f"The vertices of {name}", (-1, 3))
    corners = finite(triangles, f"The triangles of {name}", (-1, 3))
    if not 0 < len(corners) <= MAX_TRIANGLES:
        raise Error(f"{name} must have 1 to {MAX_TRIANGLES:,} triangles, not {len(corners):,}.")
    if corners.min() < 0 or corners.max() >= len(points) or np.any(corners % 1):
        raise Error(f"The triangles of {name} must number its vertices, 0 to {len(points) - 1}.")
    return Mesh(points.copy(), corners.astype(np.int64))


def solid(shape: Shape, name: str, folder: Path | None = None) -> Shape:
    """`shape`, checked, and with its mesh file read. Relative paths start at `folder`."""
    if not isinstance(shape, Shape):
        raise Error(f"The shapes of {name} must be ik.Shape, not {type(shape).__name__}.")
    if shape.kind not in (*SIZE_NAMES, "mesh"):
        raise UnknownName(f"shape of {name}:", shape.kind, [*SIZE_NAMES, "mesh"])
    count = {"sphere": 1, "cylinder": 2}.get(shape.kind, 3)
    size = finite(shape.size, f"The size of {name}'s {shape.kind}", (count,)).tolist()
    mesh, extent = shape.mesh, max(size)
    if shape.kind == "mesh":
        mesh = mesh or _read_mesh(*_find_mesh(shape.file, name, folder))
        extent = np.abs(mesh.vertices * size).max()
    elif min(size) < 0:
        raise Error(f"The size of {name}'s {shape.kind} must not be negative, but is {size}.")
    if extent > (MAX_SIZE if mesh is None else MAX_MESH_SIZE):
        raise Error(f"The {shape.kind} of {name} measures {extent:g} m. Scale it to be in metres.")
    pose = rigid_pose(shape.pose, f"The pose of {name}")
    return replace(shape, size=tuple(size), pose=pose, mesh=mesh)


def _find_mesh(address: str, name: str, folder: Path | None) -> tuple[Path, int]:
    """The file, and when it was changed."""
    for path in _places(address, folder):
        if os.path.isfile(path):
            return path.resolve(), path.stat().st_mtime_ns
    advice = "Source its package's workspace, or put the package beside the URDF."
    raise Error(
        f"The mesh of {name}, '{address}', was not found. "
        + (advice if address.startswith("package://") else "Check the path.")
    )


def _places(address: str, folder: Path | None) -> Iterator[Path]:
    if address.startswith("package://"):
        package, _, rest = address.removeprefix("package://").partition("/")
        yield from (home / rest for home in package_folders(package, folder))
    else:
        yield (folder or Path()) / os.path.expanduser(address.removeprefix("file://"))


@lru_cache(maxsize=32)
def _read_mesh(path: Path, changed: int) -> Mesh:
    import trimesh

    kind = path.suffix[1:].lower()
    if kind not in FORMATS:
        raise UnknownName(f"mesh format of {path}:", kind, FORMATS)
    content = io.BytesIO(read_bytes(path, MAX_MEGABYTES))
    try:
        scene = trimesh.load_scene(content, kind, process=False, skip_materials=True)
        unit = trimesh.units.unit_conversion(scene.units, "meters") if scene.units else 1.0
        corners = unit * scene.triangles.reshape(-1, 3)
    except Exception as error:  # each format's reader has errors of its own
        raise Error(f"Cannot read triangles from {path}: {error}") from None
    return make_mesh(corners, np.arange(len(corners)).reshape(-1, 3), str(path))


def surface(shape: Shape) -> Mesh:
    """In the shape's own frame. A cylinder's is a prism around it; a sphere's is for drawing."""
    if shape.mesh is not None:
        return Mesh(shape.mesh.vertices * shape.size, shape.mesh.triangles)
    points = _outline(shape.kind, np.maximum(shape.size, 1e-6))
    triangles = ConvexHull(points).simplices.astype(np.int64)
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return Mesh(points, triangles)


def _outline(kind: str, size: Array) -> Array:
    if kind == "box":
        return np.array(list(product((-0.5, 0.5), repeat=3))) * size
    radius = size[0] / np.cos(np.pi / _SIDES)
    if kind == "cylinder":
        rings = [(radius, -size[1] / 2), (radius, size[1] / 2)]
    else:
        rings = [(radius * np.cos(a), radius * np.sin(a)) for a in np.linspace(-1.4, 1.4, 9)]
    around = np.arange(_SIDES) * 2 * np.pi / _SIDES
    return np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in rings for a in around])

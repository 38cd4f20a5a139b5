"""The model file: safetensors, which holds only numbers and text. See docs/networks.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ..errors import Error
from ..inputs import Array, finite
from ..model.layout import Layout
from ..model.poses import rigid_pose
from ..outputs import write_atomically
from .encoding import EXPERTS
from .experts import SHAPES, Weights

FORMAT, VERSION = "ik_nn_plugin.network", 1
MAX_MEGABYTES = 500

Contents = tuple[str, str, Layout, Array, Array, tuple[Weights, ...]]


def write_model(
    path: Path,
    kind: str,
    robot_name: str,
    layout: Layout,
    lower: Array,
    upper: Array,
    experts: Sequence[Weights],
) -> None:
    tensors = {
        "layout.base": layout.base,
        "layout.tool": layout.tool,
        "layout.lengths": layout.lengths,
        "layout.zeros": layout.zeros,
        "layout.signs": layout.signs,
        "lower": lower,
        "upper": upper,
        **{f"expert{k}.{name}": e[name] for k, e in enumerate(experts) for name in e},
    }
    metadata = {"format": FORMAT, "version": str(VERSION), "kind": kind, "robot": robot_name}
    contiguous = {name: np.ascontiguousarray(value) for name, value in tensors.items()}
    write_atomically(path, safetensors.numpy.save(contiguous, metadata))


def read_model(path: Path) -> Contents:
    """What `write_model` was given."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise Error(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise Error(f"{path} is not a network of ik_nn_plugin. Make one with ik-nn train.")
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise Error(f"Cannot read {path} as a safetensors file: {error}") from None
    if metadata.get("version") != str(VERSION) or metadata.get("kind") not in SHAPES:
        raise Error(f"{path} comes from a newer release of ik_nn_plugin. Upgrade to load it.")
    try:
        return _unpack(metadata, tensors)
    except KeyError as error:
        raise Error(f"{path} is damaged: it has no {error}.") from None
    except Error as error:
        raise Error(f"{path} is damaged: {error}") from None


def _unpack(metadata: Mapping[str, str], tensors: Mapping[str, Array]) -> Contents:
    kind = metadata["kind"]
    lengths, zeros, signs, lower, upper = (
        finite(tensors[name], name, (6,))
        for name in ("layout.lengths", "layout.zeros", "layout.signs", "lower", "upper")
    )
    for name in ("layout.base", "layout.tool"):
        rigid_pose(tensors[name], name)
    shoulder, sideways, upper_arm, forearm, real, imaginary = lengths.tolist()
    arm = (shoulder, sideways, upper_arm, forearm, complex(real, imaginary))
    layout = Layout(True, tensors["layout.base"], *arm, zeros, signs, tensors["layout.tool"])
    count = max(1, sum(f"expert{k}.bias" in tensors for k in range(EXPERTS)))
    experts = tuple(_expert(kind, tensors, f"expert{k}.") for k in range(count))
    return kind, metadata["robot"], layout, lower, upper, experts


def _expert(kind: str, tensors: Mapping[str, Array], prefix: str) -> Weights:
    sizes: dict[str, int] = {}
    expert = {}
    for name, pattern in SHAPES[kind].items():
        tensor = tensors[prefix + name]
        found = (*tensor.shape, 1, 1)
        shape = (
            sizes.setdefault(p, n) if isinstance(p, str) else p for p, n in zip(pattern, found)
        )
        expert[name] = finite(tensor, prefix + name, tuple(shape))
    return expert

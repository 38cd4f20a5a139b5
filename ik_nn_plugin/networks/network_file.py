"""What a network consists of, and its file. docs/networks.md describes the format."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, finite
from ..model.chain import require_chain
from ..model.layout import Layout
from ..model.poses import rigid_pose
from ..model.stored import FileFormat, Tensors, Texts, shaped
from .encoding import EULER, INPUTS, NAMES, WRIST, learnt_joints
from .experts import MOST_VALUES, SHAPES, Weights, join
from .fingerprint import Fingerprint, of_layout

FORMAT = FileFormat("network", 2, "ik-nn train")
LAYERS = {"rbf": "rbf", "lmbp": "lmbp", "parallel-rbf": "rbf"}  # of each kind of network
KINDS = tuple(LAYERS)
WRIST_EXPERTS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    kind: str
    robot_name: str
    encoding: int
    fingerprint: Fingerprint  # the arm, and the tool, that it was trained with
    lower: Array  # the box of joint values that it was trained on
    upper: Array
    weights: Weights
    patches: Array = field(default_factory=lambda: np.empty((0, 0, 0)))  # as in Proposer
    gates: Array = field(default_factory=lambda: np.empty((0, 0, 0)))  # (experts, i, 1 + i)


def write_network(path: Path, network: Contents) -> None:
    texts = {"kind": network.kind, "robot": network.robot_name, "encoding": NAMES[network.encoding]}
    tensors = {
        **{f"fingerprint.{name}": part for name, part in network.fingerprint._asdict().items()},
        **{"lower": network.lower, "upper": network.upper, **network.weights},
        **({"patches": network.patches, "gates": network.gates} if len(network.patches) else {}),
    }
    FORMAT.write(path, texts, tensors)


def read_network(path: Path) -> Contents:
    return FORMAT.read(path, _unpack)


def _unpack(texts: Texts, tensors: Tensors) -> Contents:
    """Kernels do not check their indices, so every size is checked here."""
    if (kind := texts["kind"]) not in KINDS:
        raise UnknownName("kind of network", kind, KINDS)
    if texts["version"] == "1":
        texts, tensors = {**texts, "encoding": NAMES[WRIST]}, _from_version_1(kind, tensors)
    if texts["encoding"] not in NAMES:
        raise UnknownName("encoding", texts["encoding"], NAMES)
    encoding = NAMES.index(texts["encoding"])

    sizes = {"i": INPUTS[encoding], "b": INPUTS[encoding] + 1, "2": 2, "c": 16}
    sizes |= {WRIST: {"d": 6, "r": 7, "o": 6}, EULER: {"d": 6, "e": 2, "o": 3}}.get(encoding, {})
    arm = shaped(tensors, {"lower": "d", "upper": "d", "fingerprint.chain": "rc"}, sizes)
    lower, upper, chain = arm.values()
    require_chain(chain, sizes["d"])
    base, tool = (rigid_pose(tensors[f"fingerprint.{end}"], end) for end in ("base", "tool"))

    sizes.setdefault("o", len(learnt_joints(encoding, sizes["d"])))
    weights = shaped(tensors, SHAPES[LAYERS[kind]], sizes)
    if (
        sizes.get("u", 0) > MOST_VALUES
        or not sizes["o"]
        or (encoding == WRIST and sizes["e"] > WRIST_EXPERTS)
    ):
        raise Error("its layers are of sizes that no training gives.")
    patched = encoding not in (WRIST, EULER)
    extras = shaped(tensors, {"patches": "e2o", "gates": "eib"} if patched else {}, sizes)
    trained = Fingerprint(chain, base, tool)
    return Contents(kind, texts["robot"], encoding, trained, lower, upper, weights, **extras)


def _from_version_1(kind: str, tensors: Tensors) -> Tensors:
    """It held a `Layout` in place of the fingerprint, and each expert's weights apart."""
    lengths, zeros, signs = (
        finite(tensors[name], name, (6,))
        for name in ("layout.lengths", "layout.zeros", "layout.signs")
    )
    shoulder, sideways, upper_arm, forearm, real, imaginary = lengths.tolist()
    arm = (shoulder, sideways, upper_arm, forearm, complex(real, imaginary))
    layout = Layout(True, tensors["layout.base"], *arm, zeros, signs, tensors["layout.tool"])
    shapes, experts = SHAPES[LAYERS[kind]], []
    for k in range(max(1, sum(f"expert{k}.bias" in tensors for k in range(WRIST_EXPERTS)))):
        own = {f"expert{k}.{name}": letters[1:] for name, letters in shapes.items()}
        weights = shaped(tensors, own, {"i": INPUTS[WRIST], "o": 6}).values()
        experts.append({name: value[None] for name, value in zip(shapes, weights)})
    parts = {f"fingerprint.{name}": part for name, part in of_layout(layout)._asdict().items()}
    return {**tensors, **parts, **join(experts)}

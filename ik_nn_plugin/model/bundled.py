"""Where the files of the bundled robots are."""

from pathlib import Path

NAMES = ("irb140", "mz04", "puma560")
_DATA = Path(__file__).parent.parent / "data"


def urdf_path(name: str) -> Path:
    return _DATA / "urdf" / f"{name}.urdf"


def limits_path(name: str) -> Path:
    return _DATA / "config" / name / "joint_limits.yaml"


def network_paths(kind: str) -> list[Path]:
    return sorted(_DATA.glob(f"config/*/{kind}.safetensors"))

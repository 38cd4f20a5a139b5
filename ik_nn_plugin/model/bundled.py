"""Where the files of the bundled robots are."""

from pathlib import Path

NAMES = ("irb140", "mz04", "puma560")
_DATA = Path(__file__).parent.parent / "data"
CONFIG = _DATA / "config"


def urdf_path(name: str) -> Path:
    return _DATA / "urdf" / f"{name}.urdf"


def limits_path(name: str) -> Path:
    return CONFIG / name / "joint_limits.yaml"


def network_paths(kind: str) -> list[Path]:
    return sorted(CONFIG.glob(f"*/{kind}.safetensors"))

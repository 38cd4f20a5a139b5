"""Exact inverse kinematics and time-optimal trajectories for industrial arms.

Each public name is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    Cancelled,
    Collision,
    Contact,
    Error,
    GoalCollides,
    NoPlan,
    NoSolution,
    OutOfTime,
    Reason,
    StartCollides,
)

if TYPE_CHECKING:
    from .files.cell import Cell
    from .kinematics.solver import IKSolver
    from .kinematics.workspace import workspace
    from .learning.calibrating import calibrate
    from .learning.training import train
    from .model.calibration import Calibration
    from .model.parts import Shape
    from .model.poses import pose_from
    from .model.robot import Robot
    from .networks.network import Network
    from .planning.planner import Planner
    from .planning.scene import Scene
    from .planning.upright import Upright
    from .trajectory.check import PeakUse, peak_use
    from .trajectory.process import trace
    from .trajectory.retiming import retime
    from .trajectory.smoothing import smooth
    from .trajectory.tool_paths import line_path
    from .trajectory.trajectory import Trajectory

__all__ = [
    "Calibration",
    "Cancelled",
    "Cell",
    "Collision",
    "Contact",
    "Error",
    "GoalCollides",
    "IKSolver",
    "Network",
    "NoPlan",
    "NoSolution",
    "OutOfTime",
    "PeakUse",
    "Planner",
    "Reason",
    "Robot",
    "Scene",
    "Shape",
    "StartCollides",
    "Trajectory",
    "Upright",
    "calibrate",
    "line_path",
    "peak_use",
    "pose_from",
    "retime",
    "smooth",
    "trace",
    "train",
    "workspace",
]

_HOMES = {
    "Cell": "files.cell",
    "IKSolver": "kinematics.solver",
    "workspace": "kinematics.workspace",
    "calibrate": "learning.calibrating",
    "train": "learning.training",
    "Calibration": "model.calibration",
    "Shape": "model.parts",
    "pose_from": "model.poses",
    "Robot": "model.robot",
    "Network": "networks.network",
    "Planner": "planning.planner",
    "Scene": "planning.scene",
    "Upright": "planning.upright",
    "PeakUse": "trajectory.check",
    "peak_use": "trajectory.check",
    "trace": "trajectory.process",
    "retime": "trajectory.retiming",
    "smooth": "trajectory.smoothing",
    "line_path": "trajectory.tool_paths",
    "Trajectory": "trajectory.trajectory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

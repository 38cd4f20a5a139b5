"""A node's IK solvers, built as requests ask for them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..files.cell import Cell
from ..inputs import Array
from ..kinematics.choice import METHODS
from ..kinematics.solver import IKSolver
from ..model.poses import poses_from_rows, rows_from_poses
from ..model.robot import Robot
from ..networks.network import Network
from ..networks.network_file import LAYERS
from .kernels import load_kernels
from .robot_node import RobotNode

MAX_SOLVERS = 64


class Solvers:
    def __init__(self, node: RobotNode) -> None:
        self._node = node
        self._default = node.text("method", "auto", f"The default IK method: {', '.join(METHODS)}.")
        self._file = node.text("network", "", "A network from `ik-nn train`. Empty: a bundled one.")
        self._weights = node.setting(
            "weights", None, "A weight a joint, to rank answers. Unset: 1."
        )
        self._network: Network | None = None
        self._cached = lru_cache(MAX_SOLVERS)(self._build)

    def prepare(self, cell: Cell) -> None:
        self._network = Network.load(self._file) if self._file else None
        load_kernels(_compile_kernels)
        # Which kernels the default method needs depends on the arm.
        solver = self._build(cell.robot, self._default, "", "", ())
        solver.solve_batch(cell.robot.fk([np.clip(0.1, *cell.robot.limits.table[:2])]))

    def get(self, request: Any, robot: Robot | None = None) -> IKSolver:
        """For a request's method, branch, free and spin_range; and its tool, if no `robot`."""
        robot, method = robot or self._node.cell.robot_with(request.tool), request.method
        spins = tuple(request.spin_range)
        return self._cached(robot, method or self._default, request.branch, request.free, spins)

    def for_frame(self, pose_frame_in_tip: Array | None, free: str = "") -> IKSolver:
        """One that puts another frame than the TCP on its poses. None is the tip's."""
        offset = b"" if pose_frame_in_tip is None else pose_frame_in_tip.tobytes()
        method = self._default if free in ("", "none") else "auto"
        return self._cached(_with_tcp(self._node.cell.robot, offset), method, "", free, ())

    def _build(
        self, robot: Robot, method: str, branch: str, free: str, spins: tuple[float, ...]
    ) -> IKSolver:
        kind = self._network.kind if self._network else ""
        suits = method in (kind, LAYERS.get(kind)) or (method == "auto" and robot.dof > 6)
        return IKSolver(
            robot,
            method,
            self._network if suits else None,
            weights=1.0 if self._weights is None else self._weights,
            free=free or "none",
            spin_range=spins or None,
            branch=branch,
        )


@lru_cache(MAX_SOLVERS)
def _with_tcp(robot: Robot, offset: bytes) -> Robot:
    tcp = np.frombuffer(offset).reshape(4, 4).copy() if offset else np.eye(4)
    return robot if np.array_equal(tcp, robot.tcp) else replace(robot, tcp=tcp)


def _compile_kernels() -> None:
    """Kernels do not depend on the robot, so any that takes each route will do."""
    robot = Robot.load("irb140")
    poses = robot.fk(np.linspace(np.zeros(6), np.full(6, 0.1), 3))
    for method in ("analytic", "numeric", "rbf"):
        IKSolver(robot, method).solve_batch(poses)
    IKSolver(robot).solve_path(poses_from_rows(rows_from_poses(poses)))
    IKSolver(robot).solve(poses[1])

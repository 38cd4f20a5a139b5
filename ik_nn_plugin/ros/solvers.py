"""A node's IK solvers, one for each tool and method."""

import numpy as np

from ..files.cell import Cell
from ..kinematics.choice import METHODS
from ..kinematics.solver import IKSolver
from ..model.robot import Robot
from ..networks.network import Network
from .robot_node import RobotNode


class Solvers:
    def __init__(self, node: RobotNode) -> None:
        self._node = node
        self._default = node.text("method", "auto", f"The default IK method: {', '.join(METHODS)}.")
        self._file = node.text("network", "", "A network from `ik-nn train`. Empty: a bundled one.")
        self._network: Network | None = None
        self._solvers: dict[tuple[str, str], IKSolver] = {}

    def prepare(self, cell: Cell) -> None:
        self._network = Network.load(self._file) if self._file else None
        self._solvers = {("", self._default): self._build(cell.robot, self._default)}
        _compile_kernels()

    def get(self, tool: str, method: str) -> IKSolver:
        robot, key = self._node.cell.robot_with(tool), (tool, method or self._default)
        if key not in self._solvers:
            self._solvers[key] = self._build(robot, key[1])
        return self._solvers[key]

    def _build(self, robot: Robot, method: str) -> IKSolver:
        suits = self._network is not None and self._network.kind == method
        return IKSolver(robot, method, self._network if suits else None)


def _compile_kernels() -> None:
    """Kernels do not depend on the robot, so any that takes each route will do."""
    robot = Robot.load("irb140")
    poses = robot.fk(np.linspace(np.zeros(6), np.full(6, 0.1), 3))
    for method in ("analytic", "numeric", "rbf"):
        IKSolver(robot, method).solve_batch(poses)
    IKSolver(robot).solve_path(poses)

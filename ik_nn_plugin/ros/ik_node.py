"""ik_node: the `solve_ik` service."""

import time

import numpy as np
from ik_nn_interfaces.msg import Outcome
from ik_nn_interfaces.srv import SolveIK

from ..errors import Error
from ..files.cell import Cell
from .messages import base_poses, flat, joint_rows, outcome_of
from .robot_node import RobotNode, run
from .solvers import Solvers

MAX_POSES = 1_000_000
MAX_SEARCHED_POSES = 10_000  # for the numeric method, which spends milliseconds on a refusal


class IKNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("ik_node")
        self._solvers = Solvers(self)
        self.find_robot()
        self.create_service(SolveIK, "solve_ik", self._serve)

    def prepare(self, cell: Cell) -> None:
        self._solvers.prepare(cell)

    def _serve(self, request: SolveIK.Request, response: SolveIK.Response) -> SolveIK.Response:
        try:
            self._solve(request, response)
            response.outcome.code = Outcome.OK
        except Exception as error:
            response.outcome = outcome_of(error, self.get_logger())
        return response

    def _solve(self, request: SolveIK.Request, response: SolveIK.Response) -> None:
        solver = self._solvers.get(request.tool, request.method)
        names = response.joint_names = solver.robot.joint_names
        most = MAX_SEARCHED_POSES if solver.method == "numeric" else MAX_POSES
        poses = base_poses(request, self.cell, most)
        if not len(poses):
            raise Error("poses is empty. Give x, y, z, qx, qy, qz, qw for each pose.")
        given = joint_rows(request.seeds, request.joint_names, names, "seeds", most)
        seeds = None if not len(given) else given[0] if len(given) == 1 else given
        solve = {
            request.NEAREST: solver.solve_batch,
            request.ALL: solver.solve_all_batch,
            request.PATH: solver.solve_path,
        }.get(request.mode)
        if solve is None:
            raise Error(f"Unknown mode {request.mode}. Choose from: NEAREST, ALL, PATH.")

        fallbacks, started = solver.fallbacks, time.perf_counter()
        answers = solve(poses, seeds).reshape(len(poses), -1, len(names))
        response.solve_time = time.perf_counter() - started
        response.fallbacks = solver.fallbacks - fallbacks
        response.branches, response.positions = answers.shape[1], flat(answers)
        for index in np.flatnonzero(np.isnan(answers[:, 0, 0]))[:1].tolist():
            raise solver.refusal(poses[index], index)


def main() -> None:
    run(IKNode)


if __name__ == "__main__":
    main()

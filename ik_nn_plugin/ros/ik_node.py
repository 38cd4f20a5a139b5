"""ik_node: the `solve_ik` service, and MoveIt's `compute_ik` and `compute_fk`."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from ik_nn_interfaces.msg import Outcome
from ik_nn_interfaces.srv import SolveIK

from ..errors import Error, NoSolution
from ..files.cell import Cell
from ..inputs import Array, whole
from ..kinematics.solver import IKSolver
from .messages import base_poses, joint_rows, outcome_of
from .neighbour import MoveGroupWatch
from .robot_node import RobotNode, run
from .solvers import Solvers
from .transforms import transform_source
from .world import World

MAX_POSES = 1_000_000
MAX_SEARCHED_POSES = 10_000  # for the numeric method, which spends milliseconds on a refusal
_NEAREST, _ALL, _PATH = SolveIK.Request.NEAREST, SolveIK.Request.ALL, SolveIK.Request.PATH


class IKNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("ik_node")
        self._solvers = Solvers(self)
        threads = self.setting("threads", 1, "Threads for a batch. 0: every core.")
        self._threads = whole(threads, "The parameter threads", 0, 1024)
        self._transform, self._worlds = transform_source(self), list[World]()
        move_group = MoveGroupWatch(self)
        self.find_robot()
        self.create_service(SolveIK, "solve_ik", self._serve)
        move_group.serve_in_its_place(self._serve_moveit)

    def prepare(self, cell: Cell) -> None:
        self._solvers.prepare(cell)
        self._worlds[:] = [World(cell, self._transform)]

    def _serve_moveit(self) -> Callable[[], None]:
        from .moveit.kinematics import KinematicsServer

        return KinematicsServer(self, self._solvers, self._worlds).withdraw

    def _serve(self, request: SolveIK.Request, response: SolveIK.Response) -> SolveIK.Response:
        try:
            self._solve(request, response)
            response.outcome.code = Outcome.OK
        except Exception as error:
            response.outcome = outcome_of(error, self.get_logger())
        return response

    def _solve(self, request: SolveIK.Request, response: SolveIK.Response) -> None:
        solver = self._solvers.get(request)
        names = solver.robot.joint_names
        response.joint_names.extend(names)  # assigning would check each name's type
        most = MAX_SEARCHED_POSES if solver.method == "numeric" else MAX_POSES
        poses = base_poses(request, self.cell, most)
        if not len(poses):
            raise Error("poses is empty. Give x, y, z, qx, qy, qz, qw for each pose.")
        given = joint_rows(request.seeds, request.joint_names, names, "seeds", most)
        seeds = None if not len(given) else given[0] if len(given) == 1 else given

        fallbacks, started = solver.fallbacks, time.perf_counter()
        answers = self._answers(solver, request.mode, poses, seeds)
        response.solve_time = time.perf_counter() - started
        if solver.network is not None:
            response.fallbacks = solver.fallbacks - fallbacks
        response.branches = answers.size // (len(poses) * len(names))
        response.positions.frombytes(answers.tobytes())
        if request.with_labels:
            response.labels = solver.labels(answers.reshape(-1, len(names)))
        if answers.ndim > 1:
            for index in np.flatnonzero(np.isnan(answers.reshape(len(poses), -1)[:, 0]))[
                :1
            ].tolist():
                raise solver.refusal(poses[index], index)

    def _answers(self, solver: IKSolver, mode: int, poses: Array, seeds: Array | None) -> Array:
        if mode == _NEAREST and len(poses) == 1:
            with suppress(NoSolution):  # the batch below gives its row of NaN
                return solver.solve(poses[0], seeds)
        threads = self._threads if len(poses) > 1 else 1
        if mode == _NEAREST:
            return solver.solve_batch(poses, seeds, threads)
        if mode == _ALL:
            return solver.solve_all_batch(poses, seeds, threads)
        if mode == _PATH:
            return solver.solve_path(poses, seeds)
        raise Error(f"Unknown mode {mode}. Choose from: NEAREST, ALL, PATH.")


def main() -> None:
    run(IKNode)


if __name__ == "__main__":
    main()

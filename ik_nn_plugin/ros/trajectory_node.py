"""trajectory_node: the actions `move` and `run_job`, and MoveIt's planning interface."""

import time
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
from ik_nn_interfaces.action import Move, RunJob
from ik_nn_interfaces.msg import Outcome
from std_msgs.msg import Bool

from ..errors import Error, NoSolution
from ..files.cell import Cell
from ..trajectory.retiming import require_timing_limits
from .execution import Execution
from .goals import serve_action
from .job_plans import PHASES, Job, RowError, plan_job
from .kernels import load_kernels
from .messages import LATCHED, outcome_of
from .motions import Motions
from .move_plans import compile_kernels, plan_move
from .plans import Plan, plan_of
from .robot_node import RobotNode, run
from .solvers import Solvers
from .transforms import transform_source
from .waiting import Interruption
from .world import World

KEPT_PLANS = 16
_FEEDBACK_PERIOD = 0.1

Planned = tuple[list[Plan], Job | None]


class TrajectoryNode(RobotNode):
    """One goal has the arm at a time. Plans are made on threads, so the node keeps answering."""

    def __init__(self) -> None:
        super().__init__("trajectory_node")
        self._solvers, self._motions = Solvers(self), Motions(self)
        self._transform = transform_source(self)
        self._kept: dict[tuple[type, str], Planned] = {}
        self._process = self.create_publisher(Bool, "process", LATCHED)
        self._process.publish(Bool(data=False))
        self._reported: tuple[Any, float] = (None, 0.0)
        self.find_robot()
        self._serve()

    def prepare(self, cell: Cell) -> None:
        require_timing_limits(cell.robot)
        self._solvers.prepare(cell)
        load_kernels(compile_kernels)
        self._motions.prepare(World(cell, self._transform))
        try:
            self._motions.planner(self._motions.world.snapshot(), cell.robot)
        except Error as error:
            self.get_logger().error(f"No motion will run. {error}")

    def _serve(self) -> None:
        serve_action(self, Move, "move", self._move, self._verdict)
        serve_action(self, RunJob, "run_job", self._run_job, self._verdict)
        self._motions.move_group.serve_in_its_place(self._serve_moveit)

    def _serve_moveit(self) -> Callable[[], None]:
        from .moveit.server import MoveGroupServer

        return MoveGroupServer(self, self._motions, self._solvers).withdraw

    def _verdict(self, result: Any, error: Exception | None) -> None:
        if isinstance(error, RowError):
            result.row = error.row
            result.outcome = Outcome(code=Outcome.COLLISION, message=str(error))
        elif error is None:
            result.outcome = Outcome(code=Outcome.OK)
        else:
            result.outcome = outcome_of(error, self.get_logger())
        if isinstance(result, RunJob.Result) and isinstance(error, NoSolution):
            result.row = -1 if error.index is None else error.index

    async def _plan(self, goal: Any, result: Any, interruption: Interruption) -> Planned:
        motions, cell = self._motions, self.cell
        result.plan_id = goal.plan_id
        if goal.plan_id:
            if (type(goal), goal.plan_id) not in self._kept:
                raise Error(f"Unknown plan_id. The node keeps its last {KEPT_PLANS}: plan again.")
            return self._kept[type(goal), goal.plan_id]
        solver = self._solvers.get(goal)
        start = motions.arm.inside_limits((await motions.arm.at_rest(interruption)).q)
        snapshot = await motions.current(interruption)

        def work(canceled: Callable[[], bool]) -> Planned:
            planner = motions.planner(snapshot, solver.robot, solver)
            loaded = solver if planner is None else self._solvers.get(goal, planner.robot)
            given = (goal, cell, loaded, planner, start, motions.arm.caps, canceled)
            job = plan_job(*given) if isinstance(goal, RunJob.Goal) else None
            trajectories = [plan_move(*given)] if job is None else job.trajectories
            return [plan_of(solver.robot, loaded.robot, each) for each in trajectories], job

        planned = await motions.waiter.result_of(work, interruption)
        result.plan_id = uuid.uuid4().hex
        kept = [*self._kept.items(), ((type(goal), result.plan_id), planned)]
        self._kept = dict(kept[-KEPT_PLANS:])
        return planned

    def _feed_back(self, handle: Any, feedback: Any, event: Any = None) -> None:
        """Ten times a second, and whenever `event` changes."""
        if event != self._reported[0] or time.monotonic() > self._reported[1] + _FEEDBACK_PERIOD:
            self._reported = event, time.monotonic()
            handle.publish_feedback(feedback)
            if isinstance(feedback, RunJob.Feedback):
                self._process.publish(Bool(data=feedback.process_on))

    async def _move(self, handle: Any, result: Move.Result, canceled: Interruption) -> None:
        goal = handle.request
        if sum(map(bool, (goal.positions, goal.poses, goal.plan_id))) != 1:
            raise Error("Give exactly one of positions, poses and plan_id.")

        def report(execution: Execution, elapsed: float) -> None:
            result.tracking_error = error = execution.tracking_error
            progress = _share(elapsed, plan)
            self._feed_back(handle, Move.Feedback(progress=progress, tracking_error=error))

        with self._motions.arm.claimed(canceled) as interruption:
            (plan,), _ = await self._plan(goal, result, interruption)
            result.trajectory, result.duration = plan.message, plan.trajectory.duration
            result.energy, result.work = plan.energy_and_work
            _fill_peaks(result, [plan])
            if not goal.plan_only:
                await self._motions.execute(plan, interruption, report)

    async def _run_job(self, handle: Any, result: RunJob.Result, canceled: Interruption) -> None:
        goal, feedback = handle.request, RunJob.Feedback()
        if bool(goal.poses) == bool(goal.plan_id):
            raise Error("Give exactly one of poses and plan_id.")

        def announce() -> None:
            self._feed_back(handle, feedback, (feedback.phase, feedback.row, feedback.process_on))

        def report(execution: Execution, elapsed: float) -> None:
            result.tracking_error = max(result.tracking_error, execution.tracking_error)
            feedback.progress = _share(elapsed, plan)
            if job is not None and feedback.phase == "seam":
                result.row = feedback.row = job.seam.row_at(elapsed)
                running = 0 < elapsed < plan.trajectory.duration and execution.under_way
                feedback.process_on = bool(running and job.process[feedback.row])
            announce()

        with self._motions.arm.claimed(canceled) as interruption:
            plans, job = await self._plan(goal, result, interruption)
            result.phases, result.trajectories = PHASES, [plan.message for plan in plans]
            result.peak_tool_speed = max(plan.use.tool_speed for plan in plans)
            _fill_peaks(result, plans)
            if goal.plan_only:
                return
            await self._motions.check(plans, interruption)
            try:
                for phase, plan in zip(PHASES, plans):
                    feedback.phase, feedback.row, feedback.process_on = phase, -1, False
                    await self._motions.execute(plan, interruption, report)
                    result.row = -1
            finally:
                feedback.process_on = False
                announce()
                await self._motions.waiter.pause()  # a client drops feedback after the result


def _share(elapsed: float, plan: Plan) -> float:
    return float(np.clip(elapsed / max(plan.trajectory.duration, 1e-9), 0, 1))


def _fill_peaks(result: Any, plans: list[Plan]) -> None:
    for kind in ("velocity", "acceleration", "jerk", "torque"):
        setattr(result, f"peak_{kind}", max(getattr(plan.use, kind) for plan in plans))


def main() -> None:
    run(TrajectoryNode)


if __name__ == "__main__":
    main()

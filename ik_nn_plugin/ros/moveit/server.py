"""trajectory_node's planning, scene and execution interface, under move_group's names."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from moveit_msgs.action import ExecuteTrajectory, MoveGroup
from moveit_msgs.msg import ConstraintEvalResult, ContactInformation
from moveit_msgs.srv import GetCartesianPath, GetMotionPlan, GetStateValidity
from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import String

from ...errors import Error
from ..goals import serve_action
from ..messages import LATCHED, outcome_of
from ..motions import Motions
from ..robot_node import RobotNode
from ..solvers import Solvers
from ..waiting import Interruption
from ..world import Snapshot
from .codes import fill_code
from .constraints import tests_of
from .groups import require_group, semantic_description
from .requests import Planning
from .scene_changes import with_scene, with_state
from .scene_keeper import SceneKeeper
from .scene_reports import state_message

Handler = Callable[[Any, Any], Awaitable[None]]


class MoveGroupServer:
    def __init__(self, node: RobotNode, motions: Motions, solvers: Solvers) -> None:
        self._node, self._motions, self._solvers = node, motions, solvers
        self._group, self._services = ReentrantCallbackGroup(), []
        self._keeper = SceneKeeper(node, motions)
        for kind, name, handler in (
            (GetMotionPlan, "plan_kinematic_path", self._plan_path),
            (GetCartesianPath, "compute_cartesian_path", self._cartesian_path),
            (GetStateValidity, "check_state_validity", self._check_state),
            (GetParameters, "move_group/get_parameters", self._describe),
            *self._keeper.services,
        ):
            if name != f"{node.get_name()}/get_parameters":
                self._services.append(self._serve(kind, name, handler))
        verdict = partial(fill_code, logger=node.get_logger(), moving=True)
        self._actions = [
            serve_action(node, MoveGroup, "move_action", self._move, verdict),
            serve_action(node, ExecuteTrajectory, "execute_trajectory", self._execute, verdict),
        ]
        self._semantics = node.create_publisher(String, "robot_description_semantic", LATCHED)
        node.when_loaded(
            lambda: self._semantics.publish(
                String(data=semantic_description(node.cell.robot, node.srdf))
            )
        )

    def withdraw(self) -> None:
        for service in self._services:
            self._node.destroy_service(service)
        for action in self._actions:
            action.destroy()
        self._node.destroy_publisher(self._semantics)
        self._keeper.withdraw()

    def _serve(self, kind: Any, name: str, handler: Handler) -> Any:
        """A reply without a code has only the log for the cause of a failure."""

        async def serve(request: Any, response: Any) -> Any:
            reply, logger = getattr(response, "motion_plan_response", response), node.get_logger()
            failure = None
            node.goals += 1
            try:
                await handler(request, reply)
            except Exception as error:
                failure = error
                logger.warning(f"{name}: {outcome_of(error, logger).message}")
            node.goals -= 1
            if hasattr(reply, "error_code"):
                fill_code(reply, failure, logger)
            return response

        node = self._node
        return node.create_service(kind, name, serve, callback_group=self._group)

    async def _planned(
        self, snapshot: Snapshot, work: Callable[[Planning], Any], interruption: Interruption
    ) -> Any:
        def plan(canceled: Callable[[], bool]) -> Any:
            return work(Planning(self._motions, self._solvers, snapshot, canceled))

        return await self._motions.waiter.result_of(plan, interruption)

    async def _start_of(self, request: Any) -> Snapshot:
        snapshot = await self._motions.current(self._node.interruption)
        require_group(request.group_name, snapshot.cell.robot, self._node.srdf)
        return with_state(snapshot, request.start_state)

    async def _plan_path(self, wrapper: GetMotionPlan.Request, reply: Any) -> None:
        request, began = wrapper.motion_plan_request, time.monotonic()
        snapshot = await self._start_of(request)
        plan = await self._planned(snapshot, lambda p: p.plan(request), self._node.interruption)
        reply.group_name, reply.trajectory_start = request.group_name, state_message(snapshot)
        reply.trajectory.joint_trajectory = plan.message
        reply.planning_time = time.monotonic() - began

    async def _cartesian_path(self, request: GetCartesianPath.Request, reply: Any) -> None:
        snapshot = await self._start_of(request)
        reply.fraction, plan, reply.error_code.message = await self._planned(
            snapshot, lambda planning: planning.cartesian(request), self._node.interruption
        )
        reply.start_state, reply.solution.joint_trajectory = state_message(snapshot), plan.message

    async def _check_state(self, request: GetStateValidity.Request, reply: Any) -> None:
        """As in MoveIt, the joints' limits are not checked."""
        snapshot = await self._motions.current(self._node.interruption)
        snapshot = with_state(snapshot, request.robot_state)
        results = [test(snapshot.q) for test in tests_of(snapshot, request.constraints)]
        reply.constraint_result = [ConstraintEvalResult(result=result) for result in results]
        for contact in snapshot.shared_planner.contacts(snapshot.q):
            found = ContactInformation(depth=-contact.distance)
            found.header.frame_id = snapshot.model_frame
            found.contact_body_1, found.body_type_1 = _body(snapshot, contact.link)
            found.contact_body_2, found.body_type_2 = _body(snapshot, contact.other)
            reply.contacts.append(found)
        reply.valid = all(results) and not reply.contacts

    async def _describe(self, request: GetParameters.Request, reply: Any) -> None:
        """Clients read the robot's description from the node named move_group."""
        robot = self._node.cell.robot
        texts = {
            "robot_description": robot.urdf,
            "robot_description_semantic": semantic_description(robot, self._node.srdf),
        }
        reply.values = [
            ParameterValue(type=ParameterType.PARAMETER_STRING, string_value=texts[name])
            if name in texts
            else ParameterValue()
            for name in request.names
        ]

    async def _move(self, handle: Any, result: MoveGroup.Result, canceled: Interruption) -> None:
        """Unless it only plans, it starts where the arm is."""
        request, options = handle.request.request, handle.request.planning_options
        motions, began = self._motions, time.monotonic()
        require_group(request.group_name, self._node.cell.robot, self._node.srdf)
        changes = options.planning_scene_diff
        changes.is_diff = changes.robot_state.is_diff = True  # an empty one must clear nothing
        if not options.plan_only:
            changes.robot_state = type(changes.robot_state)(is_diff=True)

        async def plan_from(snapshot: Snapshot, interruption: Interruption) -> Any:
            handle.publish_feedback(MoveGroup.Feedback(state="PLANNING"))
            plan = await self._planned(snapshot, lambda p: p.plan(request), interruption)
            result.trajectory_start = state_message(snapshot)
            result.planned_trajectory.joint_trajectory = plan.message
            result.planning_time = time.monotonic() - began
            return plan

        adjust = partial(with_scene, message=changes)
        if options.plan_only:
            snapshot = adjust(await motions.current(canceled))
            await plan_from(with_state(snapshot, request.start_state), canceled)
            return
        with motions.arm.claimed(canceled) as interruption:
            await motions.arm.at_rest(interruption)
            plan = await plan_from(adjust(await motions.current(interruption)), interruption)
            handle.publish_feedback(MoveGroup.Feedback(state="MONITOR"))
            await motions.execute(plan, interruption, adjust=adjust)
            result.executed_trajectory.joint_trajectory = plan.message

    async def _execute(self, handle: Any, result: Any, canceled: Interruption) -> None:
        goal, motions = handle.request, self._motions
        own = motions.arm.controller.rpartition("/")[2]
        if goal.controller_names and own not in [n.strip("/") for n in goal.controller_names]:
            raise Error(f"controller_names must be empty, or name {own}.")
        with motions.arm.claimed(canceled) as interruption:
            snapshot = await motions.current(interruption)
            plan = await self._planned(snapshot, lambda p: p.adopt(goal.trajectory), interruption)
            handle.publish_feedback(ExecuteTrajectory.Feedback(state="MONITOR"))
            await motions.execute(plan, interruption)


def _body(snapshot: Snapshot, name: str) -> tuple[str, int]:
    if name in snapshot.scene.objects:
        return name, ContactInformation.WORLD_OBJECT
    held = name in snapshot.scene.attached
    return name, ContactInformation.ROBOT_ATTACHED if held else ContactInformation.ROBOT_LINK

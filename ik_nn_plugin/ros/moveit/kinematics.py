"""ik_node's `compute_ik` and `compute_fk`."""

from contextlib import suppress

import numpy as np
from geometry_msgs.msg import PoseStamped
from moveit_msgs.srv import GetPositionFK, GetPositionIK
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from ...errors import Error
from ...inputs import Array
from ..kernels import load_kernels
from ..messages import pose_message, read_pose
from ..robot_node import RobotNode
from ..solvers import Solvers
from ..world import Snapshot, UnknownLink, World, compile_kernels
from .codes import Codes, Refusal, fill_code
from .constraints import tests_of
from .groups import require_group
from .mirror import Follower
from .scene_changes import with_state
from .scene_reports import fill_joints


class KinematicsServer:
    """`worlds` is empty until the node has its robot."""

    def __init__(self, node: RobotNode, solvers: Solvers, worlds: list[World]) -> None:
        self._node, self._solvers, self._worlds = node, solvers, worlds
        self._follower = Follower(node)
        recent = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._joints = node.create_subscription(JointState, "joint_states", self._on_joints, recent)
        self._services = [
            node.create_service(GetPositionIK, "compute_ik", self._compute_ik),
            node.create_service(GetPositionFK, "compute_fk", self._compute_fk),
        ]
        node.when_loaded(self._warm_up)

    def _warm_up(self) -> None:
        """An arm whose collisions cannot be checked is refused when a request needs that."""
        load_kernels(compile_kernels)
        with suppress(Error):
            _ = self._current().shared_planner

    def withdraw(self) -> None:
        for service in self._services:
            self._node.destroy_service(service)
        for subscription in (self._joints, self._follower.subscription):
            self._node.destroy_subscription(subscription)

    def _on_joints(self, message: JointState) -> None:
        for world in self._worlds:
            world.on_joints(message)

    def _current(self) -> Snapshot:
        _ = self._node.cell
        return self._follower.current(self._worlds[0])

    def _compute_ik(
        self, request: GetPositionIK.Request, response: GetPositionIK.Response
    ) -> GetPositionIK.Response:
        try:
            snapshot = self._current()
            require_group(request.ik_request.group_name, snapshot.cell.robot, self._node.srdf)
            snapshot = with_state(snapshot, request.ik_request.robot_state)
            fill_joints(response.solution, snapshot, self._solve(snapshot, request.ik_request))
            response.solution.is_diff = True  # it leaves out what the arm holds
            response.error_code.val = Codes.SUCCESS
        except Exception as error:
            fill_code(response, error, self._node.get_logger())
        return response

    def _solve(self, snapshot: Snapshot, request: GetPositionIK.Request) -> Array:
        target, link, robot = request.pose_stamped, request.ik_link_name, snapshot.cell.robot
        if request.pose_stamped_vector:
            if len(request.pose_stamped_vector) > 1:
                raise UnknownLink("The arm has one tip, so pose_stamped_vector takes one pose.")
            target, link = request.pose_stamped_vector[0], [*request.ik_link_names, ""][0]
        pose = read_pose(target.pose.position, target.pose.orientation, "The pose")
        if (target.header.frame_id or snapshot.model_frame) != robot.base:
            pose = snapshot.pose_of(target.header.frame_id) @ pose
        solver = self._solvers.for_frame(None if link in ("", robot.tip) else snapshot.on_tip(link))
        given = request.constraints
        constrained = given.joint_constraints or given.position_constraints
        constrained = constrained or given.orientation_constraints or given.visibility_constraints
        nearest = solver.solve(pose, snapshot.q)
        planner = snapshot.shared_planner if request.avoid_collisions else None
        if not constrained and (planner is None or planner.is_clear(nearest)):
            return nearest
        tests = tests_of(snapshot, given)
        answers = [q for q in solver.solve_all(pose, snapshot.q) if all(t(q) for t in tests)]
        for q in answers:
            if planner is None or planner.is_clear(q):
                return q
        cause = "breaks the constraints"
        if answers and planner is not None:
            cause = f"collides; on the nearest, {planner.contacts(answers[0])[0]}"
        raise Refusal(Codes.NO_IK_SOLUTION, f"Every IK branch {cause}.")

    def _compute_fk(
        self, request: GetPositionFK.Request, response: GetPositionFK.Response
    ) -> GetPositionFK.Response:
        """The links that are known are answered, even if others are not."""
        try:
            snapshot = with_state(self._current(), request.robot_state)
            to_frame = np.linalg.inv(snapshot.pose_of(request.header.frame_id))
            for link in filter(snapshot.knows, request.fk_link_names):
                pose = PoseStamped(pose=pose_message(to_frame @ snapshot.pose_of(link)))
                pose.header.frame_id = request.header.frame_id or snapshot.model_frame
                pose.header.stamp = self._node.get_clock().now().to_msg()
                response.pose_stamped.append(pose)
                response.fk_link_names.append(link)
            if not 0 < len(response.fk_link_names) == len(request.fk_link_names):
                links = ", ".join(snapshot.cell.robot.arm.tree.links)
                raise UnknownLink(f"fk_link_names must name one or more of: {links}.")
            response.error_code.val = Codes.SUCCESS
        except Exception as error:
            fill_code(response, error, self._node.get_logger())
        return response

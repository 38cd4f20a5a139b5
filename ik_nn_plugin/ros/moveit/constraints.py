"""MoveIt's constraints: as tests of a configuration, as a goal, and as rules for a path."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from moveit_msgs.msg import Constraints, OrientationConstraint
from shape_msgs.msg import SolidPrimitive

from ...errors import Error
from ...inputs import Array, finite
from ...planning.orientation_box import FREE, OrientationBox
from ..messages import read_pose
from ..world import Snapshot
from .codes import Codes, Refusal
from .objects import placed

_KINDS = ("joint", "position", "orientation", "visibility")
_Test = Callable[[Array], bool]  # of the arm's joint values


class PoseGoal(NamedTuple):
    tcp: Array  # of the frame that is to be put there, in the tip's
    pose: Array
    free: str


def require_only(constraints: Constraints, kinds: tuple[str, ...], where: str, code: int) -> None:
    for kind in _KINDS:
        if kind not in kinds and getattr(constraints, f"{kind}_constraints"):
            raise Refusal(code, f"{kind}_constraints are not supported {where}.")


def tests_of(snapshot: Snapshot, constraints: Constraints) -> list[_Test]:
    """One for each constraint, in MoveIt's order."""
    require_only(constraints, _KINDS[:3], "at all", Codes.INVALID_GOAL_CONSTRAINTS)
    robot = snapshot.cell.robot

    def oriented(box: OrientationBox) -> _Test:
        return lambda q: box.holds(robot.fk(q[None]))

    return [
        *(_joint_test(snapshot, each) for each in constraints.joint_constraints),
        *(_position_test(snapshot, each) for each in constraints.position_constraints),
        *(oriented(box_of(snapshot, each)) for each in constraints.orientation_constraints),
    ]


def _joint_test(snapshot: Snapshot, constraint: Any) -> _Test:
    name, names, joints = constraint.joint_name, snapshot.cell.robot.joint_names, snapshot.joints
    if name not in joints:
        raise Refusal(Codes.INVALID_GOAL_CONSTRAINTS, f"Unknown joint '{name:.80}'.")
    low, high = _range(constraint)
    return lambda q: bool(low <= (q[names.index(name)] if name in names else joints[name]) <= high)


def _range(constraint: Any) -> tuple[float, float]:
    below, above = constraint.tolerance_below, constraint.tolerance_above
    return constraint.position - below - 1e-9, constraint.position + above + 1e-9


def _position_test(snapshot: Snapshot, constraint: Any) -> _Test:
    robot, regions = snapshot.cell.robot, _regions(snapshot, constraint)
    point = np.linalg.inv(robot.tcp) @ _point(snapshot, constraint)

    def inside(part: SolidPrimitive, local: Array) -> bool:
        size = np.array(part.dimensions) + 1e-9
        if part.type == SolidPrimitive.BOX:
            return bool(np.all(np.abs(local) <= size / 2))
        if part.type == SolidPrimitive.SPHERE:
            return bool(np.linalg.norm(local) <= size[0])
        return bool(abs(local[2]) <= size[0] / 2 and np.hypot(*local[:2]) <= size[1])

    return lambda q: any(
        inside(part, (np.linalg.inv(pose) @ robot.fk(q) @ point)[:3]) for part, pose in regions
    )


def _point(snapshot: Snapshot, constraint: Any) -> Array:
    """The constrained point in the tip's frame, with a fourth coordinate of 1."""
    offset = constraint.target_point_offset
    place = finite([offset.x, offset.y, offset.z, 1], "target_point_offset", (4,))
    return snapshot.on_tip(constraint.link_name) @ place


def _regions(snapshot: Snapshot, constraint: Any) -> list[tuple[SolidPrimitive, Array]]:
    region, frame = constraint.constraint_region, snapshot.pose_of(constraint.header.frame_id)
    sizes = {SolidPrimitive.BOX: 3, SolidPrimitive.SPHERE: 1, SolidPrimitive.CYLINDER: 2}
    if (
        region.meshes
        or not 0 < len(region.primitives) == len(region.primitive_poses)
        or any(len(part.dimensions) < sizes.get(part.type, 4) for part in region.primitives)
    ):
        raise Refusal(
            Codes.INVALID_GOAL_CONSTRAINTS,
            "A constraint_region must be boxes, spheres or cylinders, each with its dimensions "
            "and a pose. Meshes and cones are not supported.",
        )
    poses = [frame @ placed(pose, "a constraint_region") for pose in region.primitive_poses]
    return list(zip(region.primitives, poses))


def box_of(snapshot: Snapshot, constraint: OrientationConstraint) -> OrientationBox:
    frame, link = (
        snapshot.pose_of(constraint.header.frame_id),
        snapshot.on_tip(constraint.link_name),
    )
    target = frame @ read_pose(None, constraint.orientation, "An orientation constraint")
    tolerances = np.abs([getattr(constraint, f"absolute_{a}_axis_tolerance") for a in "xyz"])
    if np.isnan(tolerances).any():
        raise Error("An orientation constraint's tolerances must be numbers, not NaN.")
    by_vector = constraint.parameterization == OrientationConstraint.ROTATION_VECTOR
    return OrientationBox(
        snapshot.cell.robot.tcp[:3, :3].T @ link[:3, :3],
        target[:3, :3],
        tolerances,
        frame[:3, :3] if by_vector else None,
    )


def path_boxes(snapshot: Snapshot, constraints: Constraints) -> list[OrientationBox]:
    require_only(constraints, ("orientation",), "on a path", Codes.FAILURE)
    return [box_of(snapshot, each) for each in constraints.orientation_constraints]


def goal_of(snapshot: Snapshot, constraints: Constraints) -> Array | PoseGoal:
    """Joint values, or a pose: the middle of what the constraints allow."""
    code = Codes.INVALID_GOAL_CONSTRAINTS
    if constraints.joint_constraints:
        require_only(constraints, ("joint",), "in one goal with joint_constraints", code)
        return _joint_goal(snapshot, constraints.joint_constraints)
    require_only(constraints, ("position", "orientation"), "in a goal", code)
    positions, orientations = constraints.position_constraints, constraints.orientation_constraints
    if len(positions) != 1 or len(orientations) > 1:
        raise Refusal(
            code,
            "A goal must be joint_constraints, or one of position_constraints with at most one "
            "of orientation_constraints.",
        )
    tcp, pose = np.eye(4), _regions(snapshot, positions[0])[0][1].copy()
    tcp[:, 3] = _point(snapshot, positions[0])
    if not orientations:
        return PoseGoal(tcp, pose, "orientation")
    box = box_of(snapshot, orientations[0])
    tcp[:3, :3] = snapshot.on_tip(orientations[0].link_name)[:3, :3]
    pose[:3, :3] = box.rotation_target_in_base
    return PoseGoal(tcp, pose, "orientation" if box.tolerances.min() >= FREE else "none")


def _joint_goal(snapshot: Snapshot, constraints: list[Any]) -> Array:
    """Joints that are not named stay where they are."""
    robot, q = snapshot.cell.robot, snapshot.q.copy()
    for each in constraints:
        if each.joint_name in robot.joint_names:
            j = robot.joint_names.index(each.joint_name)
            q[j] = np.clip(each.position, robot.limits.lower[j], robot.limits.upper[j])
    for each in constraints:
        if not _joint_test(snapshot, each)(q):
            raise Refusal(
                Codes.INVALID_GOAL_CONSTRAINTS,
                f"{each.joint_name} cannot be moved to {each.position:g}: that is outside its "
                "limits, or it is no joint of the arm.",
            )
    return q

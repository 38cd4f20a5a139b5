"""Between ROS messages and the library's arrays and errors."""

import array
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, Quaternion
from ik_nn_interfaces.msg import Outcome
from numpy.typing import ArrayLike
from rclpy.qos import DurabilityPolicy, QoSProfile
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ..errors import Collision, Error, NoPlan, NoSolution, UnknownName
from ..files.cell import Cell
from ..inputs import Array, finite
from ..model.poses import poses_from_rows, rows_from_poses

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class NotReady(Error):
    """The node has no robot, or the arm is in no state to start. Nothing was sent."""


class ExecutionFailed(Error):
    """A motion was sent, and the arm was not measured to arrive."""


class Canceled(Error):
    """The goal was canceled, or the node is shutting down."""


_CODES = {
    NotReady: Outcome.NOT_READY,
    ExecutionFailed: Outcome.EXECUTION_FAILED,
    Canceled: Outcome.CANCELED,
    Collision: Outcome.COLLISION,
    NoPlan: Outcome.NOT_FOUND,
}


def outcome_of(error: Exception, logger: Any) -> Outcome:
    """The reply for any error, so that a node outlives even one that is its own fault."""
    if not isinstance(error, Error):
        logger.error("".join(traceback.format_exception(error)))
        return Outcome(code=Outcome.INTERNAL_ERROR, message=f"Internal error: {error!r}")
    if isinstance(error, NoSolution):
        return Outcome(code=getattr(Outcome, error.reason.name), message=str(error))
    code = next((v for kind, v in _CODES.items() if isinstance(error, kind)), Outcome.BAD_INPUT)
    return Outcome(code=code, message=str(error))


def flat(values: ArrayLike) -> array.array:
    """A float64[] field, which rclpy takes without checking each number."""
    return array.array("d", np.asarray(values, dtype=np.float64).tobytes())


def rows(values: Sequence[float], width: int, field: str, most: int) -> Array:
    if len(values) % width:
        raise Error(f"{field} must hold {width} numbers each, but has {len(values)} in all.")
    if len(values) > most * width:
        raise Error(f"{field} holds {len(values) // width:,}, over the limit of {most:,}.")
    return np.asarray(values).reshape(-1, width)


def base_poses(request: Any, cell: Cell, most: int) -> Array:
    """A request's `poses`, moved from its `frame_id` to the base frame."""
    poses = poses_from_rows(rows(request.poses, 7, "poses", most))
    return cell.frame(request.frame_id) @ poses if request.frame_id else poses


def read_pose(place: Any, turn: Quaternion, name: str, zeros_allowed: bool = False) -> Array:
    """From a Point, a Vector3 or None, and a Quaternion."""
    xyz = (0.0, 0.0, 0.0) if place is None else (place.x, place.y, place.z)
    xyzw = (turn.x, turn.y, turn.z, turn.w)
    if zeros_allowed and not any(xyzw):
        xyzw = (0.0, 0.0, 0.0, 1.0)
    return poses_from_rows(np.array([xyz + xyzw]), name)[0]


def pose_message(pose: Array) -> Pose:
    x, y, z, qx, qy, qz, qw = rows_from_poses(pose[None])[0].tolist()
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def joint_order(names: Sequence[str], joint_names: Sequence[str]) -> list[int]:
    """Where each of the robot's joints is among `names`, which must list each once."""
    for name in names:
        if name not in joint_names:
            raise UnknownName("joint", name, joint_names)
    if sorted(names) != sorted(joint_names):
        raise Error(f"joint_names must list each of {', '.join(joint_names)} once.")
    return [names.index(name) for name in joint_names]


def joint_rows(
    values: Sequence[float], names: Sequence[str], joint_names: Sequence[str], field: str, most: int
) -> Array:
    """Rows of joint values in the robot's order, from rows in the order of `names`, if any."""
    table = rows(values, len(joint_names), field, most)
    return table[:, joint_order(names, joint_names)] if names else table


def nanoseconds(stamp: Time | Duration) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def stamp_at(nanoseconds: int, kind: type = Time) -> Any:
    return kind(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def trajectory_message(
    joint_names: Sequence[str], times: Array, q: Array, qd: Array, qdd: Array | None
) -> JointTrajectory:
    points = [
        JointTrajectoryPoint(
            positions=flat(q[k]),
            velocities=flat(qd[k]),
            accelerations=flat(() if qdd is None else qdd[k]),
            time_from_start=stamp_at(round(time * 1e9), Duration),
        )
        for k, time in enumerate(times.tolist())
    ]
    return JointTrajectory(joint_names=joint_names, points=points)


def read_trajectory(
    message: JointTrajectory, joint_names: Sequence[str]
) -> tuple[Array, list[tuple[Array, ...]]]:
    """Times, and each point's fields in the robot's order.

    It refuses what ros2_control's controller rejects, and also NaN, and accelerations without
    velocities, which that controller would turn into a wild motion.
    """
    order = joint_order(message.joint_names, joint_names)
    times = np.array([nanoseconds(point.time_from_start) for point in message.points]) / 1e9
    if not len(times) or np.any(np.diff(times) <= 0):
        raise Error("A trajectory needs points, with times that strictly increase.")
    points = []
    for k, point in enumerate(message.points):
        if point.effort:
            raise Error(f"Point {k} has efforts, but the arm takes positions.")
        count = 3 if point.accelerations else 2 if point.velocities else 1
        fields = ("positions", "velocities", "accelerations")[:count]
        shape = (len(order),)
        points.append(
            tuple(finite(getattr(point, f), f"Point {k}'s {f}", shape)[order] for f in fields)
        )
    if len(points[-1]) > 1 and np.abs(points[-1][1]).max() > np.finfo(np.float32).eps:
        raise Error("The last point's velocity must be zero.")
    return times, points

"""Frames from TF."""

from collections.abc import Callable

from ..inputs import Array
from .messages import read_pose
from .robot_node import RobotNode
from .world import UnknownFrame, no_transforms


def transform_source(node: RobotNode) -> Callable[[str, str], Array]:
    """A function that gives the latest pose of a source frame in a target frame."""
    if not node.has("tf2_ros", "TF"):
        return no_transforms
    from rclpy.time import Time
    from tf2_ros import Buffer, TransformException, TransformListener

    listener = TransformListener(Buffer(), node)

    def transform(target: str, source: str) -> Array:
        try:
            found = listener.buffer.lookup_transform(target, source, Time()).transform
        except TransformException as error:
            raise UnknownFrame(f"Unknown frame '{source:.80}'. TF says: {error}") from None
        return read_pose(found.translation, found.rotation, f"The transform of {source}")

    return transform

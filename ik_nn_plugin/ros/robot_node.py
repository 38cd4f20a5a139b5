"""What the three nodes share: parameters, finding the robot, and running until told to stop."""

import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import String

from ..errors import Error
from ..files.cell import Cell
from ..inputs import number
from ..model.bundled import NAMES
from ..model.robot import Robot
from .messages import NotReady

_SOURCES = {
    "robot": "A bundled robot (irb140, mz04, puma560), or a URDF or xacro file.",
    "robot_description": "URDF text. With a bundled `robot` too, that robot's limits apply to it.",
    "cell": "A cell file, in place of `robot`, `limits`, `base_link` and `tip_link`.",
    "limits": "A MoveIt joint_limits.yaml.",
    "base_link": "The arm's base link. Empty: the URDF's root.",
    "tip_link": "The arm's tip link. Empty: tool0, or the end of the chain.",
}


class RobotNode(Node):
    """A node that stays up, and answers with the cause, when it cannot load its robot.

    With no parameter that names a robot, it waits for the `robot_description` topic.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.stopping = False
        self._sources = {key: self.text(key, "", help) for key, help in _SOURCES.items()}
        self._cell: Cell | None = None
        self._problem = "No robot yet: set `robot` or `cell`, or publish robot_description."
        self._description = ""

    @property
    def busy(self) -> bool:
        """Whether it must run on for now, though told to stop."""
        return False

    @property
    def cell(self) -> Cell:
        if self._cell is None:
            raise NotReady(self._problem)
        return self._cell

    def prepare(self, cell: Cell) -> None:
        """Check that the robot suits this node, and compile the kernels that it will need."""
        raise NotImplementedError

    def setting(self, name: str, default: Any, description: str) -> Any:
        """Declare a read-only parameter. Its type is open, so that 1 serves as well as 1.0."""
        descriptor = ParameterDescriptor(
            description=description, read_only=True, dynamic_typing=True
        )
        return self.declare_parameter(name, default, descriptor).value

    def text(self, name: str, default: str, description: str) -> str:
        return str(self.setting(name, default, description) or "")

    def positive(self, name: str, default: float, most: float, description: str) -> float:
        value = self.setting(name, default, description)
        return number(value, f"The parameter {name}", above=0, at_most=most)

    def controller_topic(self) -> str:
        about = "The trajectory controller, whose `joint_trajectory` topic carries motions."
        topic = self.text("controller", "joint_trajectory_controller", about) + "/joint_trajectory"
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException:
            raise Error(f"The parameter controller gives an invalid topic, '{topic}'.") from None
        return topic

    def find_robot(self) -> None:
        if any(self._sources[key] for key in ("robot", "robot_description", "cell")):
            self._load(self._sources["robot_description"] or None)
        else:
            self.get_logger().info(self._problem)
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_subscription(String, "robot_description", self._on_description, latched)

    def _on_description(self, message: String) -> None:
        if not self._description:
            self._load(message.data)
            self._description = message.data if self._cell else ""
        elif message.data != self._description:
            self._fail("robot_description has changed. Restart this node to use the new one.")

    def _load(self, urdf: str | None) -> None:
        try:
            cell = self._read(urdf)
            self.prepare(cell)
        except Error as error:
            self._fail(f"The robot could not be loaded: {error}")
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            self._fail(f"The robot could not be loaded: {error!r}")
        else:
            self._cell = cell
            self.get_logger().info(f"ready: {cell.robot.name}")

    def _fail(self, problem: str) -> None:
        self._cell, self._problem = None, problem
        self.get_logger().error(problem)

    def _read(self, urdf: str | None) -> Cell:
        robot, cell = self._sources["robot"], self._sources["cell"]
        details = [self._sources[key] or None for key in ("base_link", "tip_link", "limits")]
        if cell and (robot or any(details)):
            raise Error("With `cell`, give the robot, its limits and its links in the cell file.")
        if cell:
            return Cell.load(cell, urdf)
        if urdf is None:
            return Cell(Robot.load(robot, *details))
        if robot and robot.lower() not in NAMES:
            raise Error("Give a URDF through `robot` or through `robot_description`, not both.")
        base, tip, limits = details
        return Cell(Robot.from_urdf(urdf, base, tip, limits, bundled=robot.lower() or None))


def run(make_node: Callable[[], RobotNode]) -> None:
    """Spin until SIGINT or SIGTERM, and then for as long as the node needs to stop the arm."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for kind in signals:
        signal.signal(kind, signal.SIG_DFL)  # nothing moves yet, so end at once
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
    except Error as error:
        sys.exit(f"Error: {error}")
    for kind in signals:
        signal.signal(kind, lambda *_: setattr(node, "stopping", True))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not node.stopping or node.busy:
        executor.spin_once(timeout_sec=0.1)
    for _ in range(10):  # send the results of the goals that just ended
        executor.spin_once(timeout_sec=0.005)
    node.destroy_node()
    rclpy.shutdown()

"""What the three nodes share: parameters, finding the robot, and running until told to stop."""

import gc
import signal
import sys
import traceback
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import String

from ..errors import Error
from ..files.cell import Cell
from ..inputs import number
from .messages import LATCHED, NotReady
from .sources import SOURCES, read_cell, read_srdf


class RobotNode(Node):
    """A node that stays up, and answers with the cause, when it cannot load its robot.

    With no parameter that names a robot, it waits for the `robot_description` topic.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.stopping = False
        self.goals = 0  # running now; the node outlives them, though told to stop
        self._sources = {key: self.text(key, "", help) for key, help in SOURCES.items()}
        self._cell: Cell | None = None
        self._problem = "No robot yet: set `robot` or `cell`, or publish robot_description."
        self._description = self.srdf = ""
        self._on_load: list[Callable[[], None]] = []

    def interruption(self) -> str:
        return "The node is shutting down." if self.stopping else ""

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
        value = self.setting(name, default, description)
        return "" if value is None else str(value)

    def positive(self, name: str, default: float, most: float, description: str) -> float:
        value = self.setting(name, default, description)
        return number(value, f"The parameter {name}", above=0, at_most=most)

    def switch(self, name: str, default: bool, description: str) -> bool:
        if not isinstance(value := self.setting(name, default, description), bool):
            raise Error(f"The parameter {name} must be true or false, not '{value}'.")
        return value

    def controller_name(self) -> str:
        name = self.text("controller", "joint_trajectory_controller", "The trajectory controller.")
        try:
            validate_topic_name(topic := f"{name}/joint_trajectory")
        except InvalidTopicNameException:
            raise Error(f"The parameter controller gives an invalid topic, '{topic}'.") from None
        return name

    def has(self, package: str, feature: str) -> bool:
        """Whether a ROS package is present. If not, the log says what is off."""
        if not (found := find_spec(package) is not None):
            command = f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"
            self.get_logger().info(f"Without {package}, {feature} is off. To get it: {command}")
        return found

    def every(self, seconds: float, callback: Callable[[], object]) -> Any:
        """A timer that runs even while simulated time stands still."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def when_loaded(self, callback: Callable[[], None]) -> None:
        """Call it as soon as the node has its robot."""
        if self._cell is None:
            self._on_load.append(callback)
        else:
            callback()

    def find_robot(self) -> None:
        if any(self._sources[key] for key in ("robot", "robot_description", "cell")):
            self._load(self._sources["robot_description"] or None)
        else:
            self.get_logger().info(self._problem)
            self.create_subscription(String, "robot_description", self._on_description, LATCHED)

    def _on_description(self, message: String) -> None:
        if not self._description:
            self._load(message.data)
            self._description = message.data if self._cell else ""
        elif message.data != self._description:
            self._fail("robot_description has changed. Restart this node to use the new one.")

    def _load(self, urdf: str | None) -> None:
        try:
            cell = read_cell(self._sources, urdf)
            self.srdf = read_srdf(self._sources)
            self.prepare(cell)
        except Error as error:
            self._fail(f"The robot could not be loaded: {error}")
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            self._fail(f"The robot could not be loaded: {error!r}")
        else:
            self._cell = cell
            for callback in self._on_load:
                callback()

    def _fail(self, problem: str) -> None:
        self._cell, self._problem = None, problem
        self.get_logger().error(problem)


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
    node.when_loaded(gc.freeze)  # or each full collection would stall the node for 50 ms
    node.when_loaded(lambda: node.get_logger().info(f"ready: {node.cell.robot.name}"))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    node.every(0.1, lambda: None)  # to notice a signal; a timeout would cost a timer each spin
    while not node.stopping or node.goals:
        executor.spin_once()
    for _ in range(10):  # send the results of the goals that just ended
        executor.spin_once(timeout_sec=0.005)
    node.destroy_node()
    rclpy.shutdown()

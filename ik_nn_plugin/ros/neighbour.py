"""Whether MoveIt's own move_group runs in this namespace."""

import time
from collections.abc import Callable

from ..errors import UnknownName
from .robot_node import RobotNode

_MODES = ("auto", "beside", "replace")
# Seconds from the node's start to find one that is already running: before serving in its place,
# and before moving the arm. A DDS announcement that is lost is repeated after three.
_QUICK_DISCOVERY, _SURE_DISCOVERY = 1.0, 4.0


class MoveGroupWatch:
    """Once one has been seen it counts for good: its scene does not die with it."""

    def __init__(self, node: RobotNode) -> None:
        about = "beside: use move_group's scene; replace: serve its names; auto: beside if it runs."
        self._node, self._mode = node, node.text("move_group", "auto", about)
        if self._mode not in _MODES:
            raise UnknownName("move_group setting", self._mode, _MODES)
        self._found, self._began = self._mode == "beside", time.monotonic()
        self._withdraw: Callable[[], None] | None = None

    @property
    def beside(self) -> bool:
        if self._mode == "auto" and not self._found:
            wanted = ("move_group", self._node.get_namespace())
            self._found = wanted in self._node.get_node_names_and_namespaces()
        return self._found

    def settled(self) -> bool:
        """Whether `beside` can be trusted yet."""
        return self._mode != "auto" or time.monotonic() > self._began + _SURE_DISCOVERY

    def serve_in_its_place(self, serve: Callable[[], Callable[[], None]]) -> None:
        """Call `serve` unless it runs; and what that returns, should it start later."""
        node = self._node
        if self._mode == "auto":
            time.sleep(max(self._began + _QUICK_DISCOVERY - time.monotonic(), 0))
        if self.beside:
            node.get_logger().info("Beside move_group: none of its names are served here.")
        elif node.has("moveit_msgs", "MoveIt's interface"):
            self._withdraw = serve()
            node.every(0.5, self._look)

    def _look(self) -> None:
        if self._withdraw is not None and not self._node.goals and self.beside:
            self._withdraw()
            self._withdraw = None
            self._node.get_logger().info("move_group has started, so its names are left to it.")

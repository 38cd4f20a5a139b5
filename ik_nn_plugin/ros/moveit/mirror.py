"""Taking the scene from the node that keeps it."""

from typing import Any

from moveit_msgs.msg import PlanningScene
from moveit_msgs.srv import GetPlanningScene
from rclpy.serialization import deserialize_message

from ...errors import Error
from ..messages import LATCHED, NotReady
from ..robot_node import RobotNode
from ..waiting import Interruption, Waiter
from ..world import Snapshot, World
from .scene_changes import with_scene

SCENE_TOPIC = "monitored_planning_scene"


class Mirror:
    """move_group's scene, asked for whole each time, so that no lost update can hide an obstacle.

    The obstacles of our own cell file count too, for move_group has not been told of them.
    """

    def __init__(self, node: RobotNode, waiter: Waiter, world: World) -> None:
        self._waiter, self._world = waiter, world
        self._client = node.create_client(GetPlanningScene, "get_planning_scene")

    async def fetch(self, seconds: float, interruption: Interruption) -> None:
        until, reply = self._waiter.until, None
        if await until(self._client.service_is_ready, seconds, interruption):
            reply = self._client.call_async(GetPlanningScene.Request())
            reply.add_done_callback(lambda _: self._waiter.wake())
        if reply is None or not await until(reply.done, seconds, interruption):
            raise NotReady("move_group's planning scene has not arrived, so nothing may move.")
        try:
            mirrored = with_scene(self._world.snapshot(), reply.result().scene)
        except Error as error:
            raise NotReady(f"move_group's planning scene cannot be used: {error}") from None
        own = mirrored.cell.scene
        for name, thing in own.objects.items() if own else ():
            if name not in mirrored.scene.objects and name not in mirrored.scene.attached:
                mirrored.scene.add(name, thing.shapes, thing.pose, thing.frame)
        self._world.adopt(mirrored, with_joints=False)


class Follower:
    """trajectory_node's scene, from its latched topic. A message is read only once it is needed."""

    def __init__(self, node: RobotNode) -> None:
        self._unread: bytes | None = None
        self.subscription = node.create_subscription(
            PlanningScene, SCENE_TOPIC, self._on_scene, LATCHED, raw=True
        )

    def _on_scene(self, data: Any) -> None:
        self._unread = data

    def current(self, world: World) -> Snapshot:
        if self._unread is not None:
            message = deserialize_message(self._unread, PlanningScene)
            world.adopt(with_scene(world.snapshot(), message), with_joints=False)
            self._unread = None
        return world.snapshot()

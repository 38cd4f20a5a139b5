"""The planning scene's services and topics, where no move_group keeps it."""

import time
from collections.abc import Callable
from typing import Any

from moveit_msgs.msg import (
    AttachedCollisionObject,
    CollisionObject,
    PlanningScene,
    PlanningSceneWorld,
)
from moveit_msgs.srv import ApplyPlanningScene, GetPlanningScene

from ..messages import LATCHED, outcome_of
from ..motions import Motions
from ..robot_node import RobotNode
from .mirror import SCENE_TOPIC
from .scene_changes import with_scene
from .scene_reports import scene_message

_QUEUE = 1024  # messages on each topic, as in MoveIt
_REST = 10  # times as long as publishing took, before it is done again


def _of_object(message: CollisionObject) -> PlanningScene:
    return PlanningScene(is_diff=True, world=PlanningSceneWorld(collision_objects=[message]))


def _of_attached(message: AttachedCollisionObject) -> PlanningScene:
    scene = PlanningScene(is_diff=True)
    scene.robot_state.attached_collision_objects = [message]
    return scene


def _of_world(message: PlanningSceneWorld) -> PlanningScene:
    message.collision_objects.insert(0, CollisionObject(operation=CollisionObject.REMOVE))
    return PlanningScene(is_diff=True, world=message)


class SceneKeeper:
    def __init__(self, node: RobotNode, motions: Motions) -> None:
        self._node, self._motions = node, motions
        self._published: Any = None
        self._rested = 0.0
        self._publisher = node.create_publisher(PlanningScene, SCENE_TOPIC, LATCHED)
        self._subscriptions = [
            node.create_subscription(kind, topic, self._listener(topic, as_scene), _QUEUE)
            for kind, topic, as_scene in (
                (PlanningScene, "planning_scene", lambda message: message),
                (PlanningSceneWorld, "planning_scene_world", _of_world),
                (CollisionObject, "collision_object", _of_object),
                (AttachedCollisionObject, "attached_collision_object", _of_attached),
            )
        ]
        self.services = [
            (GetPlanningScene, "get_planning_scene", self._get),
            (ApplyPlanningScene, "apply_planning_scene", self._apply),
        ]
        node.when_loaded(self._publish)
        self._timer = node.every(0.1, self._publish_when_rested)

    def withdraw(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self._publisher)

    def _listener(self, topic: str, as_scene: Callable[[Any], PlanningScene]) -> Any:
        def listen(message: Any) -> None:
            self._motions.scene_messages += 1
            try:
                self._change(as_scene(message))
                self._publish_when_rested()
            except Exception as error:
                logger = self._node.get_logger()
                logger.error(f"{topic}: nothing was changed. {outcome_of(error, logger).message}")

        return listen

    def _change(self, message: PlanningScene) -> None:
        _ = self._node.cell
        world = self._motions.world
        world.adopt(with_scene(world.snapshot(), message), with_joints=True)

    async def _get(self, request: GetPlanningScene.Request, reply: Any) -> None:
        snapshot = await self._motions.current(self._node.interruption)
        reply.scene = scene_message(snapshot, request.components.components)

    async def _apply(self, request: ApplyPlanningScene.Request, reply: Any) -> None:
        """ik_node is told before the client is."""
        await self._motions.current(self._node.interruption)
        self._change(request.scene)
        self._publish()
        reply.success = True

    def _publish_when_rested(self) -> None:
        if self._published is not None and time.monotonic() > self._rested:
            self._publish()

    def _publish(self) -> None:
        snapshot, began = self._motions.world.snapshot(), time.monotonic()
        if snapshot.scene is not self._published:
            self._publisher.publish(scene_message(snapshot))
            self._published, now = snapshot.scene, time.monotonic()
            self._rested = now + _REST * (now - began)

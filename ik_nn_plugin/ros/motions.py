"""Executing a plan in the scene as it is now, whichever interface asked for it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from ..errors import Error
from ..model.robot import Robot
from ..planning.planner import Planner
from ..trajectory.check import peak_use
from ..trajectory.listed import listed, starting_at
from .arm import PATIENCE, Arm, Report
from .execution import Execution
from .messages import NotReady
from .neighbour import MoveGroupWatch
from .plans import Plan
from .robot_node import RobotNode
from .waiting import Interruption, Waiter
from .world import Snapshot, World

Adjustment = Callable[[Snapshot], Snapshot]


class Motions:
    def __init__(self, node: RobotNode) -> None:
        self.waiter = Waiter(node)
        self.arm, self.move_group = Arm(node, self.waiter), MoveGroupWatch(node)
        about = "False moves the arm blind, and is for a URDF without collision shapes."
        self._checking = node.switch("check_collisions", True, about)
        self._node = node
        self._mirror: Any = None
        self.scene_messages = 0  # taken from topics so far

    def prepare(self, world: World) -> None:
        self.world, self.arm.on_joints = world, world.on_joints
        self.arm.names = world.snapshot().cell.robot.joint_names

    def planner(self, snapshot: Snapshot, robot: Robot, solver: Any = None) -> Planner | None:
        """None where collisions are not checked."""
        try:
            return snapshot.planner(robot, solver) if self._checking else None
        except Error as error:
            raise NotReady(f"Collisions cannot be checked: {error}") from None

    async def current(self, interruption: Interruption) -> Snapshot:
        """The scene, with every change that was sent before this request."""
        _ = self._node.cell
        if self.move_group.beside:
            await self._fetch_scene(interruption)
            return self.world.snapshot()
        for _ in range(10_000):
            count = self.scene_messages
            await self.waiter.turn()
            if self.scene_messages == count:
                break
        return self.world.snapshot()

    async def _fetch_scene(self, interruption: Interruption) -> None:
        if self._mirror is None:
            if not self._node.has("moveit_msgs", "move_group's scene"):
                raise NotReady("move_group's scene cannot be read without moveit_msgs.")
            from .moveit.mirror import Mirror

            self._mirror = Mirror(self._node, self.waiter, self.world)
        await self._mirror.fetch(PATIENCE, interruption)

    async def check(
        self, plans: list[Plan], interruption: Interruption, adjust: Adjustment = lambda s: s
    ) -> Snapshot:
        """Refuse plans that the scene, or what the arm holds, no longer allows."""
        await self.waiter.until(self.move_group.settled, PATIENCE, interruption)
        snapshot = await self.current(interruption)

        def check_all(_: object) -> None:
            if (planner := self.planner(adjust(snapshot), plans[0].bare_robot)) is None:
                return
            for plan in plans:
                planner.check(plan.trajectory)
                loaded = planner.robot
                if loaded is not plan.robot and not peak_use(loaded, *plan.points).holds:
                    raise Error("With what the arm now holds, the plan exceeds a torque limit.")

        await self.waiter.result_of(check_all, interruption, urgent=True)
        return snapshot

    async def execute(
        self,
        plan: Plan,
        interruption: Interruption,
        report: Report = lambda *_: None,
        adjust: Adjustment = lambda snapshot: snapshot,
    ) -> None:
        """If the scene changes on the way, what is left of the motion is checked again."""
        checked, elapsed = await self.check([plan], interruption, adjust), 0.0
        checking: Future[None] | None = None

        def follow(execution: Execution, time: float) -> None:
            nonlocal elapsed
            elapsed = time
            report(execution, time)

        def check_rest(snapshot: Snapshot, time: float) -> None:
            if planner := self.planner(adjust(snapshot), plan.bare_robot):
                planner.check(listed(plan.robot, np.inf, starting_at(plan.points, max(time, 0))))

        def hazard() -> str:
            nonlocal checked, checking
            if checking is not None and not checking.done():
                return ""
            if checking is not None and (error := checking.exception()):
                return f"The scene has changed. {error}"
            now = self.world.snapshot()
            if now.scene is not checked.scene or now.others != checked.others:
                checked, time = now, elapsed
                checking = self.waiter.start(lambda: check_rest(now, time), urgent=True)
            return ""

        await self.arm.execute(plan, interruption, follow, hazard)

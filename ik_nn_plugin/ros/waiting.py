"""Waiting inside a node's callbacks, while the node goes on serving its others."""

import concurrent.futures
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from rclpy.task import Future

from .messages import Canceled, NotReady
from .robot_node import RobotNode

MAX_WORKERS, MAX_REQUESTS = 4, 100  # plans at once; and with those that wait for their turn
Interruption = Callable[[], str]  # why to give up, or nothing
Result = TypeVar("Result")


class Waiter:
    def __init__(self, node: RobotNode) -> None:
        self._node = node
        self._waiting: list[Future] = []
        self._workers = threading.Semaphore(MAX_WORKERS)
        self._finished = node.create_guard_condition(self.wake)
        node.every(0.05, self.wake)

    def wake(self) -> None:
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            future.set_result(None)

    async def pause(self) -> None:
        """Until the next `wake`, or the timer."""
        self._waiting.append(future := Future(executor=self._node.executor))
        await future

    async def turn(self) -> None:
        """Let the node take one message from each subscription that has any."""
        self._finished.trigger()
        await self.pause()

    async def until(
        self, condition: Callable[[], object], seconds: float, interruption: Interruption
    ) -> bool:
        """Whether the condition came to hold in time. For use before anything is sent."""
        deadline = time.monotonic() + seconds
        while True:
            if cause := interruption():
                raise Canceled(f"{cause} Nothing was sent.")
            if (holds := bool(condition())) or time.monotonic() > deadline:
                return holds
            await self.pause()

    def start(
        self, work: Callable[[], Result], urgent: bool = False
    ) -> "concurrent.futures.Future[Result]":
        """On a daemon thread, which unlike a pool's does not hold up the node's exit."""
        future: concurrent.futures.Future[Result] = concurrent.futures.Future()

        def run() -> None:
            with nullcontext() if urgent else self._workers:
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(work())
                    except Exception as error:
                        future.set_exception(error)
                    self._finished.trigger()

        threading.Thread(target=run, daemon=True).start()
        return future

    async def result_of(
        self,
        work: Callable[[Callable[[], bool]], Result],
        interruption: Interruption,
        urgent: bool = False,
    ) -> Result:
        """An interruption does not wait for the work, which can ask whether it is dropped."""
        if not urgent and self._node.goals > MAX_REQUESTS:
            raise NotReady(f"More than {MAX_REQUESTS} requests are waiting. Try again later.")
        dropped = threading.Event()
        future = self.start(lambda: work(dropped.is_set), urgent)
        try:
            await self.until(future.done, float("inf"), interruption)
        finally:
            future.cancel()
            dropped.set()
        return future.result()

"""A blocking Python client for `solve_ik`, `move` and `run_job`. Every call has a deadline."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import rclpy
from ik_nn_interfaces.action import Move, RunJob
from ik_nn_interfaces.srv import SolveIK
from numpy.typing import ArrayLike
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from ..errors import Error
from ..inputs import floats
from ..model.poses import rigid_poses, rows_from_poses
from .messages import flat

_CANCEL_TIMEOUT = 5.0
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ABSENCE = 3.0  # seconds without the action server, after which its node has ended


class Client:
    """Use it in a `with` block. Keywords are the fields of the request, and replies are messages.

    Poses are 4x4 arrays or rows of x, y, z, qx, qy, qz, qw. Check each reply's `outcome`.
    """

    def __init__(self, namespace: str = "", domain_id: int | None = None) -> None:
        self._context = rclpy.Context()
        no_handlers = SignalHandlerOptions.NO
        rclpy.init(
            args=[], context=self._context, domain_id=domain_id, signal_handler_options=no_handlers
        )
        self.node = rclpy.create_node("ik_nn_client", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._ik = self.node.create_client(SolveIK, "solve_ik")
        self._move = ActionClient(self.node, Move, "move")
        self._job = ActionClient(self.node, RunJob, "run_job")
        self._held: list[Callable[[], object]] = []  # calls of signal handlers

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._move.destroy()
        self._job.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None:
        """Serve the node's callbacks until `condition` holds."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise Error(f"Waited {timeout:g} s in vain for {what}.")
            self._executor.spin_once(timeout_sec=0.02)
            self._release_signals()

    @contextmanager
    def _signals_held(self) -> Iterator[None]:
        """Until the executor has returned: an exception inside it can leave it deaf to replies."""
        main = threading.current_thread() is threading.main_thread()
        handlers = {
            kind: own for kind in _ENDINGS if main and callable(own := signal.getsignal(kind))
        }
        try:
            for kind in handlers:
                signal.signal(
                    kind, lambda *call: self._held.append(partial(handlers[call[0]], *call))
                )
            yield
        finally:
            for kind, handler in handlers.items():
                signal.signal(kind, handler)
            self._release_signals()

    def _release_signals(self) -> None:
        while self._held:
            self._held.pop()()

    def _answer(self, future: Any, what: str, timeout: float) -> Any:
        self.wait_for(future.done, what, timeout)
        return future.result()

    def solve_ik(
        self, poses: ArrayLike, seeds: ArrayLike = (), timeout: float = 30.0, **fields: Any
    ) -> SolveIK.Response:
        request = SolveIK.Request(poses=_flat_poses(poses), seeds=flat(seeds), **fields)
        self.wait_for(self._ik.service_is_ready, "ik_node", timeout)
        return self._answer(self._ik.call_async(request), "ik_node's reply", timeout)

    def start_move(
        self, positions: ArrayLike = (), poses: ArrayLike = (), timeout: float = 30.0, **fields: Any
    ) -> Any:
        """Send a goal, and return its handle for `finish_move`."""
        goal = Move.Goal(positions=flat(positions), poses=_flat_poses(poses), **fields)
        return self._start(self._move, goal, None, timeout)

    def start_job(
        self,
        poses: ArrayLike = (),
        on_feedback: Callable[[RunJob.Feedback], object] = id,
        timeout: float = 30.0,
        **fields: Any,
    ) -> Any:
        """Send a job, and return its handle for `finish_move`."""
        goal = RunJob.Goal(poses=_flat_poses(poses), **fields)
        return self._start(self._job, goal, lambda sent: on_feedback(sent.feedback), timeout)

    def _start(self, action: ActionClient, goal: Any, on_feedback: Any, timeout: float) -> Any:
        self.wait_for(action.server_is_ready, "trajectory_node", timeout)
        sent = None
        try:
            with self._signals_held():
                sent = action.send_goal_async(goal, on_feedback)
                return self._answer(sent, "the goal's acceptance", timeout)
        except KeyboardInterrupt:
            if sent is not None:
                self._cancel(self._answer(sent, "the goal's acceptance", _CANCEL_TIMEOUT))
            raise

    def finish_move(self, handle: Any, timeout: float = 3600.0) -> Any:
        """Wait for a goal's result. The deadline, or Ctrl-C, cancels the goal."""
        seen = time.monotonic()

        def over() -> bool:
            nonlocal seen
            if self._move.server_is_ready():
                seen = time.monotonic()
            return ending.done() or time.monotonic() > seen + _ABSENCE

        try:
            with self._signals_held():
                ending = handle.get_result_async()
                self.wait_for(over, "the motion's end", timeout)
        except BaseException:
            self._cancel(handle)
            raise
        if not ending.done():
            raise Error("trajectory_node ended without a result. Check where the arm is.")
        return ending.result().result

    def _cancel(self, handle: Any) -> None:
        self._answer(handle.cancel_goal_async(), "the cancel's reply", _CANCEL_TIMEOUT)

    def move(self, *arguments: Any, timeout: float = 3600.0, **fields: Any) -> Move.Result:
        """`start_move`, then `finish_move`."""
        return self.finish_move(self.start_move(*arguments, **fields), timeout)


def _flat_poses(poses: ArrayLike) -> Any:
    values = floats(poses, "The poses")
    if values.shape[-2:] == (4, 4):
        values = rows_from_poses(rigid_poses(np.reshape(values, (-1, 4, 4))))
    return flat(values)

"""Serving an action so that each goal ends in a result, whatever happens."""

from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from .messages import Canceled
from .robot_node import RobotNode
from .waiting import Interruption

Body = Callable[[Any, Any, Interruption], Awaitable[None]]  # of a handle, and the result to fill
Verdict = Callable[[Any, Exception | None], None]  # writes how the goal ended into its result


def serve_action(node: RobotNode, kind: Any, name: str, body: Body, verdict: Verdict) -> Any:
    async def serve(handle: Any) -> Any:
        def interruption() -> str:
            return node.interruption() or "The goal was canceled." * handle.is_cancel_requested

        result = kind.Result()
        node.goals += 1
        try:
            await body(handle, result, interruption)
        except Exception as error:
            verdict(result, error)
            node.get_logger().warning(f"{name}: {error}")
            asked = isinstance(error, Canceled) and handle.is_cancel_requested
            (handle.canceled if asked else handle.abort)()
        else:
            verdict(result, None)
            handle.succeed()
        finally:
            node.goals -= 1
        return result

    return ActionServer(node, kind, name, serve, cancel_callback=lambda _: CancelResponse.ACCEPT)

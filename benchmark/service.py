"""The `solve_ik` round trip against a service of the same type that does nothing."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import rclpy
from ik_nn_interfaces.srv import SolveIK
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor

import ik_nn_plugin as ik
from ik_nn_plugin.model.poses import rows_from_poses
from ik_nn_plugin.ros.client import Client
from ik_nn_plugin.ros.local_nodes import LocalNodes, isolate
from ik_nn_plugin.ros.messages import flat

from .timing import heading, race, row


def run() -> None:
    robot = ik.Robot.load("irb140")
    q = np.random.default_rng(0).uniform(robot.limits.lower, robot.limits.upper, (100_000, 6))
    isolate()
    heading("The solve_ik service", "Poses", "Round trip, ms", "Doing nothing, ms", "Ratio")
    with LocalNodes() as nodes, Client(nodes.namespace) as client:
        nodes.start("ik_node", robot="irb140")
        nodes.wait_until_ready()
        calls = idle_service(nodes, client, SolveIK, "solve_ik")
        for count in (1, 1000, 100_000):
            poses = flat(rows_from_poses(robot.fk(q[:count])))
            request = SolveIK.Request(poses=poses, seeds=flat(q[0]))
            ours, idle = race(*(partial(call, request) for call in calls), seconds=4)
            row(f"{count:,}", f"{1e3 * ours:.3g}", f"{1e3 * idle:.3g}", f"{ours / idle:.2f}x")


def idle_service(
    nodes: LocalNodes, client: Client, kind: Any, name: str
) -> list[Callable[[Any], Any]]:
    """Functions that call the service `name`, and one of its type that does nothing."""
    command = [sys.executable, "-m", __name__, nodes.namespace, kind.__module__, kind.__name__]
    nodes.processes["idle"] = subprocess.Popen(command)
    services = [client.node.create_client(kind, each) for each in (name, "idle")]
    client.wait_for(lambda: all(s.service_is_ready() for s in services), "the services", 60)

    def call(service: Any, request: Any) -> Any:
        future = service.call_async(request)
        client.wait_for(future.done, "a reply", 30)
        return future.result()

    return [partial(call, service) for service in services]


def serve_nothing(namespace: str, module: str, name: str) -> None:
    rclpy.init()
    node, executor = rclpy.create_node("idle", namespace=namespace), SingleThreadedExecutor()
    node.create_service(
        getattr(import_module(module), name), "idle", lambda request, response: response
    )
    executor.add_node(node)
    with suppress(ExternalShutdownException):
        executor.spin()


if __name__ == "__main__":
    serve_nothing(*sys.argv[1:])

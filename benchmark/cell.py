"""The nodes in a cell: time to be ready, `compute_ik`, and eight clients at once."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import ik_nn_plugin as ik
from ik_nn_plugin.model.bundled import CONFIG
from ik_nn_plugin.ros.client import Client
from ik_nn_plugin.ros.local_nodes import LocalNodes, isolate
from ik_nn_plugin.ros.messages import flat, pose_message, read_pose

from .service import idle_service
from .timing import heading, race, row

NODES = ("ik_node", "trajectory_node")
CLIENTS, REQUESTS, ROUNDS = 8, 100_000, 5


def run() -> None:
    isolate()
    _readiness()
    if not find_spec("moveit_msgs"):
        print("\nmoveit_msgs is absent, so MoveIt's services are not measured.")
        return
    with LocalNodes() as nodes:
        for node in (*NODES, "sim_node"):
            nodes.start(node, robot="irb140")
        nodes.wait_until_ready()
        _compute_ik(nodes)
        _load(nodes)


def _readiness() -> None:
    heading("From start to `ready`, with a warm cache", "Nodes", "Median of 5, s")
    for names in (NODES[:1], NODES[1:], ("sim_node",), NODES):
        seconds = []
        for _ in range(6):
            with LocalNodes() as nodes:
                began = time.perf_counter()
                for name in names:
                    nodes.start(name, cell=str(CONFIG / "demo_cell.yaml"))
                nodes.wait_until_ready()
                seconds.append(time.perf_counter() - began)
        row(" and ".join(names), f"{statistics.median(seconds[1:]):.2f}")


def _state(robot: ik.Robot, q: Any) -> Any:
    from moveit_msgs.msg import RobotState
    from sensor_msgs.msg import JointState

    return RobotState(joint_state=JointState(name=robot.joint_names, position=flat(q)))


def _ik_request(robot: ik.Robot, pose: Any, seed: Any, avoid: bool) -> Any:
    from moveit_msgs.srv import GetPositionIK

    request = GetPositionIK.Request()
    asked = request.ik_request
    asked.group_name, asked.robot_state, asked.avoid_collisions = "arm", _state(robot, seed), avoid
    asked.pose_stamped.pose = pose_message(pose)
    return request


def _clear_joints(robot: ik.Robot, count: int, seed: int) -> Any:
    limits = robot.limits
    q = np.random.default_rng(seed).uniform(limits.lower, limits.upper, (3 * count, 6))
    return q[ik.Planner(robot).is_clear(q)][:count]


def _compute_ik(nodes: LocalNodes) -> None:
    from moveit_msgs.srv import GetPositionIK

    robot = ik.Robot.load("irb140")
    columns = "avoid_collisions", "Round trip, ms", "Doing nothing, ms", "Ratio"
    heading("The compute_ik service, 200 poses in turn", *columns)
    with Client(nodes.namespace) as client:
        calls = idle_service(nodes, client, GetPositionIK, "compute_ik")
        for avoid in (False, True):
            joints = _clear_joints(robot, 200, 0)
            requests = [_ik_request(robot, robot.fk(q), q + 0.05, avoid) for q in joints]
            ours, idle = race(*(partial(_next, c, list(requests)) for c in calls), seconds=10)
            row(avoid, f"{1e3 * ours:.3g}", f"{1e3 * idle:.3g}", f"{ours / idle:.2f}x")


def _next(call: Callable[[Any], Any], requests: list[Any]) -> None:
    requests.append(requests.pop(0))
    assert call(requests[0]).error_code.val >= 0


def _load(nodes: LocalNodes) -> None:
    columns = "Requests so far", "Wrong or missing answers", *(f"{n}, MB" for n in NODES)
    heading(f"{CLIENTS} clients at once, a tenth of their requests bad", *columns)
    each, wrong = REQUESTS // (CLIENTS * ROUNDS), 0
    with multiprocessing.get_context("spawn").Pool(CLIENTS) as pool:
        for turn in range(ROUNDS):
            seeds = range(turn * CLIENTS, (turn + 1) * CLIENTS)
            wrong += sum(pool.map(partial(_client, nodes.namespace, each), seeds, 1))
            memory = (_megabytes(nodes.processes[node].pid) for node in NODES)
            row(f"{(turn + 1) * each * CLIENTS:,}", wrong, *memory)


def _megabytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6)


def _client(namespace: str, count: int, seed: int) -> int:
    """How many of its requests, each about joint values of its own, got a wrong answer or none."""
    from moveit_msgs import msg, srv

    robot, wrong = ik.Robot.load("irb140"), 0
    with Client(namespace) as client:
        kinds = {
            "compute_ik": srv.GetPositionIK,
            "compute_fk": srv.GetPositionFK,
            "check_state_validity": srv.GetStateValidity,
            "plan_kinematic_path": srv.GetMotionPlan,
        }
        services = {name: client.node.create_client(kind, name) for name, kind in kinds.items()}
        client.wait_for(lambda: all(s.service_is_ready() for s in services.values()), "nodes", 60)

        def call(name: str, request: Any) -> Any:
            future = services[name].call_async(request)
            client.wait_for(future.done, name, 30)
            return future.result()

        def solve(q: Any, bad: bool) -> bool:
            reply = client.solve_ik(ik.pose_from((3, 0, 0)) if bad else robot.fk(q), q)
            code = reply.outcome.OUT_OF_REACH if bad else reply.outcome.OK
            return reply.outcome.code == code and (bad or np.allclose(reply.positions, q, 0, 1e-5))

        def inverse(q: Any, bad: bool) -> bool:
            reply = call("compute_ik", _ik_request(robot, robot.fk(q), q * np.nan**bad, True))
            if bad:
                return reply.error_code.val == reply.error_code.INVALID_ROBOT_STATE
            return list(np.isclose(reply.solution.joint_state.position or 99, q)) == [True] * 6

        def forward(q: Any, bad: bool) -> bool:
            fields = {"robot_state": _state(robot, q), "fk_link_names": ["x" if bad else "tool0"]}
            reply = call("compute_fk", srv.GetPositionFK.Request(**fields))
            poses = [read_pose(p.pose.position, p.pose.orientation, "") for p in reply.pose_stamped]
            if bad:
                return reply.error_code.val == reply.error_code.INVALID_LINK_NAME
            return len(poses) == 1 and np.allclose(poses[0], robot.fk(q))

        def validity(q: Any, bad: bool) -> bool:
            request = srv.GetStateValidity.Request(robot_state=_state(robot, q * np.nan**bad))
            return call("check_state_validity", request).valid != bad

        def plan(q: Any, bad: bool) -> bool:
            goal = np.append(q[:5], 99 if bad else -q[5])
            ends = [
                msg.JointConstraint(joint_name=n, position=v)
                for n, v in zip(robot.joint_names, goal.tolist())
            ]
            asked = msg.MotionPlanRequest(group_name="arm", start_state=_state(robot, q))
            asked.goal_constraints = [msg.Constraints(joint_constraints=ends)]
            asked.allowed_planning_time = 20.0
            request = srv.GetMotionPlan.Request(motion_plan_request=asked)
            reply = call("plan_kinematic_path", request).motion_plan_response
            points = reply.trajectory.joint_trajectory.points
            if bad:
                return reply.error_code.val == reply.error_code.INVALID_GOAL_CONSTRAINTS
            return bool(points) and np.allclose(points[-1].positions, goal)

        mix = [solve, inverse, forward, validity] * 24 + [plan]
        for k, q in enumerate(_clear_joints(robot, count, seed)):
            try:
                right = mix[k % len(mix)](q, k % 10 == 9)
            except ik.Error as error:
                right = False
                print(error)
            wrong += not right
    return wrong

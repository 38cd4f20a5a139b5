"""`make demo`: weld a pipe joint on the simulated IRB140, through the three real nodes."""

import signal
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from ik_nn_interfaces.msg import Outcome
from ik_nn_interfaces.srv import SolveIK
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from ..errors import Error
from ..files.cell import Cell
from ..inputs import Array
from ..model.bundled import CONFIG
from ..model.poses import gaps, pose_from
from ..outputs import write_atomically
from ..trajectory.check import describe, peak_use
from ..trajectory.playback import Playback
from ..view.report import Motion, report_html
from .client import Client
from .local_nodes import LocalNodes, isolate
from .messages import read_trajectory

CELL_FILE = CONFIG / "demo_cell.yaml"
METHODS = ("analytic", "numeric", "rbf", "lmbp")
WELD_SPEED = 0.15  # m/s: ten times a real weld's, to keep the demo short
ARRIVED = 0.0002  # metres from the seam's end


def saddle_seam(count: int = 200) -> Array:
    """Where a 120 mm pipe stands on a 200 mm one, with the torch leaning 25° outward."""
    poses = []
    for angle in np.linspace(-np.pi, np.pi, count):
        x, y = 0.06 * np.cos(angle), 0.06 * np.sin(angle)
        lean = pose_from(rpy=(0, 0, angle)) @ pose_from(rpy=(0, np.radians(25), 0))
        down = pose_from(rpy=(0, 0, -angle)) @ pose_from(rpy=(0, np.pi, 0))
        poses.append(pose_from((x, y, np.sqrt(0.1**2 - x**2))) @ lean @ down)
    return np.array(poses)


def run_demo(page: Path) -> None:
    cell, seam = Cell.load(CELL_FILE), saddle_seam()
    settings = yaml.safe_load((CONFIG / "demo_nodes.yaml").read_text())
    isolate()
    with LocalNodes() as nodes:
        for node in ("ik_node", "trajectory_node", "sim_node"):
            own = settings.get(f"/**/{node}", {}).get("ros__parameters", {})
            nodes.start(node, cell=str(CELL_FILE), **own)
        print("Starting three nodes. The first run compiles for a minute or two.", flush=True)
        nodes.wait_until_ready()
        with Client(nodes.namespace) as client:
            home = settings["/**/sim_node"]["ros__parameters"]["initial_positions"]
            compare_methods(client, cell, seam, home)
            result, measured = weld(client, seam, home)

    robot = cell.robot
    times, points = read_trajectory(result.trajectory, robot.joint_names)
    at = np.linspace(0, times[-1], 1500)
    motion = Motion(at, *Playback(times, points, points[0]).sample(at))
    miss = gaps(robot.fk(measured[-1:]), cell.to_base(seam[-1:], "pipe"))[0][0]
    facts = [
        *describe(result.duration, peak_use(robot, times, *np.swapaxes(points, 0, 1))),
        ("tracking error", f"{1000 * result.tracking_error:.3f} mrad at most"),
        ("end of the seam", f"{1000 * miss:.4f} mm from the TCP"),
    ]
    print(*(f"{name:<20}{value}" for name, value in facts), sep="\n")
    page.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(
        page, report_html("A pipe joint on the IRB140", robot, motion, facts, measured)
    )
    if miss > ARRIVED:
        raise Error("The arm did not arrive.")
    print(f"\nThe arm arrived. See the motion in {page}")


def compare_methods(client: Client, cell: Cell, seam: Array, seed: list[float]) -> None:
    print(f"\nIK of {len(seam)} poses   us a pose   call, ms   error, m   error, rad   fallbacks")
    for method in METHODS:
        for _ in range(2):  # the first call builds the method's solver
            started = time.perf_counter()
            reply = _ok(client.solve_ik(seam, seed, frame_id="pipe", method=method))
            call = time.perf_counter() - started
        reached = cell.robot.fk(np.reshape(reply.positions, (-1, 6)))
        distance, angle = np.max(gaps(reached, cell.to_base(seam, "pipe")), axis=1)
        print(
            f"{method:<16}{1e6 * reply.solve_time / len(seam):11.1f}{1e3 * call:11.1f}"
            f"{distance:11.0e}{angle:13.0e}{reply.fallbacks:12}"
        )
    print(flush=True)


def weld(client: Client, seam: Array, seed: list[float]) -> tuple[Any, Array]:
    """Go to the seam's start, and follow it. Return the result and the measured joint values."""
    path = _ok(client.solve_ik(seam, seed, frame_id="pipe", mode=SolveIK.Request.PATH))
    _ok(client.move(path.positions[:6], timeout=60))
    reports: list[JointState] = []
    client.node.create_subscription(
        JointState, "joint_states", reports.append, qos_profile_sensor_data
    )
    goal: dict[str, Any] = {"frame_id": "pipe", "straight": True, "max_tool_speed": WELD_SPEED}
    goal["moves"] = ["spline"] * len(seam)
    result = _ok(client.move(poses=seam, timeout=60, **goal))
    seen = len(reports)
    client.wait_for(lambda: len(reports) > seen + 5, "joint_states", 5)
    return result, np.array([report.position for report in reports])


def _ok(reply: Any) -> Any:
    if reply.outcome.code != Outcome.OK:
        raise Error(reply.outcome.message)
    return reply


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_demo(Path(sys.argv[1] if len(sys.argv) > 1 else "demo.html"))
    except Error as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. The nodes have stopped.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()

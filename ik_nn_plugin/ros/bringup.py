"""The processes of bringup.launch.py: an arm, its controllers, and our nodes."""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from ament_index_python.packages import get_package_prefix, get_search_paths
from launch.actions import ExecuteProcess, SetEnvironmentVariable, UnsetEnvironmentVariable
from launch_ros.parameter_descriptions import ParameterValue

from ..errors import Error
from ..inputs import Array, finite
from ..model.bundled import CONFIG
from ..model.robot import Robot
from ..trajectory.retiming import require_timing_limits
from . import description, linger
from .description import CONTROLLER, HARDWARE
from .launching import Arguments, motion_nodes, node, own_node, robot_sources
from .local_nodes import DISCOVERY_SETTINGS
from .sources import read_cell

_LINGER = shlex.join([sys.executable, "-I", linger.__file__])


def actions(given: Arguments) -> list[Any]:
    name, sources = given["hardware"], robot_sources(given)
    if not sources.keys() & {"robot", "cell"}:
        raise Error("Name the arm with robot:=, urdf:= or cell:=.")
    if name == "gazebo":
        given = {**given, "use_sim_time": "true"}
    hardware, robot = HARDWARE[name], read_cell(sources).robot
    require_timing_limits(robot)
    description.require_suitable(name, robot, given["address"])
    start = _start(robot, given["initial_positions"])
    urdf = description.control_description(robot, hardware, given["address"], start)

    if name == "mujoco":
        arm = [own_node(given, "sim_node", {"initial_positions": start.tolist()}, prefix=_LINGER)]
    else:
        sim_time = given["use_sim_time"] == "true"
        settings = _temporary_file(description.controller_settings(robot, hardware, sim_time))
        spawned = ["joint_state_broadcaster", CONTROLLER, "--param-file", settings]
        spawned += ["--controller-manager-timeout", "120"]
        arm = [node(given, "controller_manager", "spawner", arguments=spawned)]
        if name == "gazebo":
            description.fit_for_gazebo(urdf, settings, given["namespace"] or "/")
            arm += _gazebo(given)
        else:
            manager = "controller_manager", "ros2_control_node"
            arm.append(node(given, *manager, settings, prefix=_LINGER))
    # The controller reads Gazebo's time from /clock, which a busy computer delivers in bursts.
    loosened = {"tracking_tolerance": 0.3} if name == "gazebo" else {}
    text = ParameterValue(description.description_text(urdf), value_type=str)
    return [
        *(_kept_on_this_computer() if hardware.simulated else ()),
        node(given, *["robot_state_publisher"] * 2, {"robot_description": text}),
        *arm,
        *motion_nodes(given, "auto", simulated=hardware.simulated, **loosened),
    ]


def _start(robot: Robot, words: str) -> Array:
    if not words:
        return np.clip(0, robot.limits.lower, robot.limits.upper)
    q = finite(words.strip("[]").replace(",", " ").split(), "initial_positions", (robot.dof,))
    robot.limits.require_inside(q[None], "initial_positions")
    return q


def _temporary_file(settings: dict[str, Any]) -> str:
    folder = tempfile.mkdtemp(prefix="ik_nn_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (file := Path(folder, "controllers.yaml")).write_text(yaml.safe_dump(settings))
    return str(file)


def _kept_on_this_computer() -> list[Any]:
    """The caps are off for a simulated arm, so its nodes must not find a real one."""
    return [
        *map(UnsetEnvironmentVariable, DISCOVERY_SETTINGS),
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
        SetEnvironmentVariable("GZ_IP", "127.0.0.1"),
    ]


def _gazebo(given: Arguments) -> list[Any]:
    folders = {
        "GZ_SIM_SYSTEM_PLUGIN_PATH": [f"{get_package_prefix('gz_ros2_control')}/lib"],
        "GZ_SIM_RESOURCE_PATH": [f"{prefix}/share" for prefix in get_search_paths()],
    }
    window = [] if given["gui"] == "true" else ["-s"]
    clock = "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock"
    return [
        ExecuteProcess(
            cmd=["gz", "sim", "-r", *window, str(CONFIG / "gazebo_world.sdf")],
            name="gazebo",
            prefix=_LINGER,
            additional_env={
                key: os.pathsep.join([*paths, os.environ.get(key, "")])
                for key, paths in folders.items()
            },
            output="screen",
        ),
        node(given, "ros_gz_sim", "create", arguments=["-topic", "robot_description"]),
        node(given, "ros_gz_bridge", "parameter_bridge", arguments=[clock]),
    ]

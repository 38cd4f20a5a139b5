"""The processes of bringup.launch.py: an arm, its controllers, and our nodes."""

import atexit
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_prefix, get_search_paths
from launch.actions import ExecuteProcess, SetEnvironmentVariable, UnsetEnvironmentVariable
from launch_ros.parameter_descriptions import ParameterValue

from ..errors import Error
from ..model.bundled import CONFIG
from . import linger
from .hardware import CONTROLLER, HARDWARE
from .launching import Arguments, motion_nodes, node, own_node, robot_sources
from .local_nodes import DISCOVERY_SETTINGS

_LINGER = shlex.join([sys.executable, "-I", linger.__file__])


def actions(given: Arguments) -> list[Any]:
    name, sources = given["hardware"], robot_sources(given)
    if not sources.keys() & {"robot", "cell"}:
        raise Error("Name the arm with robot:=, urdf:= or cell:=.")
    if name == "gazebo":
        given = {**given, "use_sim_time": "true"}
    folder = tempfile.mkdtemp(prefix="ik_nn_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    hardware, settings = HARDWARE[name], str(Path(folder, "controllers.yaml"))
    described = _described(sources, given, settings)
    Path(settings).write_text(yaml.safe_dump(described["settings"]))

    spawned = ["joint_state_broadcaster", CONTROLLER, "--param-file", settings]
    spawned += ["--controller-manager-timeout", "120"]
    arm = [node(given, "controller_manager", "spawner", arguments=spawned)]
    if name == "mujoco":
        start = {"initial_positions": described["start"]}
        arm = [own_node(given, "sim_node", start, prefix=_LINGER)]
    elif name == "gazebo":
        arm += _gazebo(given)
    else:
        arm += [node(given, "controller_manager", "ros2_control_node", settings, prefix=_LINGER)]
    # The controller reads Gazebo's time from /clock, which a busy computer delivers in bursts.
    loosened = {"tracking_tolerance": 0.3} if name == "gazebo" else {}
    text = ParameterValue(described["urdf"], value_type=str)
    return [
        *(_kept_on_this_computer() if hardware.simulated else ()),
        node(given, *["robot_state_publisher"] * 2, {"robot_description": text}),
        *arm,
        *motion_nodes(given, "auto", simulated=hardware.simulated, **loosened),
    ]


def _described(*request: Any) -> Any:
    program = Path(get_package_prefix("ik_nn_plugin"), "lib", "ik_nn_plugin", "describe_arm")
    done = subprocess.run([program], input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        raise Error(done.stderr.strip())
    return json.loads(done.stdout)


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

"""What the launch files share: their arguments, and our two nodes.

`ros2 launch` runs on the system's Python, so nothing here may import what pip installs.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from ..errors import Error
from ..inputs import number
from ..model.bundled import CONFIG, NAMES

Arguments = Mapping[str, str]
SWITCH = ["true", "false"]
_FILES = ("urdf", "cell", "limits", "srdf", "calibration", "scene")


def argument(name: str, default: str, description: str, choices: list[str] | None = None) -> Any:
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=choices
    )


def launch_description(own: list[Any], actions: Callable[[Arguments], list[Any]]) -> Any:
    """A launch file with the shared arguments and its `own`, which starts `actions`."""
    declared = [
        argument("robot", "", "A bundled robot. Or give urdf, or cell.", ["", *NAMES]),
        argument("urdf", "", "Your own URDF or xacro file."),
        argument("cell", "", "A cell file: the robot, its tools, work objects and scene."),
        argument("limits", "", "A MoveIt joint_limits.yaml, with accelerations, for urdf."),
        argument("srdf", "", "An SRDF: group names, and links that may touch."),
        argument("calibration", "", "A file from ik-nn calibrate, for robot or urdf."),
        argument("scene", "", "Obstacles to start with: MoveIt's scene YAML, or a .scene file."),
        argument("base_link", "", "The arm's base link. Empty: the URDF's root."),
        argument("tip_link", "", "The arm's tip link. Empty: tool0, or the end of the chain."),
        argument("namespace", "", "The namespace of every node, for one arm among several."),
        argument("prefix", "", "Put before the name of each link and joint in the robot's files."),
        argument("use_sim_time", "false", "Take the time from /clock.", SWITCH),
        argument("max_scaling", "", "Share of the joints' limits. Empty: 0.25, or 1 if simulated."),
        argument("max_tool_speed", "", "The TCP's cap in m/s. Empty: 0.25, or none if simulated."),
        argument("params_file", "", "A ROS parameter file with further settings for the nodes."),
        argument("rviz", "false", "Start RViz.", SWITCH),
        *own,
    ]

    def start(context: Any) -> list[Any]:
        return actions({each.name: context.launch_configurations[each.name] for each in declared})

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def robot_sources(given: Arguments) -> dict[str, str]:
    """The node parameters that name the robot."""
    sources = {key: given[key] for key in ("robot", "base_link", "tip_link", "prefix")}
    sources |= {key: given[key] and _file(given, key) for key in _FILES}
    if urdf := sources.pop("urdf"):
        if sources["robot"]:
            raise Error("Give robot or urdf, not both.")
        sources["robot"] = urdf
    return {key: value for key, value in sources.items() if value}


def _file(given: Arguments, key: str) -> str:
    path = os.path.abspath(os.path.expanduser(given[key]))
    if not os.path.isfile(path):
        raise Error(f"{key}:={given[key]} is not a file.")
    return path


def node(given: Arguments, package: str, program: str, *settings: Any, **options: Any) -> Any:
    clock = {"use_sim_time": given["use_sim_time"] == "true"}
    return Node(
        package=package,
        executable=program,
        exec_name=program,
        namespace=given["namespace"] or None,
        parameters=[*settings, clock],
        output="screen",
        **options,
    )


def own_node(given: Arguments, name: str, settings: dict[str, Any], **options: Any) -> Any:
    files = [_file(given, "params_file")] if given["params_file"] else []
    return node(given, "ik_nn_plugin", name, *files, robot_sources(given) | settings, **options)


def motion_nodes(given: Arguments, move_group: str, **execution: Any) -> list[Any]:
    """ik_node, trajectory_node with the settings `execution`, and RViz if it is wanted."""
    caps = [key for key in ("max_scaling", "max_tool_speed") if given[key]]
    execution |= {key: number(given[key], key, above=0) for key in caps}
    shared = {"move_group": move_group}
    nodes = [
        own_node(given, "ik_node", shared),
        own_node(given, "trajectory_node", shared | execution),
    ]
    if given["rviz"] == "true":
        nodes.append(node(given, "rviz2", "rviz2", arguments=["-d", str(CONFIG / "arm.rviz")]))
    return nodes

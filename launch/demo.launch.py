"""The demo's three nodes, with a simulated arm, on localhost and in a namespace of their own."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

CONFIG = Path(__file__).parent.parent / "config"


def generate_launch_description() -> LaunchDescription:
    nodes = [
        Node(
            package="ik_nn_plugin",
            executable=name,
            namespace=LaunchConfiguration("namespace"),
            parameters=[str(CONFIG / "demo_nodes.yaml"), {"cell": LaunchConfiguration("cell")}],
            output="screen",
        )
        for name in ("ik_node", "trajectory_node", "sim_node")
    ]
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "cell", default_value=str(CONFIG / "demo_cell.yaml"), description="A cell file."
            ),
            DeclareLaunchArgument(
                "namespace",
                default_value="ik_nn_demo",
                description="Keeps the nodes apart from a real controller's topics.",
            ),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            *nodes,
        ]
    )

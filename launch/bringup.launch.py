"""An arm, real or simulated, with its controllers and our nodes."""

from typing import Any

from ik_nn_plugin.ros import bringup
from ik_nn_plugin.ros.hardware import HARDWARE
from ik_nn_plugin.ros.launching import SWITCH, argument, launch_description


def generate_launch_description() -> Any:
    own = [
        argument("hardware", "mock", "What drives the arm.", list(HARDWARE)),
        argument("address", "", "The robot controller's IP address. abb and nachi need it."),
        argument("initial_positions", "", "A simulated arm's joint values, separated by commas."),
        argument("gui", "false", "Open Gazebo's window.", SWITCH),
    ]
    return launch_description(own, bringup.actions)
